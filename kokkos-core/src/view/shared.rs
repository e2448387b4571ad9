//! Access to elements that several indices may use at once.

use super::atomic::{self, AtomicOperation};
use super::{RawSpan, SumCache, ViewIndex};
use crate::value::number::{Element, Scalar, zeroed};
use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, BitXor};
use std::ptr::NonNull;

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
    pub(crate) raw: RawSpan<T, N>,
    updates: Updates,
    /// See [`Span::set_lent`](super::Span::set_lent).
    is_lent: bool,
    borrow: PhantomData<&'a mut T>,
}

/// What a [`SharedSpan`] may do in place of atomics.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Updates {
    /// Whether only this thread uses the elements, so that an update can be plain arithmetic.
    pub(crate) is_private: bool,
    /// Whether loads and stores are plain too, so that they can be vectorised. A relaxed atomic is
    /// one ordinary instruction, so this is set only where the optimiser sees it as a constant.
    is_scratch: bool,
    /// This thread's cache, if the span is only added to and no result of that is used.
    pub(crate) cache: Option<NonNull<SumCache>>,
}

// SAFETY: a back end sets a cache only in one thread's copy of a kernel that cannot start threads.
unsafe impl Send for Updates {}
// SAFETY: as above.
unsafe impl Sync for Updates {}

impl Updates {
    /// For elements that other threads use too.
    pub(crate) const ATOMIC: Self = Self {
        is_private: false,
        is_scratch: false,
        cache: None,
    };

    /// For a team's scratch.
    pub(crate) const SCRATCH: Self = Self {
        is_private: true,
        is_scratch: true,
        cache: None,
    };

    /// The same for a view, in a form that shows the optimiser that it is not scratch.
    #[inline(always)]
    pub(crate) fn of_view(self) -> Self {
        Self {
            is_scratch: false,
            ..self
        }
    }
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
            const {
                let only_moves = matches!(AtomicOperation::$operation, AtomicOperation::Exchange);
                assert!(
                    T::HAS_ARITHMETIC || only_moves,
                    "atomics cannot compute with `f16` or `bf16`; add into a view of `f32`"
                );
            }
            self.update(index, AtomicOperation::$operation, value)
        }
    )*};
}

impl<T, const N: usize> SharedSpan<'_, T, N> {
    /// # Safety
    /// For its lifetime, the elements and the label are in host memory, and only shared spans use
    /// them. What `updates` says of them is true.
    #[inline(always)]
    pub(crate) unsafe fn new(raw: RawSpan<T, N>, updates: Updates) -> Self {
        Self {
            raw,
            updates,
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
        use AtomicOperation::{Add, Load, Store, Sub};

        // SAFETY: the promise made to `new`, and the offset is in bounds.
        unsafe {
            let offset = self.raw.offset_if_lent(index, self.is_lent);
            let element = self.raw.data.add(offset);
            if matches!(operation, Load | Store) {
                atomic::update(element, operation, value, self.updates.is_scratch)
            } else if self.updates.is_private {
                atomic::update(element, operation, value, true)
            } else if let (Add | Sub, Some(mut cache)) = (operation, self.updates.cache) {
                cache.as_mut().add(self.raw.data, offset, operation, value);
                zeroed()
            } else {
                atomic::update(element, operation, value, false)
            }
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
