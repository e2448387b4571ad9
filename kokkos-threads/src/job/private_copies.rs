//! Private copies of small views that a kernel only adds to. Threads then neither collide nor need atomics.

use kokkos_core::backend::Launch;
use kokkos_core::kernel::{AnyBody, Redirect};
use kokkos_ir::syntax::Write;
use parking_lot::Mutex;

/// All of a thread's copies together stay in its cache.
const MAX_BYTES: usize = 512 << 10;

#[derive(Clone, Copy)]
#[repr(align(128))]
struct Lines(#[allow(dead_code)] [u8; 128]);

struct CopiedView {
    capture: usize,
    /// Where the copy starts in a thread's buffer.
    line: usize,
    /// The elements from the view's first to its last, with any gaps.
    len: usize,
}

pub(super) struct PrivateCopies {
    copies: Vec<CopiedView>,
    lines: usize,
    /// The buffers that no thread is using. There are never more than threads.
    idle: Mutex<Vec<Vec<Lines>>>,
}

/// Lets its argument redirect a body's written views.
type WithRedirect<'a> = dyn FnMut(&mut dyn FnMut(usize, &mut Redirect)) + 'a;

impl PrivateCopies {
    /// Picks the views to copy, if any.
    ///
    /// # Safety
    /// The body's views are borrowed.
    pub(super) unsafe fn plan(launch: &Launch<'_>, body: &dyn AnyBody) -> Option<Box<Self>> {
        let (usages, mut copies, mut lines) = (body.syntax().captures, Vec::new(), 0);
        // A host kernel could share its copy with threads of its own.
        if body.syntax().is_host_only || usages.iter().all(|usage| usage.write != Write::Adds) {
            return None;
        }
        // SAFETY: the caller's promise.
        unsafe {
            body.visit_views(&mut |view| {
                let end = lines + (view.reach() * view.element_size).div_ceil(size_of::<Lines>());
                if let Some(capture) = view
                    .capture
                    .filter(|&capture| usages[capture].write == Write::Adds)
                    && end <= MAX_BYTES / size_of::<Lines>()
                    && view.align <= align_of::<Lines>()
                    && (view.reach() <= launch.count() || body.syntax().cost.is_none())
                {
                    copies.push(CopiedView {
                        capture,
                        line: lines,
                        len: view.reach(),
                    });
                    lines = end;
                }
            });
        }
        (!copies.is_empty()).then(|| {
            Box::new(Self {
                copies,
                lines,
                idle: Mutex::default(),
            })
        })
    }

    /// Gives `work` what points a body at copies that no other thread has meanwhile. It must use that
    /// once, before the body runs.
    pub(super) fn lend(&self, work: &mut WithRedirect<'_>) {
        let idle = self.idle.lock().pop();
        let is_new = idle.is_none();
        let mut buffer = idle.unwrap_or_else(|| vec![Lines([0; 128]); self.lines]);
        let start = buffer.as_mut_ptr();
        work(&mut |capture, view| {
            if let Some(copy) = self.copies.iter().find(|copy| copy.capture == capture) {
                view.data = start.wrapping_add(copy.line).cast();
                view.is_private = true;
                if is_new {
                    // SAFETY: `plan` made room for the copy there, and the buffer is zeroed and this thread's.
                    unsafe { (view.start_copy)(view.data, copy.len) };
                }
            }
        });
        self.idle.lock().push(buffer);
    }

    /// Adds the copies to the views, which `with_views` shows.
    ///
    /// # Safety
    /// The launch has run, and still has its views.
    pub(super) unsafe fn merge(&self, with_views: &mut WithRedirect<'_>) {
        let buffers = std::mem::take(&mut *self.idle.lock());
        with_views(&mut |capture, view| {
            for copy in self.copies.iter().filter(|copy| copy.capture == capture) {
                // SAFETY: the caller's promise. A copy is neutral but where the kernel added to an element.
                buffers.iter().for_each(|buffer| unsafe {
                    (view.merge_copy)(view.data, buffer.as_ptr().add(copy.line).cast(), copy.len)
                });
            }
        });
    }
}
