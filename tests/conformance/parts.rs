//! Slices and subviews of views inside kernels, and rows of different lengths.

use crate::harness::{Outcome, Subject, assert_error, sizes, view_of};
use kokkos::prelude::*;
use kokkos::{ErrorKind, Offsets, Rows};

suite!(
    a_view_that_is_read_lends_slices,
    one_helper_reads_a_view_wherever_it_was_captured,
    each_index_writes_its_own_subview,
    wrong_parts_are_faults,
    each_index_writes_its_own_row,
    teams_share_out_a_row,
    kernels_on_rows_are_ordered_as_on_all_the_values,
    wrong_offsets_are_errors,
    elements_can_be_tuples_and_be_changed_by_methods,
);

fn grid(
    space: &Subject,
    [rows, columns]: [usize; 2],
    layout: Layout,
) -> kokkos::Result<View<u32, 2>> {
    let mut grid = View::zeros_with(space, "grid", [rows, columns], layout)?;
    let number = kernel!(|r, c| grid[[r, c]] = (10 * r + c) as u32);
    parallel_for("number", space.md_range([0..rows, 0..columns]), number)?;
    Ok(grid)
}

fn a_view_that_is_read_lends_slices(space: &Subject) -> Outcome {
    let x = view_of(space, "x", &[1u32, 2, 4, 8, 16]);
    let mut y = View::<[u32; 5]>::zeros(space, "y", [3])?;
    let read = kernel!(|i| {
        let near = i..i + 2;
        let tail = &x[i + 3..];
        y[i] = [
            x[near].iter().sum(),
            tail.len() as u32,
            x[..=i][i],
            x[..i].iter().sum(),
            x.iter().sum(),
        ];
    });
    parallel_for("read", space.range(0..3), read)?;
    assert_eq!(
        y.to_vec()?,
        [[3, 2, 1, 0, 31], [6, 1, 2, 1, 31], [12, 0, 4, 3, 31]]
    );
    Ok(())
}

#[kokkos::function]
fn total(line: Span<u32>) -> u32 {
    (0..line.len()).map(|k| line[k]).sum()
}

#[derive(Capture)]
struct Holder {
    line: View<u32>,
    grid: View<u32, 2>,
}

#[kokkos::function]
impl Holder {
    fn totals(&self, column: usize) -> [u32; 2] {
        [
            total(self.line.slice(..)),
            total(self.grid.slice((1.., column))),
        ]
    }
}

fn one_helper_reads_a_view_wherever_it_was_captured(space: &Subject) -> Outcome {
    let holder = Holder {
        line: view_of(space, "line", &[1, 2]),
        grid: grid(space, [3, 4], Layout::Right)?,
    };
    let lines = [
        view_of(space, "a", &[100]),
        view_of(space, "b", &[200, 300]),
    ];
    let line = view_of(space, "direct", &[5, 6]);
    let grid = grid(space, [3, 4], Layout::Left)?;
    let totals = kernel!(|i| {
        let [whole, column] = holder.totals(i);
        let corner = grid.slice((1..3, i..)).slice((1, ..=1));
        [
            whole,
            column,
            total(line),
            total(lines[i].slice(..)),
            total(corner),
        ]
    });
    assert_eq!(
        parallel_reduce("totals", space.range(0..2), Sum, totals)?,
        [6, 62, 22, 600, 84]
    );
    Ok(())
}

#[kokkos::function]
fn accumulate(mut line: SpanMut<u32>) {
    for k in 1..line.len() {
        line[k] += line[k - 1];
    }
}

fn each_index_writes_its_own_subview(space: &Subject) -> Outcome {
    for layout in [Layout::Right, Layout::Left] {
        let mut u = grid(space, [2, 3], layout)?;
        parallel_for(
            "rows",
            space.range(0..2),
            kernel!(|r| accumulate(u.slice_mut((r, ..)))),
        )?;
        assert_eq!(u.to_vec()?, [0, 1, 3, 10, 21, 33]);
        let columns = kernel!(|c| u[[0, c]] = total(u.slice((.., c))));
        parallel_for("columns", space.range(1..3), columns)?;
        assert_eq!(u.to_vec()?, [0, 22, 36, 10, 21, 33]);
    }
    let mut cube = View::from_slice(space, "cube", [2, 2, 2], &[1u32; 8])?;
    let lines =
        team_kernel!(|team, r| team.for_each(0..2, |c| accumulate(cube.slice_mut((r, .., c)))));
    parallel_for("lines", space.teams(2), lines)?;
    assert_eq!(cube.to_vec()?, [1, 1, 2, 2, 1, 1, 2, 2]);
    Ok(())
}

