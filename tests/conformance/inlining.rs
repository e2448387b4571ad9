//! Marked code is forced inline in an optimised build, which must neither change it nor make the build endless.

use crate::harness::{Outcome, Subject};
use kokkos::prelude::*;
use std::array::from_fn;

suite!(items_are_made_and_mapped_in_order);

#[derive(Clone, Copy, Capture)]
struct Scale(usize);

#[kokkos::function]
impl Scale {
    fn map(&self, x: usize) -> usize {
        self.0 * x
    }
}

fn items_are_made_and_mapped_in_order(space: &Subject) -> Outcome {
    let digits = kernel!(|i| {
        let mut seen = 0;
        let made = from_fn::<_, 3, _>(|k| {
            seen = 10 * seen + k + 1;
            seen
        });
        let mapped = made.map(|x| {
            seen += x;
            seen
        });
        let halve = |x: usize| x / 2;
        let present = Some(i).map(halve).unwrap_or(0);
        let absent = (i == 0).then_some(i).map(|x| x / 2).unwrap_or(7);
        [mapped[0], mapped[1], mapped[2], present, absent]
    });
    let found = parallel_reduce("digits", space.range(8..9), Sum, digits)?;
    assert_eq!(found, [124, 136, 259, 4, 7]);
    Ok(())
}

#[kokkos::function]
fn scaled_twice(scale: &Scale, x: usize) -> usize {
    scale.map(scale.map(x))
}

#[test]
fn a_users_own_map_is_still_called() {
    assert_eq!(scaled_twice(&Scale(3), 2), 18);
}

#[kokkos::function]
fn is_even(n: usize) -> bool {
    n == 0 || is_odd(n - 1)
}

#[kokkos::function]
#[inline]
fn is_odd(n: usize) -> bool {
    n != 0 && is_even(n - 1)
}

#[kokkos::function]
#[inline(never)]
fn fibonacci(n: usize) -> usize {
    if n < 2 {
        n
    } else {
        fibonacci(n - 1) + fibonacci(n - 2)
    }
}

#[test]
fn functions_may_call_themselves_on_threads() -> Outcome {
    let space = Threads::with_threads(2)?;
    let even_terms = kernel!(|i| if is_even(i) { fibonacci(i) } else { 0 });
    assert_eq!(
        parallel_reduce("even", space.range(0..11), Sum, even_terms)?,
        88
    );
    Ok(())
}

/// Marks a function for each name, which calls the next one twice. The last adds 1.
macro_rules! doubling {
    ($last:ident) => {
        #[kokkos::function]
        fn $last(x: u64) -> u64 {
            x + 1
        }
    };
    ($first:ident $next:ident $($rest:ident)*) => {
        #[kokkos::function]
        fn $first(x: u64) -> u64 {
            if x == 0 { 0 } else { $next($next(x)) }
        }
        doubling!($next $($rest)*);
    };
}
doubling!(d0 d1 d2 d3 d4 d5 d6 d7 d8 d9 d10 d11 d12 d13 d14 d15 d16 d17 d18 d19 d20 d21 d22 d23 d24);

#[test]
fn a_deep_tree_of_calls_builds() {
    assert_eq!(d0(std::hint::black_box(1)), 1 + (1 << 24));
}
