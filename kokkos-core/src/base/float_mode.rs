//! The floating-point settings of a thread.
//!
//! A C library can make a thread flush tiny numbers to zero, round in another direction or trap,
//! and new threads inherit that. Results must not depend on which thread computes them, so whatever
//! runs or compiles a kernel first switches to the defaults of IEEE 754.

use std::marker::PhantomData;

/// Keeps this thread in IEEE arithmetic. Dropping it restores the settings that it found.
pub struct IeeeMode {
    /// The earlier settings, if they had to be changed.
    displaced: Option<arch::Settings>,
    /// The settings belong to one thread, so the guard is neither `Send` nor `Sync`.
    stays_on_this_thread: PhantomData<*const ()>,
}

impl IeeeMode {
    /// Switches to IEEE arithmetic. On a thread that is already there, this only reads a register
    /// or two.
    #[inline]
    pub fn enter() -> Self {
        Self {
            displaced: switch_to_ieee(),
            stays_on_this_thread: PhantomData,
        }
    }
}

impl Drop for IeeeMode {
    #[inline]
    fn drop(&mut self) {
        if let Some(settings) = self.displaced {
            arch::write(settings);
        }
    }
}

/// Switches this thread to IEEE arithmetic for good.
#[inline]
pub fn reset() {
    switch_to_ieee();
}

/// Switches this thread to IEEE arithmetic, and returns the earlier settings if they were
/// different.
#[inline]
fn switch_to_ieee() -> Option<arch::Settings> {
    let found = arch::read();
    // Writing the registers costs far more than reading them, and is hardly ever needed.
    if found == found.as_ieee() {
        return None;
    }
    arch::write(found.as_ieee());
    Some(found)
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::asm;

    /// The low bits of MXCSR only record which exceptions have occurred.
    const SSE_FLAGS: u32 = 0x3f;
    /// Every exception is masked, rounding is to nearest, and nothing is flushed.
    const SSE_DEFAULT: u32 = 0x1f80;
    /// The bits of the x87 control word that choose the direction of rounding. Zero is to nearest.
    const X87_ROUNDING: u16 = 0x0c00;

    /// Rust computes with SSE alone, but C's `fesetround` sets both units, and `fegetround` asks
    /// the x87.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Settings {
        sse: u32,
        x87: u16,
    }

    impl Settings {
        #[inline]
        pub(super) fn as_ieee(self) -> Self {
            Self {
                sse: (self.sse & SSE_FLAGS) | SSE_DEFAULT,
                x87: self.x87 & !X87_ROUNDING,
            }
        }
    }

    #[inline]
    pub(super) fn read() -> Settings {
        let mut sse = 0u32;
        let mut x87 = 0u16;
        // SAFETY: each instruction writes only the variable that it is given.
        unsafe {
            asm!(
                "stmxcsr [{}]",
                "fnstcw [{}]",
                in(reg) &mut sse,
                in(reg) &mut x87,
                options(nostack, preserves_flags),
            );
        }
        Settings { sse, x87 }
    }

    #[cold]
    pub(super) fn write(settings: Settings) {
        // SAFETY: these are the defaults that Rust assumes, or what the thread had when it called
        // us.
        unsafe {
            asm!(
                "ldmxcsr [{}]",
                "fldcw [{}]",
                in(reg) &settings.sse,
                in(reg) &settings.x87,
                options(nostack),
            );
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arch {
    use std::arch::asm;

    /// The register FPCR, in which every setting is zero by default.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Settings(u64);

    impl Settings {
        #[inline]
        pub(super) fn as_ieee(self) -> Self {
            Self(0)
        }
    }

    #[inline]
    pub(super) fn read() -> Settings {
        let bits: u64;
        // SAFETY: reading the register changes nothing.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        Settings(bits)
    }

    #[cold]
    pub(super) fn write(settings: Settings) {
        // SAFETY: these are the defaults that Rust assumes, or what the thread had when it called
        // us.
        unsafe { asm!("msr fpcr, {}", in(reg) settings.0, options(nostack, preserves_flags)) };
    }
}

/// Other processors keep whatever settings they have.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod arch {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Settings;

    impl Settings {
        pub(super) fn as_ieee(self) -> Self {
            self
        }
    }

    pub(super) fn read() -> Settings {
        Settings
    }

    pub(super) fn write(_: Settings) {}
}
