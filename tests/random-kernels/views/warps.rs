//! The conformance suite's tests of what a warp does together, on the emulated GPU.

use crate::emulator::Emulator;
use crate::tally::Tally;
use crate::target::Target;
use kokkos::prelude::*;
use std::sync::{Arc, Mutex};

type Subject = Target;
type Outcome = kokkos::Result<()>;

/// The emulator is slow.
const LARGE: bool = false;

/// Makes one test of these functions, so that they share a run of the C++ compiler.
macro_rules! suite {
    ($($name:ident),* $(,)?) => {
        #[test]
        fn agree_on_the_host() {
            super::emulate(&[$($name),*]);
        }
    };
}

#[path = "../../conformance/warps/additions.rs"]
mod additions;
#[path = "../../conformance/warps/boxes.rs"]
mod boxes;
#[path = "../../conformance/warps/elements.rs"]
mod elements;
#[path = "../../conformance/warps/team_trees.rs"]
mod team_trees;

/// Runs `tests` on the CPU while the emulator collects their programs, and then on the emulator.
fn emulate(tests: &[fn(&Subject) -> Outcome]) {
    let emulator = Arc::new(Mutex::new(Emulator::default()));
    let target = Target::emulated(emulator.clone(), &Tally::default());
    for test in tests {
        test(&target.rehearsing()).unwrap();
    }
    emulator.lock().unwrap().build();
    for test in tests {
        test(&target).unwrap();
    }
}

/// Only the caller's own memory can have elements of 16 bytes that do not start at multiples of that.
/// The sanitizer notices if a program takes it for granted that they do.
#[test]
fn misaligned_elements_take_narrow_accesses() {
    emulate(&[|space| {
        let numbers = Vec::from_iter((0..201).map(f64::from));
        for start in [0, 1] {
            let (pairs, _) = numbers[start..].as_chunks::<2>();
            let from = View::over("from", [pairs.len()], pairs)?;
            let mut to = View::<[f64; 2]>::zeros(space, "to", [pairs.len()])?;
            parallel_for(
                "copy",
                space.range(0..pairs.len()),
                kernel!(|i| to[i] = from[i]),
            )?;
            assert_eq!(to.to_vec()?, pairs);
        }
        Ok(())
    }]);
}
