//! How the threads of a launch share the views that it updates with atomics.
//!
//! | The launch | What an update does |
//! |---|---|
//! | Has a single block | It is plain arithmetic, since only one thread runs |
//! | Only adds to a small view | It adds to one of the [`PrivateCopies`] |
//! | Only adds to a large view | It adds to the thread's [`SumCache`] |
//! | Any other | It is an atomic |

use super::private_copies::PrivateCopies;
use crate::plan::Plan;
use kokkos_core::backend::{Launch, SumCache, ViewInfo};
use kokkos_core::kernel::{AnyBody, Redirect};
use kokkos_ir::syntax::Write;
use smallvec::SmallVec;
use std::cell::Cell;
use std::mem::take;
use std::ptr::NonNull;

/// The most views of one launch that get caches.
const MAX_CACHES: usize = 8;

thread_local! {
    /// This thread's caches, which are empty unless it is running a share. Fresh memory would cost
    /// a page fault for each few hundred sums, so they are kept from one launch to the next.
    #[allow(clippy::vec_box, reason = "a cache is too large to move")]
    static CACHES: Cell<Vec<Box<SumCache>>> = const { Cell::new(Vec::new()) };
}

/// A function that shows each written view of a body, with its capture's position, to its argument.
pub(super) type WithRedirect<'a> = dyn FnMut(&mut dyn FnMut(usize, &mut Redirect)) + 'a;

/// Whether the body has views that take atomics, and only the launch's threads can use those. A host
/// kernel could share them with threads of its own.
fn has_atomics(body: &dyn AnyBody) -> bool {
    let syntax = body.syntax();
    let mut writes = syntax.captures.iter().map(|usage| usage.write);
    !syntax.is_host_only && writes.any(|write| matches!(write, Write::Shared | Write::Adds))
}

/// Whether a job with this `plan` should make its atomics plain.
pub(super) fn runs_alone(plan: &Plan, body: &dyn AnyBody) -> bool {
    plan.blocks == 1 && has_atomics(body)
}

/// Where the threads of one launch collect their additions.
pub(super) struct Sums {
    copies: PrivateCopies,
    /// The positions, among the kernel's captures, of the views that get caches.
    cached: SmallVec<[usize; MAX_CACHES]>,
}

impl Sums {
    /// Picks the views whose additions are collected, if any.
    ///
    /// # Safety
    /// The body's views are borrowed.
    pub(super) unsafe fn plan(
        launch: &Launch<'_>,
        plan: &Plan,
        body: &dyn AnyBody,
    ) -> Option<Box<Self>> {
        if plan.blocks == 1 || !has_atomics(body) {
            return None;
        }
        let syntax = body.syntax();
        let mut copies = PrivateCopies::default();
        let mut cached = SmallVec::new();
        let mut consider = |view: ViewInfo<'_>| {
            let Some(capture) = view.capture else {
                return;
            };
            // Clearing and merging a copy costs more than a few atomic additions. But in a kernel
            // with a loop or a call, one index may make any number of them.
            let pays = view.reach() <= launch.count() || syntax.cost.is_none();
            let only_adds =
                syntax.captures[capture].write == Write::Adds || view.takes_only_additions;
            if !only_adds || !pays {
                return;
            }
            if !copies.try_add(capture, &view)
                && cached.len() < MAX_CACHES
                && SumCache::suits(view.element_size, view.align)
            {
                cached.push(capture);
            }
        };
        // SAFETY: the caller promises that the views are borrowed.
        unsafe { body.visit_views(&mut consider) };

        if copies.is_empty() && cached.is_empty() {
            return None;
        }
        Some(Box::new(Self { copies, cached }))
    }

    /// Calls `work` with a function that points a body's views at this thread's copies and caches.
    ///
    /// # Safety
    /// The launch is running. `work` redirects its own clone of the body exactly once, runs it on
    /// this thread, and drops it. The thread calls [`flush`](Self::flush) before it leaves the launch.
    pub(super) unsafe fn collect(&self, work: &mut WithRedirect<'_>) {
        // After a panic these are dropped, along with the sums that are left in them. A thread that
        // is ending may have lost its own already.
        let mut caches = CACHES.try_with(Cell::take).unwrap_or_default();
        while caches.len() < self.cached.len() {
            caches.push(SumCache::new());
        }
        self.copies.lend(&mut |to_copies| {
            work(&mut |capture, view| {
                to_copies(capture, view);
                if let Some(position) = self.cached.iter().position(|&known| known == capture) {
                    view.cache = Some(NonNull::from(&mut *caches[position]));
                }
            });
        });
        if CACHES.try_with(|kept| kept.set(take(&mut caches))).is_err() {
            // SAFETY: the launch is running.
            unsafe { flush_all(&mut caches) };
        }
    }

    /// Adds what is in this thread's caches to the real views.
    ///
    /// # Safety
    /// The launch is running.
    pub(super) unsafe fn flush(&self) {
        let _ = CACHES.try_with(|kept| {
            let mut caches = kept.take();
            let used = self.cached.len().min(caches.len());
            // SAFETY: the caller's promise.
            unsafe { flush_all(&mut caches[..used]) };
            kept.set(caches);
        });
    }

    /// Adds the private copies to the real views, which `with_views` shows.
    ///
    /// # Safety
    /// Every block of the launch has run, and it still has its views.
    pub(super) unsafe fn merge(&self, with_views: &mut WithRedirect<'_>) {
        // SAFETY: the caller's promise.
        unsafe { self.copies.merge(with_views) }
    }
}

/// # Safety
/// The launch that has used the `caches` is still running.
unsafe fn flush_all(caches: &mut [Box<SumCache>]) {
    for cache in caches {
        // SAFETY: the launch has its views, and its other threads use only atomics on one that has
        // caches.
        unsafe { cache.flush() };
    }
}