fn wrong_parts_are_faults(space: &Subject) -> Outcome {
    let u = grid(space, [3, 4], Layout::Right)?;
    let row = u.slice((0, ..))?;
    let column = u.slice((.., 0))?;
    for (case, words) in [
        (0, ["2..5", "`grid`"]),
        (1, ["3..1", "`grid`"]),
        (2, ["strided", "parts.rs"]),
        (3, ["index 3", "`grid`"]),
        (4, ["0..5", "axis 1"]),
        (5, ["index 2", "`grid`"]),
    ] {
        let faulty = kernel!(|i| match case {
            0 => row[2..5 + i][0],
            1 => row[3 + i..1][0],
            2 => column[i..][0],
            3 => u.slice((3 + i, ..))[0],
            4 => u.slice((0, ..5 + i))[0],
            _ => u.slice((0, ..2))[2 + i],
        });
        let outcome = parallel_reduce("faulty", space.range(0..1), Sum, faulty);
        assert_error(outcome, ErrorKind::Fault, &words);
    }
    Ok(())
}

/// The offsets of rows whose lengths go round from 0 to 40, and those lengths.
fn uneven(space: &Subject, len: usize) -> kokkos::Result<(Offsets, Vec<usize>)> {
    let counts = Vec::from_iter((0..len).map(|row| row * 7 % 41));
    Ok((
        Offsets::from_counts(space, &view_of(space, "counts", &counts))?,
        counts,
    ))
}

#[derive(Capture)]
struct Graph<'a> {
    neighbours: Rows<'a, usize>,
}

#[kokkos::function]
impl Graph<'_> {
    fn first(&self, node: usize) -> usize {
        self.neighbours[node].first().copied().unwrap_or(0)
    }
}

fn each_index_writes_its_own_row(space: &Subject) -> Outcome {
    for len in sizes(space, 50, [100_000]) {
        let (offsets, counts) = uneven(space, len)?;
        let all = || space.range(0..len);
        let mut values = View::<usize>::zeros(space, "values", [offsets.total() + 1])?;
        let mut rows = values.rows_mut(&offsets)?;
        parallel_for("fill", all(), kernel!(|i| rows[i].fill(i)))?;
        let number = kernel!(|i| for k in 0..rows[i].len() {
            rows[i][k] += k;
        });
        parallel_for("number", all(), number)?;
        parallel_for(
            "reverse",
            all(),
            kernel!(|i| {
                rows[i].reverse();
            }),
        )?;
        let longest = kernel!(|i| rows[(i + 1) % rows.len()].len());
        assert_eq!(parallel_reduce("longest", all(), Max, longest)?, 40);

        let expected = counts
            .iter()
            .enumerate()
            .flat_map(|(i, &count)| (i..i + count).rev());
        assert_eq!(values.to_vec()?, Vec::from_iter(expected.chain([0])));
        let graph = Graph {
            neighbours: values.rows(&offsets)?,
        };
        assert_eq!(
            parallel_reduce("first", space.range(0..3), Sum, kernel!(|i| graph.first(i)))?,
            7 + 15
        );
        let outcome = parallel_reduce(
            "beyond",
            space.range(0..1),
            Sum,
            kernel!(|_| graph.first(len)),
        );
        assert_error(outcome, ErrorKind::Fault, &[&format!("index {len}")]);
    }
    Ok(())
}

fn teams_share_out_a_row(space: &Subject) -> Outcome {
    let (offsets, counts) = uneven(space, 30)?;
    let mut values = View::<usize>::zeros(space, "values", [offsets.total()])?;
    let mut rows = values.rows_mut(&offsets)?;
    let number = team_kernel!(|team, r| {
        team.for_each(0..rows[r].len(), |c| rows[r][c] = c + 1);
        let sum = team.reduce(0..rows[r].len(), Sum, |c| rows[r][c]);
        if sum > 0 {
            rows[r][0] += sum;
        }
    });
    parallel_for("number", space.teams(30), number)?;
    let row = |&count: &usize| {
        (1..=count).map(move |c| {
            if c == 1 {
                1 + count * (count + 1) / 2
            } else {
                c
            }
        })
    };
    assert_eq!(
        values.to_vec()?,
        Vec::from_iter(counts.iter().flat_map(row))
    );
    Ok(())
}

