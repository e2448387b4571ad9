use kokkos::prelude::*;

macro_rules! write_at {
    ($view:ident, $index:expr) => {
        kernel!(|i| $view[$index] = i)
    };
}

fn every_index_writes_one_element(y: &mut View<usize>) {
    let i = 0;
    let _ = write_at!(y, i);
}

#[derive(Clone, Copy, Capture)]
struct Series;

// Twins are told apart everywhere but in a method that is marked by itself.
macro_rules! series {
    (|$k:ident| $term:expr) => {
        impl Series {
            #[kokkos::function]
            fn sum(&self, $k: usize) -> usize {
                let mut sum = 0;
                for k in 0..3 {
                    sum += k * $term;
                }
                sum
            }
        }
    };
}
series!(|k| k);

fn main() {}
