"""The workloads of checkpoints.rs in TensorStore, which syncs each file. The argument is the size in MiB."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorstore as ts

COLUMNS = 8192
BYTES = {"name": "bytes", "configuration": {"endian": "little"}}
ZSTD = {"name": "zstd", "configuration": {"level": 1, "checksum": False}}
CRC = {"name": "crc32c"}
SHARDING = {"chunk_shape": [256, 256], "codecs": [BYTES, ZSTD, CRC], "index_codecs": [BYTES, CRC]}


def report(name: str, samples: int, work: Callable[[], object]) -> None:
    work()
    times = []
    for _ in range(samples):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    print(f"{name:<24} {statistics.median(times) * 1e6:>12.2f}")


def measure(name: str, field: Any, chunks: list[int], codecs: list[Any]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        grid = {"name": "regular", "configuration": {"chunk_shape": chunks}}
        metadata = {"shape": field.shape, "data_type": "float64", "chunk_grid": grid, "codecs": codecs}
        spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": folder}, "metadata": metadata}
        array = ts.open(spec, create=True).result()
        source, loaded = ts.array(field, copy=False), ts.array(np.ones_like(field), copy=False, write=True)
        report(f"save_{name}", 3, lambda: array.write(source, can_reference_source_data_indefinitely=True).result())
        report(f"load_{name}", 5, lambda: loaded.write(array).result())
        report(f"load_{name}_to_new", 5, lambda: array.read().result())
        assert np.array_equal(loaded.read().result(), field)


def main() -> None:
    rows = (int(sys.argv[1] if len(sys.argv) > 1 else 1024) << 20) // 8 // COLUMNS
    field = np.outer(np.arange(rows), np.arange(COLUMNS)) % 100_003 / 64
    measure("raw", field, [512, 1024], [BYTES, CRC])
    measure("zstd", field, [512, 1024], [BYTES, ZSTD, CRC])
    measure("sharded", field, [512, 4096], [{"name": "sharding_indexed", "configuration": SHARDING}])


if __name__ == "__main__":
    main()
