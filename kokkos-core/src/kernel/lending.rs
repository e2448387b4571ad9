//! How a kernel's fast loop lets the marked functions that it calls skip checks too.
//!
//! A function is compiled once for all its callers, so it cannot be told which loop it is in.
//! Instead the fast loop *lends* it a view, by setting a flag in the span.

// A module may do without the prelude, and with it these.
pub use std::{cmp::Ord, convert::From, convert::Into, iter::IntoIterator, iter::Iterator};

use super::ByValue;
use crate::value::number::{Element, Scalar};
use crate::view::{OwnRows, OwnSpan, SharedSpan, Span, ViewIndex};
use std::ops::{BitAnd, BitOr, BitXor};

/// A capture as a body holds it. The macro cannot tell which are views, so every kind has this
/// trait.
pub trait Lend: Sized {
    /// The same capture. If it is a view and this is the `fast` loop, it is lent.
    ///
    /// # Safety
    /// The kernel's syntax says that the capture is lent, and `fast` is the flag of its body.
    #[inline(always)]
    unsafe fn lend(self, _fast: bool) -> Self {
        self
    }
}

impl<T: ?Sized> Lend for &T {}
impl<T: ?Sized> Lend for ByValue<&T> {}
impl<T, const N: usize> Lend for ByValue<OwnSpan<'_, T, N>> {}
impl<T> Lend for ByValue<OwnRows<'_, T>> {}

macro_rules! lendable {
    ($($span:ident)*) => {$(
        impl<T, const N: usize> Lend for ByValue<$span<'_, T, N>> {
            #[inline(always)]
            unsafe fn lend(mut self, fast: bool) -> Self {
                // SAFETY: the caller's promise.
                unsafe { self.0.set_lent(fast) };
                self
            }
        }
    )*};
}
lendable!(Span SharedSpan);

/// A span, or a reference to one at any depth.
pub trait Points: Copy {
    /// The span.
    type Span;

    /// A copy of that.
    fn span(self) -> Self::Span;
}

impl<P: Points> Points for &P {
    type Span = P::Span;

    #[inline(always)]
    fn span(self) -> P::Span {
        P::span(*self)
    }
}

impl<T, const N: usize> Points for Span<'_, T, N> {
    type Span = Self;

    #[inline(always)]
    fn span(self) -> Self {
        self
    }
}

impl<T: Copy, const N: usize> Points for SharedSpan<'_, T, N> {
    type Span = Self;

    #[inline(always)]
    fn span(self) -> Self {
        self
    }
}

/// Declares a trait that repeats the methods of `$span`, but takes the span by value.
///
/// A span's own methods take a reference. Rust would try a trait of the user's first if that took
/// the span by value, and the range analysis would then be wrong about what the CPU does. With this
/// trait in scope, such a call is ambiguous, and so does not compile.
macro_rules! own_methods {
    ($(#[$doc:meta])* $name:ident for $span:ident<$bound:ident> {$(
        fn $method:ident($($parameter:ident: $ty:ty),*) -> $output:ty $(where T: $also:ident)?;
    )*}) => {
        $(#[$doc])*
        #[allow(missing_docs, clippy::wrong_self_convention)]
        pub trait $name<'a, T: $bound, const N: usize>: Points<Span = $span<'a, T, N>> where T: 'a {$(
            #[inline(always)]
            #[track_caller]
            fn $method(self, $($parameter: $ty),*) -> $output $(where T: $also)? {
                $span::$method(&self.span(), $($parameter),*)
            }
        )*}

        impl<'a, T: $bound + 'a, P, const N: usize> $name<'a, T, N> for P
        where
            P: Points<Span = $span<'a, T, N>>,
        {
        }
    };
}

own_methods! {
    /// The methods of a [`Span`].
    SpanByValue for Span<Sized> {
        fn extents() -> [usize; N];
        fn extent(axis: usize) -> usize;
        fn len() -> usize;
        fn is_empty() -> bool;
    }
}

own_methods! {
    /// The methods of a [`SharedSpan`].
    SharedSpanByValue for SharedSpan<Element> {
        fn extents() -> [usize; N];
        fn extent(axis: usize) -> usize;
        fn len() -> usize;
        fn is_empty() -> bool;
        fn shared() -> SharedSpan<'a, T, N>;
        fn load(index: impl ViewIndex<N>) -> T;
        fn store(index: impl ViewIndex<N>, value: T) -> ();
        fn atomic_add(index: impl ViewIndex<N>, value: T) -> T;
        fn atomic_sub(index: impl ViewIndex<N>, value: T) -> T;
        fn atomic_min(index: impl ViewIndex<N>, value: T) -> T;
        fn atomic_max(index: impl ViewIndex<N>, value: T) -> T;
        fn atomic_and(index: impl ViewIndex<N>, value: T) -> T where T: BitAnd;
        fn atomic_or(index: impl ViewIndex<N>, value: T) -> T where T: BitOr;
        fn atomic_xor(index: impl ViewIndex<N>, value: T) -> T where T: BitXor;
        fn atomic_exchange(index: impl ViewIndex<N>, value: T) -> T;
        fn atomic_compare_exchange(index: impl ViewIndex<N>, expected: T, value: T) -> T
            where T: Scalar;
    }
}
