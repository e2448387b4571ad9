//! Chooses vector instructions at run time, since programs are rarely built for the CPU they run on.

use kokkos_core::{Result, env};

/// An instruction set that this CPU has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Simd(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Baseline,
    Avx2,
    Avx512,
}

impl Simd {
    /// The best one that `KOKKOS_SIMD` allows.
    pub(crate) fn detect() -> Result<Self> {
        let parse = |text: &str| match text.to_ascii_lowercase().as_str() {
            "baseline" => Some(Level::Baseline),
            "avx2" => Some(Level::Avx2),
            "avx512" => Some(Level::Avx512),
            _ => None,
        };
        let limit = env::setting("KOKKOS_SIMD", "`baseline`, `avx2` or `avx512`", parse)?;
        Ok(Self(arch::best().min(limit.unwrap_or(Level::Avx512))))
    }

    /// Whether [`run`](Self::run) can be used. Debug builds and old x86 CPUs have only the checked loop,
    /// which keeps builds short.
    #[inline(always)]
    pub(crate) fn has_fast_loops(self) -> bool {
        !cfg!(debug_assertions) && (self.0 > Level::Baseline || !cfg!(target_arch = "x86_64"))
    }

    /// Calls `code`, which must be `#[inline(always)]`, compiled for this instruction set. `input` and
    /// `output` are parameters so that the optimiser knows that nothing else writes them.
    #[inline(always)]
    pub(crate) fn run<I: ?Sized, O: ?Sized>(
        self,
        input: &I,
        output: &mut O,
        code: impl FnOnce(&I, &mut O),
    ) {
        self.run_up_to::<false, I, O>(input, output, code);
    }

    /// As [`run`](Self::run), but if `IS_NARROW`, with nothing beyond AVX2.
    #[inline(always)]
    pub(crate) fn run_up_to<const IS_NARROW: bool, I: ?Sized, O: ?Sized>(
        self,
        input: &I,
        output: &mut O,
        code: impl FnOnce(&I, &mut O),
    ) {
        arch::run::<IS_NARROW, I, O>(self, input, output, code);
    }

    /// Copies without reading the whole lines of `to` into the cache. Hold a [`FenceOnExit`] meanwhile.
    ///
    /// # Safety
    /// As for `copy_nonoverlapping`.
    #[inline]
    pub(crate) unsafe fn stream_bytes(self, to: *mut u8, from: *const u8, bytes: usize) {
        const LINE: usize = 64;
        let head = (to.addr().wrapping_neg() % LINE).min(bytes);
        let lines = (bytes - head) / LINE;
        let tail = head + lines * LINE;
        // SAFETY: the three parts make up the caller's range, and the second starts a line.
        unsafe {
            if head > 0 {
                to.copy_from_nonoverlapping(from, head);
            }
            arch::stream(self, to.add(head), from.add(head), lines);
            if tail < bytes {
                to.add(tail)
                    .copy_from_nonoverlapping(from.add(tail), bytes - tail);
            }
        }
    }
}

/// Orders streamed stores before whatever follows its drop.
pub(crate) struct FenceOnExit;

impl Drop for FenceOnExit {
    fn drop(&mut self) {
        arch::finish_streaming();
    }
}

#[cfg(target_arch = "x86_64")]
mod arch {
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
}

#[cfg(not(target_arch = "x86_64"))]
mod arch {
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
}
