//! Kernels that a user's `macro_rules!` puts together mean what they would mean as closures.
#![allow(non_snake_case)]

use crate::harness::{Outcome, Subject, assert_error, view_of};
use kokkos::ErrorKind;
use kokkos::prelude::*;

suite!(
    two_indices_of_one_spelling,
    captures_of_one_spelling,
    locals_and_labels_of_one_spelling,
    team_names_of_one_spelling,
    functions_with_names_of_one_spelling,
    one_variable_that_a_local_macro_and_its_caller_both_read,
    a_substituted_expression_stays_whole,
);

fn two_indices_of_one_spelling(space: &Subject) -> Outcome {
    macro_rules! over_columns {
        ($columns:expr, |$column:ident| $term:expr) => {
            parallel_reduce(
                "sum",
                space.md_range([0..1, $columns]),
                Sum,
                kernel!(|i, $column| i + $term),
            )
        };
    }
    let all = view_of(space, "all", &[1usize, 2, 3, 4, 1000, 1000, 1000, 1000]);
    let x = all.slice(..4)?;
    assert_eq!(over_columns!(0..4, |i| x[i])?, 10);
    assert_error(
        over_columns!(0..5, |i| x[i]),
        ErrorKind::Fault,
        &["`all`", "index 4"],
    );
    assert_error(
        over_columns!(1 << 44..(1 << 44) + 8, |i| x[i]),
        ErrorKind::Fault,
        &["`all`"],
    );
    Ok(())
}

fn captures_of_one_spelling(space: &Subject) -> Outcome {
    struct Scale {
        by: i32,
    }
    macro_rules! scaled {
        ($from:ident, $scale:ident, $shift:ident) => {{
            let mut A = View::<i32>::zeros(space, "result", [3])?;
            let S = Scale { by: 2 };
            let shift = 1;
            let scale = kernel!(|i| A[i] = S.by * $from[i] + $scale.by + shift * $shift);
            parallel_for("scale", space.range(0..3), scale)?;
            A.to_vec()?
        }};
    }
    let A = view_of(space, "A", &[10, 20, 30]);
    let S = Scale { by: 100 };
    let shift = 1000;
    assert_eq!(scaled!(A, S, shift), [1120, 1140, 1160]);

    macro_rules! line {
        ($slope:ident) => {{
            let a = 1;
            device_fn!(|x: i32| a + $slope * x)
        }};
    }
    let x = 7;
    let a = 10;
    let steep = line!(a);
    let gentle = line!(x);
    let both = kernel!(|_| (steep.call((2,)), gentle.call((2,))));
    assert_eq!(
        parallel_reduce("lines", space.range(0..1), (Sum, Sum), both)?,
        (21, 15)
    );
    Ok(())
}

