//! Kernels that a GPU compiles for a launch's own numbers, or whose indices it runs several at a time.
//!
//! Each runs at a size that the interpreter takes, and on a GPU also at sizes that are large enough for those steps.
//! No size is a multiple of a tile, unless a test says so.

use crate::harness::{Outcome, Subject, assert_error, noise, sizes, view_of};
use kokkos::ErrorKind;
use kokkos::prelude::*;

suite!(
    a_product_updates_each_element_once,
    indices_that_share_a_loop_keep_their_own_branches,
    a_range_shares_the_loads_of_its_loop,
    a_wide_stencil_reaches_its_edges,
    numbers_that_change_between_launches_are_heeded,
    quotients_are_right_on_both_sides_of_32_bits,
    a_shared_view_shows_an_index_its_own_stores,
    a_later_launch_that_is_out_of_bounds_still_faults,
);

fn matrix(space: &Subject, extents: [usize; 2], layout: Layout) -> kokkos::Result<View<f64, 2>> {
    let values = view_of(space, "values", &noise(extents[0] * extents[1]));
    let mut view = View::zeros_with(space, "matrix", extents, layout)?;
    let [rows, columns] = extents;
    let copy = kernel!(|i, j| view[[i, j]] = values[i * columns + j]);
    parallel_for("copy", space.md_range([0..rows, 0..columns]), copy)?;
    Ok(view)
}

#[kokkos::function]
fn row_times_column(a: &Span<f64, 2>, b: &Span<f64, 2>, [i, j]: [usize; 2]) -> f64 {
    let mut sum = 0.0;
    for k in 0..a.extent(1) {
        sum += a[[i, k]] * b[[k, j]];
    }
    sum
}

/// An idle place of a tile would show here, by adding its product a second time.
fn a_product_updates_each_element_once(space: &Subject) -> Outcome {
    let depth = 21;
    // The second large size is a multiple of every tile.
    for [rows, columns] in sizes(space, [7, 11], [[1003, 701], [1024, 768]]) {
        for layout in [Layout::Right, Layout::Left] {
            let a = matrix(space, [rows, depth], layout)?;
            let b = matrix(space, [depth, columns], layout)?;
            let mut c = matrix(space, [rows, columns], layout)?;
            let product = kernel!(|i, j| c[[i, j]] += row_times_column(&a, &b, [i, j]));
            parallel_for("product", space.md_range([1..rows, 0..columns]), product)?;

            let mut expected = noise(rows * columns);
            let factors = noise(depth * rows.max(columns));
            for (position, element) in expected.iter_mut().enumerate().skip(columns) {
                let i = position / columns;
                let j = position % columns;
                let terms = (0..depth).map(|k| factors[i * depth + k] * factors[k * columns + j]);
                *element += terms.fold(0.0, |sum, term| sum + term);
            }
            assert!(c.to_vec()? == expected, "{rows} by {columns}, {layout:?}");
        }
    }
    Ok(())
}

/// What the kernel of the next test computes from a row and a column.
fn branching_sum(pairs: &[(f64, f64)]) -> f64 {
    let mut sums = [0.0; 2];
    let mut common = 0.0;
    for (k, &(left, right)) in pairs.iter().enumerate().filter(|&(k, _)| k != 3) {
        common += k as f64;
        if left > right {
            sums[0] += left * right;
        } else {
            sums[1] -= right;
        }
    }
    for (left, _) in pairs.iter().take_while(|(_, right)| *right <= 100.0) {
        sums[1] += left;
    }
    sums[0] * common + sums[1]
}

