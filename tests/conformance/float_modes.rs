//! Kernels compute in IEEE arithmetic, whatever a C library has done to a thread's mode.
#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

use crate::harness::*;
use kokkos::prelude::*;
use std::arch::asm;
use std::hint::black_box;

/// Flushes subnormal numbers to zero, and rounds towards zero.
const HASTY: u32 = if cfg!(target_arch = "x86_64") {
    0xffc0
} else {
    0x01c0_0000
};
/// 2⁻¹⁴⁰, which is subnormal.
const TINY: f32 = f32::from_bits(1 << 9);
const THIRD_ROUNDED_UP: u32 = 0x3eaa_aaab;

fn mode() -> u32 {
    let mut bits = 0u32;
    // SAFETY: it only reads the register. The low bits of x86's are flags and no settings.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("stmxcsr [{}]", in(reg) &mut bits);
        #[cfg(target_arch = "aarch64")]
        asm!("mrs {0:x}, fpcr", inout(reg) bits);
    }
    bits & !0x3f
}

fn set_mode(bits: u32) {
    // SAFETY: it stands for a C library's change. The tests do no float arithmetic of their own meanwhile.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("ldmxcsr [{}]", in(reg) &bits);
        #[cfg(target_arch = "aarch64")]
        asm!("msr fpcr, {}", in(reg) u64::from(bits));
    }
}

/// Runs `test` in the hasty mode, and checks that it leaves that as it is.
fn hastily(test: impl FnOnce() -> Outcome) -> Outcome {
    let usual = mode();
    set_mode(HASTY);
    let outcome = test();
    let left = mode();
    set_mode(usual);
    assert_eq!(left, HASTY);
    outcome
}

/// Adds, and divides the total.
#[derive(Clone, Copy, Capture)]
struct SumOver(f32);

#[kokkos::function]
impl Reducer<f32> for SumOver {
    type Partial = f32;
    type Output = f32;

    fn identity(&self) -> f32 {
        0.0
    }

    fn lift(&self, value: f32, _index: usize) -> f32 {
        value
    }

    fn join(&self, left: f32, right: f32) -> f32 {
        left + right
    }

    fn finish(&self, total: f32) -> f32 {
        total / self.0
    }
}

fn computes_in_ieee(space: &impl ExecutionSpace) -> Outcome {
    let one = black_box(1.0f32);
    for n in [1, 1 << 18] {
        let is_exact = kernel!(|_| (TINY * one).to_bits() == TINY.to_bits()
            && (one / 3.0).to_bits() == THIRD_ROUNDED_UP);
        assert!(parallel_reduce("bodies", space.range(0..n), All, is_exact)?);
        let mean = parallel_reduce(
            "joins",
            space.range(0..n),
            SumOver(n as f32),
            kernel!(|_| TINY),
        )?;
        assert_eq!(mean.to_bits(), TINY.to_bits());
    }
    Ok(())
}

fn the_callers_mode_changes_no_result_and_is_kept(space: &Subject) -> Outcome {
    hastily(|| computes_in_ieee(space))
}

suite!(the_callers_mode_changes_no_result_and_is_kept);

#[test]
fn workers_do_not_inherit_the_mode() -> Outcome {
    hastily(|| computes_in_ieee(&partition_space(&Threads::with_threads(2)?, 1)?[0]))
}

#[test]
fn a_host_kernels_change_reaches_no_join_no_later_kernel_and_not_its_caller() -> Outcome {
    let usual = mode();
    let whole = Threads::with_threads(2)?;
    let [part] = partition_space(&whole, [1])?;
    let change = || {
        set_mode(HASTY);
        TINY
    };
    for space in [whole, part] {
        let sum = parallel_reduce("sum", space.range(0..1000), Sum, host_kernel!(|_| change()))?;
        let mut out = View::<f32>::zeros(&space, "out", [1000])?;
        let total = parallel_scan(
            "scan",
            space.range(0..1000),
            Sum,
            host_kernel!(|_| change()),
            Scan::Inclusive,
            &mut out,
        )?;
        assert_eq!([sum.to_bits(), total.to_bits()], [1000 * TINY.to_bits(); 2]);
        let fail = host_kernel!(|_| assert!(change().to_bits() == 0));
        assert!(parallel_for("fail", space.range(0..1000), fail).is_err());
        assert_eq!(mode(), usual);
        computes_in_ieee(&space)?;
    }
    Ok(())
}
