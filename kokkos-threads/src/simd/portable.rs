use super::{Level, Simd};

pub(super) fn best() -> Level {
    Level::Baseline
}

#[inline(never)]
pub(super) fn run<const IS_NARROW: bool, I: ?Sized, O: ?Sized>(
    _: Simd,
    input: &I,
    output: &mut O,
    code: impl FnOnce(&I, &mut O),
) {
    code(input, output);
}

pub(super) unsafe fn stream(_: Simd, to: *mut u8, from: *const u8, lines: usize) {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::copy_nonoverlapping(from, to, lines * 64) }
}

pub(crate) fn finish_streaming() {}
