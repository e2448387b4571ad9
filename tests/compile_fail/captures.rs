use kokkos::prelude::*;

#[derive(Clone, Copy)]
struct Underived(f64);

#[derive(Clone, Copy, Element)]
struct Pointer(&'static f64);

#[derive(Capture)]
struct Owner(Vec<f64>);

#[derive(Clone, Copy, Element)]
enum Phase {
    Solid,
}

fn captures(y: &mut View<f64>, list: Vec<f64>, underived: Underived) {
    let _vec = kernel!(|i| y[i] = list[i]);
    let _struct = kernel!(|i| {
        let whole = underived;
        y[i] = whole.0;
    });
    let _writes = device_fn!(|i: usize| y[i] = 1.0);
}

fn main() {}
