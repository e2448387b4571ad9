//! `#[cfg]` is refused wherever it could make the CPU and a device run different code.
use kokkos::prelude::*;

fn on_a_capture(x: f64) {
    let _ = kernel!(|_| [#[cfg(any())] x, 1.0].len());
}

fn on_a_macro() {
    let _ = kernel!(|_| { #[cfg(any())] panic!() });
}

fn on_a_parameter() {
    let _ = kernel!(|i| { let second = |#[cfg(any())] a, b| b; second(i) });
}

fn on_a_target() {
    let _ = kernel!(|i| { let k; (#[cfg(any())] _, k) = (i,); k });
}

fn on_a_team_loop(y: &mut View<f64, 2>) {
    let _ = team_kernel!(|team, r| team.for_each([#[cfg(any())] (0..2), 0..3], |c, d| y[[r, c]] = d as f64));
}

fn main() {}
