use super::{Level, Simd};
use std::arch::asm;

macro_rules! has {
    ($($feature:tt)*) => { $(std::is_x86_feature_detected!($feature))&&* };
}

pub(super) fn best() -> Level {
    match (
        has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt"),
        has!("avx512f" "avx512bw" "avx512dq" "avx512vl"),
    ) {
        (true, true) => Level::Avx512,
        (true, false) => Level::Avx2,
        (false, _) => Level::Baseline,
    }
}

#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
fn avx2<I: ?Sized, O: ?Sized>(input: &I, output: &mut O, code: impl FnOnce(&I, &mut O)) {
    code(input, output);
}

#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
fn avx512<I: ?Sized, O: ?Sized>(input: &I, output: &mut O, code: impl FnOnce(&I, &mut O)) {
    code(input, output);
}

#[inline(always)]
pub(super) fn run<const IS_NARROW: bool, I: ?Sized, O: ?Sized>(
    simd: Simd,
    input: &I,
    output: &mut O,
    code: impl FnOnce(&I, &mut O),
) {
    match simd.0 {
        // SAFETY: a `Simd` names only what the CPU has.
        Level::Avx512 if const { !IS_NARROW } => unsafe { avx512(input, output, code) },
        // SAFETY: as above.
        Level::Avx2 | Level::Avx512 => unsafe { avx2(input, output, code) },
        Level::Baseline => unreachable!("the caller asks `has_fast_loops` first"),
    }
}

// Assembly, because elements may have padding, which the intrinsics would read as integers.
pub(super) unsafe fn stream(simd: Simd, to: *mut u8, from: *const u8, lines: usize) {
    #[target_feature(enable = "avx512f")]
    unsafe fn whole_lines(to: *mut u8, from: *const u8, lines: usize) {
        for at in (0..lines).map(|line| line * 64) {
            // SAFETY: the caller's promise covers this line.
            unsafe {
                asm!("vmovdqu64 {v}, [{from}]", "vmovntdq [{to}], {v}",
                     v = out(zmm_reg) _, from = in(reg) from.add(at), to = in(reg) to.add(at), options(nostack));
            }
        }
        // The compiler omits this after assembly, and without it the caller's SSE code crawls.
        std::arch::x86_64::_mm256_zeroupper();
    }
    if simd.0 == Level::Avx512 {
        // SAFETY: the caller's promise, and a `Simd` names only what the CPU has.
        return unsafe { whole_lines(to, from, lines) };
    }
    for at in (0..lines * 4).map(|quarter| quarter * 16) {
        // SAFETY: the caller's promise covers this part of a line.
        unsafe {
            asm!("movdqu {v}, [{from}]", "movntdq [{to}], {v}",
                 v = out(xmm_reg) _, from = in(reg) from.add(at), to = in(reg) to.add(at), options(nostack));
        }
    }
}

/// Orders streamed stores before later ones; they are exempt from x86's usual order.
pub(crate) fn finish_streaming() {
    // SAFETY: every x86-64 CPU has SSE.
    unsafe { std::arch::x86_64::_mm_sfence() }
}
