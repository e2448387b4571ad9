//! Machine learning: the softmax of each row of a classifier's logits.

use crate::harness::{check, filled, time};
use kokkos::Result;
use kokkos::prelude::*;

const CLASSES: usize = 1000;

pub(crate) fn run(space: &Space, rows: usize) -> Result<()> {
    let logits: View<f32, 2> = filled(space, "logits", [rows, CLASSES], 1, 10.0)?;
    let mut probability = View::<f32, 2>::zeros(space, "probability", [rows, CLASSES])?;

    time(space, "softmax", || {
        parallel_for(
            "softmax",
            space.teams(rows),
            team_kernel!(|team, r| {
                // Subtracting the largest logit keeps the exponentials from overflowing.
                let peak: f32 = team.reduce(0..CLASSES, Max, |c| logits[[r, c]]);
                let total: f32 = team.reduce(0..CLASSES, Sum, |c| (logits[[r, c]] - peak).exp());
                team.for_each(0..CLASSES, |c| {
                    probability[[r, c]] = (logits[[r, c]] - peak).exp() / total;
                });
            }),
        )
    })?;
    check(space, "softmax", &probability)
}
