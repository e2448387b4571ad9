//! Layouts, strided parts and the copies between them. Random ones are compared with ndarray.

use crate::harness::*;
use kokkos::ErrorKind::{InvalidArgument, ShapeMismatch};
use kokkos::prelude::*;
use ndarray::{Array3, s};
use std::fmt::Debug;
use std::ops::Range;

/// A view in a random memory and layout, and the array that it equals.
fn pair<T: Element>(
    space: &Subject,
    random: &mut fastrand::Rng,
    least: [usize; 3],
    value: fn(u32) -> T,
) -> kokkos::Result<(View<T, 3>, Array3<T>)> {
    let extents = least.map(|extent| extent + [0, 0, 1, 3][random.usize(..4)]);
    let array = Array3::from_shape_simple_fn(extents, || value(random.u32(..)));
    let own = View::zeros_with(
        space,
        "view",
        extents,
        if random.bool() {
            Layout::Left
        } else {
            Layout::Right
        },
    )?;
    let mut view = match random.u8(..4) {
        0 => create_mirror(&own)?,
        1 => View::pinned(space, "view", extents)?,
        _ => own,
    };
    deep_copy(
        space,
        &mut view,
        &*View::from_slice(space, "values", extents, array.as_slice().unwrap())?,
    )?;
    Ok((view, array))
}

fn place(
    random: &mut fastrand::Rng,
    lens: [usize; 3],
    extents: [usize; 3],
) -> (Range<usize>, Range<usize>, Range<usize>) {
    let starts = [0, 1, 2].map(|axis| random.usize(..=extents[axis] - lens[axis]));
    [0, 1, 2]
        .map(|axis| starts[axis]..starts[axis] + lens[axis])
        .into()
}

fn compare_with_ndarray<T: Element + PartialEq + Debug>(
    space: &Subject,
    value: fn(u32) -> T,
) -> Outcome {
    let (cpu, random) = (
        Threads::with_threads(2)?,
        &mut fastrand::Rng::with_seed(size_of::<T>() as u64),
    );
    for round in 0..60 {
        let lens = [(); 3].map(|()| [0, 1, 1, 2, 2, 5, 5, 9, 33, 40][random.usize(..10)]);
        let ((mut a, mut a_model), (b, b_model)) = (
            pair(space, random, lens, value)?,
            pair(space, random, lens, value)?,
        );
        let [to, within, from] =
            [a.extents(), a.extents(), b.extents()].map(|extents| place(random, lens, extents));
        let [to_model, within_model, from_model] =
            [to.clone(), within.clone(), from.clone()].map(|(i, j, k)| s![i, j, k]);
        assert_eq!(
            b.slice(from.clone())?.to_vec()?,
            Vec::from_iter(b_model.slice(from_model).iter().copied())
        );
        match round % 5 {
            0 | 1 => deep_copy(space, &mut *a.slice_mut(to)?, &*b.slice(from)?)?,
            2 => deep_copy(&cpu, &mut *a.slice_mut(to)?, &*b.slice(from)?)?,
            3 => copy_within(space, &mut a, within, to)?,
            _ if random.bool() => fill(&cpu, &mut *a.slice_mut(to)?, value(round))?,
            _ => fill(space, &mut *a.slice_mut(to)?, value(round))?,
        }
        let source = match round % 5 {
            0..=2 => b_model.slice(from_model).to_owned(),
            3 => a_model.slice(within_model).to_owned(),
            _ => Array3::from_elem(lens, value(round)),
        };
        a_model.slice_mut(to_model).assign(&source);
        assert_eq!(a.to_vec()?, a_model.as_slice().unwrap(), "round {round}");
    }
    Ok(())
}

fn random_slices_and_copies_match_ndarray(space: &Subject) -> Outcome {
    compare_with_ndarray(space, |word| word as u8)?;
    compare_with_ndarray(space, |word| [word as u16, 1, 2])?;
    compare_with_ndarray(space, |word| word)?;
    compare_with_ndarray(space, f64::from)?;
    compare_with_ndarray(space, |word| Complex::new(f64::from(word), 1.0))
}

fn one_face_goes_to_the_host_and_back(space: &Subject) -> Outcome {
    let mut cube = View::from_slice(space, "cube", [3, 4, 5], &Vec::from_iter(0..60))?;
    let mut face = create_mirror(&*cube.slice((.., .., 4))?)?;
    deep_copy(space, &mut face, &*cube.slice((.., .., 4))?)?;
    face.host_mut()?
        .as_mut_slice()
        .unwrap()
        .iter_mut()
        .for_each(|value| *value *= -1);
    deep_copy(space, &mut *cube.slice_mut((.., .., 4))?, &face)?;
    assert_eq!(
        cube.to_vec()?,
        Vec::from_iter((0..60).map(|k| if k % 5 == 4 { -k } else { k }))
    );
    let column = cube.slice((1, .., 4))?;
    assert_eq!(
        (column.to_host()?[3], column.to_host()?.span().extents()),
        (-39, [4])
    );
    assert_eq!(
        parallel_reduce("column", space.range(0..4), Sum, kernel!(|i| column[i]))?,
        -126
    );
    Ok(())
}

fn a_large_relayout_is_staged_in_parts(space: &Subject) -> Outcome {
    let (rows, columns) = (1500, 3001);
    let mut left = View::<u32, 2>::zeros_with(space, "left", [rows, columns], Layout::Left)?;
    let values = Vec::from_iter(0..(rows * columns) as u32);
    deep_copy(
        space,
        &mut left,
        &*View::from_slice(
            &Threads::with_threads(1)?,
            "right",
            [rows, columns],
            &values,
        )?,
    )?;
    assert!(left.get([7, 2])? == 7 * 3001 + 2 && left.to_vec()? == values);
    Ok(())
}

