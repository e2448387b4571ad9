//! Environment variables. An empty one counts as unset.

use crate::base::{Error, ErrorKind, Result};
use std::path::PathBuf;

/// Reads `name` through `parse`. A value that it refuses is an error that asks for `expected`.
pub fn setting<T>(
    name: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>> {
    let Some(raw) = std::env::var_os(name).filter(|raw| !raw.is_empty()) else {
        return Ok(None);
    };
    match raw.to_str().map(str::trim).and_then(parse) {
        Some(value) => Ok(Some(value)),
        None => Err(Error::new(
            ErrorKind::Environment,
            format!("{name} is {raw:?}: set it to {expected}, or unset it"),
        )),
    }
}

/// Reads `name` as a path.
pub fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .filter(|raw| !raw.is_empty())
        .map(PathBuf::from)
}
