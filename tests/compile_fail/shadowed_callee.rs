use kokkos::prelude::*;

#[kokkos::function]
fn weight(_i: usize) -> f64 {
    1.0
}

fn a_borrowing_closure_takes_a_marked_name(y: &mut View<f64>, table: &[f64]) {
    let weight = move |i: usize| table[i];
    let _ = kernel!(|i| y[i] = weight(i));
}

fn main() {}
