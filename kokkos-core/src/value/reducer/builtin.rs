//! Reducers that apply one operator.

use super::{Position, Reducer, Trusted};
use crate::value::device_data::constant_of;
use crate::value::number::{Accumulate, Scalar};
use kokkos_ir::{BuiltinReducer, Reduction};
use std::ops;

/// Declares a reducer whose values, partial results and output all have one type.
///
/// The generic parameter of its `impl`, if there is one, goes in the square brackets. The fields
/// give the items of [`Reducer`] that have their names.
macro_rules! reducer {
    (
        $(#[$doc:meta])*
        pub struct $name:ident;

        impl[$($generics:tt)*] Reducer<$value:ty> {
            is_exact: $is_exact:expr,
            identity: $identity:expr,
            join: $join:expr,
            $(padding: $padding:expr,)?
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl<I: Position, $($generics)*> Reducer<$value, I> for $name {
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
    };
}

reducer! {
    /// Adds the values. Integers wrap around.
    pub struct Sum;

    impl[T: Accumulate] Reducer<T> {
        is_exact: T::IS_EXACT,
        identity: T::EMPTY_SUM,
        join: T::reducing_add,
        padding: T::NEUTRAL_TERM,
    }
}

reducer! {
    /// Multiplies the values. Integers wrap around.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// assert_eq!(parallel_reduce("prod", space.range(0..4), Prod, kernel!(|i| i + 1))?, 24);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub struct Prod;

    impl[T: Accumulate] Reducer<T> {
        is_exact: T::IS_EXACT,
        identity: T::EMPTY_PRODUCT,
        join: T::reducing_mul,
    }
}

reducer! {
    /// Whether every value is `true`.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// assert!(parallel_reduce("all", space.range(0..4), All, kernel!(|i| i < 4))?);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub struct All;

    impl[] Reducer<bool> {
        is_exact: true,
        identity: true,
        join: ops::BitAnd::bitand,
    }
}

reducer! {
    /// Whether some value is `true`.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// assert!(!parallel_reduce("any", space.range(0..4), Any, kernel!(|i| i == 9))?);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub struct Any;

    impl[] Reducer<bool> {
        is_exact: true,
        identity: false,
        join: ops::BitOr::bitor,
    }
}

reducer! {
    /// The bits that are set in every value.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// assert_eq!(parallel_reduce("bitand", space.range(0..4), BitAnd, kernel!(|i| i | 4))?, 4);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub struct BitAnd;

    impl[T: Scalar + ops::BitAnd<Output = T> + ops::Not<Output = T>] Reducer<T> {
        is_exact: true,
        identity: !T::ZERO,
        join: T::bitand,
    }
}

reducer! {
    /// The bits that are set in some value.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// assert_eq!(parallel_reduce("bitor", space.range(0..4), BitOr, kernel!(|i| i))?, 3);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub struct BitOr;

    impl[T: Scalar + ops::BitOr<Output = T>] Reducer<T> {
        is_exact: true,
        identity: T::ZERO,
        join: T::bitor,
    }
}

reducer! {
    /// The bits that are set in an odd number of values.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// assert_eq!(parallel_reduce("bitxor", space.range(0..4), BitXor, kernel!(|i| i + 1))?, 4);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub struct BitXor;

    impl[T: Scalar + ops::BitXor<Output = T>] Reducer<T> {
        is_exact: true,
        identity: T::ZERO,
        join: T::bitxor,
    }
}
