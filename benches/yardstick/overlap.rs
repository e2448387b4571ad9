//! Four independent kernels of one index each.

use crate::harness::noise;
use crate::timing::median;
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn in_turn(space: &Space) -> Result<f64> {
    chains(space, [space; 4], &[])
}

pub(crate) fn side_by_side(space: &Space) -> Result<f64> {
    let parts = partition_space(space, [1; 4])?;
    chains(space, parts.each_ref(), &parts)
}

fn chains(space: &Space, instances: [&Space; 4], to_fence: &[Space]) -> Result<f64> {
    let mut values = (0..4)
        .map(|seed| noise::<f64>(space, 1, seed))
        .collect::<Result<Vec<_>>>()?;
    let time = median(space, 9, 1, || {
        for (instance, value) in instances.iter().zip(&mut values) {
            let chain = kernel!(|i| {
                let mut s = value[i];
                for _ in 0..200_000 {
                    s = s * 0.999 + 0.5;
                }
                value[i] = s;
            });
            parallel_for("chain", instance.range(0..1), chain)?;
        }
        to_fence.iter().try_for_each(Space::fence)
    })?;
    for value in &values {
        assert!(
            (value.get(0)? - 500.0).abs() < 1e-9,
            "a chain has not reached its fixed point"
        );
    }
    Ok(time)
}
