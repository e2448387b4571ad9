//! Private copies of small views that a kernel only adds to.
//!
//! In a histogram, say, all threads would fight over the same few cache lines with atomic
//! additions. Instead, each block borrows a *buffer* with a copy of every such view, and adds to
//! that with plain arithmetic. It gives the buffer back as it is, and a later block goes on adding
//! to it. When the job concludes, every buffer is added to the real views.

use super::sharing::WithRedirect;
use kokkos_core::backend::ViewInfo;
use parking_lot::Mutex;

/// The most bytes of a buffer, so that all of a thread's copies together stay in its cache.
const MAX_BYTES: usize = 512 << 10;

/// The unit of a buffer. CPUs fetch cache lines in pairs, so threads must not share even a pair.
#[derive(Clone, Copy)]
#[repr(align(128))]
struct LinePair(#[allow(dead_code)] [u8; 128]);

struct CopiedView {
    /// The view's position among the kernel's captures.
    capture: usize,
    /// Where its copy starts in a buffer, in [`LinePair`]s.
    offset: usize,
    /// The number of elements from the view's first to its last, with any gaps.
    len: usize,
}

#[derive(Default)]
pub(super) struct PrivateCopies {
    copies: Vec<CopiedView>,
    /// The length of each buffer.
    buffer_len: usize,
    /// The buffers that no thread is using. There are never more than threads.
    idle: Mutex<Vec<Vec<LinePair>>>,
}

impl PrivateCopies {
    /// Gives the view with this position among the captures a copy, if there is room for one.
    pub(super) fn try_add(&mut self, capture: usize, view: &ViewInfo<'_>) -> bool {
        let len = view.reach();
        let offset = self.buffer_len;
        let end = offset + (len * view.element_size).div_ceil(size_of::<LinePair>());
        if end > MAX_BYTES / size_of::<LinePair>() || view.align > align_of::<LinePair>() {
            return false;
        }
        self.copies.push(CopiedView {
            capture,
            offset,
            len,
        });
        self.buffer_len = end;
        true
    }

    pub(super) fn is_empty(&self) -> bool {
        self.copies.is_empty()
    }

    /// Lends a buffer to `work`, as a function that points a body's views at the copies in it.
    ///
    /// `work` must redirect its body with that exactly once, before it runs the body.
    pub(super) fn lend(&self, work: &mut WithRedirect<'_>) {
        let idle = self.idle.lock().pop();
        let is_new = idle.is_none();
        let mut buffer = idle.unwrap_or_else(|| vec![LinePair([0; 128]); self.buffer_len]);
        let start = buffer.as_mut_ptr();
        work(&mut |capture, view| {
            let Some(copy) = self.copies.iter().find(|copy| copy.capture == capture) else {
                return;
            };
            view.data = start.wrapping_add(copy.offset).cast();
            view.is_private = true;
            // A buffer that has been used before keeps the sums of earlier blocks.
            if is_new {
                // SAFETY: `try_add` made room for the copy there, and the buffer is zeroed and this
                // thread's.
                unsafe { (view.start_copy)(view.data, copy.len) };
            }
        });
        self.idle.lock().push(buffer);
    }

    /// Adds the copies to the real views, which `with_views` shows.
    ///
    /// # Safety
    /// Every block of the launch has run, and it still has its views.
    pub(super) unsafe fn merge(&self, with_views: &mut WithRedirect<'_>) {
        // No block is running, so every buffer is idle.
        let buffers = std::mem::take(&mut *self.idle.lock());
        with_views(&mut |capture, view| {
            let Some(copy) = self.copies.iter().find(|copy| copy.capture == capture) else {
                return;
            };
            for buffer in &buffers {
                // SAFETY: the caller promises the view, and `try_add` made room for its copy. In the
                // view's gaps the copy is still neutral, as the kernel added only to elements.
                unsafe {
                    let from = buffer.as_ptr().add(copy.offset);
                    (view.merge_copy)(view.data, from.cast(), copy.len);
                }
            }
        });
    }
}
