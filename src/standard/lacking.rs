//! Shadows of standard methods that kernels lack. Each has a bound that never holds, whose message
//! says what to write instead.

use crate::Integer;
use kokkos_core::probe::{Adaptor, Call};
use std::cmp::Ordering;
use std::iter::{Cycle, Peekable};

#[diagnostic::on_unimplemented(
    message = "a kernel has no heap, so it cannot collect items",
    note = "use them up with `sum`, `fold` or a `for`; or fill an array, as with `array::from_fn`"
)]
pub trait Collectable {}

#[diagnostic::on_unimplemented(
    message = "a stable sort needs the heap, which a kernel does not have",
    note = "use `sort_unstable`, `sort_unstable_by` or `sort_unstable_by_key`, whose results are \
            the same on every back end"
)]
pub trait StablySortable {}

#[diagnostic::on_unimplemented(
    message = "a kernel has no `peekable` or `cycle`",
    note = "loop over positions, and look ahead with `k + 1` or wrap around with `%`"
)]
pub trait Rewindable {}

pub trait LackingIteratorMethods: Iterator + Sized {
    fn collect_marked_kokkos_function<B>(self) -> Call<B, Adaptor>
    where
        Self: Collectable,
    {
        Call::SHADOW
    }

    fn unzip_marked_kokkos_function<B>(self) -> Call<B, Adaptor>
    where
        Self: Collectable,
    {
        Call::SHADOW
    }

    fn peekable_marked_kokkos_function(self) -> Call<Peekable<Self>, Adaptor>
    where
        Self: Rewindable,
    {
        Call::SHADOW
    }

    fn cycle_marked_kokkos_function(self) -> Call<Cycle<Self>, Adaptor>
    where
        Self: Rewindable,
    {
        Call::SHADOW
    }
}

impl<I: Iterator> LackingIteratorMethods for I {}

pub trait LackingSliceMethods<T> {
    fn to_vec_marked_kokkos_function(&self) -> Call<Vec<T>, Adaptor>
    where
        Self: Collectable,
    {
        Call::SHADOW
    }

    fn sort_marked_kokkos_function(&mut self) -> Call<()>
    where
        Self: StablySortable,
    {
        Call::SHADOW
    }

    fn sort_by_marked_kokkos_function(&mut self, _: impl FnMut(&T, &T) -> Ordering) -> Call<()>
    where
        Self: StablySortable,
    {
        Call::SHADOW
    }

    fn sort_by_key_marked_kokkos_function<K>(&mut self, _: impl FnMut(&T) -> K) -> Call<()>
    where
        Self: StablySortable,
    {
        Call::SHADOW
    }
}

impl<T> LackingSliceMethods<T> for [T] {}

#[diagnostic::on_unimplemented(
    message = "kernels lack this method of the standard library",
    label = "no GPU can run it",
    note = "write what it does as a `#[kokkos::function]` of your own; docs/kernels.md lists the \
            methods that kernels have"
)]
pub trait InKernels {}

/// Declares a trait with the shadows of further methods. Each has a name for the type of each of
/// its arguments.
macro_rules! lacking {
    ($name:ident[$($generics:tt)*] for $receiver:ty: $($method:ident($($argument:ident),*))*) => {
        pub trait $name {
            pastey::paste! {$(
                fn [<$method _marked_kokkos_function>]<R, $($argument),*>(&self, $(_: $argument),*) -> Call<R>
 where Self: InKernels, {
                    Call::SHADOW
                }
            )*}
        }

        impl<$($generics)*> $name for $receiver {}
    };
}

lacking! {
    OtherFloatMethods[] for f64:
    next_up() next_down() midpoint(A) classify() is_subnormal() to_le_bytes() to_be_bytes() to_ne_bytes()
}
impl OtherFloatMethods for f32 {}

lacking! {
    OtherIntegerMethods[T: Integer] for T:
    midpoint(A) ilog(A) ilog10() checked_ilog2() checked_abs() checked_rem_euclid(A) checked_div_euclid(A)
    checked_next_power_of_two() checked_add_signed(A) saturating_add_signed(A) saturating_pow(A)
    saturating_div(A) overflowing_pow(A) overflowing_neg() to_le() to_be() to_le_bytes() to_be_bytes()
    to_ne_bytes()
}
lacking! {
    OtherIteratorMethods[I: Iterator] for I:
    size_hint() next_back() nth_back(A) rfind(A) rposition(A) rfold(A, B) try_fold(A, B) try_for_each(A)
    partition(A) fuse()
}
lacking! {
    OtherSliceMethods[T] for [T]:
    starts_with(A) ends_with(A) concat() repeat(A) copy_within(A, B) clone_from_slice(A) swap_with_slice(A)
    rchunks(A) chunk_by(A) split(A) select_nth_unstable(A) select_nth_unstable_by(A, B) is_sorted_by(A)
    is_sorted_by_key(A)
}
lacking! {
    OtherOptionMethods[T] for Option<T>:
    and(A) xor(A) insert(A) get_or_insert(A) get_or_insert_with(A) ok_or_else(A) take_if(A)
}
