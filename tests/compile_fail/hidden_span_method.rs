use kokkos::prelude::*;

trait Longer {
    fn len(self) -> usize;
}

impl Longer for Span<'_, f64> {
    fn len(self) -> usize {
        usize::MAX
    }
}

// The range analysis takes this `len` for the span's own, so no other may run.
#[kokkos::function]
fn last(x: Span<f64>) -> f64 {
    x[x.len() - 1]
}

fn main() {}
