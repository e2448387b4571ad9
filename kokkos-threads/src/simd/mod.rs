//! Choosing vector instructions at run time.
//!
//! Programs are rarely built for the CPU that they run on. So a fast loop is compiled once for each
//! instruction set, by inlining it into a function that has that set enabled.

#[cfg(not(target_arch = "x86_64"))]
mod portable;
mod unaliased;
#[cfg(target_arch = "x86_64")]
mod x86_64;

use kokkos_core::kernel::{Addresses, MAX_ADDRESSES};
use kokkos_core::{Result, env};
#[cfg(not(target_arch = "x86_64"))]
use portable as arch;
#[cfg(target_arch = "x86_64")]
use x86_64 as arch;

/// The bytes of a cache line.
pub(crate) const LINE: usize = 64;

/// An instruction set that this CPU has. Only [`detect`](Self::detect) makes one, and unsafe code
/// relies on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Simd(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Baseline,
    Avx2,
    Avx512,
}

impl Simd {
    /// The best one that the CPU has and `KOKKOS_SIMD` allows.
    pub(crate) fn detect() -> Result<Self> {
        let parse = |text: &str| match text.to_ascii_lowercase().as_str() {
            "baseline" => Some(Level::Baseline),
            "avx2" => Some(Level::Avx2),
            "avx512" => Some(Level::Avx512),
            _ => env::parse_switch(text).map(|is_on| {
                if is_on {
                    Level::Avx512
                } else {
                    Level::Baseline
                }
            }),
        };
        let limit = env::setting("KOKKOS_SIMD", "`baseline`, `avx2` or `avx512`", parse)?;
        let limit = limit.unwrap_or(Level::Avx512);
        Ok(Self(arch::best().min(limit)))
    }

    /// Whether [`run`](Self::run) can be used.
    ///
    /// Debug builds and old x86 CPUs have only the checked loop, which keeps builds short.
    #[inline(always)]
    pub(crate) fn has_fast_loops(self) -> bool {
        !cfg!(debug_assertions) && (self.0 > Level::Baseline || !cfg!(target_arch = "x86_64"))
    }

    /// Calls `code`, compiled for this instruction set. It must be `#[inline(always)]`, or it stays
    /// a function of its own with the baseline's instructions.
    ///
    /// `input` and `output` are parameters, and not captures, so that the optimiser knows that
    /// nothing else writes them. It can then keep what it reads from `input` in registers.
    #[inline(always)]
    pub(crate) fn run<I: ?Sized, O: ?Sized>(
        self,
        input: &I,
        output: &mut O,
        code: impl FnOnce(&I, &mut O),
    ) {
        // SAFETY: `code` is given no address to use.
        unsafe {
            self.run_unaliased::<false, I, O>(
                input,
                output,
                [std::ptr::null_mut(); MAX_ADDRESSES],
                #[inline(always)]
                |input, output, _| code(input, output),
            );
        }
    }

    /// As [`run`](Self::run) where there are fast loops. Elsewhere it simply calls `code`.
    #[inline(always)]
    pub(crate) fn run_or_call<I: ?Sized, O: ?Sized>(
        self,
        input: &I,
        output: &mut O,
        code: impl FnOnce(&I, &mut O),
    ) {
        if self.has_fast_loops() {
            self.run(input, output, code);
        } else {
            code(input, output);
        }
    }

    /// As [`run`](Self::run), and hands `addresses` on to `code` as [`unaliased`] ones. If
    /// `IS_NARROW`, no copy of `code` is compiled for AVX-512.
    ///
    /// # Safety
    /// During the call, memory that `code` reaches through one of the addresses is reached in no
    /// other way, by any thread.
    #[inline(always)]
    pub(crate) unsafe fn run_unaliased<const IS_NARROW: bool, I: ?Sized, O: ?Sized>(
        self,
        input: &I,
        output: &mut O,
        addresses: Addresses,
        code: impl FnOnce(&I, &mut O, &Addresses),
    ) {
        // SAFETY: the caller's promise.
        unsafe { arch::run::<IS_NARROW, I, O>(self, input, output, addresses, code) };
    }

    /// Copies with streaming stores, which do not read the lines of `to` into the cache first.
    ///
    /// Other threads may not see these stores until a [`FenceOnExit`] has been dropped.
    ///
    /// # Safety
    /// As for `copy_nonoverlapping`.
    #[inline]
    pub(crate) unsafe fn stream_bytes(self, to: *mut u8, from: *const u8, bytes: usize) {
        // Only whole lines are streamed. The head before the first and the tail after the last are
        // copied as usual.
        let head = (to.addr().wrapping_neg() % LINE).min(bytes);
        let lines = (bytes - head) / LINE;
        let tail = head + lines * LINE;
        // SAFETY: the three parts make up the caller's range. Unless the second is empty, it starts
        // at the start of a line.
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

/// Orders streamed stores before whatever follows its drop. It is a guard so that this also happens
/// when a kernel panics.
pub(crate) struct FenceOnExit;

impl Drop for FenceOnExit {
    fn drop(&mut self) {
        arch::finish_streaming();
    }
}
