//! AVX2, AVX-512 and streaming stores on x86-64.

use super::unaliased::entry_point;
use super::{LINE, Level, Simd};
use kokkos_core::kernel::Addresses;
use std::arch::asm;

/// Whether this CPU has all the named features.
macro_rules! has {
    ($($feature:tt)*) => {
        $(std::is_x86_feature_detected!($feature))&&*
    };
}

/// The best level that this CPU has. The features are those that [`avx2`] and [`avx512`] enable.
pub(super) fn best() -> Level {
    if !has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt") {
        Level::Baseline
    } else if has!("avx512f" "avx512bw" "avx512dq" "avx512vl") {
        Level::Avx512
    } else {
        Level::Avx2
    }
}

entry_point! {
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    fn avx2
}

entry_point! {
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
    fn avx512
}

/// # Safety
/// As for [`Simd::run_unaliased`].
#[inline(always)]
pub(super) unsafe fn run<const IS_NARROW: bool, I: ?Sized, O: ?Sized>(
    simd: Simd,
    input: &I,
    output: &mut O,
    addresses: Addresses,
    code: impl FnOnce(&I, &mut O, &Addresses),
) {
    // SAFETY: the caller's promise. A `Simd` names only what the CPU has, and each level includes
    // the ones below it.
    unsafe {
        match simd.0 {
            // The guard is a `const` block so that a narrow loop is not even compiled for AVX-512.
            Level::Avx512 if const { !IS_NARROW } => avx512(input, output, addresses, code),
            Level::Avx2 | Level::Avx512 => avx2(input, output, addresses, code),
            Level::Baseline => unreachable!("the caller asks `has_fast_loops` first"),
        }
    }
}

/// Copies whole cache lines with streaming stores.
///
/// This is assembly because elements may have padding. The intrinsics would read those
/// uninitialised bytes as integers, which is undefined behaviour.
///
/// # Safety
/// As for `copy_nonoverlapping` of that many lines. If there are any, `to` is aligned to a line.
pub(super) unsafe fn stream(simd: Simd, to: *mut u8, from: *const u8, lines: usize) {
    if simd.0 == Level::Avx512 {
        // SAFETY: the caller's promise is the same, and a `Simd` names only what the CPU has.
        return unsafe { stream_avx512(to, from, lines) };
    }
    // Every x86-64 CPU can stream 16 bytes, a quarter of a line, at a time.
    for quarter in 0..lines * 4 {
        let at = quarter * 16;
        // SAFETY: this quarter is within the caller's lines, and so aligned in `to`.
        unsafe {
            asm!(
                "movdqu {v}, [{from}]",
                "movntdq [{to}], {v}",
                v = out(xmm_reg) _,
                from = in(reg) from.add(at),
                to = in(reg) to.add(at),
                options(nostack),
            );
        }
    }
}

/// Streams a whole line with each store.
///
/// # Safety
/// As for [`stream`], and the CPU has AVX-512.
#[target_feature(enable = "avx512f")]
unsafe fn stream_avx512(to: *mut u8, from: *const u8, lines: usize) {
    for line in 0..lines {
        let at = line * LINE;
        // SAFETY: this is one of the caller's lines.
        unsafe {
            asm!(
                "vmovdqu64 {v}, [{from}]",
                "vmovntdq [{to}], {v}",
                v = out(zmm_reg) _,
                from = in(reg) from.add(at),
                to = in(reg) to.add(at),
                options(nostack),
            );
        }
    }
    // The compiler does not clear the registers' upper halves after assembly. While they are in
    // use, the caller's SSE code is many times slower.
    std::arch::x86_64::_mm256_zeroupper();
}

/// Orders streamed stores before later ones. They are exempt from x86's usual order, so a store
/// with `Release` alone does not publish them.
pub(super) fn finish_streaming() {
    // SAFETY: every x86-64 CPU has SSE.
    unsafe { std::arch::x86_64::_mm_sfence() }
}
