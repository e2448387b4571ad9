//! A team's reductions, whose passes depend on its size although their tree does not.

use super::{Outcome, Subject};
use crate::references::{bits, noise, tree};
use kokkos::prelude::*;

/// These lie around the ends of passes, of four passes, and of the chunks of a block's warps.
const LENGTHS: [usize; 16] = [
    0, 1, 7, 32, 33, 95, 128, 129, 385, 512, 513, 1025, 2047, 2600, 8193, 13_001,
];
const TEAM_SIZES: [usize; 3] = [8, 32, 256];

/// The row starts of a matrix whose rows have the `LENGTHS`, its values, and the sums of its rows.
fn ragged(space: &Subject) -> kokkos::Result<(View<usize>, View<f64>, Vec<f64>)> {
    let values = noise(LENGTHS.iter().sum());
    let mut starts = vec![0];
    let mut sums = Vec::new();
    for (row, len) in LENGTHS.into_iter().enumerate() {
        let entries = &values[starts[row]..][..len];
        sums.push(if len == 0 { 0.0 } else { tree(entries) });
        starts.push(starts[row] + len);
    }
    let starts = View::from_slice(space, "starts", [starts.len()], &starts)?;
    let values = View::from_slice(space, "values", [values.len()], &values)?;
    Ok((starts, values, sums))
}

fn a_formula_follows_the_tree(space: &Subject) -> Outcome {
    let (starts, values, expected) = ragged(space)?;
    for size in TEAM_SIZES {
        let mut sums = View::<f64>::zeros(space, "sums", [LENGTHS.len()])?;
        let body = team_kernel!(|team, row| {
            sums[row] = team.reduce(starts[row]..starts[row + 1], Sum, |k| values[k]);
        });
        parallel_for("sums", space.teams(LENGTHS.len()).team_size(size), body)?;
        assert_eq!(bits(&sums.to_vec()?), bits(&expected), "{size}");
    }
    Ok(())
}

fn a_body_with_effects_runs_each_index_once(space: &Subject) -> Outcome {
    let (starts, values, expected) = ragged(space)?;
    for size in TEAM_SIZES {
        let mut sums = View::<f64>::zeros(space, "sums", [LENGTHS.len()])?;
        let mut visits = View::<u32>::zeros(space, "visits", [values.len()])?;
        let body = team_kernel!(|team, row| {
            sums[row] = team.reduce(starts[row]..starts[row + 1], Sum, |k| {
                visits.atomic_add(k, 1);
                values[k]
            });
        });
        parallel_for("sums", space.teams(LENGTHS.len()).team_size(size), body)?;
        assert_eq!(bits(&sums.to_vec()?), bits(&expected), "{size}");
        assert!(visits.to_vec()?.iter().all(|&count| count == 1));
    }
    Ok(())
}

suite!(
    a_formula_follows_the_tree,
    a_body_with_effects_runs_each_index_once,
);
