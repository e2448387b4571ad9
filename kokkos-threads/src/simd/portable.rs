//! Every CPU but x86-64. Fast loops use the target's own instructions, and stores are ordinary.

use super::{LINE, Level, Simd};

pub(super) fn best() -> Level {
    Level::Baseline
}

/// This is never inlined, because the optimiser learns from its parameters what cannot alias.
#[inline(never)]
pub(super) fn run<const IS_NARROW: bool, I: ?Sized, O: ?Sized>(
    _: Simd,
    input: &I,
    output: &mut O,
    code: impl FnOnce(&I, &mut O),
) {
    code(input, output);
}

/// # Safety
/// As for `copy_nonoverlapping` of that many lines.
pub(super) unsafe fn stream(_: Simd, to: *mut u8, from: *const u8, lines: usize) {
    // SAFETY: the caller promises exactly this.
    unsafe { std::ptr::copy_nonoverlapping(from, to, lines * LINE) }
}

pub(super) fn finish_streaming() {}
