//! A launch that is repeated reuses what was proved for it, but only while its numbers stay the same.

use crate::harness::{Outcome, Subject, assert_error, noise, view_of};
use kokkos::ErrorKind;
use kokkos::prelude::*;

suite!(a_repeated_launch_heeds_each_number_that_changes);

fn a_repeated_launch_heeds_each_number_that_changes(space: &Subject) -> Outcome {
    let values = noise(64);
    let line = view_of(space, "x", &values);
    let whole = line.slice(..)?;
    let square = View::from_slice(space, "x", [8, 8], &values)?;
    let shifted = |x: &kokkos::SubView<f64>, shift: usize, count: usize| {
        let mut y = View::<f64>::zeros(space, "y", [count])?;
        let copy = kernel!(|i| y[i] = x[i + shift]);
        parallel_for("copy", space.range(0..count), copy)?;
        let fenced = space.fence();
        fenced.and_then(|()| y.to_vec())
    };
    let out_of_bounds = |outcome| assert_error(outcome, ErrorKind::Fault, &["`x`", "index 8"]);
    // The second round meets what the first has left, after more shifts than are remembered.
    for _ in 0..2 {
        let row = line.slice(0..8)?;
        assert_eq!(shifted(&row, 2, 6)?, values[2..8]);
        out_of_bounds(shifted(&row, 3, 6));
        out_of_bounds(shifted(&row, 2, 7));
        assert_eq!(shifted(&whole, 3, 6)?, values[3..9]);
        out_of_bounds(shifted(&row, 3, 6));
        let column = Vec::from_iter((2..8).map(|row| values[8 * row]));
        assert_eq!(shifted(&square.slice((.., 0))?, 2, 6)?, column);
        for shift in 0..50 {
            assert_eq!(shifted(&whole, shift, 6)?, values[shift..shift + 6]);
        }
    }
    Ok(())
}
