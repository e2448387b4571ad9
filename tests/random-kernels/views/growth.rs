//! Short kernels in which what the range analysis knows would grow without bound.

use interpreted::Interpreting;
use kokkos::prelude::*;

/// Defines functions, each of which calls the one before it four times.
macro_rules! nested {
    ($ty:ty: $inner:ident) => {};
    ($ty:ty: $inner:ident $outer:ident $($more:ident)*) => {
        #[kokkos::function]
        fn $outer(value: $ty, i: usize) -> $ty {
            $inner($inner($inner($inner(value, i), i), i), i)
        }
        nested!($ty: $outer $($more)*);
    };
}

#[kokkos::function]
#[allow(clippy::nonminimal_bool)] // The repetition is what doubles the facts.
fn repeated(holds: bool, i: usize) -> bool {
    holds && i > 1 && holds
}
nested!(bool: repeated repeated_4 repeated_16 repeated_64);

#[kokkos::function]
fn deepened(holds: bool, i: usize) -> bool {
    !(holds | (i == 2))
}
nested!(bool: deepened deepened_4 deepened_16 deepened_64 deepened_256 deepened_1k deepened_4k deepened_16k);

#[kokkos::function]
fn lengthened(sum: usize, i: usize) -> usize {
    sum.wrapping_add(sum.wrapping_add(i) % 7)
}
nested!(usize: lengthened lengthened_4 lengthened_16 lengthened_64 lengthened_256 lengthened_1k lengthened_4k);

fn space() -> kokkos::Result<Interpreting> {
    random_kernels::install_panic_hook();
    Ok(Interpreting::new(Threads::with_threads(1)?.into()))
}

#[test]
fn facts_that_double_do_not_fill_the_memory() -> kokkos::Result<()> {
    let kernel = kernel!(|i| repeated_64(i < 5, i) as u32);
    assert_eq!(
        parallel_reduce("facts", space()?.range(0..9), Sum, kernel)?,
        3
    );
    Ok(())
}

#[test]
fn a_deep_condition_does_not_overflow_the_stack() -> kokkos::Result<()> {
    let kernel = kernel!(|i| deepened_16k(i < 5, i) as u32);
    assert_eq!(
        parallel_reduce("depth", space()?.range(1..2), Sum, kernel)?,
        1
    );
    Ok(())
}

#[test]
fn a_sum_of_thousands_of_terms_is_compiled() -> kokkos::Result<()> {
    let kernel = kernel!(|i| lengthened_4k(i, i));
    let found = parallel_reduce("terms", space()?.range(1..2), Sum, kernel)?;
    assert_eq!(found, lengthened_4k(1, 1));
    Ok(())
}
