use kokkos::prelude::*;

fn writes_a_shared_view(y: &View<f64>) {
    let _ = kernel!(|i| y[i] = 1.0);
}

fn reads_through_an_alias(mut y: View<f64>) {
    let alias = y.slice(1..).unwrap();
    let _ = kernel!(|i| y[i] = alias[i]);
}

fn drops_before_the_launch(space: &Space, x: View<f64>) {
    let read = kernel!(|i| x[i]);
    drop(x);
    let _ = parallel_reduce("late", space.range(0..1), Sum, read);
}

fn fills_while_lent(space: &Space, mut x: View<f64>) {
    let lent = x.host().unwrap();
    let _ = fill(space, &mut x, 1.0);
    let _ = lent[0];
}

fn main() {}
