use kokkos::prelude::*;

fn evasions(y: &mut View<f64>, mut total: f64) {
    let _mutable_index = kernel!(|mut i| y[i] = 1.0);
    let _shadowed = kernel!(|i| {
        let i = 0;
        y[i] = 1.0;
    });
    let _shadowed_by_a_loop = kernel!(|i| for i in 0..2 { y[i] = 1.0 });
    let _rebound = kernel!(|i| {
        let alias = &y;
        y[i] = alias[0];
    });
    let _lent = kernel!(|i| {
        let alias = &mut y;
        alias[0] = i as f64;
    });
    let _scalar = kernel!(|i| total += y[i]);
    let _generated_name = kernel!(|i| {
        let __kokkos_capture_0 = [0.0];
        y[i] = 1.0;
    });
}

fn main() {}