fn rank_8_slices(space: &Subject) -> Outcome {
    let mut view = View::from_slice(space, "view", [2; 8], &Vec::from_iter(0..=255u8))?;
    assert_eq!(
        view.slice((1, .., 0, 1..2, 0, 1, .., 1))?.to_vec()?,
        [149, 151, 213, 215]
    );
    fill(
        space,
        &mut *view.slice_mut((.., .., .., .., .., .., .., 1..))?,
        0,
    )?;
    assert_eq!(
        view.to_vec()?,
        Vec::from_iter((0..=255).map(|k| k * (1 - k % 2)))
    );
    Ok(())
}

fn disjoint_parts_are_written_at_once(space: &Subject) -> Outcome {
    let mut a = View::from_slice(space, "a", [2, 3], &[1, 2, 3, 4, 5, 6])?;
    let [mut first, middle, mut last] = a.slices_mut([(.., 0), (.., 1), (.., 2)])?;
    parallel_for(
        "spread",
        space.range(0..2),
        kernel!(|i| (first[i], last[i]) = (middle[i], -middle[i])),
    )?;
    let (left, mut right) = a.split_at_mut(1, 2)?;
    parallel_for(
        "add",
        space.range(0..2),
        kernel!(|i| right[[i, 0]] += 10 * left[[i, 1]]),
    )?;
    assert_eq!(a.to_vec()?, [2, 2, 18, 5, 5, 45]);
    assert_error(
        a.slices_mut([(0..2, 0..2), (1..2, 1..3)]),
        InvalidArgument,
        &["[0..2, 0..2] and [1..2, 1..3] overlap"],
    );
    assert_error(
        a.split_at_mut(1, 4),
        InvalidArgument,
        &["[2, 3]", "at 4 on axis 1"],
    );
    assert_error(a.split_at_mut(2, 0), InvalidArgument, &["axis 2"]);
    assert_error(
        copy_within(space, &mut a, (0, ..), (.., 0)),
        ShapeMismatch,
        &["[3]", "[2]"],
    );
    Ok(())
}

fn tiles_and_reshapes_show_the_same_elements(space: &Subject) -> Outcome {
    let mut a = View::<usize, 2>::zeros_with(space, "a", [2, 4], Layout::Left)?;
    let mut tiles = a.tiles_mut([1, 2])?;
    parallel_for(
        "tiles",
        space.md_range([0..2, 0..2, 0..1, 0..2]),
        kernel!(|bi, bj, r, c| tiles[[bi, bj, r, c]] = 100 * bi + 10 * bj + c),
    )?;
    assert_eq!(a.to_vec()?, [0, 1, 10, 11, 100, 101, 110, 111]);
    assert_error(
        a.tiles_mut([2, 3]),
        ShapeMismatch,
        &["[2, 4]", "[2, 3]", "divide"],
    );
    assert_error(a.tiles([0, 1]), ShapeMismatch, &["[0, 1]"]);
    assert_error(a.reshape([8]), ShapeMismatch, &["row-major"]);
    let mut flat = view_of(space, "flat", &[0, 1, 2, 3, 4, 5]);
    fill(
        space,
        &mut *flat.reshape_mut([2, 3])?.slice_mut((.., 1))?,
        9,
    )?;
    assert_eq!(flat.reshape([3, 2])?.slice((.., 0))?.to_vec()?, [0, 2, 9]);
    assert_error(flat.reshape([2, 2]), ShapeMismatch, &["6 elements, not 4"]);
    Ok(())
}

fn resize_keeps_what_remains(space: &Subject) -> Outcome {
    let mut a = View::zeros_with(space, "a", [2, 3], Layout::Left)?;
    deep_copy(
        space,
        &mut a,
        &*View::from_slice(space, "values", [2, 3], &[1, 2, 3, 4, 5, 6])?,
    )?;
    assert_error(
        a.resize(space, [usize::MAX, 2]),
        InvalidArgument,
        &["overflows"],
    );
    a.resize(space, [3, 2])?;
    assert_eq!(
        (a.to_vec()?, a.label(), a.layout()),
        (vec![1, 2, 4, 5, 0, 0], "a", Layout::Left)
    );
    a.resize(space, [0, 2])?;
    a.resize(space, [1, 1])?;
    assert_eq!(a.to_vec()?, [0]);
    Ok(())
}

suite!(
    random_slices_and_copies_match_ndarray,
    one_face_goes_to_the_host_and_back,
    a_large_relayout_is_staged_in_parts,
    rank_8_slices,
    disjoint_parts_are_written_at_once,
    tiles_and_reshapes_show_the_same_elements,
    resize_keeps_what_remains,
);

/// It takes over 4 GiB.
#[cfg(not(debug_assertions))]
mod huge {
    use super::*;

    fn a_strided_copy_spans_more_than_2_to_the_32(space: &Subject) -> Outcome {
        let mut wide = View::<u8, 2>::zeros(space, "wide", [5, (1 << 30) + 3])?;
        deep_copy(
            space,
            &mut *wide.slice_mut((.., 7))?,
            &view_of(space, "column", &[1, 2, 3, 4, 5]),
        )?;
        copy_within(space, &mut wide, (.., 7), (.., 9))?;
        assert_eq!(
            wide.slice((3.., 6..10))?.to_vec()?,
            [0, 4, 0, 4, 0, 5, 0, 5]
        );
        Ok(())
    }

    suite!(a_strided_copy_spans_more_than_2_to_the_32);
}
