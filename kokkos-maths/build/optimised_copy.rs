//! Gives a debug build functions that are as quick as the C library's.
//!
//! Without optimisation they take twenty times as long, and a library cannot choose its own level.
//! They depend on nothing, though, so one more call of rustc makes an object file of them.

use crate::Result;
use std::env;
use std::fs::File;
use std::path::Path;
use std::process::Command;

const LIBRARY: &str = "kokkos_maths_optimised";

pub(crate) fn link_if_needed(output: &Path) -> Result<()> {
    println!("cargo::rustc-check-cfg=cfg(kokkos_has_optimised_copy)");
    // A program with debug assertions is seldom optimised, even if its dependencies are. Functions
    // that were inlined into it would be slow again.
    let is_debug = env::var("OPT_LEVEL")? == "0" || has_cfg("DEBUG_ASSERTIONS");
    // Miri cannot run an object file.
    if !is_debug || has_cfg("MIRI") {
        return Ok(());
    }
    let version = env::var("CARGO_PKG_VERSION")?.replace(['.', '-', '+'], "_");
    let prefix = format!("kokkos_maths_{version}_");
    let object = output.join("functions.o");
    compile(&prefix, &object)?;

    let is_msvc = env::var("CARGO_CFG_TARGET_ENV")? == "msvc";
    let archive = if is_msvc {
        format!("{LIBRARY}.lib")
    } else {
        format!("lib{LIBRARY}.a")
    };
    ar::Builder::new(File::create(output.join(archive))?).append_path(&object)?;

    println!("cargo::rustc-link-search=native={}", output.display());
    println!("cargo::rustc-link-lib=static={LIBRARY}");
    println!("cargo::rustc-cfg=kokkos_has_optimised_copy");
    println!("cargo::rustc-env=KOKKOS_MATHS_PREFIX={prefix}");
    Ok(())
}

fn has_cfg(name: &str) -> bool {
    env::var_os(format!("CARGO_CFG_{name}")).is_some()
}

/// Compiles the functions into `object`, where their names start with `prefix`.
fn compile(prefix: &str, object: &Path) -> Result<()> {
    let mut rustc = Command::new(env::var_os("RUSTC").ok_or("cargo has not set RUSTC")?);
    rustc
        .env("KOKKOS_MATHS_PREFIX", prefix)
        .arg("src/optimised_copy.rs")
        .args([
            "--edition=2024",
            "--crate-type=lib",
            "--emit=obj",
            "--cap-lints=allow",
        ])
        .args(["-Copt-level=3", "-Ccodegen-units=1"])
        .args(["--target", &env::var("TARGET")?])
        .arg("-o")
        .arg(object);
    if env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64" {
        // The caller tests for this, so the object needs none of std's code to do so.
        rustc.arg("-Ctarget-feature=+fma");
    }
    if !rustc.status()?.success() {
        return Err("rustc could not compile the optimised copy of the functions".into());
    }
    Ok(())
}
