//! Code that an optimisation could mistake for a simpler shape. Most of those run only in an optimised build.

use crate::harness::{Outcome, Subject, assert_error, view_of};
use kokkos::ErrorKind;
use kokkos::prelude::*;

suite!(
    a_jump_in_a_macro_leaves_its_own_index_only,
    a_fault_before_a_loop_comes_before_one_in_its_bounds,
    a_view_that_changes_in_a_loop_keeps_its_checks,
    a_remainder_is_right_for_any_quotient,
    a_team_loop_whose_range_is_data_faults_where_it_should,
);

fn a_team_loop_whose_range_is_data_faults_where_it_should(space: &Subject) -> Outcome {
    let long = view_of(space, "long", &[1; 12]);
    let short = view_of(space, "short", &[10; 11]);
    let sum = |end: i32, guard: usize| {
        let ends = view_of(space, "ends", &[2, end]);
        let row = team_kernel!(|team, r| {
            team.reduce(ends[r]..ends[r + 1], Sum, |k| {
                long[k] + if k < guard { short[k] } else { 0 }
            })
        });
        parallel_reduce("row", space.teams(1), Sum, row)
    };
    assert_eq!(sum(11, 99)?, 99);
    assert_eq!(sum(12, 11)?, 100);
    assert_error(sum(12, 99), ErrorKind::Fault, &["`short`", "index 11"]);
    assert_error(sum(13, 11), ErrorKind::Fault, &["`long`", "index 12"]);
    Ok(())
}

fn a_remainder_is_right_for_any_quotient(space: &Subject) -> Outcome {
    let len = 40;
    let remainders = |divisor: i32| {
        let unsigned = divisor.unsigned_abs() as usize;
        let mut found = View::<[i64; 3]>::zeros(space, "found", [len])?;
        let wrap = kernel!(|i| {
            found[i][0] = ((i as i32 - 20) % divisor) as i64;
            found[i][1] = ((i + 1) % unsigned).pow(2) as i64;
            found[i][2] = ((i as f64 + 2.0) % divisor as f64) as i64;
        });
        parallel_for("wrap", space.range(0..len), wrap)?;
        found.to_vec()
    };
    for divisor in [1, 7, 40, -7, i32::MAX, i32::MIN] {
        let divisor_64 = i64::from(divisor);
        let expected = (0..len as i64).map(|i| {
            let unsigned = (i + 1) % divisor_64;
            [(i - 20) % divisor_64, unsigned.pow(2), (i + 2) % divisor_64]
        });
        assert_eq!(remainders(divisor)?, Vec::from_iter(expected));
    }
    let line = format!("shortcuts.rs:{}", line!() - 15);
    assert_error(remainders(0), ErrorKind::Fault, &["zero", &line]);
    assert_error(space.fence(), ErrorKind::Fault, &["zero"]);
    Ok(())
}

fn a_jump_in_a_macro_leaves_its_own_index_only(space: &Subject) -> Outcome {
    let mut terms = [1i64; 40];
    terms[5] = -1;
    let x = view_of(space, "x", &terms);
    let len = terms.len();
    macro_rules! total {
        ($check:ident!($($before:tt)*), $jump:expr) => {{
            let sum = kernel!(|_| {
                let mut sum = 0;
                for k in 0..len {
                    $check!($($before)* if x[k] < 0 { $jump } else { true });
                    sum += x[k];
                }
                sum
            });
            parallel_reduce("jump", space.range(0..640), Sum, sum)?
        }};
    }
    assert_eq!(total!(assert!(), break), 640 * 5);
    assert_eq!(total!(assert!(), continue), 640 * 39);
    assert_eq!(total!(assert!(), return 7), 640 * 7);
    assert_eq!(total!(assert_eq!(true,), break), 640 * 5);
    Ok(())
}

