//! `assert!` and its kin are faults with Rust's own words.

use crate::harness::*;
use kokkos::ErrorKind::Fault;
use kokkos::prelude::*;

#[kokkos::function]
fn checked_root(x: f64) -> f64 {
    assert!(x >= 0.0, "{x:+.2} has no root");
    x.sqrt()
}

fn assertions_fail_with_their_message(space: &Subject) -> Outcome {
    let x = view_of(space, "x", &[4.0, -1.5]);
    let evaluate = |case: u8| {
        let check = kernel!(|i| {
            match case {
                0 => assert!(x[i] > 0.0),
                1 => assert_eq!(i, 0, "at {}", x[i]),
                2 if i == 1 => panic!("{:?} is {name:>4}", (i, Some(true)), name = case),
                3 => return checked_root(x[i]) + 1.0,
                4 => return (i == 0).then_some(1.0).unwrap(),
                5 => debug_assert!(i == 0, "only in debug"),
                _ => {}
            }
            1.0
        });
        parallel_reduce("check", space.range(0..2), Sum, check)
    };
    assert_error(
        evaluate(0),
        Fault,
        &["`check`", "assertion failed: x[i] > 0.0"],
    );
    assert_error(
        evaluate(1),
        Fault,
        &["`left == right` failed: at -1.5\n  left: 1\n right: 0"],
    );
    assert_error(evaluate(2), Fault, &["(1, Some(true)) is    2"]);
    assert_error(
        evaluate(3),
        Fault,
        &["assertions.rs:9:", "-1.50 has no root"],
    );
    assert_error(evaluate(4), Fault, &["`Option::unwrap()` on a `None`"]);
    assert_eq!(evaluate(5).is_err(), cfg!(debug_assertions));
    assert_eq!(evaluate(6)?, 2.0);
    Ok(())
}

suite!(assertions_fail_with_their_message);
