//! Reductions over boxes, whose lanes follow the layout although their tree does not.

use super::{LARGE, Outcome, Subject};
use crate::references::{noise, tree, tree_by};
use kokkos::prelude::*;

const LAYOUTS: [Layout; 2] = [Layout::Right, Layout::Left];

/// A view of `values`, which are in row-major order.
fn laid_out<const N: usize>(
    space: &Subject,
    extents: [usize; N],
    values: &[f64],
    layout: Layout,
) -> kokkos::Result<View<f64, N>> {
    let rows = View::from_slice(space, "rows", extents, values)?;
    let mut view = View::zeros_with(space, "u", extents, layout)?;
    deep_copy(space, &mut view, &rows)?;
    Ok(view)
}

/// The definition of the sum over a box: a tree along each axis, from the last to the first.
fn sum_of_box(values: &[f64], extents: &[usize]) -> f64 {
    let mut sums = values.to_vec();
    for &extent in extents.iter().rev() {
        sums = sums.chunks(extent).map(tree).collect();
    }
    sums[0]
}

fn sums_of_planes_follow_the_tree(space: &Subject) -> Outcome {
    // Rows of less than a warp, rows and columns that several blocks share, and several runs a lane.
    let mut shapes = vec![
        [1, 1],
        [70, 3],
        [3, 70],
        [33, 65],
        [5, 700],
        [13, 300],
        [259, 258],
    ];
    if LARGE {
        shapes.extend([
            [2051, 2053],
            [3, 1_500_001],
            [1_500_001, 3],
            [37, 120_001],
            [300_001, 17],
        ]);
    }
    for [m, n] in shapes {
        let values = noise(m * n);
        let expected = sum_of_box(&values, &[m, n]);
        for layout in LAYOUTS {
            let u = laid_out(space, [m, n], &values, layout)?;
            let all = space.md_range([2..m + 2, 1..n + 1]);
            let sum = parallel_reduce("sum", all, Sum, kernel!(|i, j| u[[i - 2, j - 1]]))?;
            assert_eq!(sum.to_bits(), expected.to_bits(), "{m} {n} {layout:?}");
        }
    }
    Ok(())
}

fn a_stencil_with_a_checked_rim_follows_the_tree(space: &Subject) -> Outcome {
    let mut shapes = vec![[13, 5, 35], [3, 37, 2], [2, 3, 5]];
    if LARGE {
        shapes.extend([
            [41, 43, 47],
            [163, 165, 167],
            [3, 900_001, 2],
            [70_001, 9, 7],
        ]);
    }
    for [l, m, n] in shapes {
        let values = noise(l * m * n);
        let difference = |at: usize| {
            values[at]
                - if at % (m * n) >= n {
                    values[at - n]
                } else {
                    0.5
                }
        };
        let differences = Vec::from_iter((0..l * m * n).map(difference));
        let expected = sum_of_box(&differences, &[l, m, n]);
        for layout in LAYOUTS {
            let u = laid_out(space, [l, m, n], &values, layout)?;
            let body = kernel!(|i, j, k| u[[i, j, k]] - if j > 0 { u[[i, j - 1, k]] } else { 0.5 });
            let sum = parallel_reduce("sum", space.md_range([0..l, 0..m, 0..n]), Sum, body)?;
            assert_eq!(sum.to_bits(), expected.to_bits(), "{l} {m} {n} {layout:?}");
        }
    }
    Ok(())
}

/// A join that neither commutes nor associates, and that fails if it is given a value of no index.
#[derive(Clone, Copy, Capture)]
struct Scramble;

#[kokkos::function]
fn scramble(left: u64, right: u64) -> u64 {
    assert!(left & right & 1 == 1);
    left.rotate_left(7).wrapping_mul(3).wrapping_add(right) | 1
}

#[kokkos::function]
impl Reducer<u64, [usize; 2]> for Scramble {
    type Partial = u64;
    type Output = u64;

    fn identity(&self) -> u64 {
        0
    }

    fn lift(&self, value: u64, index: [usize; 2]) -> u64 {
        (value ^ ((index[0] as u64) << 20) ^ ((index[1] as u64) << 1)) | 1
    }

    fn join(&self, left: u64, right: u64) -> u64 {
        scramble(left, right)
    }

    fn finish(&self, all: u64) -> u64 {
        all
    }
}

fn each_index_runs_once_and_joins_in_its_place(space: &Subject) -> Outcome {
    let mut shapes = vec![[35, 301], [261, 255]];
    if LARGE {
        shapes.push([2051, 2053]);
    }
    for [m, n] in shapes {
        let row = |i| Vec::from_iter((0..n).map(|j| Scramble.lift(1 << 60, [i, j])));
        let rows = Vec::from_iter((0..m).map(|i| tree_by(&row(i), scramble)));
        for layout in LAYOUTS {
            let mut visits = View::<u64, 2>::zeros_with(space, "visits", [m, n], layout)?;
            let visit = kernel!(|i, j| {
                visits[[i, j]] += 1;
                visits[[i, j]] << 60
            });
            let found = parallel_reduce("visit", space.md_range([0..m, 0..n]), Scramble, visit)?;
            assert_eq!(found, tree_by(&rows, scramble), "{m} {n} {layout:?}");
            assert!(visits.to_vec()?.iter().all(|&count| count == 1));
        }
    }
    Ok(())
}

fn reducers_of_any_order_count_each_index_once(space: &Subject) -> Outcome {
    let mut shapes = vec![[35, 301]];
    if LARGE {
        shapes.extend([[261, 255], [2051, 2053]]);
    }
    for [m, n] in shapes {
        let mut values = vec![0.0; m * n];
        values[(m - 1) * n] = 1.0;
        values[(m - 1) * n - 1] = 1.0;
        for layout in LAYOUTS {
            let u = laid_out(space, [m, n], &values, layout)?;
            let both = kernel!(|i, j| (i * n + j, u[[i, j]]));
            let found = parallel_reduce("both", space.md_range([0..m, 0..n]), (Sum, MaxLoc), both)?;
            let sum = m * n * (m * n - 1) / 2;
            assert_eq!(found, (sum, Some((1.0, [m - 2, n - 1]))), "{layout:?}");
        }
    }
    Ok(())
}

fn a_box_that_is_one_too_large_faults(space: &Subject) -> Outcome {
    for layout in LAYOUTS {
        let u = View::<f64, 2>::zeros_with(space, "u", [35, 301], layout)?;
        for (ranges, index) in [
            ([0..36, 0..301], "index 35"),
            ([0..35, 0..302], "index 301"),
        ] {
            let outcome = parallel_reduce(
                "sum",
                space.md_range(ranges),
                Sum,
                kernel!(|i, j| u[[i, j]]),
            );
            let message = outcome.unwrap_err().to_string();
            assert!(message.contains(index), "{message}");
        }
    }
    Ok(())
}

suite!(
    sums_of_planes_follow_the_tree,
    a_stencil_with_a_checked_rim_follows_the_tree,
    each_index_runs_once_and_joins_in_its_place,
    reducers_of_any_order_count_each_index_once,
    a_box_that_is_one_too_large_faults,
);
