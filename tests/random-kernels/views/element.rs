//! The types of the views' elements.

use crate::case::Filling;
use std::fmt::Debug;

pub(crate) trait Number: kokkos::Element + Default + Debug + PartialEq {
    /// The value of the elements around a slice.
    const GUARD: Self;

    fn new(filling: Filling, noise: u64) -> Self;

    /// Its bits, which are the same for every NaN.
    fn word(self) -> u64;

    /// Integers wrap around, as in an atomic.
    fn plus(self, other: Self) -> Self;

    fn minus(self, other: Self) -> Self;
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Number for $integer {
            const GUARD: Self = 0x55;

            fn new(filling: Filling, noise: u64) -> Self {
                match filling {
                    Filling::Noise => noise as Self,
                    Filling::Positions => (noise % 5) as Self,
                }
            }

            fn word(self) -> u64 {
                self as u64
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )*};
}
integers!(u8 i16 i32 u32 i64);

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Number for $float {
            const GUARD: Self = 1234.5;

            /// Small quarters, to which whole numbers add exactly in any order.
            fn new(_: Filling, noise: u64) -> Self {
                (noise % 1024) as Self / 4.0 - 100.0
            }

            fn word(self) -> u64 {
                if self.is_nan() { u64::MAX } else { self.to_bits().into() }
            }

            fn plus(self, other: Self) -> Self {
                self + other
            }

            fn minus(self, other: Self) -> Self {
                self - other
            }
        }
    )*};
}
floats!(f32 f64);
