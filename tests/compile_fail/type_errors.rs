//! An ordinary mistake is one error, although the body is compiled twice.
use kokkos::prelude::*;

#[kokkos::function]
fn whole(x: f64) -> u8 {
    x
}

#[derive(Clone, Copy, Capture)]
struct Gain;

#[kokkos::function]
impl Gain {
    fn apply(&self, x: f64) -> f64 {
        x
    }
}

fn mistakes(x: &View<f32>, y: &mut View<f64>) {
    let _assigned = kernel!(|i| y[i] = x[i]);
    let _added = kernel!(|i| y[i] = 2.0f64 * i);
    let _argument = kernel!(|i| y[i] = whole(x[i]) as f64);
    let _method_argument = kernel!(|i| y[i] = Gain.apply(x[i]));
    let _method = kernel!(|i| y[i] = x[i].squareroot());
    let _rank = kernel!(|i| y[i] = x[[i, 0]] as f64);
}

fn undefined(y: &mut View<f64>) {
    let _name = kernel!(|i| y[i] = missing);
}

fn main() {}
