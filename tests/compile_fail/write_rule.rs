use kokkos::prelude::*;

fn races(x: &View<f64>, y: &mut View<f64>, a: &mut View<f64, 2>, to: &View<u32>) {
    let _shifted = kernel!(|i| y[i + 1] = x[i]);
    let _fixed = kernel!(|i| y[0] += x[i]);
    let _scattered = kernel!(|i| y[to[i]] = 1.0);
    let _cast = kernel!(|i| y[i as u8] = 1.0);
    let _neighbour = kernel!(|i| y[i] = y[i - 1]);
    let _transposed = kernel!(|i| a[[i, 0]] = a[[0, i]]);
    let _borrowed = kernel!(|i| *(&mut y[i / 2]) = 1.0);
    let _destructured = kernel!(|i| (y[i], y[0]) = (1.0, 2.0));
    let _no_index = kernel!(|_| y[0] = 1.0);
}

fn main() {}
