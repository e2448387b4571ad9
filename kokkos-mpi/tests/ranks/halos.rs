//! The halo exchange.

use crate::harness::*;
use kokkos::ErrorKind::{Fault, InvalidArgument, InvalidData, ShapeMismatch};
use kokkos::prelude::*;
use kokkos_mpi::{Communicator, Decomposition, Grid};

const CELLS: [usize; 3] = [9, 8, 5];
const HALO: [usize; 3] = [2, 1, 2];

/// The view of a rank in which each cell has its number, and ghosts have -1 unless `is_filled`.
fn numbered(grid: &Grid<3>, periodic: [bool; 3], is_filled: impl Fn(usize) -> bool) -> Vec<i64> {
    let ([_, rows, columns], owned, inner) = (grid.extents(), grid.owned(), grid.inner());
    let value = |k: usize| {
        let index = [k / columns / rows, k / columns % rows, k % columns];
        let axes_outside = (0..3)
            .filter(|&axis| !inner[axis].contains(&index[axis]))
            .count();
        (0..3).try_fold(0, |number, axis| {
            let (at, cells) = (
                (owned[axis].start + index[axis]) as i64 - HALO[axis] as i64,
                CELLS[axis] as i64,
            );
            let exists = (periodic[axis] || (0..cells).contains(&at))
                && (axes_outside == 0 || is_filled(axes_outside));
            exists.then_some(number * cells + at.rem_euclid(cells))
        })
    };
    (0..grid.extents().iter().product())
        .map(|k| value(k).unwrap_or(-1))
        .collect()
}

fn ghosts_are_the_neighbours_cells_on_the_right_side(
    world: &Communicator,
    space: &Space,
) -> Outcome {
    for (periodic, has_corners) in [
        ([true; 3], true),
        ([false; 3], true),
        ([true, false, true], true),
        ([false, true, true], false),
    ] {
        let settings = Decomposition::new(CELLS).halo(HALO).periodic(periodic);
        let grid = Grid::new(
            world,
            if has_corners {
                settings
            } else {
                settings.faces_only()
            },
        )?;
        let (mut own, expected) = (
            numbered(&grid, periodic, |_| false),
            numbered(&grid, periodic, |axes| has_corners || axes == 1),
        );
        let (mut u, mut left) = (
            View::zeros(space, "u", grid.extents())?,
            View::zeros_with(space, "left", grid.extents(), Layout::Left)?,
        );
        let mut flat = View::from_slice(space, "flat", [own.len()], &own)?;
        for view in [&mut *u, &mut *left] {
            deep_copy(space, view, &*flat.reshape(grid.extents())?)?;
            grid.exchange(space, view)?;
        }
        grid.exchange(space, &mut *flat.reshape_mut(grid.extents())?)?;
        assert!(
            grid.exchange(
                space,
                &mut *View::over_mut("own", grid.extents(), &mut own)?
            )?
            .is_complete()
        );
        assert!(
            [u.to_vec()?, left.to_vec()?, flat.to_vec()?, own]
                .iter()
                .all(|found| *found == expected),
            "{grid:?}"
        );

        let mut visits = View::<u32, 3>::zeros(space, "visits", grid.extents())?;
        for cells in grid.boundary().into_iter().chain([grid.interior()]) {
            parallel_for(
                "visit",
                space.md_range(cells),
                kernel!(|i, j, k| visits[[i, j, k]] += 1),
            )?;
        }
        assert!(
            visits
                .to_vec()?
                .into_iter()
                .eq(numbered(&grid, periodic, |_| false)
                    .into_iter()
                    .map(|number| u32::from(number >= 0)))
        );
    }
    Ok(())
}

fn the_interior_is_computed_while_ghosts_are_awaited(
    world: &Communicator,
    space: &Space,
) -> Outcome {
    let (grid, [other]) = (
        Grid::new(world, Decomposition::new([40, 20]).periodic([true; 2]))?,
        partition_space(space, [1])?,
    );
    let mut u = View::<usize, 2>::zeros(space, "u", grid.extents())?;
    fill(space, &mut u, world.rank() + 1)?;
    let sum = |u: &ViewRef<usize, 2>, cells| {
        parallel_reduce(
            "sum",
            other.md_range(cells),
            Sum,
            kernel!(|i, j| u[[i - 1, j]] + u[[i + 1, j + 1]]),
        )
    };
    // Rank 1 does not take part until rank 0 has its answer.
    let early = (world.rank() == 0)
        .then(|| grid.exchange(space, &mut u))
        .transpose()?;
    assert_eq!(sum(&u, grid.interior())?, 2 * 18 * 18 * (world.rank() + 1));
    assert!(world.all_reduce(All, early.is_none_or(|early| !early.is_complete()))?);
    (world.rank() == 1)
        .then(|| grid.exchange(space, &mut u))
        .transpose()?;
    assert_eq!(sum(&u, [1..2, 1..21])?, 3 * 20);
    Ok(())
}

fn a_mismatch_is_an_error_on_every_rank(world: &Communicator, space: &Space) -> Outcome {
    let (is_odd_one, line) = (world.rank() == 3, |cells| Decomposition::new([cells]));
    assert_error(
        Grid::new(world, line(8 + usize::from(is_odd_one))),
        InvalidArgument,
        &["ranks 0 and 3"],
    );
    assert_error(
        Grid::new(world, line(11).halo([3])),
        InvalidArgument,
        &["axis 0", "subdomain of 2", "halo of 3"],
    );
    assert_error(
        Grid::new(world, line(3).halo([0])),
        InvalidArgument,
        &["empty"],
    );
    assert_error(
        Grid::new(world, line(8).ranks([3])),
        InvalidArgument,
        &["4 ranks", "[3]"],
    );

    let (grid, ring) = (
        Grid::new(world, line(8))?,
        Grid::new(world, line(8).periodic([true]))?,
    );
    let mut u = View::<u32>::zeros(space, "u", [4])?;
    let waited = |grid: &Grid<1>, view: &mut ViewRef<u32>| grid.exchange(space, view)?.wait();
    if is_odd_one {
        assert_error(
            grid.exchange(space, &mut *u.slice_mut(..3)?),
            ShapeMismatch,
            &["[3]", "[4]"],
        );
        assert_error(
            grid.exchange(space, &mut *View::<u8>::zeros(space, "bytes", [4])?)?
                .wait(),
            InvalidArgument,
            &["element types"],
        );
        assert_error(waited(&ring, &mut u), InvalidArgument, &["different grids"]);
        fill(space, &mut u, 0)?;
        parallel_for("overrun", space.range(0..5), kernel!(|i| u[i] = 1))?;
        assert_error(waited(&grid, &mut u), Fault, &["overrun"]);
        assert_error(space.fence(), Fault, &["overrun"]);
    } else {
        for (kind, mention) in [
            (InvalidData, "rank 3"),
            (InvalidArgument, "element types"),
            (InvalidArgument, "different grids"),
            (InvalidData, "rank 3"),
        ] {
            assert_error(waited(&grid, &mut u), kind, &["`u`", mention]);
            assert_error(u.to_vec(), kind, &[mention]);
        }
    }
    fill(space, &mut u, world.rank() as u32)?;
    waited(&ring, &mut u)?;
    assert_eq!(
        u.to_vec()?,
        [3, 0, 0, 1].map(|step| (world.rank() as u32 + step) % 4)
    );
    Ok(())
}

suite!(
    ghosts_are_the_neighbours_cells_on_the_right_side: [1, 2, 3, 4],
    the_interior_is_computed_while_ghosts_are_awaited: [2],
    a_mismatch_is_an_error_on_every_rank: [4],
);
