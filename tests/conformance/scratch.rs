//! Teams' own arrays.

use crate::harness::*;
use crate::teams::SHAPES;
use kokkos::ErrorKind::{Fault, InvalidArgument};
use kokkos::prelude::*;

fn team_loops_inside_a_serial_loop(space: &Subject) -> Outcome {
    let (len, steps) = (300, 7);
    let rotate = |row: Vec<u64>, _| {
        Vec::from_iter((0..len).map(|c| row[(c + 1) % len] * 3 + row[c] + row[0]))
    };
    for (size, _) in SHAPES {
        let mut out = View::<u64, 2>::zeros(space, "out", [9, len])?;
        let smooth = team_kernel!(|team, r| {
            let mut now = team.scratch([len], r as u64);
            now[0] += 1;
            for _ in 0..steps {
                let mut next = team.scratch([len], now[0]);
                team.for_each(0..len, |c| next[c] += now[(c + 1) % len] * 3 + now[c]);
                team.for_each(0..next.len(), |c| now[c] = next[c]);
            }
            team.for_each(0..len, |c| out[[r, c]] = now[c]);
        });
        parallel_for("smooth", space.teams(9).team_size(size), smooth)?;
        let expected = (0..9).flat_map(|r| {
            (0..steps).fold(
                Vec::from_iter((0..len).map(|c| r + (c == 0) as u64)),
                rotate,
            )
        });
        assert!(out.to_vec()?.into_iter().eq(expected), "{size} threads");
    }
    Ok(())
}

fn tiles_are_transposed_through_scratch(space: &Subject) -> Outcome {
    let a = View::from_slice(space, "a", [48, 32], &Vec::from_iter(0..48 * 32))?;
    let mut b = View::<i32, 2>::zeros(space, "b", [32, 48])?;
    let mut tiles = b.tiles_mut([16, 16])?;
    let transpose = team_kernel!(|team, bi, bj| {
        let mut tile = team.scratch([16, 17], 0);
        team.for_each([0..16, 0..16], |r, c| {
            tile[[r, c]] = a[[16 * bj + r, 16 * bi + c]]
        });
        team.for_each([0..16, 0..16], |r, c| tiles[[bi, bj, r, c]] = tile[[c, r]]);
    });
    parallel_for("transpose", space.teams([2, 3]), transpose)?;
    assert!(
        b.to_vec()?
            .into_iter()
            .eq((0..48 * 32).map(|k| k % 48 * 32 + k / 48))
    );
    Ok(())
}

fn scratch_takes_atomics_and_any_alignment(space: &Subject) -> Outcome {
    let count = team_kernel!(|team, t| {
        let flag = team.scratch([1], 1u8);
        let half = team.scratch([1], 0.5f64);
        let mut bins = team.scratch([3], 0u16);
        team.for_each(0..1000 + t, |k| _ = bins.atomic_add(k % 3, flag[0] as u16));
        bins[0] as f64 * half[0]
    });
    assert_eq!(
        parallel_reduce("count", space.teams(3), Sum, count)?,
        (334.0 + 334.0 + 334.0) / 2.0
    );
    Ok(())
}

/// Each team fills `len` words with its own mark, and counts those that still have it.
fn marked(
    instance: &Subject,
    teams: usize,
    len: usize,
    mark: usize,
    count: &mut View<usize, 0>,
) -> Outcome {
    let check = team_kernel!(|team, t| {
        let mut words = team.scratch([len], mark);
        team.for_each(0..len, |k| words[k] += t);
        team.reduce(0..len, Sum, |k| (words[len - 1 - k] == mark + t) as usize)
    });
    parallel_reduce_into("marked", instance.teams(teams), Sum, check, count)
}

fn instances_do_not_see_each_others_large_scratch(space: &Subject) -> Outcome {
    let (parts, mut counts) = (
        partition_space(space, [1, 1])?,
        [View::zeros(space, "a", [])?, View::zeros(space, "b", [])?],
    );
    for (teams, len) in [
        (0, 50_000),
        (3, 0),
        (7, 5000),
        (7, 5200),
        (if cfg!(debug_assertions) { 20 } else { 700 }, 50_000),
    ] {
        marked(&parts[0], teams, len, 1000, &mut counts[0])?;
        marked(&parts[1], teams, len, 2000, &mut counts[1])?;
        assert_eq!([counts[0].get([])?, counts[1].get([])?], [teams * len; 2]);
    }
    Ok(())
}

fn the_largest_scratch_launches_and_more_is_an_error(space: &Subject) -> Outcome {
    let most = space.teams(1).max_scratch_bytes() / 64;
    let ends = |len: usize| {
        let read = team_kernel!(|team, _| {
            let lines = team.scratch([len], [1u64; 8]);
            lines[0][0] + lines[most - 1][7]
        });
        parallel_reduce("ends", space.teams(1), Sum, read)
    };
    assert_eq!(ends(most)?, 2);
    assert_error(
        ends(most + 1),
        InvalidArgument,
        &["268435520 bytes", "268435456"],
    );
    assert_error(ends(usize::MAX), InvalidArgument, &["scratch"]);
    assert_error(ends(5), Fault, &["`scratch`", "extent 5"]);
    Ok(())
}

suite!(
    team_loops_inside_a_serial_loop,
    tiles_are_transposed_through_scratch,
    scratch_takes_atomics_and_any_alignment,
    instances_do_not_see_each_others_large_scratch,
    the_largest_scratch_launches_and_more_is_an_error,
);
