// What back ends and tests use cannot be called without naming a hidden module.
use kokkos::prelude::*;

fn hold<E: ExecutionSpace>(space: &E) {
    let _held = space.queue().hold();
}

fn hold_with_an_inferred_argument<E: ExecutionSpace>(space: &E) {
    let _held = space.queue(Default::default()).hold();
}

fn split<E: ExecutionSpace>(space: &E) {
    let _parts = space.split(&[0]);
}

fn look_into(view: &View<f64>, transfer: &kokkos::Transfer) {
    let _placement = view.placement();
    let _is_awaited = transfer.is_awaited();
}

fn main() {}
