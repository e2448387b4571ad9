//! Every CPU but x86-64. Fast loops use the target's own instructions, and stores are ordinary.

use super::unaliased::entry_point;
use super::{LINE, Level, Simd};
use kokkos_core::kernel::Addresses;

pub(super) fn best() -> Level {
    Level::Baseline
}

entry_point! {
    fn baseline
}

/// # Safety
/// As for [`Simd::run_unaliased`].
#[inline(always)]
pub(super) unsafe fn run<const IS_NARROW: bool, I: ?Sized, O: ?Sized>(
    _: Simd,
    input: &I,
    output: &mut O,
    addresses: Addresses,
    code: impl FnOnce(&I, &mut O, &Addresses),
) {
    // SAFETY: the caller's promise.
    unsafe { baseline(input, output, addresses, code) }
}

/// # Safety
/// As for `copy_nonoverlapping` of that many lines.
pub(super) unsafe fn stream(_: Simd, to: *mut u8, from: *const u8, lines: usize) {
    // SAFETY: the caller promises exactly this.
    unsafe { std::ptr::copy_nonoverlapping(from, to, lines * LINE) }
}

pub(super) fn finish_streaming() {}
