//! The bound of generic integers.

use super::ViewIndex;
use crate::value::number::Scalar;
use crate::value::probe::Call;

/// A primitive integer of up to 64 bits, as keys, counts and positions are.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// fn total<I: kokkos::Integer>(space: &Space, counts: &ViewRef<I>) -> kokkos::Result<usize> {
///     Ok(kokkos::Offsets::from_counts(space, counts)?.total())
/// }
///
/// assert_eq!(total(&space, &View::from_slice(&space, "counts", [2], &[3u8, 4])?)?, 7);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub trait Integer: Scalar + Ord + ViewIndex<1> {
    /// `self as u64`.
    #[doc(hidden)]
    fn kokkos_bits(self) -> u64;

    /// `bits as Self`.
    #[doc(hidden)]
    fn kokkos_from_bits(bits: u64) -> Self;

    #[doc(hidden)]
    fn kokkos_bits_marked_kokkos_function(self) -> Call<u64> {
        Call::SHADOW
    }

    #[doc(hidden)]
    fn kokkos_from_bits_marked_kokkos_function(_: u64) -> Call<Self> {
        Call::SHADOW
    }
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Integer for $integer {
            #[inline(always)]
            fn kokkos_bits(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn kokkos_from_bits(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
