//! Walking several parts of a block in turn, a short piece of each.
//!
//! A core's prefetcher runs only a little way ahead of each sequence of addresses. A kernel with few
//! views gives it too few sequences to keep memory busy, so the loop makes more.

use kokkos_core::backend::Launch;
use kokkos_core::kernel::AnyBody;
use kokkos_ir::syntax::Subscript;

/// How many parts are walked.
pub(super) const WAYS: usize = 4;
/// Less than this may come from the cache, where short pieces only cost.
const MIN_BYTES: usize = 64 << 20;
/// More views than this are sequences enough.
const MAX_VIEWS: usize = 4;
const MIN_LEN: usize = 1 << 20;

/// On a Xeon this gains a tenth or more; on an EPYC it loses a third.
fn is_intel() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        // `cpuid` traps in a virtual machine, so it is asked once.
        static IS_INTEL: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
        #[allow(unused_unsafe)]
        // SAFETY: every x86-64 CPU has leaf 0.
        *IS_INTEL
            .get_or_init(|| unsafe { std::arch::x86_64::__cpuid(0) }.ebx.to_le_bytes() == *b"Genu")
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Whether the launch is a light pass over a few large views.
///
/// # Safety
/// The body's views are borrowed.
pub(super) unsafe fn pays(launch: &Launch<'_>, body: &dyn AnyBody) -> bool {
    let (len, syntax) = (launch.count(), body.syntax());
    if len < MIN_LEN || launch.ranges.len() > 1 || syntax.cost.is_none() || !is_intel() {
        return false;
    }
    let (mut views, mut bytes) = (0, 0usize);
    // SAFETY: the caller's promise.
    unsafe {
        body.visit_views(&mut |view| {
            let sites = view
                .capture
                .map_or(&[][..], |capture| syntax.captures[capture].sites);
            if sites
                .iter()
                .any(|site| matches!(site, [Subscript::Near { .. }]))
            {
                views += 1;
                bytes = bytes.saturating_add(len.saturating_mul(view.element_size));
            }
        });
    }
    views <= MAX_VIEWS && bytes >= MIN_BYTES
}
