//! Environment variables. An empty one counts as unset.

use crate::base::{Error, ErrorKind, Result};
use std::ffi::OsString;
use std::path::PathBuf;

/// Reads the variable `name` through `parse`, and gives `None` if it is unset.
///
/// A value that `parse` refuses is an error, which tells the user to set the variable to
/// `expected`.
pub fn setting<T>(
    name: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>> {
    let Some(raw) = value_of(name) else {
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

/// Reads the variable `name` as on or off, in any of the usual spellings.
pub fn switch(name: &str) -> Result<Option<bool>> {
    setting(name, "1 or 0 (or true/false, on/off, yes/no)", parse_switch)
}

/// Whether `text` says on or off, if it says either.
pub fn parse_switch(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "1" | "true" | "on" | "yes" => Some(true),
        "0" | "false" | "off" | "no" => Some(false),
        _ => None,
    }
}

/// Reads the variable `name` as a path to write to. People also set such a variable to on or off,
/// and mean no file of that name. On gives the path `usual`.
pub fn destination(name: &str, usual: &str) -> Option<PathBuf> {
    let path = path(name)?;
    match path.to_str().and_then(parse_switch) {
        Some(true) => Some(usual.into()),
        Some(false) => None,
        None => Some(path),
    }
}

/// Reads the variable `name` as a path.
pub fn path(name: &str) -> Option<PathBuf> {
    value_of(name).map(PathBuf::from)
}

fn value_of(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|raw| !raw.is_empty())
}
