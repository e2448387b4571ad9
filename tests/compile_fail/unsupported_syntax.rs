use kokkos::prelude::*;

fn unsupported(y: &mut View<f64>) {
    let _no_closure = kernel!(y[0] = 1.0);
    let _unsafe = kernel!(|i| y[i] = unsafe { 1.0 });
    let _item = kernel!(|i| {
        use std::f64::consts::PI;
        y[i] = PI;
    });
    let _macro = kernel!(|i| y[i] = vec![1.0][0]);
    let _text = kernel!(|i| y[i] = "1".len() as f64);
    let _kept_closure = kernel!(|i| y[i] = (1.0, |x: f64| x).0);
    let _cfg = kernel!(|i| {
        #[cfg(test)]
        let step = 1.0;
        y[i] = 2.0;
    });
}

fn main() {}
