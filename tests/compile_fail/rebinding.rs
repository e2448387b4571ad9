//! A host kernel's own macro cannot hide a capture.
#![allow(unused)]
use kokkos::prelude::*;

macro_rules! bind {
    ($name:ident = $value:expr) => { let $name = $value; };
}

fn a_value(n: usize) {
    let _ = host_kernel!(|i| { bind!(n = i); n });
}

fn a_written_view(y: &mut View<f64>) {
    let _ = host_kernel!(|i| { bind!(y = [0.0; 4]); y[i] = 1.0; });
}

fn main() {}
