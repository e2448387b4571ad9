//! Derives two more forms from the functions' source: an optimised copy, and CUDA C++.

#[cfg(feature = "cuda")]
#[macro_use]
#[path = "../src/list.rs"]
mod list;

#[cfg(feature = "cuda")]
mod cpp;
#[cfg(feature = "cuda")]
mod cuda;
mod optimised_copy;

use std::env;
use std::error::Error;
use std::path::PathBuf;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=src");
    let output = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo has not set OUT_DIR")?);
    optimised_copy::link_if_needed(&output)?;
    #[cfg(feature = "cuda")]
    cuda::write(&output)?;
    Ok(())
}