/// The first loop is the same for all indices, though they take different ways inside it. The second is not.
fn indices_that_share_a_loop_keep_their_own_branches(space: &Subject) -> Outcome {
    let depth = 19;
    for [rows, columns] in sizes(space, [8, 10], [[601, 523]]) {
        let a = matrix(space, [rows, depth], Layout::Right)?;
        let b = matrix(space, [depth, columns], Layout::Right)?;
        let mut c = View::<f64, 2>::zeros(space, "c", [rows, columns])?;
        let sums = kernel!(|i, j| {
            let mut sums = [0.0f64; 2];
            let mut common = 0.0f64;
            for k in 0..depth {
                let left = a[[i, k]];
                let right = b[[k, j]];
                if k == 3 {
                    continue;
                }
                common += k as f64;
                if left > right {
                    sums[0] += left * right;
                } else {
                    sums[1] -= right;
                }
            }
            for k in 0..depth {
                if b[[k, j]] > 100.0 {
                    break;
                }
                sums[1] += a[[i, k]];
            }
            let total = sums[0] * common + sums[1];
            if total > 0.0 {
                c[[i, j]] = total;
            }
        });
        parallel_for("sums", space.md_range([0..rows, 0..columns]), sums)?;

        let factors = noise(depth * rows.max(columns));
        for (position, result) in c.to_vec()?.into_iter().enumerate() {
            let of_row = |k: usize| factors[position / columns * depth + k];
            let of_column = |k: usize| factors[k * columns + position % columns];
            let total = branching_sum(&Vec::from_iter(
                (0..depth).map(|k| (of_row(k), of_column(k))),
            ));
            assert_eq!(result, total.max(0.0), "at {position}");
        }
    }
    Ok(())
}

fn a_range_shares_the_loads_of_its_loop(space: &Subject) -> Outcome {
    let taps = noise(17);
    let weights = view_of(space, "weights", &taps);
    for len in sizes(space, 50, [1_000_003]) {
        let signal = noise(len);
        let x = view_of(space, "x", &signal);
        let mut y = view_of(space, "y", &signal);
        let filter = kernel!(|i| {
            let mut sum = 0.0;
            for k in 0..weights.len() {
                sum += weights[k] * (x[i] - k as f64).abs();
            }
            y[i] -= sum;
        });
        parallel_for("filter", space.range(3..len), filter)?;

        let mut expected = signal.clone();
        for value in &mut expected[3..] {
            let terms = taps.iter().zip(0..);
            let terms = terms.map(|(weight, k)| weight * (*value - f64::from(k)).abs());
            *value -= terms.fold(0.0, |sum, term| sum + term);
        }
        assert!(y.to_vec()? == expected, "{len} elements");
    }
    Ok(())
}

fn a_wide_stencil_reaches_its_edges(space: &Subject) -> Outcome {
    for n in sizes(space, 13, [141]) {
        let values = noise(n * n * n);
        let u = View::from_slice(space, "u", [n; 3], &values)?;
        let mut v = View::<f64, 3>::zeros(space, "v", [n; 3])?;
        let stencil = kernel!(|i, j, k| for r in 1..4 {
            v[[i, j, k]] += u[[i - r, j, k]] - u[[i + r, j, (k + n - r) % n]];
        });
        parallel_for("stencil", space.md_range([3..n - 3, 0..n, 0..n]), stencil)?;

        let mut expected = vec![0.0; values.len()];
        for at in 3 * n * n..(n - 3) * n * n {
            let k = at % n;
            for r in 1..4 {
                let ahead = at + r * n * n - k + (k + n - r) % n;
                expected[at] += values[at - r * n * n] - values[ahead];
            }
        }
        assert!(v.to_vec()? == expected, "{n} points an edge");
    }
    Ok(())
}

#[derive(Clone, Copy, Capture)]
struct Window {
    scale: f32,
    width: u8,
    shift: i32,
}

