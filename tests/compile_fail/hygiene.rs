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

fn main() {}
