//! Running a piece of arithmetic with the CPU's fused multiply-add.
//!
//! Most x86-64 programs are compiled for CPUs that lack that instruction, and each `mul_add` is then a
//! slow call. A kernel's fast loop is compiled for CPUs that have it, and vectorises only if all its
//! arithmetic is inlined. The same marked function may end up in either.
//!
//! LLVM inlines a function that enables an instruction only into callers that enable it too. So a
//! *stage* is such a function. It becomes part of a fast loop, and everywhere else it is one call.
//!
//! No attribute can force that inlining, so a stage must be small enough for LLVM to choose it: about
//! 60 operations if it has branches, and 100 if not. `tests/instructions.rs` checks that they all are.

/// Evaluates an expression as one stage. Every `mul_add` and `trunc` belongs in one.
macro_rules! stage {
    ($value:expr) => {
        $crate::stage::run(
            #[inline(always)]
            move || $value,
        )
    };
}

#[cfg(all(target_arch = "x86_64", not(target_feature = "fma")))]
#[inline(always)]
pub(crate) fn run<T>(stage: impl FnOnce() -> T) -> T {
    #[inline]
    #[target_feature(enable = "fma")]
    fn with_fma<T>(stage: impl FnOnce() -> T) -> T {
        stage()
    }

    #[cold]
    #[inline(never)]
    fn without_fma<T>(stage: impl FnOnce() -> T) -> T {
        stage()
    }

    if has_fma() {
        // SAFETY: the CPU has the instruction.
        unsafe { with_fma(stage) }
    } else {
        without_fma(stage)
    }
}

#[cfg(not(all(target_arch = "x86_64", not(target_feature = "fma"))))]
#[inline(always)]
pub(crate) fn run<T>(stage: impl FnOnce() -> T) -> T {
    stage()
}

/// Whether this CPU has fused multiply-add.
///
/// The optimiser is told that the answer never changes. So once a function has branched on it, as a
/// fast loop does at its start, all the stages that follow lose their own tests.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn has_fma() -> bool {
    extern "sysv64" fn detect() -> u32 {
        std::is_x86_feature_detected!("fma").into()
    }

    let answer: u32;
    // SAFETY: this is an ordinary call. Rust has no other way to say that a function is pure, which
    // this one is: it has one result on one machine, and no caller can tell that std keeps that.
    #[allow(clippy::pointers_in_nomem_asm_block, reason = "it is only called")]
    unsafe {
        std::arch::asm!(
            "call {}",
            in(reg) detect as extern "sysv64" fn() -> u32,
            lateout("eax") answer,
            clobber_abi("sysv64"),
            options(pure, nomem),
        );
    }
    answer != 0
}
