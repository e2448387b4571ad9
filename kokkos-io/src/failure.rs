//! Errors that name the file.

use kokkos::{Error, ErrorKind};
use std::io;
use std::path::Path;

/// The error for an argument that cannot be used.
pub(crate) fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

/// The error for stored data that makes no sense.
pub(crate) fn damaged(message: String) -> Error {
    Error::new(ErrorKind::InvalidData, message)
}

/// The error for a call of the system that has failed, with a cure if one is known.
pub(crate) fn system(error: io::Error) -> Error {
    let cure = match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "; free some space, or use another disk"
        }
        _ => "",
    };
    Error::new(ErrorKind::Io, format!("{error}{cure}"))
}

/// Whether `error` says that the file system has no such call.
pub(crate) fn is_unsupported(error: &io::Error) -> bool {
    // Linux does not mean this number to leave the kernel, but Cray's DVS and others return it.
    const ENOTSUPP: i32 = 524;
    error.kind() == io::ErrorKind::Unsupported
        || (cfg!(target_os = "linux") && error.raw_os_error() == Some(ENOTSUPP))
}

/// A function for `map_err`, whose error says that the system could not `verb` the file at `path`.
pub(crate) fn cannot(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| system(error).context(format!("cannot {verb} {}", path.display()))
}
