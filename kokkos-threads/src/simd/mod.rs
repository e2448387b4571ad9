//! Chooses vector instructions at run time, since programs are rarely built for the CPU they run on.

#[cfg(not(target_arch = "x86_64"))]
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86_64;

use kokkos_core::{Result, env};
#[cfg(not(target_arch = "x86_64"))]
use portable as arch;
#[cfg(target_arch = "x86_64")]
use x86_64 as arch;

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
