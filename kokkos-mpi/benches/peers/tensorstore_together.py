"""The workloads of together.rs, by TensorStore processes that write one array and sync each file.

The arguments are the number of processes, and the size in MiB. The processes overwrite the array in
place, so unlike our save this is not atomic.
"""

import math
import multiprocessing
import statistics
import sys
import tempfile
import time
from multiprocessing.synchronize import Barrier

import numpy as np
import tensorstore as ts

COLUMNS = 8192
SAMPLES = 3
BYTES = {"name": "bytes", "configuration": {"endian": "little"}}
ZSTD = {"name": "zstd", "configuration": {"level": 1, "checksum": False}}
CRC = {"name": "crc32c"}
WORKLOADS = {
    "aligned_raw": ([512, 1024], [BYTES, CRC]),
    "aligned_zstd": ([512, 1024], [BYTES, ZSTD, CRC]),
    "unaligned_raw": ([64, COLUMNS], [BYTES, CRC]),
    "unaligned_zstd": ([64, COLUMNS], [BYTES, ZSTD, CRC]),
}


def share(extent: int, part: int, parts: int) -> slice:
    return slice(extent * part // parts, extent * (part + 1) // parts)


def work(rank: int, ranks: int, rows: int, folder: str, barrier: Barrier) -> None:
    across = math.isqrt(ranks)
    own_rows = share(rows, rank // across, ranks // across)
    own_columns = share(COLUMNS, rank % across, across)
    field = np.outer(np.arange(rows)[own_rows], np.arange(COLUMNS)[own_columns]) % 100_003 / 64
    source = ts.array(field, copy=False)
    for name, (chunks, codecs) in WORKLOADS.items():
        grid = {"name": "regular", "configuration": {"chunk_shape": chunks}}
        metadata = {"shape": [rows, COLUMNS], "data_type": "float64", "chunk_grid": grid, "codecs": codecs}
        spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": f"{folder}/{name}"}, "metadata": metadata}
        part = ts.open(spec, create=True, open=True).result()[own_rows, own_columns]
        times = []
        for _ in range(SAMPLES + 1):
            barrier.wait()
            start = time.perf_counter()
            part.write(source, can_reference_source_data_indefinitely=True).result()
            barrier.wait()
            times.append(time.perf_counter() - start)
        assert np.array_equal(part.read().result(), field)
        if rank == 0:
            # The first write only warms up.
            print(f"{name:<24} {statistics.median(times[1:]) * 1e6:>12.2f}", flush=True)


def main() -> None:
    ranks = int(sys.argv[1])
    rows = (int(sys.argv[2] if len(sys.argv) > 2 else 1024) << 20) // 8 // COLUMNS
    context = multiprocessing.get_context("spawn")
    barrier = context.Barrier(ranks, timeout=600)
    with tempfile.TemporaryDirectory() as folder:
        processes = [context.Process(target=work, args=(rank, ranks, rows, folder, barrier)) for rank in range(ranks)]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
    sys.exit(any(process.exitcode for process in processes))


if __name__ == "__main__":
    main()
