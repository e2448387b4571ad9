//! Making, asking, reading and slicing views.

use crate::harness::*;
use kokkos::ErrorKind::{InvalidArgument, OutOfMemory, ShapeMismatch};
use kokkos::prelude::*;

fn ranks_0_to_8_are_row_major(space: &Subject) -> Outcome {
    let scalar = View::from_slice(space, "scalar", [], &[100u32])?;
    let deep = View::from_slice(
        space,
        "deep",
        [2, 1, 3, 1, 2, 1, 1, 2],
        &Vec::from_iter(0..24u32),
    )?;
    assert_eq!((scalar.len(), scalar.get([])?), (1, 100));
    assert_eq!((deep.label(), deep.len(), deep.extent(2)), ("deep", 24, 3));
    assert_eq!(deep.get([1, 0, 2, 0, 0, 0, 0, 1])?, 21);
    let mut picked = View::<u32, 2>::zeros(space, "picked", [3, 2])?;
    parallel_for(
        "pick",
        space.range(0..3),
        kernel!(|i| {
            for k in 0..picked.extent(1) {
                picked[[i, k]] =
                    scalar[[]] + deep[(1u8, 0, i, 0i64, k, 0, 0, deep.extents()[7] - 1)];
            }
        }),
    )?;
    assert_eq!(picked.to_vec()?, [113, 115, 117, 119, 121, 123]);
    Ok(())
}

fn new_views_are_zero_even_in_reused_memory(space: &Subject) -> Outcome {
    for _ in 0..4 {
        for mut view in [
            View::<u64>::zeros(space, "own", [70_001])?,
            View::pinned(space, "pinned", [70_001])?,
        ] {
            assert_eq!(view.to_vec()?, vec![0; 70_001]);
            fill(space, &mut view, u64::MAX)?;
            space.fence()?;
        }
    }
    Ok(())
}

fn empty_views_work_everywhere(space: &Subject) -> Outcome {
    let mut empty = View::<f32, 2>::zeros(space, "empty", [3, 0])?;
    let other = View::from_slice(space, "other", [3, 0], &[])?;
    fill(space, &mut empty, 1.0)?;
    deep_copy(space, &mut empty, &other)?;
    assert!(empty.is_empty() && empty.to_vec()?.is_empty() && empty.slice(3..)?.is_empty());
    assert_eq!(create_mirror(&empty)?.host()?.as_slice(), Some(&[][..]));
    assert_eq!(
        parallel_reduce(
            "len",
            space.range(0..3),
            Sum,
            kernel!(|_| empty.len() + empty.extent(0))
        )?,
        9
    );
    Ok(())
}

fn subviews_and_chunks_show_their_part(space: &Subject) -> Outcome {
    let mut grid = View::from_slice(space, "grid", [5, 2, 3], &Vec::from_iter(0..30i32))?;
    assert_eq!(grid.slice(1..=2)?.slice((1, 1, 1..))?.to_vec()?, [16, 17]);
    assert_eq!(grid.slice((4, 0, 2))?.get([])?, 26);
    assert_eq!(
        Vec::from_iter(grid.chunks(2).map(|chunk| chunk.extents())),
        [[2, 2, 3], [2, 2, 3], [1, 2, 3]]
    );
    assert_eq!(grid.chunks(usize::MAX).len(), 1);
    for (k, mut chunk) in grid.chunks_mut(2).enumerate() {
        parallel_for(
            "mark",
            space.range(0..chunk.extent(0)),
            kernel!(|i| chunk[[i, 1, 2]] = -(k as i32)),
        )?;
    }
    assert_eq!(
        Vec::from_iter(grid.to_vec()?.into_iter().skip(5).step_by(6)),
        [0, 0, -1, -1, -2]
    );
    Ok(())
}

fn bad_slices_and_indices_give_their_numbers(space: &Subject) -> Outcome {
    let grid = View::<u8, 2>::zeros(space, "grid", [4, 6])?;
    assert_error(
        grid.slice(2..5),
        InvalidArgument,
        &["grid", "[4, 6]", "axis 0", "2..5"],
    );
    assert_error(grid.slice(7..), InvalidArgument, &["7", "out of bounds"]);
    assert_error(
        grid.slice(..=usize::MAX),
        InvalidArgument,
        &["out of bounds"],
    );
    assert_error(
        grid.slice((0, 3..1)),
        InvalidArgument,
        &["axis 1", "3..1", "reversed"],
    );
    assert_error(grid.slice((4, ..)), InvalidArgument, &["index 4"]);
    assert_error(
        grid.get([0, 6]),
        InvalidArgument,
        &["grid", "index 6", "axis 1"],
    );
    assert_error(grid.get((-1, 0)), InvalidArgument, &["index -1"]);
    Ok(())
}

fn impossible_sizes_are_errors(space: &Subject) -> Outcome {
    assert_error(
        View::<u8, 2>::zeros(space, "vast", [1 << 32, 1 << 32]),
        InvalidArgument,
        &["vast", "overflows"],
    );
    assert_error(
        View::<f64>::zeros(space, "vast", [1 << 61]),
        InvalidArgument,
        &["overflows"],
    );
    assert_error(
        View::<u8, 3>::zeros(space, "vast", [0, 1 << 40, 1 << 40]),
        InvalidArgument,
        &["overflows"],
    );
    assert_error(
        View::<u8>::zeros(space, "huge", [1 << 50]),
        OutOfMemory,
        &["huge", "1125899906842624 bytes"],
    );
    assert_error(
        View::<u8>::pinned(space, "huge", [1 << 50]),
        OutOfMemory,
        &["huge", "smaller extents"],
    );
    assert_error(
        View::from_slice(space, "short", [2, 3], &[0u8; 5]),
        ShapeMismatch,
        &["short", "6", "5"],
    );
    assert_eq!(View::<u8>::zeros(space, "small", [2])?.to_vec()?, [0, 0]);
    Ok(())
}

fn kernels_and_the_host_take_turns_on_pinned_memory(space: &Subject) -> Outcome {
    let mut x = View::<i64, 2>::pinned(space, "x", [100, 2])?;
    for round in 1..=3 {
        x.host_mut()?[(99, 1)] += 10;
        parallel_for("count", space.range(0..100), kernel!(|i| x[[i, 1]] += 1))?;
        assert_eq!(x.host()?[[99, 1]], 11 * round);
    }
    Ok(())
}

suite!(
    ranks_0_to_8_are_row_major,
    new_views_are_zero_even_in_reused_memory,
    empty_views_work_everywhere,
    subviews_and_chunks_show_their_part,
    bad_slices_and_indices_give_their_numbers,
    impossible_sizes_are_errors,
    kernels_and_the_host_take_turns_on_pinned_memory,
);

#[test]
#[should_panic(expected = "index 3 is out of bounds for view `x`")]
fn indexing_on_the_host_panics_like_a_slice() {
    let x = View::<u8>::zeros(&Threads::with_threads(1).unwrap(), "x", [3]).unwrap();
    std::hint::black_box(x.host().unwrap()[3]);
}

#[test]
#[should_panic(expected = "chunks of length 0")]
fn chunks_of_nothing_panic_like_a_slice() {
    View::<u8>::zeros(&Threads::with_threads(1).unwrap(), "x", [3])
        .unwrap()
        .chunks(0);
}
