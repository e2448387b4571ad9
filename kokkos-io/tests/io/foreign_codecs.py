"""Writes the same numbers in each way that zarr-python and xarray have, for foreign.rs to read."""

import sys
import warnings

import numcodecs
import numpy as np
import xarray as xr
import zarr
from zarr.codecs import BytesCodec, ShardingCodec, TransposeCodec
from zarr.codecs import numcodecs as wrapped

warnings.simplefilter("ignore")
task, folder = sys.argv[1:]
values = np.arange(13 * 21, dtype="f4").reshape(13, 21)


def write(group, name, dtype="f4", **settings):
    group.create_array(name, shape=values.shape, dtype=dtype, **{"chunks": (4, 5), **settings})[...] = values


if task == "write":
    old = zarr.open_group(f"{folder}/v2", mode="w", zarr_format=2)
    new = zarr.open_group(f"{folder}/v3", mode="w", attributes={"missing": np.nan})
    for name in "Blosc", "Zstd", "GZip", "Zlib", "BZ2", "CRC32C", "Adler32", "Fletcher32":
        write(old, name, compressors=getattr(numcodecs, name)())
        write(new, name, compressors=getattr(wrapped, name)())
        write(new, f"sharded_{name}", compressors=getattr(wrapped, name)(), shards=(8, 10))
    write(old, "default")
    write(old, "half", dtype="f2", fill_value=np.nan)
    write(new, "half", dtype="f2", fill_value=np.nan)
    write(old, "fortran", dtype=">f4", order="F", compressors=None, fill_value=None)
    write(old, "nested", chunk_key_encoding={"name": "v2", "separator": "/"})
    write(old, "blosc_auto", compressors=numcodecs.Blosc(cname="zstd", shuffle=-1))
    write(old, "shuffle", filters=[numcodecs.Shuffle(4)])
    write(new, "shuffle", compressors=[wrapped.Shuffle(), wrapped.Zlib(level=9)])
    write(old, "bitround", filters=[numcodecs.BitRound(12)])
    write(new, "bitround", filters=[wrapped.BitRound(keepbits=12)])
    scaled = {"offset": 100, "scale": 2, "dtype": "<f4", "astype": "<i2"}
    write(old, "scaled", filters=[numcodecs.FixedScaleOffset(**scaled)])
    write(new, "scaled", filters=[wrapped.FixedScaleOffset(**scaled)])
    write(old, "pcodec", compressors=numcodecs.PCodec())
    write(new, "pcodec", serializer=wrapped.PCodec(), compressors=None)
    sharding = ShardingCodec(chunk_shape=(5, 2), codecs=[BytesCodec()])
    transposed = {"filters": [TransposeCodec(order=(1, 0))], "serializer": sharding, "compressors": None}
    write(new, "transposed_shards", chunks=(10, 10), **transposed)
    for version in 2, 3:
        xr.Dataset({"t": (("y", "x"), values)}).to_zarr(f"{folder}/xarray{version}", zarr_format=version)
    rare = zarr.open_group(f"{folder}/rare", mode="w", zarr_format=2)
    write(rare, "lzma", compressors=numcodecs.LZMA())
    write(rare, "zfp", compressors=numcodecs.ZFPY(tolerance=1e-9))
else:
    ours = xr.open_zarr(f"{folder}/ours", consolidated=False)
    assert ours.t.dims == ("y", "x") and np.array_equal(ours.t, values)
    assert ours.t.sel(x=2.0, y=1) == 25 and ours.attrs["step"] == 7
    assert ours.plain.dims == ("plain_axis0", "plain_axis1")

    particles = xr.open_datatree(f"{folder}/ours", engine="zarr", consolidated=False)["particles"]
    assert particles.position.dims == ("particle", "position_axis1") and particles.id.dims == ("particle",)
    assert particles.position[3].values.tolist() == [3, 3.25, 3.5] and particles.phase[3] == 3 - 1j
    assert zarr.open_group(f"{folder}/ours", mode="r")["particles/bonds/partner"][3].tolist() == [6, 7]

    # These have our attributes and our codecs, but another shape or type, and chunks of zeros left out.
    derived = ours[["t"]].isel(y=slice(0, 8)).load()
    derived.t[:4] = 0
    derived.to_zarr(f"{folder}/cut", consolidated=False)
    edited = zarr.open_array(f"{folder}/ours/plain", mode="a")
    edited[:] = 0
    edited.attrs["edited"] = True
    source = zarr.open_array(f"{folder}/ours/t", mode="r")
    zarr.create_array(f"{folder}/wider", data=values.astype("f8"), attributes=dict(source.attrs))
