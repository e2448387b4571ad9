//! Access to elements that several indices may use at once.

use super::atomic::{self, AtomicOperation};
use super::{RawSpan, ViewIndex};
use crate::value::number::{Element, Scalar, zeroed};
use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, BitXor};

/// Access to a view that any index may use at any element.
///
/// A kernel calls these methods on the view itself, as in `bins.atomic_add(k, 1)`, where `bins[k]`
/// is then a [`load`](Self::load). `bins.shared()` gives this type, for a marked function.
///
/// Every operation is a relaxed atomic on each primitive field of the element separately, and those
/// that update it return the old value. Integers wrap around. An index out of bounds is a fault.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// #[kokkos::function]
/// fn count(bins: SharedSpan<u32>, value: usize) {
///     bins.atomic_add(value % bins.len(), 1);
/// }
///
/// let mut bins = View::<u32>::zeros(&space, "bins", [3])?;
/// parallel_for("count", space.range(0..10), kernel!(|i| count(bins.shared(), i)))?;
/// assert_eq!(bins.to_vec()?, [4, 3, 3]);
/// # Ok::<(), kokkos::Error>(())
/// ```
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::from_slice(&space, "x", [8], &[9u32; 8])?;
/// parallel_for("update", space.range(0..4), kernel!(|i| {
///     x.atomic_sub(0, 2);
///     x.atomic_min(1, 3 + i as u32);
///     x.atomic_max(2, 7 + i as u32);
///     x.atomic_and(3, 12);
///     x.atomic_or(4, 1 << i);
///     x.atomic_xor(5, 1 << i);
///     x.atomic_exchange(6, 5);
///     x.atomic_compare_exchange(7, 9, 0);
/// }))?;
/// assert_eq!(x.to_vec()?, [1, 3, 10, 8, 15, 6, 5, 0]);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct SharedSpan<'a, T, const N: usize = 1> {
    raw: RawSpan<T, N>,
    /// Whether this is one thread's own copy, which needs no atomics.
    is_private: bool,
    /// See [`Span::set_lent`](super::Span::set_lent).
    is_lent: bool,
    borrow: PhantomData<&'a mut T>,
}

/// Declares the methods that update an element with one operand and return its old value.
macro_rules! updates {
    ($(
        $(#[$doc:meta])*
        fn $name:ident = $operation:ident $(where T: $bound:ident)?;
    )*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[track_caller]
        pub fn $name(&self, index: impl ViewIndex<N>, value: T) -> T
        $(where T: $bound)?
        {
            self.update(index, AtomicOperation::$operation, value)
        }
    )*};
}

impl<T, const N: usize> SharedSpan<'_, T, N> {
    /// # Safety
    /// For its lifetime, the elements and the label are in host memory, and only shared spans use
    /// them. If `is_private`, only this thread does.
    #[inline(always)]
    pub(crate) unsafe fn new(raw: RawSpan<T, N>, is_private: bool) -> Self {
        Self {
            raw,
            is_private,
            is_lent: false,
            borrow: PhantomData,
        }
    }

    /// # Safety
    /// As for [`Span::set_lent`](super::Span::set_lent).
    #[inline(always)]
    pub(crate) unsafe fn set_lent(&mut self, is_lent: bool) {
        self.is_lent = is_lent;
    }

    super::span::shape_methods!();
}

impl<T: Element, const N: usize> SharedSpan<'_, T, N> {
    #[inline(always)]
    #[track_caller]
    fn update(&self, index: impl ViewIndex<N>, operation: AtomicOperation, value: T) -> T {
        // SAFETY: the promise made to `new`, and the offset is in bounds.
        unsafe {
            let element = self
                .raw
                .data
                .add(self.raw.offset_if_lent(index, self.is_lent));
            atomic::update(element, operation, value, self.is_private)
        }
    }

    /// A copy of this span.
    #[inline(always)]
    pub fn shared(&self) -> Self {
        *self
    }

    /// Reads an element.
    #[inline(always)]
    #[track_caller]
    pub fn load(&self, index: impl ViewIndex<N>) -> T {
        self.update(index, AtomicOperation::Load, zeroed())
    }

    /// Writes an element. If stores collide, each field has the value of one of them.
    #[inline(always)]
    #[track_caller]
    pub fn store(&self, index: impl ViewIndex<N>, value: T) {
        self.update(index, AtomicOperation::Store, value);
    }

    updates! {
        /// Adds `value`.
        fn atomic_add = Add;
        /// Subtracts `value`.
        fn atomic_sub = Sub;
        /// Keeps the smaller, as [`Min`](crate::Min) does: a NaN beats every number.
        fn atomic_min = Min;
        /// Keeps the larger, as [`Max`](crate::Max) does.
        fn atomic_max = Max;
        /// Keeps the bits that are set in `value`.
        fn atomic_and = And where T: BitAnd;
        /// Sets the bits that are set in `value`.
        fn atomic_or = Or where T: BitOr;
        /// Flips the bits that are set in `value`.
        fn atomic_xor = Xor where T: BitXor;
        /// Writes `value`.
        fn atomic_exchange = Exchange;
    }

    /// Writes `value` if the element has the bits of `expected`.
    #[inline(always)]
    #[track_caller]
    pub fn atomic_compare_exchange(&self, index: impl ViewIndex<N>, expected: T, value: T) -> T
    where
        T: Scalar,
    {
        self.update(index, AtomicOperation::ExchangeIf(expected.bits()), value)
    }
}
