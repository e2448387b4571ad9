//! Allocation, and copies from and to ordinary host memory.

use crate::harness::noise;
use crate::timing::median;
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn allocate_and_free(space: &Space) -> Result<f64> {
    let allocate = || View::<f64>::zeros(space, "v", [1 << 20]);
    let time = median(space, 9, 20, || allocate().map(drop))?;
    fill(space, &mut *allocate()?, 1.0)?;
    assert!(allocate()?.to_vec()?.iter().all(|&value| value == 0.0));
    Ok(time)
}

pub(crate) fn upload(space: &Space, n: usize) -> Result<f64> {
    let mut device = noise::<f64>(space, n, 1)?;
    let mut host = create_mirror(&device)?;
    fill(space, &mut host, 1.5)?;
    let time = median(space, 5, 1, || deep_copy(space, &mut device, &host))?;
    assert!(device.to_vec()?.iter().all(|&value| value == 1.5));
    Ok(time)
}

pub(crate) fn download(space: &Space, n: usize) -> Result<f64> {
    let device = noise::<f64>(space, n, 1)?;
    let mut host = create_mirror(&device)?;
    let time = median(space, 5, 1, || deep_copy(space, &mut host, &device))?;
    assert!(host.to_vec()? == device.to_vec()?);
    Ok(time)
}
