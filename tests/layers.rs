//! Checks that the folders of a crate depend on one another in one direction only.

use std::fs;
use std::path::{Path, PathBuf};

/// The top-level modules of a crate, from the lowest layer up. Those of one layer may use each
/// other.
type Layers<'a> = &'a [&'a [&'a str]];

#[test]
fn kokkos_core_is_layered() {
    let layers: Layers = &[
        &["base"],
        &["runtime"],
        &["value"],
        &["view"],
        &["kernel"],
        &["launch"],
        &["backend"],
    ];
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("kokkos-core/src");
    let violations = violations_in(&sources, "crate::", layers);
    assert!(violations.is_empty(), "{}", violations.join("\n"));
}

#[test]
fn the_cuda_runtime_is_layered() {
    let layers: Layers = &[
        &["driver"],
        &["memory"],
        &["stream"],
        &["kernel"],
        &["device"],
    ];
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("kokkos-cuda/src/runtime");
    let violations = violations_in(&sources, "crate::runtime::", layers);
    assert!(violations.is_empty(), "{}", violations.join("\n"));
}

#[test]
fn only_the_driver_layer_and_public_signatures_use_cudarc() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("kokkos-cuda/src");
    let mut users = rust_files(&sources);
    users.retain(|file| !file.starts_with(sources.join("runtime/driver")));
    users.retain(|file| fs::read_to_string(file).unwrap().contains("cudarc::"));
    // These two have the public functions that take cudarc's types.
    let expected = [sources.join("interop.rs"), sources.join("space.rs")];
    assert_eq!(users, expected);
}

#[test]
fn every_way_of_reaching_upwards_is_found() {
    let sources = tempfile::tempdir().unwrap();
    let low = "use crate::low::Fine;
use super::Sibling;
// A comment may mention crate::high.
use crate::{
    low::{a, b},
    high::Grouped,
};
use crate::ReExported;
use super::super::high::Relative;
";
    fs::create_dir(sources.path().join("low")).unwrap();
    fs::write(sources.path().join("low/file.rs"), low).unwrap();
    fs::write(sources.path().join("high.rs"), "use crate::low::Fine;").unwrap();
    fs::write(sources.path().join("stray.rs"), "").unwrap();
    assert_eq!(
        violations_in(sources.path(), "crate::", &[&["low"], &["high"]]),
        [
            "low/file.rs uses `high`, which is in a higher layer",
            "low/file.rs uses `ReExported` through the root",
            "low/file.rs uses `high`, which is in a higher layer",
            "stray.rs is in no layer",
        ]
    );
}

/// Describes each path in the files under `sources` that leads to a higher layer, or to a name at
/// their root, which could come from any layer. `root` is the path of that module, as in `crate::`.
fn violations_in(sources: &Path, root: &str, layers: Layers) -> Vec<String> {
    let layer_of = |module: &str| layers.iter().position(|layer| layer.contains(&module));
    let mut violations = Vec::new();
    for file in rust_files(sources) {
        let relative = file.strip_prefix(sources).unwrap();
        let shown = relative.to_str().unwrap().replace('\\', "/");
        if shown == "lib.rs" || shown == "mod.rs" {
            continue;
        }
        let module = shown.trim_end_matches(".rs").trim_end_matches("/mod");
        let module: Vec<&str> = module.split('/').collect();
        let Some(own_layer) = layer_of(module[0]) else {
            violations.push(format!("{shown} is in no layer"));
            continue;
        };
        let text = fs::read_to_string(&file).unwrap();
        for name in names_from_root(&text, root, module.len()) {
            match layer_of(&name) {
                Some(layer) if layer <= own_layer => {}
                Some(_) => {
                    violations.push(format!("{shown} uses `{name}`, which is in a higher layer"));
                }
                None => violations.push(format!("{shown} uses `{name}` through the root")),
            }
        }
    }
    violations
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// The names that a file takes from `root`, which is `depth` modules above it.
fn names_from_root(text: &str, root: &str, depth: usize) -> Vec<String> {
    let mut code = String::new();
    let mut way_up = "super::".repeat(depth);
    for line in text.lines() {
        // Unit tests come last in a file, and are one module further down.
        if line == "mod tests {" {
            way_up.push_str("super::");
        }
        if !line.trim_start().starts_with("//") {
            code.push_str(&line.replace(&way_up, root));
            code.push('\n');
        }
    }
    let mut names = Vec::new();
    for rest in code.split(root).skip(1) {
        match rest.strip_prefix('{') {
            Some(group) => names.extend(first_names_in_group(group)),
            None => names.push(first_name(rest)),
        }
    }
    names
}

/// The first name of each path in a group. For `a::{b, c}, d}` they are `a` and `d`.
fn first_names_in_group(group: &str) -> Vec<String> {
    let mut names = vec![first_name(group)];
    let mut nesting = 0;
    for (position, letter) in group.char_indices() {
        match letter {
            '{' => nesting += 1,
            '}' if nesting == 0 => break,
            '}' => nesting -= 1,
            ',' if nesting == 0 => names.push(first_name(&group[position + 1..])),
            _ => {}
        }
    }
    // A trailing comma is followed by no name.
    names.retain(|name| !name.is_empty());
    names
}

fn first_name(path: &str) -> String {
    let is_in_name = |letter: &char| letter.is_alphanumeric() || "_*".contains(*letter);
    path.trim_start().chars().take_while(is_in_name).collect()
}
