//! Where a reduction's result is written.

/// The elements of a view that receives results. It has rank 0 for a reduction and 1 for a scan.
#[derive(Clone, Copy, Debug)]
pub struct ResultAddress {
    /// The address of the first element.
    pub data: *mut u8,
    /// The distance from one element to the next, in elements.
    pub stride: usize,
    /// The number of elements.
    pub len: usize,
}

// SAFETY: it grants no access by itself.
unsafe impl Send for ResultAddress {}
// SAFETY: as above.
unsafe impl Sync for ResultAddress {}
