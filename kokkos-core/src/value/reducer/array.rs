//! Arrays, combined element by element.

use super::{Max, Min, Position, Prod, Reducer, Sum, Trusted};
use crate::value::number::{Accumulate, Scalar};
use kokkos_ir::Reduction;

/// Extends reducers of numbers to arrays. Each row gives a reducer and the bound on its numbers.
macro_rules! elementwise {
    ($($reducer:ident: $bound:ident;)*) => {$(
        impl<T: $bound, I: Position, const N: usize> Reducer<[T; N], I> for $reducer {
            const IS_EXACT: Trusted<bool> = <Self as Reducer<T>>::IS_EXACT;
            type Partial = [T; N];
            type Output = [T; N];

            fn identity(&self) -> [T; N] {
                [Reducer::<T>::identity(self); N]
            }

            #[inline(always)]
            fn lift(&self, value: [T; N], _: I) -> [T; N] {
                value
            }

            #[inline(always)]
            fn join(&self, mut left: [T; N], right: [T; N]) -> [T; N] {
                for (left, right) in left.iter_mut().zip(&right) {
                    *left = Reducer::<T>::join(self, *left, *right);
                }
                left
            }

            fn finish(&self, total: [T; N]) -> [T; N] {
                total
            }

            #[inline(always)]
            fn padding(&self) -> Trusted<Option<[T; N]>> {
                let of_element = Reducer::<T>::padding(self).0;
                Trusted(of_element.map(|padding| [padding; N]))
            }

            fn mark_this_impl_with_kokkos_function() -> Reduction {
                let of_element = <Self as Reducer<T>>::mark_this_impl_with_kokkos_function();
                Reduction::Each(Box::new(of_element))
            }
        }
    )*};
}
elementwise! {
    Sum: Accumulate;
    Prod: Accumulate;
    Min: Scalar;
    Max: Scalar;
}
