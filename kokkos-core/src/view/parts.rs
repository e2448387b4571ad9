//! Slices and subviews inside a kernel.
//!
//! Marked code calls `slice` and `slice_mut` as `kokkos_slice` and `kokkos_slice_mut`, since a view's
//! own methods of those names are for the host. A wrong bound is a fault here, and not an error.

use super::slice::{Cut, Rank};
use super::{Hoisted, OwnSpan, RawSpan, SliceArg, Span, SpanMut, ViewRef};
use crate::base::fault::{self, RangeOutOfBounds};
use crate::value::number::Element;
use crate::value::probe::{Builtin, Call, Changes};
use std::ops::{Bound, Deref, DerefMut, Index, IndexMut, Range, RangeBounds, RangeFrom, RangeFull};
use std::ops::{RangeInclusive, RangeTo, RangeToInclusive};

/// The positions that `bounds` take from `len` items. If those are a view's, `view` gives its label
/// and the axis.
#[inline(always)]
#[track_caller]
fn positions<'a>(
    bounds: impl RangeBounds<usize>,
    len: usize,
    view: impl FnOnce() -> Option<(&'a str, usize)>,
) -> Range<usize> {
    let start = match bounds.start_bound() {
        Bound::Included(&start) => start,
        // None of the range types excludes its start.
        Bound::Excluded(_) | Bound::Unbounded => 0,
    };
    let end = match bounds.end_bound() {
        Bound::Included(last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start > end || end > len {
        fail(RangeOutOfBounds {
            view: view(),
            range: start..end,
            len,
        });
    }
    start..end
}

#[cold]
#[inline(never)]
#[track_caller]
fn fail(cause: RangeOutOfBounds<'_>) -> ! {
    panic!("{cause}")
}

impl<T, const N: usize> RawSpan<T, N> {
    /// # Safety
    /// The label is alive.
    #[inline(always)]
    #[track_caller]
    unsafe fn part<const M: usize>(&self, cuts: [Cut; N]) -> RawSpan<T, M> {
        // SAFETY: the caller's promise.
        let label = || unsafe { &**self.label };
        let mut part = RawSpan {
            data: self.data,
            extents: [0; M],
            strides: [0; M],
            label: self.label,
        };
        let mut kept = 0;
        for (axis, cut) in cuts.into_iter().enumerate() {
            let extent = self.extents[axis];
            let start = match cut {
                Cut::At(index) if index < extent => index,
                Cut::At(index) => fault::out_of_bounds(label(), axis, index as i128, extent),
                Cut::Between(start, end) => {
                    let range = positions((start, end), extent, || Some((label(), axis)));
                    part.extents[kept] = range.len();
                    part.strides[kept] = self.strides[axis];
                    kept += 1;
                    range.start
                }
            };
            // An empty part may start past the allocation. It is never read.
            part.data = part.data.wrapping_add(start * self.strides[axis]);
        }
        part
    }
}

impl<T> RawSpan<T, 1> {
    /// # Safety
    /// For `'a`, the label is alive and the elements may be read.
    #[inline(always)]
    #[track_caller]
    unsafe fn slice<'a>(&self, bounds: impl RangeBounds<usize>) -> &'a [T] {
        let [len] = self.extents;
        // SAFETY: the caller's promise.
        let range = positions(bounds, len, || Some((unsafe { &**self.label }, 0)));
        assert!(
            self.strides[0] == 1 || len <= 1,
            "{}",
            kokkos_ir::STRIDED_SLICE
        );
        // SAFETY: these are elements of the view, side by side.
        unsafe { std::slice::from_raw_parts(self.data.wrapping_add(range.start), range.len()) }
    }
}

/// Lets marked code index arrays, slices and views with each kind of range.
macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl<T> Index<Hoisted<$range, (), true>> for [T] {
            type Output = [T];

            #[inline(always)]
            #[track_caller]
            fn index(&self, range: Hoisted<$range, (), true>) -> &[T] {
                &self[positions(range.unproven(), self.len(), || None)]
            }
        }

        impl<T> IndexMut<Hoisted<$range, (), true>> for [T] {
            #[inline(always)]
            #[track_caller]
            fn index_mut(&mut self, range: Hoisted<$range, (), true>) -> &mut [T] {
                let range = positions(range.unproven(), self.len(), || None);
                &mut self[range]
            }
        }

        impl<T> Index<Hoisted<$range, (), true>> for Span<'_, T> {
            type Output = [T];

            #[inline(always)]
            #[track_caller]
            fn index(&self, range: Hoisted<$range, (), true>) -> &[T] {
                // SAFETY: the span borrows its elements and its label.
                unsafe { self.raw.slice(range.unproven()) }
            }
        }

        impl<T: Element> Index<Hoisted<$range, (), true>> for ViewRef<T> {
            type Output = [T];

            #[inline(always)]
            #[track_caller]
            fn index(&self, range: Hoisted<$range, (), true>) -> &[T] {
                // SAFETY: the view may be read while it is borrowed.
                unsafe { self.readable().slice(range.unproven()) }
            }
        }
    )*};
}
ranges!(
    Range<usize>,
    RangeInclusive<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

/// A span, behind a `Deref`. Its methods are found after any of the same names that a user's trait
/// gives the span itself.
#[repr(transparent)]
pub struct Sliceable<S>(S);

macro_rules! sliceable {
    ($($span:ident)*) => {$(
        #[doc(hidden)]
        impl<T, const N: usize> Deref for $span<'_, T, N> {
            type Target = Sliceable<Self>;

            #[inline(always)]
            fn deref(&self) -> &Sliceable<Self> {
                // SAFETY: the two types have one layout.
                unsafe { &*std::ptr::from_ref(self).cast() }
            }
        }
    )*};
}
sliceable!(Span SpanMut);

