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
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "; free some space, or use another disk",
        _ => "",
    };
    Error::new(ErrorKind::Io, format!("{error}{cure}"))
}

/// For `map_err`: the system could not `verb` the file at `path`.
pub(crate) fn cannot(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| system(error).context(format!("cannot {verb} {}", path.display()))
}
