use kokkos::prelude::*;

macro_rules! rebind {
    ($name:ident) => { let $name = 1usize << 40; };
}

macro_rules! pattern {
    ($name:ident) => { $name };
}

fn statement_macro(x: &View<f64>, y: &mut View<f64>) {
    let _ = kernel!(|i| for q in 0..3 { rebind!(q); y[i] += x[q]; });
}

fn pattern_macro(x: &View<f64>, y: &mut View<f64>) {
    let _ = kernel!(|i| for q in 0..3 { let pattern!(q) = 1usize << 40; y[i] += x[q]; });
}

fn item(x: &View<f64>, y: &mut View<f64>) {
    let _ = kernel!(|i| for q in 0..3 { const q: usize = 1 << 40; y[i] += x[q]; });
}

fn configured_axis(a: &View<f64, 2>, y: &mut View<f64>) {
    let _ = kernel!(|i| y[i] = a[[#[cfg(any())] 0, 100, 0]]);
}

fn main() {}
