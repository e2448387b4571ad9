//! Copies and fills within host memory.

use super::Job;
use kokkos_core::backend::Walk;
use smallvec::SmallVec;
use std::ops::Range;

/// A fill copies from its own first bytes. It reads only this many, which stay in the nearest
/// cache.
const FILL_SOURCE_BYTES: usize = 8 << 10;

/// A copy with any strides. Its indices are the pieces of its walk.
pub(crate) struct CopyJob {
    to: *mut u8,
    from: *const u8,
    walk: Walk,
    /// For a fill with gaps, the element that `from` points at. Moving the job does not move it.
    _element: Vec<u8>,
}

// SAFETY: blocks write disjoint bytes, which the job has to itself.
unsafe impl Send for CopyJob {}
// SAFETY: as above.
unsafe impl Sync for CopyJob {}

impl CopyJob {
    /// # Safety
    /// While the job runs, the two sides of the walk are disjoint host memory, and nothing else
    /// writes either.
    pub(crate) unsafe fn new(to: *mut u8, from: *const u8, walk: &Walk) -> Self {
        Self {
            to,
            from,
            walk: walk.clone(),
            _element: Vec::new(),
        }
    }

    /// A copy of one `element` to each run of the walk.
    ///
    /// # Safety
    /// As for [`new`](Self::new), and the walk never moves on the source's side.
    pub(crate) unsafe fn repeating(to: *mut u8, element: &[u8], walk: &Walk) -> Self {
        let element = element.to_vec();
        Self {
            to,
            from: element.as_ptr(),
            walk: walk.clone(),
            _element: element,
        }
    }
}

impl Job for CopyJob {
    unsafe fn run(&self, _: usize, pieces: Range<usize>) {
        // SAFETY: the job's maker promised both sides, and only this call has these pieces.
        unsafe { self.walk.copy(self.to, self.from, pieces) }
    }
}

/// A fill with no gaps. Its indices are elements.
pub(crate) struct FillJob {
    to: *mut u8,
    element: SmallVec<[u8; 32]>,
}

// SAFETY: blocks touch disjoint elements, which the job has to itself.
unsafe impl Send for FillJob {}
// SAFETY: as above.
unsafe impl Sync for FillJob {}

impl FillJob {
    /// # Safety
    /// While the job runs, the planned elements are host memory that nothing else uses.
    pub(crate) unsafe fn new(to: *mut u8, element: &[u8]) -> Self {
        Self {
            to,
            element: element.into(),
        }
    }
}

impl Job for FillJob {
    unsafe fn run(&self, _: usize, elements: Range<usize>) {
        let size = self.element.len();
        let bytes = elements.len() * size;
        // SAFETY: the job's maker promised the planned elements, and this block is among them.
        let start = unsafe { self.to.add(elements.start * size) };

        // Zeros are the usual case, and nothing is faster than `memset`.
        if self.element.iter().all(|&byte| byte == self.element[0]) {
            // SAFETY: these are exactly the block's bytes.
            return unsafe { start.write_bytes(self.element[0], bytes) };
        }

        // Write one element, and then keep appending what has been written. So the filled part
        // doubles until the copies reach their longest, which is a whole number of elements.
        // SAFETY: a block has at least one element.
        unsafe { start.copy_from_nonoverlapping(self.element.as_ptr(), size) };
        let longest = FILL_SOURCE_BYTES.next_multiple_of(size);
        let mut filled = size;
        while filled < bytes {
            let len = filled.min(longest).min(bytes - filled);
            // SAFETY: the source has been filled, and the destination follows it within the block.
            unsafe { start.add(filled).copy_from_nonoverlapping(start, len) };
            filled += len;
        }
    }
}
