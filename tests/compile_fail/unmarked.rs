use kokkos::prelude::*;

fn unmarked(x: f64) -> f64 {
    x
}

#[derive(Clone, Copy, Element)]
struct Metres(f64);

impl Metres {
    fn squared(self) -> f64 {
        self.0 * self.0
    }
}

impl std::ops::Neg for Metres {
    type Output = f64;

    fn neg(self) -> f64 {
        -self.0
    }
}

fn calls(y: &mut View<f64>, length: Metres) {
    let _function = kernel!(|i| y[i] = unmarked(1.0));
    let _method = kernel!(|i| y[i] = length.squared());
    let _operator = kernel!(|i| y[i] = -length);
}

fn main() {}
