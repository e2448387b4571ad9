//! Where a reduction's result is written.

/// The elements of a view of rank 0 or 1.
#[derive(Clone, Copy, Debug)]
pub struct ResultAddress {
    /// The first.
    pub data: *mut u8,
    /// The step, in elements.
    pub stride: usize,
    /// How many there are.
    pub len: usize,
}

// SAFETY: it grants no access by itself.
unsafe impl Send for ResultAddress {}
// SAFETY: as above.
unsafe impl Sync for ResultAddress {}
