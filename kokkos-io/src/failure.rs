//! Errors that name the file.

use kokkos::{Error, ErrorKind};
use std::io;
use std::path::Path;

pub(crate) fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

pub(crate) fn damaged(message: String) -> Error {
    Error::new(ErrorKind::InvalidData, message)
}

pub(crate) fn system(error: io::Error) -> Error {
    let cure = match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "; free some space, or use another disk"
        }
        _ => "",
    };
    Error::new(ErrorKind::Io, format!("{error}{cure}"))
}

/// Whether the file system has no such call.
pub(crate) fn is_unsupported(error: &io::Error) -> bool {
    // Linux's own `ENOTSUPP` is not meant to leave the kernel, but Cray's DVS and others return it.
    error.kind() == io::ErrorKind::Unsupported
        || (cfg!(target_os = "linux") && error.raw_os_error() == Some(524))
}

/// For `map_err`: the system could not `verb` the file at `path`.
pub(crate) fn cannot(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| system(error).context(format!("cannot {verb} {}", path.display()))
}
