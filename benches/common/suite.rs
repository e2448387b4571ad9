//! What the suites with checksums share: their options, and how a checksum is printed.

use kokkos::prelude::*;

/// Which set of problem sizes to run.
#[derive(Clone, Copy)]
pub(crate) enum Scale {
    Gpu,
    Cpu,
    /// Large enough to run every kernel, and too small for the times to mean anything.
    Tiny,
}

impl Scale {
    /// The scale that suits `space`, unless the command line has `--tiny`.
    pub(crate) fn from_arguments(space: &Space) -> Result<Self, String> {
        let mut scale = if space.name() == "Threads" {
            Self::Cpu
        } else {
            Self::Gpu
        };
        for argument in std::env::args().skip(1) {
            match argument.as_str() {
                "--tiny" => scale = Self::Tiny,
                // Cargo passes the first to every benchmark, and `batch_if_asked` reads the second.
                "--bench" | "--batch" => {}
                _ => {
                    return Err(format!(
                        "unknown argument `{argument}`; the options are `--tiny` and `--batch`"
                    ));
                }
            }
        }
        Ok(scale)
    }
}

/// Prints a number that sums up a row's result, which `compare.py` compares with the peer's.
pub(crate) fn print_checksum(name: &str, checksum: f64) {
    println!("# {name} {checksum:.5e}");
}
