//! Walking several parts of a block in turn, a short piece of each.
//!
//! A core's prefetcher runs only a little way ahead of each sequence of addresses. A kernel with
//! few views gives it too few sequences to keep memory busy, so the loop makes more. With four
//! parts A to D, it runs the first piece of A, B, C and D, then the second piece of each, and so
//! on.
//!
//! This file only decides whether that pays. Reductions and streaming stores do the walking.

use kokkos_core::backend::{Launch, ViewInfo};
use kokkos_core::kernel::AnyBody;
use kokkos_ir::syntax::Subscript;

/// How many parts are walked at once.
pub(super) const WAYS: usize = 4;
/// Less data than this may come from the cache, where short pieces only add overhead.
const MIN_BYTES: usize = 64 << 20;
/// A kernel with more views than this has enough sequences already.
const MAX_VIEWS: usize = 4;
/// A launch with fewer indices than this is not examined, which keeps small launches quick.
const MIN_LEN: usize = 1 << 20;

/// Whether the CPU is Intel's. Interleaving gains a tenth or more on a Xeon, but loses a third on
/// an EPYC.
fn is_intel() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        // `cpuid` traps in a virtual machine, so it is asked once.
        static IS_INTEL: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
        *IS_INTEL.get_or_init(|| {
            // Only older versions of Rust count this call as unsafe.
            #[allow(unused_unsafe)]
            // SAFETY: every x86-64 CPU has leaf 0.
            let vendor = unsafe { std::arch::x86_64::__cpuid(0) };
            // This register has the first four letters of "GenuineIntel".
            vendor.ebx.to_le_bytes() == *b"Genu"
        })
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Whether the launch is a light pass over a few large views.
///
/// # Safety
/// The body's views are borrowed.
pub(super) unsafe fn pays(launch: &Launch<'_>, body: &dyn AnyBody) -> bool {
    let len = launch.count();
    let syntax = body.syntax();
    // A kernel of unknown cost has a loop, and is unlikely to be limited by memory.
    if len < MIN_LEN || launch.ranges.len() > 1 || syntax.cost.is_none() || !is_intel() {
        return false;
    }

    // Only a view that is indexed at or near the kernel's own index is read as a sequence.
    let mut views = 0;
    let mut bytes = 0usize;
    let mut count_if_sequential = |view: ViewInfo<'_>| {
        let Some(capture) = view.capture else {
            return;
        };
        let sites = syntax.captures[capture].sites;
        if sites
            .iter()
            .any(|site| matches!(site, [Subscript::Near { .. }]))
        {
            views += 1;
            bytes = bytes.saturating_add(len.saturating_mul(view.element_size));
        }
    };
    // SAFETY: the caller promises that the views are borrowed.
    unsafe { body.visit_views(&mut count_if_sequential) };
    views <= MAX_VIEWS && bytes >= MIN_BYTES
}
