//! `md_range`.

use crate::harness::*;
use kokkos::ErrorKind::{Fault, InvalidArgument};
use kokkos::prelude::*;

fn every_cell_of_any_box_runs_once(space: &Subject) -> Outcome {
    let boxes = [
        [0..2, 0..131_072],
        [0..131_072, 0..2],
        [3..40, 5..700],
        [9..10, 1..2],
        [4..4, 0..9],
    ];
    for ((ranges, layout), tile) in boxes
        .iter()
        .flat_map(|ranges| [(ranges, Layout::Right), (ranges, Layout::Left)])
        .zip([[0, 0], [0, 0], [3, 9999]].iter().cycle())
    {
        let extents = [ranges[0].end + 1, ranges[1].end + 1];
        let mut visits = View::<u8, 2>::zeros_with(space, "visits", extents, layout)?;
        parallel_for(
            "visit",
            space.md_range(ranges.clone()).tile(*tile),
            kernel!(|i, j| visits[[i, j]] += 1),
        )?;
        let expected = (0..extents[0] * extents[1]).map(|k| {
            (ranges[0].contains(&(k / extents[1])) && ranges[1].contains(&(k % extents[1]))) as u8
        });
        assert!(
            visits.to_vec()?.into_iter().eq(expected),
            "{ranges:?} {layout:?}"
        );
    }
    Ok(())
}

fn ranks_1_and_6(space: &Subject) -> Outcome {
    for layout in [Layout::Right, Layout::Left] {
        let (mut digits, all) = (
            View::<usize, 6>::zeros_with(space, "digits", [2, 3, 5, 6, 2, 3], layout)?,
            || space.md_range([0..2, 0..3, 0..5, 0..6, 0..2, 0..3]),
        );
        let number = kernel!(|a, b, c, d, e, f| digits[[a, b, c, d, e, f]] =
            ((((a * 3 + b) * 5 + c) * 6 + d) * 2 + e) * 3 + f);
        parallel_for("number", all(), number)?;
        assert!(digits.to_vec()?.into_iter().eq(0..1080));
        let largest = parallel_reduce(
            "largest",
            all(),
            MaxLoc,
            kernel!(|a, b, c, d, e, f| digits[[a, b, c, d, e, f]] % 1000),
        )?;
        assert_eq!(largest, Some((999, [1, 2, 2, 4, 1, 0])));
    }
    #[allow(clippy::single_range_in_vec_init)]
    let line = space.md_range([2..9]);
    assert_eq!(
        parallel_reduce("line", line, MinLoc, kernel!(|i| i.abs_diff(5)))?,
        Some((0, [5]))
    );
    Ok(())
}

/// Large enough for a CPU's bands and streaming stores.
fn a_stencil_in_either_layout(space: &Subject) -> Outcome {
    let [l, m, n] = if cfg!(debug_assertions) {
        [9, 70, 301]
    } else {
        [131, 130, 301]
    };
    let values = noise(l * m * n);
    for layout in [Layout::Right, Layout::Left] {
        let [mut u, mut v] =
            [(); 2].map(|()| View::<f64, 3>::zeros_with(space, "u", [l, m, n], layout).unwrap());
        deep_copy(
            space,
            &mut u,
            &*View::from_slice(space, "values", [l, m, n], &values)?,
        )?;
        let stencil = kernel!(|i, j, k| v[[i, j, k]] =
            u[[i - 1, j, k]] + u[[i, j + 1, k]] - if k > 0 { u[[i, j, k - 1]] } else { 0.5 });
        parallel_for("stencil", space.md_range([1..l, 0..m - 1, 0..n]), stencil)?;
        let at = |c: usize| match c {
            _ if c < m * n || c / n % m == m - 1 => 0.0,
            _ => {
                values[c - m * n] + values[c + n]
                    - if c.is_multiple_of(n) {
                        0.5
                    } else {
                        values[c - 1]
                    }
            }
        };
        assert!(
            v.to_vec()?.into_iter().eq((0..l * m * n).map(at)),
            "{layout:?}"
        );
    }
    Ok(())
}