fn locals_and_labels_of_one_spelling(space: &Subject) -> Outcome {
    #[derive(Clone, Copy, Capture)]
    struct Step {
        q: usize,
    }
    macro_rules! repeated {
        ($view:ident, $at:expr, $passes:expr) => {
            kernel!(|_| {
                let mut sum = 0;
                for q in 0..$passes {
                    let Step { q: _ } = Step { q };
                    assert!(q < 99, "{q}");
                    sum += $view[$at];
                }
                sum
            })
        };
    }
    let x = view_of(space, "x", &[1; 50]);
    let once = || space.range(0..32);
    let sum = 40;
    let q = 49;
    assert_eq!(
        parallel_reduce("inside", once(), Sum, repeated!(x, Step { q }.q, sum))?,
        32 * 40
    );
    // Neither the launch's check of a literal bound, nor a loop's of its own, covers the caller's `q`.
    let q = 50;
    assert_error(
        parallel_reduce("literal", once(), Sum, repeated!(x, q, 3)),
        ErrorKind::Fault,
        &["index 50"],
    );
    assert_error(
        parallel_reduce("counted", once(), Sum, repeated!(x, q, sum)),
        ErrorKind::Fault,
        &["index 50"],
    );

    macro_rules! nested {
        ($outer:tt) => {
            kernel!(|_| {
                let mut passes = 0;
                $outer: for _ in 0..3 {
                    'rows: for k in 0..3 {
                        passes += 1;
                        if k == 0 {
                            continue 'rows;
                        }
                        break $outer;
                    }
                }
                passes
            })
        };
    }
    assert_eq!(
        parallel_reduce("labels", space.range(0..1), Sum, nested!('rows))?,
        2
    );
    Ok(())
}

fn team_names_of_one_spelling(space: &Subject) -> Outcome {
    macro_rules! staged {
        ($from:ident, $weight:ident, $shift:ident) => {
            team_kernel!(|team, _| {
                let mut staging = team.scratch([3], 0);
                team.for_each(0..3, |c| staging[c] = $from[c] * $weight + $shift);
                team.reduce(0..3, Sum, |c| staging[c])
            })
        };
    }
    let staging = view_of(space, "staging", &[1, 2, 3]);
    let team = 10;
    let c = 100;
    assert_eq!(
        parallel_reduce("stage", space.teams(1), Sum, staged!(staging, team, c))?,
        360
    );
    Ok(())
}

macro_rules! polynomial {
    ($name:ident, |$x:ident| $term:expr) => {
        #[kokkos::function]
        fn $name($x: i32) -> i32 {
            let mut total = 0;
            for x in 1..3 {
                total += x * $term;
            }
            total
        }
    };
}
polynomial!(linear, |x| x + 1);
polynomial!(square, |total| total * total);

fn functions_with_names_of_one_spelling(space: &Subject) -> Outcome {
    polynomial!(halved, |x| x / 2);
    assert_eq!([linear(10), square(10), halved(10)], [33, 300, 15]);
    let all = kernel!(|_| [linear(10), square(10), halved(10)]);
    assert_eq!(
        parallel_reduce("all", space.range(0..1), Sum, all)?,
        [33, 300, 15]
    );
    Ok(())
}

fn one_variable_that_a_local_macro_and_its_caller_both_read(space: &Subject) -> Outcome {
    const SCALE: i32 = 10;
    let A = view_of(space, "A", &[1, 2, 3]);
    macro_rules! dot {
        (|$i:ident| $term:expr) => {
            parallel_reduce(
                "dot",
                space.range(0..3),
                Sum,
                kernel!(|$i| SCALE * A[$i] * $term),
            )
        };
    }
    assert_eq!(dot!(|i| A[i] + SCALE)?, 740);
    Ok(())
}

fn a_substituted_expression_stays_whole(space: &Subject) -> Outcome {
    macro_rules! uses {
        ($sum:expr, $negative:expr, $choice:expr) => {{
            #[derive(Clone, Copy, Element)]
            struct Row([i32; 2 * $sum]);

            #[kokkos::function]
            const fn doubled() -> usize {
                2 * $sum
            }

            let x = view_of(space, "x", &[0, 1, 2, 3, 4, 5, 6, 7]);
            let row = Row([0; 2 * $sum]);
            let each = kernel!(|i| {
                assert!(2 * $sum == 6 && $negative.abs() == 4);
                let chosen = $choice * 2;
                [
                    x[2 * $sum],
                    x[i + 7 - $sum],
                    doubled(),
                    row.0.len(),
                    $negative.pow(2) as usize,
                    chosen,
                ]
            });
            parallel_reduce("each", space.range(0..1), Sum, each)?
        }};
    }
    assert_eq!(
        uses!(1 + 2, -4i32, if doubled() > 0 { 3 } else { 4 }),
        [6, 4, 6, 6, 16, 6]
    );
    Ok(())
}

#[test]
fn a_host_kernel_resolves_names_as_a_closure_does() -> Outcome {
    macro_rules! same {
        ($value:expr) => {
            $value
        };
    }
    macro_rules! named {
        ($name:ident) => {
            $name
        };
    }
    macro_rules! ignore {
        ($($tokens:tt)*) => {};
    }
    macro_rules! uses {
        ($sum:expr, $negative:expr, $other:ident) => {{
            let x = 100;
            host_kernel!(|_| [
                same!(2 * $sum),
                same!($negative.pow(2)),
                vec![x + $other; 2 * $sum].iter().sum()
            ])
        }};
    }
    let space = Threads::with_threads(1)?;
    let x = 1;
    assert_eq!(
        parallel_reduce("macros", space.range(0..1), Sum, uses!(1 + 2, -4i32, x))?,
        [6, 16, 606]
    );

    let A = [1, 2];
    let BITS = [0u8; 3];
    let mut y = View::<usize>::zeros(&space, "y", [1])?;
    let hidden = host_kernel!(|i| {
        ignore!(x, y);
        y[i] = A.len() + BITS.len();
        let bound = if let Some(A) = Some([7; 5]) {
            A.len()
        } else {
            0
        };
        let by_a_macro = {
            let named!(x) = 8;
            x + 1
        };
        let imported = {
            use std::f64::consts::PI as BITS;
            BITS.floor() as usize
        };
        [bound, by_a_macro, imported, x as usize]
    });
    assert_eq!(
        parallel_reduce("hidden", space.range(0..1), Sum, hidden)?,
        [5, 9, 3, 1]
    );
    assert_eq!(y.to_vec()?, [5]);
    Ok(())
}
