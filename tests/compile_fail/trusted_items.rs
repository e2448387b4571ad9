//! Unsafe code relies on these items, so safe code cannot supply them.
#![forbid(unsafe_code)]
use kokkos::prelude::*;

#[derive(Clone, Copy, Capture)]
struct Pair;

#[kokkos::function]
impl Reducer<u64> for Pair {
    const IS_EXACT: bool = true;
    const TARGETS: usize = 2;
    type Partial = (u64, u64);
    type Output = ();

    fn identity(&self) -> (u64, u64) { (0, 0) }
    fn lift(&self, value: u64, _: usize) -> (u64, u64) { (value, value) }
    fn join(&self, left: (u64, u64), _: (u64, u64)) -> (u64, u64) { left }
    fn finish(&self, _: (u64, u64)) {}
    fn padding(&self) -> Option<(u64, u64)> { None }
    fn block(&self, value: impl Fn(usize) -> u64, _: usize) -> (u64, u64) { (value(1 << 40), 0) }
}

#[derive(Clone)]
struct Opaque;

impl kokkos::__private::macros::ir::DeviceType for Opaque {
    type Owned = Self;

    fn describe() -> kokkos::__private::macros::ir::Type {
        kokkos::__private::macros::ir::Type::Bool
    }
}

fn main() {}
