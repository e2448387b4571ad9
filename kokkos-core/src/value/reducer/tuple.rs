//! Several reductions in one pass.

use super::{Position, Reducer, ResultAddress, Trusted};
use kokkos_ir::Reduction;

/// Implements [`Reducer`] for tuples of reducers. For each item, a row lists the reducer's type
/// parameter, the value's type parameter, and the position in the tuple.
macro_rules! tuples {
    ($($($reducer:ident $value:ident $position:tt),*;)*) => {$(
        impl<I: Position, $($value, $reducer: Reducer<$value, I>),*> Reducer<($($value,)*), I>
            for ($($reducer,)*)
        {
            const IS_EXACT: Trusted<bool> = Trusted($($reducer::IS_EXACT.0)&&*);
            const TARGETS: Trusted<usize> = Trusted(0 $(+ $reducer::TARGETS.0)*);
            type Partial = ($($reducer::Partial,)*);
            type Output = ($($reducer::Output,)*);

            fn identity(&self) -> Self::Partial {
                ($(self.$position.identity(),)*)
            }

            #[inline(always)]
            fn lift(&self, value: ($($value,)*), index: I) -> Self::Partial {
                ($(self.$position.lift(value.$position, index),)*)
            }

            #[inline(always)]
            fn join(&self, left: Self::Partial, right: Self::Partial) -> Self::Partial {
                ($(self.$position.join(left.$position, right.$position),)*)
            }

            fn finish(&self, total: Self::Partial) -> Self::Output {
                ($(self.$position.finish(total.$position),)*)
            }

            fn mark_this_impl_with_kokkos_function() -> Reduction {
                Reduction::Tuple(vec![$($reducer::mark_this_impl_with_kokkos_function()),*])
            }

            #[inline(always)]
            fn padding(&self) -> Trusted<Option<Self::Partial>> {
                // A tuple has a padding only if every item has one.
                let of_each = || Some(($(self.$position.padding().0?,)*));
                Trusted(of_each())
            }

            #[inline(always)]
            fn block(
                &self,
                value: impl Fn(usize) -> ($($value,)*),
                first: I,
            ) -> Trusted<Self::Partial> {
                // Each item reduces the whole block by itself, so that it can use its own fast way.
                Trusted(($(self.$position.block(|k| value(k).$position, first).0,)*))
            }

            #[inline(always)]
            unsafe fn store(
                total: Self::Partial,
                targets: &mut &[ResultAddress],
                index: usize,
            ) -> Trusted<()> {
                // SAFETY: the caller's promise; a tuple of views lists its items in this order.
                unsafe {
                    $($reducer::store(total.$position, targets, index);)*
                }
                Trusted(())
            }
        }
    )*};
}
tuples! {
    A S 0;
    A S 0, B T 1;
    A S 0, B T 1, C U 2;
    A S 0, B T 1, C U 2, D V 3;
    A S 0, B T 1, C U 2, D V 3, E W 4;
    A S 0, B T 1, C U 2, D V 3, E W 4, F X 5;
    A S 0, B T 1, C U 2, D V 3, E W 4, F X 5, G Y 6;
    A S 0, B T 1, C U 2, D V 3, E W 4, F X 5, G Y 6, H Z 7;
}
