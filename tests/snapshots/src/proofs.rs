//! The ways to write subscripts that lose their checks, on the CPU as on a device.
#![allow(clippy::single_range_in_vec_init)] // A box with one axis is such a list.

use crate::recorder::{N, Recorder};
use kokkos::Result;
use kokkos::prelude::*;
use std::array::from_fn;
use std::ops::Range;

/// Asserts that the latest launch has this fast box everywhere, with checks on so many lines.
#[track_caller]
fn assert_fast(space: &Recorder, ranges: &[Range<usize>], checked_lines: usize) {
    space.fence().unwrap();
    for (fast_box, executor) in space.fast_boxes().iter().zip(["CPU", "device"]) {
        assert_eq!(fast_box.ranges, ranges, "on the {executor}");
        assert_eq!(fast_box.checked_lines, checked_lines, "on the {executor}");
    }
}

/// Makes a test of each row, whose kernel must have no check left in any of its range.
macro_rules! all_proved {
    (with $x:ident, $y:ident, $n:ident, $m:ident; $($name:ident: $range:expr => $kernel:expr;)*) => {$(
        #[test]
        #[allow(unused_variables)]
        fn $name() -> Result<()> {
            let space = &Recorder::new()?;
            let $x = space.view::<f64, 1>()?;
            let mut $y = space.view::<f64, 1>()?;
            let $n = N;
            let $m = 8usize;
            parallel_for("k", space.range($range), $kernel)?;
            assert_fast(space, &[$range], 0);
            Ok(())
        }
    )*};
}

const OFFSETS: [i32; 3] = [-2, 0, 1];

#[kokkos::function]
fn second_difference(x: &Span<f64>, i: usize, step: usize) -> f64 {
    x[i - step] - 2.0 * x[i] + x[i + step]
}

#[kokkos::function]
fn fourth_difference(x: Span<f64>, i: usize) -> f64 {
    second_difference(&x, i - 1, 1) + second_difference(&x, i + 1, 1) + x[x.len() - 1]
}

#[kokkos::function]
fn flat(row: usize, column: usize, width: usize) -> usize {
    row * width + column
}

all_proved! {
    with x, y, n, m;
    run_time_offset: m..n - m => kernel!(|i| y[i] = x[i - m] + x[i + m]);
    periodic: 0..n => kernel!(|i| y[i] = x[(i + n - 1) % n] + x[(i + 1) % n]);
    signed_periodic: 0..n => kernel!(|i| y[i] = x[(i as i32 - 3).rem_euclid(n as i32)]);
    clamped: 0..n => kernel!(|i| y[i] = x[(i as isize - 2).clamp(0, n as isize - 1) as usize]);
    saturated: 0..n => kernel!(|i| y[i] = x[i.saturating_sub(1)] + x[(i + 1).min(n - 1)]);
    mirrored: 0..n => kernel!(|i| y[i] = x[(i as i64 - 3).abs()] + x[n - 1 - i]);
    guarded: 0..n => kernel!(|i| y[i] = if i > 0 && i < n - 1 { x[i - 1] + x[i + 1] } else { 0.0 });
    chosen: 0..n => kernel!(|i| y[i] = x[if i == 0 { n - 1 } else { i - 1 }]);
    upwind: 1..n - 1 => kernel!(|i| y[i] = x[if x[i] > 0.0 { i - 1 } else { i + 1 }]);
    reassigned: 0..n => kernel!(|i| {
        let mut next = i + 1;
        if next == n {
            next = 0;
        }
        y[i] = x[next];
    });
    scaled: 0..n / 2 => kernel!(|i| y[i] = x[2 * i + 1] + x[i / 2] + x[n / 2 + i]);
    flattened: 0..m => kernel!(|i| for k in 0..n / m { y[i] += x[flat(k, i, m)] });
    unflattened: 0..n => kernel!(|i| y[i] = x[i % m * m + i / m]);
    radius: 4..n - 4 => kernel!(|i| for r in 1..=4 { y[i] += x[i - r] + x[i + r] });
    signed_radius: 2..n - 2 => kernel!(|i| for r in -2..=2 { y[i] += x[i as i32 + r] });
    triangle: 0..n => kernel!(|i| for k in 0..i { y[i] += x[i - k - 1] });
    backwards: 0..n => kernel!(|i| for k in (1..n).rev() { y[i] += x[k - 1] });
    stepped: 0..n => kernel!(|i| for k in (0..n).step_by(2) { y[i] += x[k + 1] });
    by_length: 0..1 => kernel!(|i| for k in 0..x.len() { y[i] += x[i + k] });
    constant_table: 2..n - 1 => kernel!(|i| for q in 0..3 { y[i] += x[i as i32 + OFFSETS[q]] });
    listed: 1..n - 1 => kernel!(|i| for (a, b) in [(i - 1, i), (i, i + 1)] { y[i] += x[a] - x[b] });
    local_closure: 0..n - 2 => kernel!(|i| {
        let ahead = |by: usize| x[i + by];
        y[i] = ahead(1) + ahead(2);
    });
    array_from_fn: 0..n - 2 => kernel!(|i| {
        let near: [f64; 3] = from_fn(|k| x[i + k]);
        y[i] = near[0] + near[2];
    });
    table_lookup: 0..n => kernel!(|i| y[i] = x[(x[i] as usize).min(n - 1)]);
    function: m..n - m => kernel!(|i| y[i] = second_difference(&x, i, m));
    nested_functions: 2..n - 2 => kernel!(|i| y[i] = fourth_difference(x, i));
    never_reached: 0..n => kernel!(|i| if m > n { y[i] = x[i + m] });
}