fn kernels_on_rows_are_ordered_as_on_all_the_values(space: &Subject) -> Outcome {
    // There are as many rows as values, so the kernels would be fused if their subscripts counted.
    let len = 40_000;
    let counts = Vec::from_iter((0..len).map(|row| if row < len / 2 { 0u8 } else { 2 }));
    let offsets = Offsets::from_counts(space, &view_of(space, "counts", &counts))?;
    let mut values = View::<u32>::zeros(space, "values", [len])?;
    let [other] = partition_space(space, [1])?;
    let _batch = space.batch();
    for round in 1..6 {
        let mut rows = values.rows_mut(&offsets)?;
        parallel_for(
            "fill",
            space.range(0..len),
            kernel!(|i| rows[i].fill(round)),
        )?;
        parallel_for("double", space.range(0..len), kernel!(|i| values[i] *= 2))?;
        let extremes = kernel!(|i| (values[i], values[i]));
        assert_eq!(
            parallel_reduce("check", other.range(0..len), (Min, Max), extremes)?,
            (2 * round, 2 * round)
        );
    }
    let mut rows = values.rows_mut(&offsets)?;
    parallel_for("overrun", space.range(0..1), kernel!(|i| rows[i][0] = 1))?;
    assert_error(space.fence(), ErrorKind::Fault, &["the len is 0"]);
    assert_error(values.get(len - 1), ErrorKind::Fault, &["`overrun`"]);
    Ok(())
}

fn wrong_offsets_are_errors(space: &Subject) -> Outcome {
    use ErrorKind::{InvalidArgument, ShapeMismatch};
    let of_counts = |counts: &[i64]| Offsets::from_counts(space, &view_of(space, "counts", counts));
    let of_starts = |starts: &[i64]| Offsets::from_starts(space, &view_of(space, "starts", starts));
    assert_error(
        of_counts(&[1, -2, -3]),
        InvalidArgument,
        &["row 1", "-2", "`counts`"],
    );
    assert_error(
        of_counts(&[i64::MAX, i64::MAX, 2]),
        InvalidArgument,
        &["overflows"],
    );
    assert_error(of_starts(&[]), InvalidArgument, &["is empty"]);
    assert_error(of_starts(&[-1, 0]), InvalidArgument, &["element 0", "-1"]);
    assert_error(
        of_starts(&[0, 3, 2]),
        InvalidArgument,
        &["element 2", "`starts`"],
    );
    assert!(of_counts(&[])?.is_empty() && of_starts(&[0])?.is_empty());

    let offsets = of_starts(&[1, 1, 3])?;
    let mut u = grid(space, [3, 2], Layout::Right)?;
    assert_error(
        u.slice((0, ..))?.rows(&offsets),
        ShapeMismatch,
        &["3 elements", "`grid`"],
    );
    assert_error(
        u.slice_mut((.., 0))?.rows_mut(&offsets),
        InvalidArgument,
        &["strided"],
    );
    let flat = u.reshape([6])?;
    let rows = flat.rows(&offsets)?;
    let sum = kernel!(|i| rows[i].iter().sum::<u32>());
    assert_eq!(parallel_reduce("sum", space.range(0..2), Sum, sum)?, 11);
    Ok(())
}

fn elements_can_be_tuples_and_be_changed_by_methods(space: &Subject) -> Outcome {
    let mut pairs = view_of(space, "pairs", &[(1u8, 0.5f64), (2, 1.5)]);
    let mut triples = view_of(space, "triples", &[[3, 1, 2], [9, 8, 7]]);
    let change = kernel!(|i| {
        let (count, size) = pairs[i];
        pairs[i] = (count + 1, 2.0 * size);
        if count == 1 {
            triples[i].sort_unstable()
        }
        triples[i].iter_mut().for_each(|item| *item *= 2);
    });
    parallel_for("change", space.range(0..2), change)?;
    assert_eq!(pairs.to_vec()?, [(2, 1.0), (3, 3.0)]);
    assert_eq!(triples.to_vec()?, [[2, 4, 6], [18, 16, 14]]);
    Ok(())
}
