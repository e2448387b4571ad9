//! `deep_copy` and `fill`.

use crate::harness::*;
use kokkos::ErrorKind::ShapeMismatch;
use kokkos::prelude::*;
use std::fmt::Debug;

/// Zeros in the space's memory, in pinned memory and in ordinary host memory.
fn in_each_memory<T: Element>(space: &Subject, len: usize) -> kokkos::Result<[View<T>; 3]> {
    let own = View::zeros(space, "own", [len])?;
    Ok([
        create_mirror(&own)?,
        View::pinned(space, "pinned", [len])?,
        own,
    ])
}

fn every_pair_of_memories_copies_in_order(space: &Subject) -> Outcome {
    let len = 300_001;
    let (mut sources, mut targets) = (
        in_each_memory::<u32>(space, len)?,
        in_each_memory::<u32>(space, len)?,
    );
    let [first, second] = partition_space(space, [1, 1])?;
    let mut origin = View::<u32>::zeros(space, "origin", [len])?;
    let mut round = 0;
    for source in &mut sources {
        for target in &mut targets {
            round += 1;
            parallel_for(
                "number",
                first.range(0..len),
                kernel!(|i| origin[i] = round * i as u32),
            )?;
            deep_copy(&first, source, &origin)?;
            deep_copy(&second, target, source)?;
            fill(&first, source, 0)?;
            assert!(
                target
                    .to_vec()?
                    .into_iter()
                    .eq((0..len as u32).map(|i| round * i)),
                "{source:?} to {target:?}"
            );
        }
    }
    Ok(())
}

fn pinned_copies_and_fills_return_while_held(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held] = partition_space(space, [1])?;
        let [_, mut pinned, mut own] = in_each_memory::<f32>(space, 1 << 20)?;
        let hold = holder.hold(&held);
        fill(&held, &mut pinned, 2.5)?;
        deep_copy(&held, &mut own, &pinned)?;
        fill(&held, &mut pinned, 0.0)?;
        deep_copy(&held, &mut pinned.slice_mut(1..)?, &own.slice(1..)?)?;
        holder.assert_stalled(&held);
        drop(hold);
        assert_eq!(pinned.host()?.as_slice().unwrap()[..3], [0.0, 2.5, 2.5]);
        Ok(())
    })
}

fn mismatched_shapes_write_nothing(space: &Subject) -> Outcome {
    let from = View::from_slice(space, "wide", [2, 3], &[1u8; 6])?;
    for extents in [[2, 2], [3, 2], [2, 4], [0, 3]] {
        let mut to = View::<u8, 2>::zeros(space, "other", extents)?;
        let shape = format!("{extents:?}");
        assert_error(
            deep_copy(space, &mut to, &from),
            ShapeMismatch,
            &["wide", "[2, 3]", "other", &shape],
        );
        assert!(to.to_vec()?.iter().all(|&value| value == 0));
    }
    Ok(())
}

fn fills_of_any_element_stay_in_their_slice(space: &Subject) -> Outcome {
    fn check<T: Element + PartialEq + Debug>(space: &Subject, value: T) -> Outcome {
        for len in [2, 3, 20_011] {
            for mut view in in_each_memory::<T>(space, len)? {
                let mut expected = view.to_vec()?;
                fill(space, &mut view.slice_mut(1..len - 1)?, value)?;
                expected[1..len - 1].fill(value);
                assert!(view.to_vec()? == expected, "{value:?} in {view:?}");
            }
        }
        Ok(())
    }
    check(space, true)?;
    check(space, 0x0102u16)?;
    check(space, -1i32)?;
    check(space, 1.5f32)?;
    check(space, 0.1f64)?;
    check(space, [1u8, 2, 3])?;
    check(space, [1u8, 2, 3, 4])?;
    check(space, [1.0f32, 2.0, 3.0])?;
    check(
        space,
        Loc {
            value: 7u8,
            index: 9,
            found: true,
        },
    )?;
    check(space, std::array::from_fn::<u32, 100, _>(|k| k as u32))
}

suite!(
    every_pair_of_memories_copies_in_order,
    pinned_copies_and_fills_return_while_held,
    mismatched_shapes_write_nothing,
    fills_of_any_element_stay_in_their_slice,
);