/// There are more sets of numbers here than a kernel is ever compiled for.
fn numbers_that_change_between_launches_are_heeded(space: &Subject) -> Outcome {
    for base in sizes(space, 9, [1100]) {
        for step in 0..12 {
            let n = base + step / 4;
            let window = Window {
                scale: 0.5,
                width: 1 + step as u8 % 3,
                shift: 2 - step as i32 / 2,
            };
            let source = |i: usize, k: u8| i as i64 + i64::from(window.shift) + i64::from(k);
            let u = matrix(space, [n, n], Layout::Right)?;
            let mut v = View::<f64, 2>::zeros(space, "v", [n, n])?;
            let shift = kernel!(|i, j| for k in 0..window.width {
                let row = (i as i64 + window.shift as i64 + k as i64).rem_euclid(n as i64);
                v[[i, j]] += window.scale as f64 * u[[row as usize, j]];
            });
            parallel_for("shift", space.md_range([0..n, step % 2..n]), shift)?;

            let values = noise(n * n);
            let mut expected = vec![0.0; n * n];
            for at in (0..n * n).filter(|at| at % n >= step % 2) {
                for k in 0..window.width {
                    let row = source(at / n, k).rem_euclid(n as i64) as usize;
                    expected[at] += 0.5 * values[row * n + at % n];
                }
            }
            assert!(v.to_vec()? == expected, "step {step} from {base}");
        }
    }
    Ok(())
}

#[kokkos::function]
fn quotients(i: usize, j: usize, n: usize) -> f64 {
    let signed = j as i64 - i as i64;
    let unsigned = (i + j) / n + (i + n) % n + (j + n) % n + (i > j + n) as usize;
    unsigned as f64 + (signed / n as i64 + signed % 5) as f64 + (i + j) as f32 as f64
}

fn quotients_are_right_on_both_sides_of_32_bits(space: &Subject) -> Outcome {
    for len in sizes(space, 6, [900]) {
        // A kernel is compiled for only its first few sets of numbers, so each of these has its own.
        macro_rules! check_from {
            ($($start:expr),*) => {$(
                let start: usize = $start;
                let n = len - 1;
                let ranges = [start..start + len, 0..len];
                let each = kernel!(|i, j| quotients(i, j, n).to_bits() % 1_000_003 + (j % n) as u64);
                let sum = parallel_reduce("quotients", space.md_range(ranges), Sum, each)?;
                let mut expected = 0;
                for i in start..start + len {
                    for j in 0..len {
                        expected += quotients(i, j, n).to_bits() % 1_000_003 + (j % n) as u64;
                    }
                }
                assert_eq!(sum, expected, "{len} from {start}");
            )*};
        }
        check_from!(
            0,
            2,
            (1 << 31) - len,
            (1 << 31) - 2,
            (1 << 32) - len,
            (1 << 32) - 2
        );
    }
    Ok(())
}

fn a_shared_view_shows_an_index_its_own_stores(space: &Subject) -> Outcome {
    for n in sizes(space, 10, [1300]) {
        let mut u = matrix(space, [n, n], Layout::Right)?;
        let mut expected = noise(n * n);
        for colour in [0, 1, 0] {
            let sweep = kernel!(|i, half| {
                let j = 2 * half + (i + colour) % 2;
                u.store([i, j], u.load([i - 1, j]) - u.load([i + 1, j]));
                u.store([i, j], 0.5 * u.load([i, j]));
            });
            parallel_for("sweep", space.md_range([1..n - 1, 0..n / 2]), sweep)?;
            for at in (n..n * n - n).filter(|at| at % 2 == (at / n + colour) % 2) {
                expected[at] = 0.5 * (expected[at - n] - expected[at + n]);
            }
        }
        assert!(u.to_vec()? == expected, "{n} points an edge");
    }
    Ok(())
}

fn a_later_launch_that_is_out_of_bounds_still_faults(space: &Subject) -> Outcome {
    for n in sizes(space, 12, [700]) {
        let a = matrix(space, [n, 20], Layout::Right)?;
        let b = matrix(space, [20, n], Layout::Right)?;
        for depth in [20, 21] {
            let mut c = View::<f64, 2>::zeros(space, "c", [n, n])?;
            let product = kernel!(|i, j| for k in 0..depth {
                c[[i, j]] += a[[i, k]] * b[[k, j]];
            });
            let outcome = parallel_for("product", space.md_range([0..n, 0..n]), product);
            let outcome = outcome.and_then(|()| space.fence());
            if depth == 20 {
                outcome?;
            } else {
                assert_error(outcome, ErrorKind::Fault, &["`matrix`", "20"]);
            }
        }
    }
    Ok(())
}
