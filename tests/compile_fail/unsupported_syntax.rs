use kokkos::prelude::*;

fn unsupported(y: &mut View<f64>) {
    let _no_closure = kernel!(y[0] = 1.0);
    let _unsafe = kernel!(|i| y[i] = unsafe { 1.0 });
    let _item = kernel!(|i| {
        const HALF: f64 = 0.5;
        y[i] = HALF;
    });
    let _macro = kernel!(|i| y[i] = vec![1.0][0]);
    let _text = kernel!(|i| y[i] = "1".len() as f64);
    let _iterator = kernel!(|i| for weight in [1.0, 2.0].iter() {
        y[i] += weight;
    });
    let _cfg = kernel!(|i| {
        #[cfg(test)]
        let step = 1.0;
        y[i] = 2.0;
    });
}

fn main() {}
