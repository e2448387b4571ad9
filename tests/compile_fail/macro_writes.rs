use kokkos::prelude::*;

macro_rules! first {
    ($view:ident) => { $view.host_mut().unwrap()[0] = 1.0 };
}

fn a_macro_reaches_a_written_view(y: &mut View<f64>) {
    let _ = host_kernel!(|i| { y[i] = 0.0; first!(y); });
}

fn two_spellings_of_one_view(y: &mut View<f64>) {
    let _ = kernel!(|i| y[i] = r#y[i + 1]);
}

fn two_spellings_of_the_index(y: &mut View<f64>) {
    let _ = kernel!(|i| { let r#i = 0usize; y[i] += 1.0; });
}

fn an_attribute_moves_the_index(y: &mut View<f64, 2>) {
    let _ = host_kernel!(|i| if i == 0 { y[[#[cfg(any())] 0, i, 1]] += 1.0 } else { y[[0, i]] += 1.0 });
}

fn main() {}
