//! Recognising the files that people give in place of ours, so that an error can name the cure.

use std::io::Read;
use std::path::Path;

/// How each kind of file starts, and what to say of it.
const KNOWN: [(&[u8], &str); 8] = [
    (
        b"PK\x03\x04",
        "it is a zip archive, such as a `.npz` or a zipped Zarr store; unzip it first",
    ),
    (b"\x1f\x8b", "it is compressed with gzip; unpack it first"),
    (b"BZh", "it is compressed with bzip2; unpack it first"),
    (b"\xfd7zXZ", "it is compressed with xz; unpack it first"),
    (
        b"\x28\xb5\x2f\xfd",
        "it is compressed with zstd; unpack it first",
    ),
    (
        b"\x89HDF",
        "it is HDF5 or NetCDF-4; convert it with xarray's `open_dataset` and `to_zarr`",
    ),
    (
        b"CDF",
        "it is NetCDF; convert it with xarray's `open_dataset` and `to_zarr`",
    ),
    (NUMPY, "it is a NumPy file; read it with `load_npy`"),
];

pub(crate) const NUMPY: &[u8] = b"\x93NUMPY";

/// The first bytes of the file at `path`, or none if it cannot be read.
pub(crate) fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    // Opening a pipe could block.
    if path.is_file() {
        let _ = std::fs::File::open(path).and_then(|file| file.take(8).read_to_end(&mut start));
    }
    start
}

/// What the file at `path` is, and what to do with it, if that is known.
pub(crate) fn describe(path: &Path) -> Option<&'static str> {
    let start = start_of(path);
    let (_, advice) = KNOWN.iter().find(|(known, _)| start.starts_with(known))?;
    Some(advice)
}
