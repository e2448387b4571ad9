//! Writes the functions as CUDA C++.
//!
//! The kernel compiler could take them as marked functions. But they would then be lowered again for
//! every kernel, and could not be compiled alone for a debug build. They need so little of Rust that
//! `cpp.rs` can simply write one expression for another.

use crate::{Result, cpp};
use std::fs;
use std::path::Path;
use syn::Item;

/// Makes an array of the functions' names.
macro_rules! names {
    ($($name:ident $parameters:tt)*) => { [$(stringify!($name)),*] };
}

pub(crate) fn write(output: &Path) -> Result<()> {
    let mut real = String::new();
    // An instruction has room for an `f32`. An `f64` would take two more to build, so its
    // coefficients are read from constant memory.
    let formats = [
        ("double", "f64", "u64", "__constant__"),
        ("single", "f32", "u32", "constexpr"),
    ];
    for (module, float, bits, storage) in formats {
        let mut items = items_in(&Path::new("src").join(module))?;
        items.extend(items_in(Path::new("src/functions"))?);
        let types = format!("using Float_ = {float};\nusing Bits_ = {bits};\n");
        let definitions = cpp::definitions(&items, storage);
        real += &format!("namespace rust::{module}_ {{\n{types}{definitions}}}\n");
        for name in with_functions!(names) {
            real += &format!(
                "namespace rust::real {{ template <class... Rest> inline auto {name}({float} x, \
                 Rest... rest) {{ return {module}_::{name}_(x, rest...); }} }}\n"
            );
        }
    }
    real += "namespace rust::real { template <class T> inline Tuple2<T, T> sin_cos(T x) { \
             return {sin(x), cos(x)}; } }\n";
    fs::write(output.join("real.cu"), real)?;

    let items = items_of(Path::new("src/complex.rs"))?;
    let definitions = cpp::definitions(&items, "constexpr");
    let mut complex = format!("namespace rust::complex {{\n{definitions}");
    for item in &items {
        if let Item::Fn(function) = item {
            let name = &function.sig.ident;
            complex += &format!(
                "template <class... All> inline auto {name}(All... all) {{ return {name}_(all...); }}\n"
            );
        }
    }
    fs::write(output.join("complex.cu"), complex + "}\n")?;
    Ok(())
}

/// The items of all the files in `folder`, in an order that is the same on every machine.
fn items_in(folder: &Path) -> Result<Vec<Item>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        files.push(entry?.path());
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension == "rs"));
    // Other structs hold a `Pair`, so C++ must see that first.
    files.sort_by_key(|file| (!file.ends_with("pair.rs"), file.clone()));
    let mut items = Vec::new();
    for file in files {
        items.extend(items_of(&file)?);
    }
    Ok(items)
}

fn items_of(file: &Path) -> Result<Vec<Item>> {
    Ok(syn::parse_file(&fs::read_to_string(file)?)?.items)
}
