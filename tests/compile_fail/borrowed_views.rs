use kokkos::prelude::*;

fn outlives_its_slice(space: &Space) {
    let data = vec![1.0];
    let x = View::over("x", [1], &data).unwrap();
    drop(data);
    let _ = parallel_reduce("late", space.range(0..1), Sum, kernel!(|i| x[i]));
}

fn writes_a_shared_slice(space: &Space, data: &[f64]) {
    let mut x = View::over("x", [1], data).unwrap();
    let _ = fill(space, &mut x, 1.0);
}

fn aliases_its_slice(data: &mut [f64]) {
    let mut x = View::over_mut("x", [1], data).unwrap();
    let y = View::over("y", [1], data).unwrap();
    let _ = kernel!(|i| x[i] = y[i]);
}

fn lends_twice(x: &mut View<f64>) {
    let _loans = [x.lend(), x.lend_mut()];
}

fn a_device_fn_outlives_its_view(x: View<f64>) {
    let f = device_fn!(|i: usize| x[i]);
    drop(x);
    f.call((0,));
}

fn main() {}
