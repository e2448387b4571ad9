//! All pairs of bodies, in single precision.

use crate::harness::noise;
use crate::timing::median;
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn accelerations(space: &Space, n: usize) -> Result<f64> {
    let (x, y, z) = (
        noise::<f32>(space, n, 1)?,
        noise::<f32>(space, n, 2000)?,
        noise::<f32>(space, n, 40_000)?,
    );
    let vector = |label| View::<f32>::zeros(space, label, [n]);
    let (mut ax, mut ay, mut az) = (vector("ax")?, vector("ay")?, vector("az")?);
    let time = median(space, 5, 1, || {
        let pull = kernel!(
            #[contract]
            |i| {
                let (mut fx, mut fy, mut fz) = (0.0, 0.0, 0.0);
                for j in 0..n {
                    let (dx, dy, dz) = (x[j] - x[i], y[j] - y[i], z[j] - z[i]);
                    let d2 = dx * dx + dy * dy + dz * dz + 1e-3;
                    let w = 1.0 / (d2 * d2.sqrt());
                    (fx, fy, fz) = (fx + dx * w, fy + dy * w, fz + dz * w);
                }
                (ax[i], ay[i], az[i]) = (fx, fy, fz);
            }
        );
        parallel_for("pull", space.range(0..n), pull)
    })?;
    let positions = [x.to_vec()?, y.to_vec()?, z.to_vec()?];
    let (mut serial, mut scale) = ([0.0; 3], 0.0);
    for j in 0..n {
        let offset = positions
            .each_ref()
            .map(|axis| f64::from(axis[j] - axis[n - 1]));
        let d2 = offset.iter().map(|d| d * d).sum::<f64>() + 1e-3;
        (serial, scale) = (
            std::array::from_fn(|axis| serial[axis] + offset[axis] / d2.powf(1.5)),
            scale + 1.0 / d2,
        );
    }
    for (found, serial) in [ax, ay, az].iter().zip(serial) {
        assert!((f64::from(found.get(n - 1)?) - serial).abs() < 1e-4 * scale);
    }
    Ok(time)
}
