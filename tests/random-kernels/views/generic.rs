//! A view that a kernel captures without the launch's knowing how it is indexed.

use interpreted::Interpreting;
use kokkos::prelude::*;
use kokkos::{Capture, ViewRef};
use std::ops::Deref;

fn total_by_reference<V>(space: &Interpreting, x: &V, len: usize) -> kokkos::Result<u32>
where
    V: Capture + Deref<Target = ViewRef<u32, 1>>,
{
    parallel_reduce("total", space.range(0..len), Sum, kernel!(|i| x[i]))
}

fn total_by_value<V>(space: &Interpreting, x: V, len: usize) -> kokkos::Result<u32>
where
    V: Capture + Deref<Target = ViewRef<u32, 1>>,
{
    parallel_reduce("total", space.range(0..len), Sum, kernel!(|i| x[i]))
}

/// To generic code the view is just some value, so it does not narrow the launch's fast box.
#[test]
fn a_view_of_a_generic_type_keeps_its_checks() -> kokkos::Result<()> {
    random_kernels::install_panic_hook();
    for (step, space) in Interpreting::after_each_step(&Threads::with_threads(1)?.into()) {
        let view = || View::from_slice(&space, "x", [3], &[1u32, 2, 3]);
        assert_eq!(total_by_reference(&space, &view()?, 3)?, 6);
        assert_eq!(total_by_value(&space, view()?, 3)?, 6);
        let outcomes = [
            total_by_reference(&space, &view()?, 4),
            total_by_value(&space, view()?, 4),
        ];
        for outcome in outcomes {
            let fault = outcome.unwrap_err().to_string();
            assert!(
                fault.contains("index 3 is out of bounds for view `x`"),
                "after {step}: {fault}"
            );
        }
    }
    Ok(())
}
