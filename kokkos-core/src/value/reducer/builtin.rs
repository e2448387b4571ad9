//! Reducers that apply one operator.

use super::{Position, Reducer, Trusted};
use crate::value::device_data::constant_of;
use crate::value::number::{Accumulate, Scalar};
use kokkos_ir::BuiltinReducer;
use kokkos_ir::Reduction;
use std::ops;

macro_rules! reducers {
    ($($(#[$doc:meta])* $name:ident<$($generic:ident: [$($bound:tt)*])?> for $value:ty, $is_exact:expr, $identity:expr, $join:expr $(, padded with $padding:expr)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl<I: Position, $($generic: $($bound)*)?> Reducer<$value, I> for $name {
            const IS_EXACT: Trusted<bool> = Trusted($is_exact);
            type Partial = $value;
            type Output = $value;

            fn identity(&self) -> $value {
                $identity
            }

            #[inline(always)]
            fn lift(&self, value: $value, _: I) -> $value {
                value
            }

            #[inline(always)]
            fn join(&self, left: $value, right: $value) -> $value {
                $join(left, right)
            }

            fn finish(&self, total: $value) -> $value {
                total
            }

            $(
                #[inline(always)]
                fn padding(&self) -> Trusted<Option<$value>> {
                    Trusted(Some($padding))
                }
            )?

            fn mark_this_impl_with_kokkos_function() -> Reduction {
                Reduction::Builtin(BuiltinReducer::$name, constant_of::<$value>(&$identity))
            }
        }
    )*};
}

reducers! {
    /// Adds the values. Integers wrap around.
    Sum<T: [Accumulate]> for T, T::IS_EXACT, T::EMPTY_SUM, T::reducing_add, padded with T::NEUTRAL_TERM;
    /// Multiplies the values. Integers wrap around.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// assert_eq!(parallel_reduce("prod", space.range(0..4), Prod, kernel!(|i| i + 1))?, 24);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    Prod<T: [Accumulate]> for T, T::IS_EXACT, T::EMPTY_PRODUCT, T::reducing_mul;
    /// Whether every value is `true`.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// assert!(parallel_reduce("all", space.range(0..4), All, kernel!(|i| i < 4))?);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    All<> for bool, true, true, ops::BitAnd::bitand;
    /// Whether some value is `true`.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// assert!(!parallel_reduce("any", space.range(0..4), Any, kernel!(|i| i == 9))?);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    Any<> for bool, true, false, ops::BitOr::bitor;
    /// The bits that are set in every value.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// assert_eq!(parallel_reduce("bitand", space.range(0..4), BitAnd, kernel!(|i| i | 4))?, 4);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    BitAnd<T: [Scalar + ops::BitAnd<Output = T> + ops::Not<Output = T>]> for T, true, !T::ZERO, T::bitand;
    /// The bits that are set in some value.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// assert_eq!(parallel_reduce("bitor", space.range(0..4), BitOr, kernel!(|i| i))?, 3);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    BitOr<T: [Scalar + ops::BitOr<Output = T>]> for T, true, T::ZERO, T::bitor;
    /// The bits that are set in an odd number of values.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// assert_eq!(parallel_reduce("bitxor", space.range(0..4), BitXor, kernel!(|i| i + 1))?, 4);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    BitXor<T: [Scalar + ops::BitXor<Output = T>]> for T, true, T::ZERO, T::bitxor;
}
