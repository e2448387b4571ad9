use kokkos::prelude::*;

fn aliases(a: &mut ViewRef<f64>, b: &mut ViewRef<f64>) {
    std::mem::swap(a, b);
}

fn main() {}
