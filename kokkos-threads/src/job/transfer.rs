//! Copies and fills within host memory.

use super::Job;
use kokkos_core::backend::Walk;
use smallvec::SmallVec;
use std::ops::Range;

/// A fill copies from its own first bytes, of which this many stay in the nearest cache.
const FILL_SOURCE_BYTES: usize = 8 << 10;

/// Its indices are the pieces of its walk.
pub(crate) struct CopyJob {
    to: *mut u8,
    from: *const u8,
    walk: Walk,
    /// The source of a fill with gaps.
    _element: Vec<u8>,
}

// SAFETY: blocks write disjoint bytes, which the job has to itself.
unsafe impl Send for CopyJob {}
// SAFETY: as above.
unsafe impl Sync for CopyJob {}

impl CopyJob {
    /// # Safety
    /// While the job runs, both sides of the walk are disjoint host memory that nothing else writes.
    pub(crate) unsafe fn new(to: *mut u8, from: *const u8, walk: &Walk) -> Self {
        Self {
            to,
            from,
            walk: walk.clone(),
            _element: Vec::new(),
        }
    }

    /// # Safety
    /// As for [`new`](Self::new), and the walk stays at `element` on its source's side.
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
        // SAFETY: the promise made to `new`.
        unsafe { self.walk.copy(self.to, self.from, pieces) }
    }
}

/// Its indices are elements.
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
        // SAFETY: the promise made to `new`. Each copy reads bytes that are written and ends in the block.
        unsafe {
            let start = self.to.add(elements.start * size);
            if self.element.iter().all(|&byte| byte == self.element[0]) {
                return start.write_bytes(self.element[0], bytes);
            }
            start.copy_from_nonoverlapping(self.element.as_ptr(), size);
            let (mut filled, longest) = (size, FILL_SOURCE_BYTES.next_multiple_of(size));
            while filled < bytes {
                let len = filled.min(longest).min(bytes - filled);
                start.add(filled).copy_from_nonoverlapping(start, len);
                filled += len;
            }
        }
    }
}
