//! Writes the kernels. `RANDOM_KERNELS` is the range of their seeds, such as `0..100`.

#[path = "generator/numbers/mod.rs"]
mod generator;

use std::{env, fs, path::Path};

fn main() {
    println!("cargo::rerun-if-env-changed=RANDOM_KERNELS");
    let seeds = env::var("RANDOM_KERNELS").unwrap_or("0..100".into());
    let bounds = seeds.split_once("..").and_then(|(start, end)| start.parse().ok().zip(end.parse().ok()));
    let (start, end): (u64, u64) = bounds.expect("RANDOM_KERNELS is a range of seeds, such as 0..100");
    let checks_overflow = env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some();
    let case =
        |seed| format!("case!(case_{seed}, {seed}, |input| {});\n", generator::body(seed, checks_overflow));
    let list: String = (start..end).map(|seed| format!("case_{seed}::CASE, ")).collect();
    let source = (start..end).map(case).collect::<String>()
        + &format!("pub(crate) static CASES: &[Case] = &[{list}];");
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("numbers.rs"), source)
        .expect("it is writable");
}
