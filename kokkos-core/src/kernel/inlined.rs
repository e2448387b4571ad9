//! What marked code calls in place of the standard library's `array::from_fn` and `map`.
//!
//! They mean the same, but are always inlined in an optimised build. The standard ones stay calls
//! once their closure is large, and a loop with a call in it is not vectorised.

use std::mem::{ManuallyDrop, MaybeUninit};

/// As [`std::array::from_fn`], except that a panic leaks the items made so far.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut item: F) -> [T; N] {
    let mut array = MaybeUninit::<[T; N]>::uninit();
    let first = array.as_mut_ptr().cast::<T>();
    for position in 0..N {
        let value = item(position);
        // SAFETY: the position is within the array.
        unsafe { first.add(position).write(value) };
    }
    // SAFETY: the loop has written every item.
    unsafe { array.assume_init() }
}

/// The `map` of arrays, `Option` and `Result`.
pub trait Map<T> {
    /// The same kind of container, with items of type `U`.
    type Mapped<U>;

    /// As `map`.
    fn kokkos_map<U, F: FnMut(T) -> U>(self, function: F) -> Self::Mapped<U>;
}

impl<T, const N: usize> Map<T> for [T; N] {
    type Mapped<U> = [U; N];

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn kokkos_map<U, F: FnMut(T) -> U>(self, mut function: F) -> [U; N] {
        let items = ManuallyDrop::new(self);
        from_fn(
            #[inline(always)]
            |position| {
                // SAFETY: each position comes once, and `items` is not dropped.
                function(unsafe { std::ptr::read(&items[position]) })
            },
        )
    }
}

/// The `map` of iterators, under the same name.
pub trait MapItems: Iterator + Sized {
    /// As `map`.
    #[inline(always)]
    fn kokkos_map<U, F: FnMut(Self::Item) -> U>(self, function: F) -> std::iter::Map<Self, F> {
        self.map(function)
    }
}

impl<I: Iterator> MapItems for I {}

impl<T> Map<T> for Option<T> {
    type Mapped<U> = Option<U>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn kokkos_map<U, F: FnMut(T) -> U>(self, mut function: F) -> Option<U> {
        Some(function(self?))
    }
}

impl<T, E> Map<T> for Result<T, E> {
    type Mapped<U> = Result<U, E>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn kokkos_map<U, F: FnMut(T) -> U>(self, mut function: F) -> Result<U, E> {
        Ok(function(self?))
    }
}