#[kokkos::function]
fn around(u: SharedSpan<f64, 2>, j: usize, i: usize) -> f64 {
    u.load([j - 1, i]) + u.load([j + 1, i]) + u.load([j, i - 1]) + u.load([j, i + 1])
}

#[test]
fn a_red_black_sweep_in_place() -> Result<()> {
    let space = &Recorder::new()?;
    let mut u = space.view::<f64, 2>()?;
    let n = N - 1;
    for colour in [0, 1] {
        let sweep = kernel!(|j, half| {
            let i = 1 + 2 * half + (j + colour) % 2;
            if i < n {
                u.store([j, i], around(u.shared(), j, i) - u[[j, i]]);
            }
        });
        parallel_for("k", space.md_range([1..n, 0..N / 2]), sweep)?;
        assert_fast(space, &[1..n, 0..N / 2], 0);
    }
    Ok(())
}

#[test]
fn a_team_s_loops() -> Result<()> {
    let space = &Recorder::new()?;
    let u = space.view::<f64, 2>()?;
    let mut sums = space.view::<f64, 1>()?;
    let n = N;
    let rows = team_kernel!(|team, j| sums[j] = team.reduce(1..n, Sum, |i| u[[j, i - 1]]));
    parallel_for("k", space.teams(N), rows)?;
    assert_fast(space, &[0..N], 0);
    Ok(())
}

#[test]
fn a_guard_that_depends_on_data_leaves_a_checked_rim() -> Result<()> {
    let space = &Recorder::new()?;
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let m = 3;
    let masked = kernel!(|i| if x[i] > 0.0 {
        y[i] = second_difference(&x, i, m)
    });
    parallel_for("k", space.range(0..N), masked)?;
    assert_fast(space, &[3..N - 3], 0);
    Ok(())
}

#[test]
fn a_gather_keeps_only_its_own_check() -> Result<()> {
    let space = &Recorder::new()?;
    let x = space.view::<f64, 1>()?;
    let sources = space.view::<u32, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let gather = kernel!(|i| {
        let source = sources[i + 1];
        let value = x[source];
        y[i] = value;
    });
    parallel_for("k", space.range(0..N - 1), gather)?;
    assert_fast(space, &[0..N - 1], 1);
    Ok(())
}

#[test]
fn a_function_that_is_given_data_keeps_its_checks_and_spoils_no_others() -> Result<()> {
    let space = &Recorder::new()?;
    let x = space.view::<f64, 1>()?;
    let steps = space.view::<usize, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let gather = kernel!(|i| y[i] = second_difference(&x, i, steps[i]));
    parallel_for("k", space.range(0..N), gather)?;
    assert_fast(space, &[0..N], 1);
    Ok(())
}
