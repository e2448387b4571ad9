use kokkos::prelude::*;

use std::sync::Mutex;

fn a_span_leaves_a_host_kernel(x: &'static View<f64>, kept: &Mutex<Option<Span<'static, f64>>>) {
    let _ = host_kernel!(|_| *kept.lock().unwrap() = Some(x));
}

fn an_element_leaves_a_host_kernel(y: &'static mut View<f64>, kept: &Mutex<Vec<&'static mut f64>>) {
    let _ = host_kernel!(|i| kept.lock().unwrap().push(&mut y[i]));
}

fn an_element_leaves_a_device_fn(x: &'static View<f64>) {
    let _ = device_fn!(|i: usize| &x[i]);
}

fn main() {}
