//! An optimised CPU loop is told that its written views overlap nothing else.

use crate::harness::*;
use kokkos::prelude::*;

suite!(
    more_written_views_than_the_loop_has_anchors,
    written_views_may_interleave,
);

const LEN: usize = 1000;

fn more_written_views_than_the_loop_has_anchors(space: &Subject) -> Outcome {
    let mut views = Vec::new();
    for _ in 0..10 {
        views.push(View::<usize>::zeros(space, "view", [LEN])?);
    }
    let [a, b, c, d, e, f, g, h, j, k] = &mut views[..] else {
        unreachable!("there are ten")
    };
    let mut visits = View::<usize>::zeros(space, "visits", [1])?;
    let chain = kernel!(|i| {
        a[i] = i;
        b[i] = a[i] + 1;
        visits.atomic_add(0, 1);
        c[i] = b[i] + 1;
        d[i] = c[i] + 1;
        e[i] = d[i] + 1;
        f[i] = e[i] + 1;
        g[i] = f[i] + 1;
        h[i] = g[i] + 1;
        j[i] = h[i] + 1;
        k[i] = j[i] + 1;
    });
    parallel_for("chain", space.range(0..LEN), chain)?;
    for (number, view) in views.iter().enumerate() {
        assert_eq!(view.to_vec()?, Vec::from_iter(number..number + LEN));
    }
    assert_eq!(visits.to_vec()?, [LEN]);
    Ok(())
}

fn written_views_may_interleave(space: &Subject) -> Outcome {
    let half = 21;
    let mut grid = View::<usize, 2>::zeros(space, "grid", [LEN, 2 * half])?;
    let (mut left, mut right) = grid.split_at_mut(1, half)?;
    let number = kernel!(|j, i| {
        left[[j, i]] = j * 2 * half + i;
        right[[j, i]] = left[[j, i]] + half;
    });
    parallel_for("number", space.md_range([0..LEN, 0..half]), number)?;
    assert_eq!(grid.to_vec()?, Vec::from_iter(0..LEN * 2 * half));
    Ok(())
}
