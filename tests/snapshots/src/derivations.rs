//! When the range analysis runs again, and when a launch makes do with what it has found before.
#![allow(clippy::single_range_in_vec_init)] // A box with one axis is such a list.

use crate::recorder::{FastBox, N, Recorder};
use kokkos::Result;
use kokkos::prelude::*;
use std::collections::BTreeSet;

/// Calls `launch` with each of `numbers`, and returns the fast boxes on the CPU and on a device.
fn fast_boxes(
    numbers: impl IntoIterator<Item = usize>,
    launch: impl Fn(&Recorder, usize) -> Result<()>,
) -> [Vec<FastBox>; 2] {
    let space = &Recorder::new().unwrap();
    let mut all = [Vec::new(), Vec::new()];
    for number in numbers {
        launch(space, number).unwrap();
        for (list, fast_box) in all.iter_mut().zip(space.fast_boxes()) {
            list.push(fast_box);
        }
    }
    all
}

fn count_derivations(fast_boxes: &[FastBox]) -> usize {
    let addresses = fast_boxes.iter().map(|fast_box| fast_box.derivation);
    BTreeSet::from_iter(addresses).len()
}

#[test]
fn one_derivation_serves_every_step_of_an_elimination() {
    let eliminate = |space: &Recorder, k: usize| {
        let mut a = space.view::<f64, 2>()?;
        let step = kernel!(|j, i| a.store([j, i], a[[j, i]] - a[[j, k]] * a[[k, i]]));
        parallel_for("k", space.md_range([k + 1..N, k + 1..N]), step)
    };
    for all in fast_boxes(0..N - 1, eliminate) {
        assert_eq!(count_derivations(&all), 1);
        assert_eq!(all[9].ranges, [10..N, 10..N]);
    }
}

#[test]
fn a_step_counter_in_a_product_is_pinned_only_once() {
    let stir = |space: &Recorder, step: usize| {
        let x = space.view::<f64, 1>()?;
        let mut y = space.view::<f64, 1>()?;
        let n = 8;
        let stirred = kernel!(|i| y[i] = x[i * n] + (i * step) as f64);
        parallel_for("k", space.range(0..n), stirred)
    };
    for all in fast_boxes(1..100, stir) {
        assert_eq!(count_derivations(&all), 2);
        assert!(all.iter().all(|fast_box| fast_box.checked_lines == 0));
    }
}

#[test]
fn sizes_that_always_change_settle() {
    let diagonal = |space: &Recorder, n: usize| {
        let x = View::<f64>::zeros(space, "x", [n * n])?;
        let mut y = View::<f64>::zeros(space, "y", [n])?;
        parallel_for("k", space.range(0..n), kernel!(|i| y[i] = x[i * n + i]))
    };
    for all in fast_boxes(2..100, diagonal) {
        assert!(count_derivations(&all) < 30);
        // The levels of a multigrid would each have their own.
        assert!(all[..20].iter().all(|level| level.checked_lines == 0));
    }
}

#[test]
fn a_first_launch_that_proves_little_does_not_hold_back_the_next() {
    let masked = |space: &Recorder, len: usize| {
        let x = View::<f64>::zeros(space, "x", [len])?;
        let mut y = space.view::<f64, 1>()?;
        let shifted = kernel!(|i| if y[i] > 0.0 {
            y[i] = x[i + 1]
        });
        parallel_for("k", space.range(0..N), shifted)
    };
    for all in fast_boxes([0, N, 0], masked) {
        assert_eq!(all[1].ranges, [0..N - 1]);
        assert_eq!(all[1].checked_lines, 0);
        assert!(all[0].checked_lines > 0);
        assert_eq!(all[2], all[0]);
    }
}
