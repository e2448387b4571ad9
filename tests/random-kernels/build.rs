//! Writes the kernels. `RANDOM_KERNELS` is the range of their seeds, such as `0..100`.

#[path = "generator/numbers/mod.rs"]
mod numbers;
#[path = "generator/views/mod.rs"]
mod views;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-env-changed=RANDOM_KERNELS");
    let seeds = env::var("RANDOM_KERNELS").unwrap_or("0..100".into());
    let bounds = seeds
        .split_once("..")
        .and_then(|(start, end)| start.parse().ok().zip(end.parse().ok()));
    let (start, end) = bounds.expect("RANDOM_KERNELS is a range of seeds, such as 0..100");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    write_number_kernels(&folder, start..end);
    write_view_kernels(&folder, start..end);
}

fn write_number_kernels(folder: &Path, seeds: Range<u64>) {
    let checks_overflow = env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some();
    let mut source = String::new();
    for seed in seeds.clone() {
        source += &format!(
            "case!(case_{seed}, {seed}, |input| {});\n",
            numbers::body(seed, checks_overflow)
        );
    }
    source += &list(seeds);
    fs::write(folder.join("numbers.rs"), source).expect("it is writable");
}

/// Each kernel gets a file of its own, which a failing test prints with the line numbers that faults name.
fn write_view_kernels(folder: &Path, seeds: Range<u64>) {
    let mut source = String::new();
    for seed in seeds.clone() {
        let file = format!("views_{seed}.rs");
        fs::write(folder.join(&file), views::case(seed)).expect("it is writable");
        source += &format!(
            "mod case_{seed} {{ const SOURCE: &str = include_str!({file:?}); include!({file:?}); }}\n"
        );
    }
    source += &list(seeds);
    fs::write(folder.join("views.rs"), source).expect("it is writable");
}

fn list(seeds: Range<u64>) -> String {
    let cases: String = seeds.map(|seed| format!("case_{seed}::CASE, ")).collect();
    format!("pub(crate) static CASES: &[Case] = &[{cases}];\n")
}
