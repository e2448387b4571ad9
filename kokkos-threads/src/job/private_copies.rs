//! Private copies of small views that a kernel only adds to.
//!
//! In a histogram, say, all threads would fight over the same few cache lines with atomic
//! additions. Instead, each block borrows a *buffer* with a copy of every such view, and adds to
//! that with plain arithmetic. It gives the buffer back as it is, and a later block goes on adding
//! to it. When the job concludes, every buffer is added to the real views.

use kokkos_core::backend::{Launch, ViewInfo};
use kokkos_core::kernel::{AnyBody, Redirect};
use kokkos_ir::syntax::Write;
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

pub(super) struct PrivateCopies {
    copies: Vec<CopiedView>,
    /// The length of each buffer.
    buffer_len: usize,
    /// The buffers that no thread is using. There are never more than threads.
    idle: Mutex<Vec<Vec<LinePair>>>,
}

/// A function that shows each written view of a body, with its capture's position, to its argument.
type WithRedirect<'a> = dyn FnMut(&mut dyn FnMut(usize, &mut Redirect)) + 'a;

impl PrivateCopies {
    /// Picks the views to copy, if any.
    ///
    /// # Safety
    /// The body's views are borrowed.
    pub(super) unsafe fn plan(launch: &Launch<'_>, body: &dyn AnyBody) -> Option<Box<Self>> {
        let syntax = body.syntax();
        let usages = syntax.captures;
        // A host kernel could share its copy with threads of its own.
        if syntax.is_host_only || usages.iter().all(|usage| usage.write != Write::Adds) {
            return None;
        }

        let mut copies = Vec::new();
        let mut buffer_len = 0;
        let mut consider = |view: ViewInfo<'_>| {
            let Some(capture) = view.capture else {
                return;
            };
            if usages[capture].write != Write::Adds {
                return;
            }
            let len = view.reach();
            let end = buffer_len + (len * view.element_size).div_ceil(size_of::<LinePair>());
            let fits =
                end <= MAX_BYTES / size_of::<LinePair>() && view.align <= align_of::<LinePair>();
            // Clearing and merging a copy costs more than a few atomic additions. But a kernel of
            // unknown cost has a loop, in which one index may make any number of them.
            let pays = len <= launch.count() || syntax.cost.is_none();
            if fits && pays {
                copies.push(CopiedView {
                    capture,
                    offset: buffer_len,
                    len,
                });
                buffer_len = end;
            }
        };
        // SAFETY: the caller promises that the views are borrowed.
        unsafe { body.visit_views(&mut consider) };

        if copies.is_empty() {
            return None;
        }
        Some(Box::new(Self {
            copies,
            buffer_len,
            idle: Mutex::default(),
        }))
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
                // SAFETY: `plan` made room for the copy there, and the buffer is zeroed and this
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
                // SAFETY: the caller promises the view, and `plan` made room for its copy. In the
                // view's gaps the copy is still neutral, as the kernel added only to elements.
                unsafe {
                    let from = buffer.as_ptr().add(copy.offset);
                    (view.merge_copy)(view.data, from.cast(), copy.len);
                }
            }
        });
    }
}
