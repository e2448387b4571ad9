"""zarr-python's and TensorStore's side of foreign.rs."""

import sys

import numpy as np
import tensorstore as ts
import zarr
from zarr.codecs import BloscCodec, BytesCodec, Crc32cCodec, GzipCodec, TransposeCodec

task, folder = sys.argv[1:]
field = np.arange(13 * 21).reshape(13, 21) / 8
field[0, :2] = -0.0, np.nan


def tensorstore(name, **more):
    return {"driver": "zarr3", "kvstore": {"driver": "file", "path": f"{folder}/{name}"}, **more}


if task == "read":
    root = zarr.open_group(folder, mode="r")
    assert root["fields"].attrs["step"] == 12
    assert sorted(root["fields"].array_keys()) == ["u0", "u1", "u2", "u3"]
    expected = {f"fields/u{number}": field for number in range(4)}
    expected |= {"flags": np.array([False, True]), "z": np.array(1 - 2j), "zeros": np.zeros(3, "int16")}
    for name, values in expected.items():
        for found in np.asarray(root[name][...]), np.asarray(ts.open(tensorstore(name)).result().read().result()):
            assert (found.dtype, found.shape, found.tobytes()) == (values.dtype, values.shape, values.tobytes()), name
elif task == "consolidate":
    for node in zarr.open_group(folder, mode="a")["ours/fields"].array_values():
        node.attrs["seed"] = 2**100 + 1
    for group in "/ours/fields", "/ours", "":
        zarr.consolidate_metadata(folder + group)
elif task == "reread":
    for group, prefix in ("/ours/fields", ""), ("/ours", "fields/"), ("", "ours/fields/"):
        root = zarr.open_group(folder + group, mode="r")
        assert root[prefix + "u0"].shape == (9,), group
        assert root[prefix + "u3"].attrs["step"] == 2, group
        assert root[prefix + "u3"].attrs["seed"] == 2**100 + 1, group
else:
    root = zarr.open_group(folder, mode="w", attributes={"writer": "python"})
    for name, settings in {
        "default": {},
        "raw": {"compressors": None},
        "gzip": {"compressors": [GzipCodec(), Crc32cCodec()]},
        "blosc": {"compressors": BloscCodec(cname="lz4", shuffle="bitshuffle")},
        "sharded": {"shards": (12, 20)},
        "transposed": {"filters": [TransposeCodec(order=(1, 0))], "serializer": BytesCodec(endian="big")},
        "dotted": {"chunk_key_encoding": {"name": "v2", "separator": "."}},
    }.items():
        array = root.create_array(f"zarr/{name}", shape=(13, 21), dtype="f8", chunks=(4, 5), fill_value=9.5, **settings)
        array[:7] = field[:7]
    root.create_group("ts")
    grid = {"name": "regular", "configuration": {"chunk_shape": [8, 20]}}
    sharding = {"name": "sharding_indexed", "configuration": {"chunk_shape": [2, 5], "codecs": ["bytes", "zstd"]}}
    for name, codecs in {"default": [], "zstd": ["zstd"], "gzip": ["gzip"], "blosc": ["blosc"], "sharded": [sharding]}.items():
        metadata = {"shape": [13, 21], "data_type": "float64", "fill_value": 9.5, "chunk_grid": grid, "codecs": codecs}
        ts.open(tensorstore(f"ts/{name}", metadata=metadata), create=True).result()[:7].write(field[:7]).result()