#[doc(hidden)]
impl<T, const N: usize> DerefMut for SpanMut<'_, T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Sliceable<Self> {
        // SAFETY: the two types have one layout.
        unsafe { &mut *std::ptr::from_mut(self).cast() }
    }
}

/// `slice` and its shadow, for a type that gives the raw span `$raw` and a part that lasts so long.
macro_rules! slice {
    ($lifetime:lifetime, |$this:ident| $raw:expr) => {
        #[doc(hidden)]
        #[inline(always)]
        #[track_caller]
        pub fn kokkos_slice<S, const M: usize>(&self, part: S) -> Span<$lifetime, T, M>
        where
            S: SliceArg<N, Out = Rank<M>>,
        {
            let $this = self;
            // SAFETY: the part has only elements that the whole may read for that long.
            unsafe { Span::new($raw.part(part.cuts())) }
        }

        #[doc(hidden)]
        pub fn slice_marked_kokkos_function<S, const M: usize>(
            &self,
            _: S,
        ) -> Call<Span<'static, T, M>>
        where
            S: SliceArg<N, Out = Rank<M>>,
        {
            Call::SHADOW
        }
    };
}

/// The same for `slice_mut`.
macro_rules! slice_mut {
    (|$this:ident| $raw:expr) => {
        #[doc(hidden)]
        #[inline(always)]
        #[track_caller]
        pub fn kokkos_slice_mut<S, const M: usize>(&mut self, part: S) -> SpanMut<'_, T, M>
        where
            S: SliceArg<N, Out = Rank<M>>,
        {
            let $this = self;
            // SAFETY: the whole is borrowed exclusively, and no other index uses this part.
            unsafe { SpanMut::new($raw.part(part.cuts())) }
        }

        #[doc(hidden)]
        pub fn slice_mut_marked_kokkos_function<S, const M: usize>(
            &mut self,
            _: S,
        ) -> Call<SpanMut<'static, T, M>, Builtin, Changes>
        where
            S: SliceArg<N, Out = Rank<M>>,
        {
            Call::SHADOW
        }
    };
}

impl<'a, T, const N: usize> Sliceable<Span<'a, T, N>> {
    slice!('a, |this| this.0.raw);
}

impl<T, const N: usize> Sliceable<SpanMut<'_, T, N>> {
    slice!('_, |this| this.0.raw);
    slice_mut!(|this| this.0.raw);
}

// The write rule has the kernel's indices among the cuts. Only a view whose elements are all
// overwritten one by one is ever redirected, so `raw` is the view's own here.
impl<T, const N: usize> OwnSpan<'_, T, N> {
    slice!('_, |this| this.raw);
    slice_mut!(|this| this.raw);
}

impl<T, const N: usize> ViewRef<T, N> {
    slice!('_, |this| this.readable());
}
