//! Names of arrays and groups. Each is a folder, and must be one of its own on every system.

use super::metadata::FILE_NAME;
use crate::failure::invalid;
use kokkos::Result;
use std::collections::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;

/// The parts of a node's name: `fields` and `u` for `fields/u`, `/fields/u` or, as a shell completes
/// it, `./fields/u/`. The root has none.
pub(super) fn parts(name: &str) -> Result<Vec<&str>> {
    let trimmed = name
        .strip_prefix("./")
        .or(name.strip_prefix('/'))
        .unwrap_or(name);
    let trimmed = trimmed.strip_suffix('/').unwrap_or(trimmed);
    if trimmed.is_empty() || trimmed == "." {
        return Ok(Vec::new());
    }
    let parts = Vec::from_iter(trimmed.split('/'));
    for part in &parts {
        if !is_valid_part(part) {
            return Err(invalid(format!(
                "`{name}` cannot name a Zarr node, because of its part {part:?}; use a name like \
                 `fields/u`"
            )));
        }
    }
    Ok(parts)
}

fn is_valid_part(part: &str) -> bool {
    // This also catches an empty part.
    let is_only_dots = part.chars().all(|c| c == '.');
    let is_reserved_by_zarr = part.starts_with("__") || part == FILE_NAME;
    // A backslash would be a separator on Windows, and no path can hold a zero.
    let is_no_file_name = part.contains(['\\', '\0']);
    !is_only_dots && !is_reserved_by_zarr && !is_no_file_name
}

/// The name of the node that is called `part` within `group`.
pub(super) fn member_name(group: &str, part: &str) -> String {
    if group.is_empty() {
        part.into()
    } else {
        format!("{group}/{part}")
    }
}

/// What is left of a name when macOS and Windows have ignored what they do: case, how an accent is
/// encoded, and dots and spaces at the end of a part.
pub(super) fn fold(name: &str) -> String {
    let parts = Vec::from_iter(
        name.split('/')
            .map(|part| part.trim_end_matches(['.', ' '])),
    );
    // Neither case is enough by itself: `σ` and `ς` share only a capital, and `ẞ` and `ß` only a
    // small letter.
    parts
        .join("/")
        .nfd()
        .flat_map(char::to_lowercase)
        .flat_map(char::to_uppercase)
        .nfd()
        .collect()
}

/// Whether Windows takes `part` for a device, or cannot make a folder of that name.
fn is_reserved_on_windows(part: &str) -> bool {
    // A device keeps its meaning with any extension, as in `con.txt`.
    let stem = part
        .split('.')
        .next()
        .unwrap_or_default()
        .trim_end()
        .to_ascii_uppercase();
    let port = stem
        .strip_prefix("COM")
        .or(stem.strip_prefix("LPT"))
        .unwrap_or_default();
    ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str())
        || matches!(port.as_bytes(), [b'0'..=b'9'])
        || part.ends_with(['.', ' '])
        || part.contains(|c: char| c < ' ' || "<>:\"|?*".contains(c))
}

/// The names in one checkpoint.
#[derive(Default)]
pub(super) struct Names {
    exact: HashSet<String>,
    /// Each name, under what [`fold`] makes of it.
    by_fold: HashMap<String, String>,
}

impl Names {
    /// Names that are on the disk already. They are not checked, so that any checkpoint can be
    /// updated.
    pub(super) fn existing(names: &[String]) -> Self {
        Self {
            exact: names.iter().cloned().collect(),
            by_fold: names
                .iter()
                .map(|name| (fold(name), name.clone()))
                .collect(),
        }
    }

    /// Adds the node with these `parts`, unless some system would confuse it with another.
    pub(super) fn add(&mut self, parts: &[String]) -> Result<()> {
        let name = parts.join("/");
        let Some(last) = parts.last() else {
            // The root has no name that could be confused.
            return Ok(());
        };
        if self.exact.contains(&name) {
            return Ok(());
        }
        if cfg!(windows) && is_reserved_on_windows(last) {
            return Err(invalid(format!(
                "Windows allows no folder named `{last}`; choose another name"
            )));
        }
        let folded = fold(&name);
        let twin = if fold(last) == fold(FILE_NAME) {
            // The node's folder would collide with the metadata of its group.
            Some(FILE_NAME)
        } else {
            self.by_fold.get(&folded).map(String::as_str)
        };
        if let Some(twin) = twin {
            return Err(invalid(format!(
                "`{name}` and `{twin}` would be one name on macOS or Windows, which ignore case, \
                 the encoding of accents, or a final dot or space; choose another name"
            )));
        }
        self.by_fold.insert(folded, name.clone());
        self.exact.insert(name);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_reserves_devices_and_some_characters() {
        for part in [
            "aux", "NUL", "con.txt", "com1", "Lpt9.a.b", "t=12:00", "u?", "u.", "u ", "a\tb",
        ] {
            assert!(is_reserved_on_windows(part), "{part}");
        }
        for part in [
            "auxiliary",
            "com",
            "com10",
            "u.aux",
            ".hidden",
            "t=0.5",
            "θ",
        ] {
            assert!(!is_reserved_on_windows(part), "{part}");
        }
    }
}
