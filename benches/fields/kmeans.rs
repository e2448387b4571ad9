//! Statistics: one iteration of Lloyd's algorithm for k-means clustering.

use crate::harness::{check, filled, time};
use kokkos::Result;
use kokkos::prelude::*;

const CLUSTERS: usize = 200;
const FEATURES: usize = 8;

/// The cluster whose centre is nearest to point `p`.
#[kokkos::function]
fn nearest(points: &Span<f64, 2>, centres: &Span<f64, 2>, p: usize) -> usize {
    let mut best: usize = 0;
    let mut least = f64::MAX;
    for cluster in 0..CLUSTERS {
        let mut squared_distance: f64 = 0.0;
        for f in 0..FEATURES {
            let difference = points[[p, f]] - centres[[cluster, f]];
            squared_distance += difference * difference;
        }
        if squared_distance < least {
            least = squared_distance;
            best = cluster;
        }
    }
    best
}

pub(crate) fn run(space: &Space, count: usize) -> Result<()> {
    let points: View<f64, 2> = filled(space, "points", [count, FEATURES], 1, 1.0)?;
    let mut centres: View<f64, 2> = filled(space, "centres", [CLUSTERS, FEATURES], 2, 1.0)?;
    let mut sums = View::<f64, 2>::zeros(space, "sums", [CLUSTERS, FEATURES])?;
    let mut members = View::<u32>::zeros(space, "members", [CLUSTERS])?;

    time(space, "kmeans", || {
        fill(space, &mut sums, 0.0)?;
        fill(space, &mut members, 0)?;
        parallel_for(
            "assign",
            space.range(0..count),
            kernel!(|p| {
                let cluster = nearest(&points, &centres, p);
                members.atomic_add(cluster, 1);
                for f in 0..FEATURES {
                    sums.atomic_add([cluster, f], points[[p, f]]);
                }
            }),
        )?;
        parallel_for(
            "move_centres",
            space.range(0..CLUSTERS),
            kernel!(|cluster| {
                // A cluster without members stays where it is.
                if members[cluster] > 0 {
                    for f in 0..FEATURES {
                        centres[[cluster, f]] = sums[[cluster, f]] / members[cluster] as f64;
                    }
                }
            }),
        )
    })?;
    check(space, "kmeans", &centres)
}