fn a_grid_reduces_its_last_axis_first(space: &Subject) -> Outcome {
    for [l, m, n] in [
        [1, 1, 1],
        [3, 5, 7],
        [2, 3, 20_001],
        [4099, 3, 5],
        [37, 65, 129],
    ] {
        let values = noise(l * m * n);
        let u = View::from_slice(space, "u", [l, m, n], &values)?;
        let rows = Vec::from_iter(values.chunks(n).map(tree));
        let expected = tree(&Vec::from_iter(rows.chunks(m).map(tree)));
        let sum = kernel!(|i, j, k| u[[i - 1, j - 2, k - 3]]);
        assert_eq!(
            parallel_reduce(
                "sum",
                space.md_range([1..l + 1, 2..m + 2, 3..n + 3]).dynamic(),
                Sum,
                sum
            )?,
            expected,
            "{l} {m} {n}"
        );
    }
    let mut first = View::<Loc<u8, [usize; 2]>, 0>::zeros(space, "first", [])?;
    parallel_reduce_into(
        "ties",
        space.md_range([2..900, 3..900]),
        MaxLoc,
        kernel!(|i, j| (i + j >= 1000) as u8),
        &mut first,
    )?;
    assert_eq!(
        first.get([])?,
        Loc {
            value: 1,
            index: [101, 899],
            found: true
        }
    );
    Ok(())
}

/// A GPU puts the identity in place of the cells that a box lacks.
fn cells_that_equal_the_identity_are_still_found(space: &Subject) -> Outcome {
    for [rows, columns] in sizes(
        space,
        [7, 41],
        [[1, 1], [129, 130], [1500, 1001], [3, 700_001]],
    ) {
        let cells = || space.md_range([2..rows + 2, 3..columns + 3]);
        let worst = kernel!(|_i, _j| (f64::INFINITY, i32::MIN, f32::NEG_INFINITY, 1u64));
        let found = parallel_reduce("worst", cells(), (MinLoc, MaxLoc, Max, Sum), worst)?;
        let first = [2, 3];
        let count = (rows * columns) as u64;
        let expected = (
            Some((f64::INFINITY, first)),
            Some((i32::MIN, first)),
            f32::NEG_INFINITY,
            count,
        );
        assert_eq!(found, expected);

        let last = [rows + 1, columns + 2];
        let corner = kernel!(|i, j| -1.0 - (last[0] - i + last[1] - j) as f64);
        let found = parallel_reduce("corner", cells(), MaxLoc, corner)?;
        assert_eq!(found, Some((-1.0, last)));
    }
    Ok(())
}

fn bad_boxes_and_overruns(space: &Subject) -> Outcome {
    let mut a = View::<u8, 2>::zeros(space, "a", [40, 50])?;
    assert_error(
        parallel_for(
            "reversed",
            space.md_range([0..0, 7..3]),
            kernel!(|i, j| a[[i, j]] = 1),
        ),
        InvalidArgument,
        &["reversed", "7..3"],
    );
    assert_error(
        parallel_for(
            "vast",
            space.md_range([0..1 << 40, 0..1 << 40]),
            kernel!(|i, j| a[[i, j]] = 1),
        ),
        InvalidArgument,
        &["too many", "0..1099511627776"],
    );
    parallel_for(
        "overrun",
        space.md_range([0..41, 0..50]),
        kernel!(|i, j| a[[i, j]] = 1),
    )?;
    assert_error(a.to_vec(), Fault, &["index 40", "axis 0"]);
    Ok(())
}

fn a_boundary_runs_while_the_interior_is_held(space: &Subject) -> Outcome {
    let ([inside, edge], mut u) = (
        partition_space(space, [1, 1])?,
        View::<u8, 2>::zeros(space, "u", [8, 8])?,
    );
    with_holds(|holder| {
        fill(space, &mut u, 0)?;
        let held = holder.hold(&inside);
        parallel_for(
            "interior",
            inside.md_range([0..8, 1..7]),
            kernel!(|i, j| u[[i, j]] += 1),
        )?;
        parallel_for(
            "boundary",
            edge.md_range([0..8, 7..8]),
            kernel!(|i, j| u[[i, j]] += 2),
        )?;
        fill(&edge, &mut *u.slice_mut((.., 0))?, 3)?;
        edge.fence()?;
        parallel_for(
            "across",
            edge.md_range([2..3, 6..8]),
            kernel!(|i, j| u[[i, j]] *= 4),
        )?;
        holder.assert_stalled(&edge);
        drop(held);
        assert_eq!(u.slice((2, ..))?.to_vec()?, [3, 1, 1, 1, 1, 1, 4, 8]);
        Ok(())
    })
}

suite!(
    every_cell_of_any_box_runs_once,
    ranks_1_and_6,
    a_stencil_in_either_layout,
    a_grid_reduces_its_last_axis_first,
    cells_that_equal_the_identity_are_still_found,
    bad_boxes_and_overruns,
    a_boundary_runs_while_the_interior_is_held,
);
