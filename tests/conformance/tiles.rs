//! A CPU in a batch tiles stencils across launches, if their box is huge. Each rank is cut up in its
//! own way.

use crate::harness::Outcome;
use kokkos::__private::backend::{Backend, Internal};
use kokkos::prelude::*;

/// Runs `steps` from the same noise without a batch and with one, which must tile all its launches.
fn assert_tiled<const N: usize>(
    extents: [usize; N],
    steps: impl Fn(&Threads, &mut View<u8, N>, &mut View<u8, N>) -> kokkos::Result<u64>,
) -> Outcome {
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = vec![0; extents.iter().product()];
    random.fill(&mut noise);
    for (threads, layout) in [(1, Layout::Right), (3, Layout::Left), (7, Layout::Right)] {
        let space = Threads::with_threads(threads)?;
        let run = || {
            let start = View::from_slice(&space, "start", extents, &noise)?;
            let mut u = View::zeros_with(&space, "u", extents, layout)?;
            let mut v = View::zeros_with(&space, "v", extents, layout)?;
            deep_copy(&space, &mut u, &start)?;
            let launches = steps(&space, &mut u, &mut v)?;
            Ok::<_, kokkos::Error>((launches, u.to_vec()?, v.to_vec()?))
        };
        let expected = run()?;
        let _batch = space.batch();
        assert!(run()? == expected, "{threads} threads");
        assert_eq!(space.queue(Internal).batch_counts().fused, expected.0);
    }
    Ok(())
}

#[test]
#[cfg_attr(debug_assertions, ignore = "too slow in a debug build")]
fn huge_lines_are_tiled() -> Outcome {
    const LEN: usize = 8_400_007;
    assert_tiled([LEN], |space, u, v| {
        let inside = || space.range(1..LEN - 2);
        for _ in 0..2 {
            parallel_for(
                "sum",
                inside(),
                kernel!(|i| v[i] = u[i - 1].wrapping_add(u[i + 1])),
            )?;
            let shifted = v.slice(2..)?;
            parallel_for(
                "back",
                inside(),
                kernel!(|i| u[i] ^= shifted[i].rotate_left(1)),
            )?;
            space.fence()?;
        }
        Ok(4)
    })
}

#[test]
#[cfg_attr(debug_assertions, ignore = "too slow in a debug build")]
fn huge_planes_are_tiled() -> Outcome {
    assert_tiled([8503, 1001], |space, u, v| {
        let inside = || space.md_range([1..8502, 1..1000]);
        for _ in 0..4 {
            let cross = kernel!(|i, j| {
                v[[i, j]] = u[[i - 1, j - 1]].wrapping_add(u[[i + 1, j + 1]]) ^ u[[i + 1, j - 1]];
            });
            parallel_for("cross", inside(), cross)?;
            parallel_for(
                "turn",
                inside(),
                kernel!(|i, j| v[[i, j]] = v[[i, j]].rotate_left(3)),
            )?;
            std::mem::swap(u, v);
        }
        Ok(8)
    })
}

#[test]
#[cfg_attr(debug_assertions, ignore = "too slow in a debug build")]
fn huge_cubes_are_tiled() -> Outcome {
    assert_tiled([103, 311, 301], |space, u, v| {
        for _ in 0..8 {
            let corners = kernel!(|i, j, k| {
                let above = u[[i - 1, j - 1, k + 1]].wrapping_add(u[[i - 1, j + 1, k - 1]]);
                let below = u[[i + 1, j + 1, k + 1]].wrapping_sub(u[[i + 1, j - 1, k - 1]]);
                v[[i, j, k]] = above.rotate_left(1) ^ below;
            });
            parallel_for("corners", space.md_range([1..102, 1..310, 1..300]), corners)?;
            std::mem::swap(u, v);
        }
        Ok(8)
    })
}
