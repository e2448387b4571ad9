//! The conversions of `half::f16` and `half::bf16`, for a device. They round to nearest, ties to
//! even, and keep the high bits of a NaN's payload, as that crate does on the host.

use half::{bf16, f16};
use kokkos_core::probe::Call;
use kokkos_macros::standard_methods;

/// A device holds each of these types as a record of its bits.
pub trait BitsShadows: Sized {
    fn kokkos_fields_marked_kokkos_function(self) -> Call<(u16,)> {
        Call::SHADOW
    }

    fn kokkos_from_fields_marked_kokkos_function(_: (u16,)) -> Call<Self> {
        Call::SHADOW
    }
}

impl BitsShadows for f16 {}
impl BitsShadows for bf16 {}

/// These are bits of an `f32`.
const INFINITY: u32 = 0x7f80_0000;
const QUIET: u32 = 0x0040_0000;
/// An `f16` has so many fewer bits of fraction.
const DROPPED_BITS: u32 = 13;
/// The difference between the biases of the two exponents, at the place of that of an `f32`.
const BIAS_CHANGE: u32 = (127 - 15) << 23;
/// The least normal `f16`, and the least number that rounds to its infinity.
const LEAST_NORMAL: f32 = 1.0 / 16_384.0;
const OVERFLOWING: f32 = 65_520.0;
/// The distance between subnormal `f16`s.
const SUBNORMAL_STEP: f32 = 1.0 / 16_777_216.0;

/// `bits >> count`, rounded to nearest with ties to even.
#[crate::function]
fn shifted_to_nearest(bits: u32, count: u32) -> u32 {
    let is_odd = (bits >> count) & 1;
    (bits + (1 << (count - 1)) - 1 + is_odd) >> count
}

#[standard_methods]
impl HalfMethods for f16 {
    fn to_bits(self) -> u16 {
        self.kokkos_fields().0
    }

    fn from_bits(bits: u16) -> f16 {
        f16::kokkos_from_fields((bits,))
    }

    fn to_f32(self) -> f32 {
        let bits = self.to_bits() as u32;
        let size = bits & 0x7fff;
        let widened = if size > 0x7c00 {
            INFINITY | QUIET | (size << DROPPED_BITS)
        } else if size == 0x7c00 {
            INFINITY
        } else if size >= 0x0400 {
            (size << DROPPED_BITS) + BIAS_CHANGE
        } else {
            (size as f32 * SUBNORMAL_STEP).to_bits()
        };
        f32::from_bits(widened | ((bits & 0x8000) << 16))
    }

    fn to_f64(self) -> f64 {
        self.to_f32() as f64
    }

    fn from_f32(value: f32) -> f16 {
        let bits = value.to_bits() & 0x7fff_ffff;
        let size = f32::from_bits(bits);
        let narrowed = if bits > INFINITY {
            ((bits | QUIET) >> DROPPED_BITS) & 0x7fff
        } else if size >= OVERFLOWING {
            0x7c00
        } else if size >= LEAST_NORMAL {
            shifted_to_nearest(bits - BIAS_CHANGE, DROPPED_BITS)
        } else {
            (size / SUBNORMAL_STEP).round_ties_even() as u32
        };
        f16::from_bits((narrowed | ((value.to_bits() >> 16) & 0x8000)) as u16)
    }
}

#[standard_methods]
impl BrainFloatMethods for bf16 {
    fn to_bits(self) -> u16 {
        self.kokkos_fields().0
    }

    fn from_bits(bits: u16) -> bf16 {
        bf16::kokkos_from_fields((bits,))
    }

    fn to_f32(self) -> f32 {
        let bits = (self.to_bits() as u32) << 16;
        let is_nan = bits & 0x7fff_ffff > INFINITY;
        f32::from_bits(if is_nan { bits | QUIET } else { bits })
    }

    fn to_f64(self) -> f64 {
        self.to_f32() as f64
    }

    fn from_f32(value: f32) -> bf16 {
        let bits = value.to_bits();
        let narrowed = if value.is_nan() {
            (bits | QUIET) >> 16
        } else {
            shifted_to_nearest(bits, 16)
        };
        bf16::from_bits(narrowed as u16)
    }
}
