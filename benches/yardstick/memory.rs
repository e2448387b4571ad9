//! Allocation.

use crate::harness::median;
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn allocate_and_free(space: &Space) -> Result<f64> {
    let allocate = || View::<f64>::zeros(space, "v", [1 << 20]);
    let time = median(space, 9, 20, || allocate().map(drop))?;
    fill(space, &mut *allocate()?, 1.0)?;
    assert!(allocate()?.to_vec()?.iter().all(|&value| value == 0.0));
    Ok(time)
}
