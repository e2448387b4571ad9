//! Each would make the CPU and a GPU call different functions.
use kokkos::prelude::*;

#[kokkos::function]
trait Gain {
    fn gain(&self) -> f64 {
        1.0
    }
}

#[derive(Clone, Copy, Capture)]
struct UnmarkedOverride;

impl Gain for UnmarkedOverride {
    fn gain(&self) -> f64 {
        2.0
    }
}

#[derive(Clone, Copy, Capture)]
struct Inherent;

#[kokkos::function]
impl Gain for Inherent {}

impl Inherent {
    fn gain(&self) -> f64 {
        2.0
    }
}

fn main() {}