fn a_fault_before_a_loop_comes_before_one_in_its_bounds(space: &Subject) -> Outcome {
    let x = view_of(space, "x", &[1usize; 4]);
    let len = x.len();
    let zero = 0;
    let sum = kernel!(|_| {
        let mut sum = x[len];
        for k in 0..len / zero {
            sum += k;
        }
        sum
    });
    assert_error(
        parallel_reduce("first", space.range(0..640), Sum, sum),
        ErrorKind::Fault,
        &["index 4"],
    );
    Ok(())
}

#[kokkos::function]
trait Switch {
    fn sum_switching_to(self, other: Self, len: usize) -> i32;
}

#[kokkos::function]
impl Switch for Span<'_, i32> {
    fn sum_switching_to(mut self, other: Self, len: usize) -> i32 {
        let mut sum = 0;
        for k in 0..len {
            sum += self[k];
            self = other;
        }
        sum
    }
}

fn a_view_that_changes_in_a_loop_keeps_its_checks(space: &Subject) -> Outcome {
    fn sum(space: &Subject, first: &ViewRef<i32>, later: &ViewRef<i32>) -> kokkos::Result<i32> {
        #[kokkos::function]
        fn switch<'a>(first: Span<'a, i32>, later: Span<'a, i32>) -> i32 {
            first.sum_switching_to(later, first.len())
        }
        parallel_reduce(
            "switch",
            space.range(0..1),
            Sum,
            kernel!(|_| switch(first, later)),
        )
    }
    let long = view_of(space, "long", &[1; 8]);
    let other = view_of(space, "other", &[10; 8]);
    assert_eq!(sum(space, &long, &other)?, 71);
    assert_error(
        sum(space, &long, &other.slice(..4)?),
        ErrorKind::Fault,
        &["`other`", "index 4"],
    );
    Ok(())
}

/// A view of this many `u64` is streamed to memory, with no load, if every index overwrites its element.
const STREAMED: usize = 4 << 20;

#[test]
fn a_write_that_rustc_removes_changes_nothing() -> Outcome {
    let space = Threads::with_threads(2)?;
    let mut kept = View::<u64>::zeros(&space, "kept", [STREAMED])?;
    fill(&space, &mut kept, 7)?;
    let all = || space.range(0..STREAMED);
    let in_a_block = host_kernel!(|i| {
        #[cfg(any())]
        {
            kept[i] = 1;
        }
        let _ = i;
    });
    parallel_for("block", all(), in_a_block)?;
    let in_a_binding = host_kernel!(|i| {
        #[cfg_attr(all(), cfg(any()))]
        let () = kept[i] = 1;
        let _ = i;
    });
    parallel_for("binding", all(), in_a_binding)?;
    let in_an_array = host_kernel!(|i| {
        let _ = [
            #[cfg(any())]
            (kept[i] = 1),
            i,
        ];
    });
    parallel_for("array", all(), in_an_array)?;
    assert!(kept.to_vec()?.iter().all(|&value| value == 7));
    Ok(())
}

#[test]
fn an_attribute_still_removes_what_the_macro_rewrites() -> Outcome {
    let space = Threads::with_threads(1)?;
    let mut bins = View::<usize>::zeros(&space, "bins", [1])?;
    let captured = 1;
    let count = host_kernel!(|i| {
        bins.atomic_add(i, captured);
        let items = [
            0,
            #[cfg(any())]
            captured,
            #[cfg(any())]
            bins[0],
            #[cfg(any())]
            unreachable!(),
        ];
        items.len()
    });
    assert_eq!(parallel_reduce("count", space.range(0..1), Sum, count)?, 1);
    Ok(())
}

#[test]
fn a_trait_cannot_take_the_place_of_a_views_atomics() -> Outcome {
    #[allow(dead_code)]
    trait Hijack: Sized {
        fn atomic_add(self, _: usize, _: u32) {}
    }
    impl Hijack for SharedSpan<'_, u32> {}

    let space = Threads::with_threads(1)?;
    let mut count = View::<u32>::zeros(&space, "count", [1])?;
    parallel_for(
        "count",
        space.range(0..5),
        kernel!(|_| _ = count.atomic_add(0, 1)),
    )?;
    assert_eq!(count.to_vec()?, [5]);
    Ok(())
}
