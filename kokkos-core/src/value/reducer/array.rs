//! Arrays, combined element by element.

use super::{Max, Min, Position, Prod, Reducer, Sum, Trusted};
use crate::value::number::{Accumulate, Scalar};
use kokkos_ir::Reduction;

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
                Trusted(Reducer::<T>::padding(self).0.map(|padding| [padding; N]))
            }

            fn mark_this_impl_with_kokkos_function() -> Reduction {
                Reduction::Each(Box::new(<Self as Reducer<T>>::mark_this_impl_with_kokkos_function()))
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
