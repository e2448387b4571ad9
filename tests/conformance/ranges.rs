//! Each index of a range runs once, whatever its length, start and alignment.

use crate::harness::*;
use kokkos::ErrorKind::InvalidArgument;
use kokkos::prelude::*;

fn exactly_the_range_runs_once(space: &Subject) -> Outcome {
    for len in [1, 2, 7, 255, 256, 1025, 70_001] {
        for (start, skew) in [(0, 0), (1, 0), (3, 1), (16, 0), (0, 5)] {
            let total = skew + start + len + 9;
            let (mut bytes, mut wide) = (
                View::<u8>::zeros(space, "bytes", [total])?,
                View::<f32>::zeros(space, "wide", [total])?,
            );
            let (mut a, mut b) = (bytes.slice_mut(skew..)?, wide.slice_mut(skew..)?);
            parallel_for(
                "once",
                space.range(start..start + len),
                kernel!(|i| {
                    a[i] += 1;
                    b[i] = i as f32;
                }),
            )?;
            let inside = |k: usize| (skew + start..skew + start + len).contains(&k);
            assert!(
                bytes
                    .to_vec()?
                    .into_iter()
                    .eq((0..total).map(|k| u8::from(inside(k)))),
                "{start} {len} {skew}"
            );
            assert!(
                wide.to_vec()?
                    .into_iter()
                    .eq((0..total).map(|k| if inside(k) { (k - skew) as f32 } else { 0.0 }))
            );
        }
    }
    Ok(())
}

fn empty_ranges_do_nothing_and_reversed_ones_fail(space: &Subject) -> Outcome {
    let mut x = view_of(space, "x", &[1, 2, 3]);
    for range in [0..0, 9..9, usize::MAX..usize::MAX] {
        parallel_for("nothing", space.range(range), kernel!(|i| x[i] = 0))?;
    }
    assert_error(
        parallel_for("back", space.range(2..1), kernel!(|i| x[i] = 0)),
        InvalidArgument,
        &["back", "2..1"],
    );
    assert_error(
        parallel_reduce("back", space.range(2..1), Sum, kernel!(|i| x[i])),
        InvalidArgument,
        &["reversed"],
    );
    space.fence()?;
    assert_eq!(x.to_vec()?, [1, 2, 3]);
    Ok(())
}

fn guarded_neighbours_are_legal_at_the_edges(space: &Subject) -> Outcome {
    for n in [1, 2, 5, 50_003] {
        let data = noise(n);
        let x = view_of(space, "x", &data);
        let mut y = View::<f64>::zeros(space, "y", [n])?;
        parallel_for(
            "edges",
            space.range(0..n),
            kernel!(|i| {
                let left = if i > 0 { x[i - 1] } else { 0.0 };
                y[i] = left - x[i] + if i + 2 < n { x[i + 2] } else { 0.0 };
            }),
        )?;
        let at = |k: usize| data.get(k).copied().unwrap_or(0.0);
        assert!(
            y.to_vec()?
                .into_iter()
                .eq((0..n).map(|i| at(i.wrapping_sub(1)) - at(i) + at(i + 2)))
        );
    }
    Ok(())
}

fn indices_reach_the_top_of_usize(space: &Subject) -> Outcome {
    let top = parallel_reduce(
        "top",
        space.range(usize::MAX - 5000..usize::MAX),
        (MaxLoc, Sum),
        kernel!(|i| (i, 1u32)),
    )?;
    assert_eq!(top, (Some((usize::MAX - 1, usize::MAX - 1)), 5000));
    Ok(())
}

/// Large outputs take streaming stores on a CPU. Elements that a kernel skips must keep their values.
fn large_outputs_are_whole(space: &Subject) -> Outcome {
    let n = (1 << 22) + 1003;
    let [mut plain, mut skipped, mut early] =
        [(); 3].map(|()| view_of(space, "out", &vec![u64::MAX; n + 2]));
    let mut triples = View::<[u32; 3]>::zeros(space, "triples", [n + 2])?;
    parallel_for(
        "write",
        space.range(1..n + 1),
        kernel!(|i| {
            plain[i] = i as u64;
            triples[i] = [i as u32, 1, 2];
            if i % 3 == 0 {
                skipped[i] = 0;
            }
        }),
    )?;
    parallel_for(
        "leave",
        space.range(1..n + 1),
        kernel!(|i| {
            if i % 3 != 0 {
                return;
            }
            early[i] = 0;
        }),
    )?;
    let inside = |i: usize| (1..=n).contains(&i);
    assert!(
        plain
            .to_vec()?
            .into_iter()
            .eq((0..n + 2).map(|i| if inside(i) { i as u64 } else { u64::MAX }))
    );
    assert!(
        triples
            .to_vec()?
            .into_iter()
            .eq((0..n + 2).map(|i| if inside(i) { [i as u32, 1, 2] } else { [0; 3] }))
    );
    for view in [skipped, early] {
        assert!(
            view.to_vec()?
                .into_iter()
                .eq((0..n + 2).map(|i| if inside(i) && i % 3 == 0 { 0 } else { u64::MAX }))
        );
    }
    Ok(())
}

suite!(
    exactly_the_range_runs_once,
    empty_ranges_do_nothing_and_reversed_ones_fail,
    guarded_neighbours_are_legal_at_the_edges,
    indices_reach_the_top_of_usize,
    large_outputs_are_whole,
);

/// A debug build would take minutes.
#[cfg(not(debug_assertions))]
mod huge {
    use super::*;

    fn more_than_2_to_the_32_indices_each_run_once(space: &Subject) -> Outcome {
        let n = (1usize << 32) + 12_345;
        let mut visits = View::<u8>::zeros(space, "visits", [n])?;
        parallel_for(
            "visit",
            space.range(0..n),
            kernel!(|i| visits[i] += 1 + (i >> 32) as u8),
        )?;
        let tally = kernel!(|i| (visits[i] == 1 + (i >> 32) as u8, i as u64));
        let expected_sum = (n as u128 * (n as u128 - 1) / 2) as u64;
        assert_eq!(
            parallel_reduce("tally", space.range(0..n), (All, Sum), tally)?,
            (true, expected_sum)
        );
        assert_eq!((visits.get(12_344)?, visits.get(n - 1)?), (1, 2));
        Ok(())
    }

    /// So many that each GPU block joins several tiles, and the last block an odd number.
    fn a_float_sum_of_many_tiles_follows_the_tree(space: &Subject) -> Outcome {
        fn tree(start: usize, len: usize) -> f32 {
            let half = len.next_power_of_two() / 2;
            if len == 1 {
                1.0 / (start % 1009 + 1) as f32
            } else {
                tree(start, half) + tree(start + half, len - half)
            }
        }
        let n = (1 << 29) + 5 * 2048 - 77;
        let sum = parallel_reduce(
            "many",
            space.range(0..n),
            Sum,
            kernel!(|i| 1.0 / (i % 1009 + 1) as f32),
        )?;
        assert_eq!(sum, tree(0, n));
        Ok(())
    }

    suite!(
        more_than_2_to_the_32_indices_each_run_once,
        a_float_sum_of_many_tiles_follows_the_tree
    );
}
