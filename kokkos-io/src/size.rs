//! The size of an array whose extents come from a file, and so may be anything.

/// The size of an array of `extents` with elements of `size` bytes, unless no memory could hold it.
pub(crate) fn checked_product(extents: &[usize], size: usize) -> Option<usize> {
    // An extent of 0 counts as 1 here, so that the product of only some axes cannot overflow
    // either.
    let mut bound = size;
    for &extent in extents {
        bound = bound.checked_mul(extent.max(1))?;
    }
    isize::try_from(bound).ok()?;
    if extents.contains(&0) {
        Some(0)
    } else {
        Some(bound)
    }
}
