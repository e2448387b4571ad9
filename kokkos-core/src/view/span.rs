//! The indexable form of a view.

use super::{SharedSpan, Updates, ViewIndex};
use crate::base::fault;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

/// Where a span's elements are, with no lifetime and no permission to use them.
#[derive(Debug)]
pub(crate) struct RawSpan<T, const N: usize> {
    /// The address of the element whose index is 0 on every axis.
    pub(crate) data: *mut T,
    pub(crate) extents: [usize; N],
    /// The step on each axis, in elements.
    pub(crate) strides: [usize; N],
    /// The allocation's label, which a fault quotes.
    pub(crate) label: *const Arc<str>,
}

impl<T, const N: usize> Clone for RawSpan<T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for RawSpan<T, N> {}

// SAFETY: it grants no access by itself; the types that wrap it follow the rules of references.
unsafe impl<T: Send + Sync, const N: usize> Send for RawSpan<T, N> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync, const N: usize> Sync for RawSpan<T, N> {}

impl<T, const N: usize> RawSpan<T, N> {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.extents.iter().product()
    }

    /// Whether the elements lie in row-major order with no gaps.
    pub(crate) fn is_contiguous(&self) -> bool {
        if self.len() == 0 {
            return true;
        }
        let mut expected = 1;
        for (&extent, &stride) in self.extents.iter().zip(&self.strides).rev() {
            // No index ever uses the stride of an axis of extent 1.
            if extent != 1 && stride != expected {
                return false;
            }
            expected *= extent;
        }
        true
    }

    /// The distance of `index` from the first element. Faults if it is out of bounds.
    ///
    /// # Safety
    /// The label is alive.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn offset<I: ViewIndex<N>>(&self, index: I) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.offset_if_lent(index, false) }
    }

    /// As [`offset`](Self::offset), but if the view `is_lent`, predicted subscripts are not checked.
    ///
    /// # Safety
    /// The label is alive, and `is_lent` is as for [`Span::set_lent`].
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn offset_if_lent<I: ViewIndex<N>>(&self, index: I, is_lent: bool) -> usize {
        let mut offset = 0;
        let mut axis = 0;
        // Every subscript runs this loop. In a debug build, a `for` would call an iterator each
        // time.
        while axis < N {
            let at = index.on_axis(axis);
            let is_proven = index.is_proven(axis) || (is_lent && index.is_predicted(axis));
            // As a `u64`, a negative index is larger than any extent, so one test covers both ends.
            // It comes first so that, where the proof is known only at run time, it is the only test.
            if at as u64 >= self.extents[axis] as u64 && !is_proven {
                // SAFETY: the caller's promise.
                fault::out_of_bounds(unsafe { &*self.label }, axis, at, self.extents[axis]);
            }
            offset += at as usize * self.strides[axis];
            axis += 1;
        }
        offset
    }
}

/// Read access to a view's elements: what a kernel sees, and what [`host`](super::ViewRef::host)
/// lends.
///
/// Index it with an integer of any type, or an array or tuple of them. An index out of bounds is a
/// fault in a kernel and a panic on the host.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// #[kokkos::function]
/// fn step(u: Span<f64>, i: usize) -> f64 {
///     u[i + 1] - u[i]
/// }
///
/// let u = View::from_slice(&space, "u", [3], &[0.0, 1.0, 4.0])?;
/// let steepest = parallel_reduce("steepest", space.range(0..2), Max, kernel!(|i| step(u, i)))?;
/// assert_eq!(steepest, 3.0);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Debug)]
pub struct Span<'a, T, const N: usize = 1> {
    pub(super) raw: RawSpan<T, N>,
    /// See [`set_lent`](Self::set_lent).
    is_lent: bool,
    borrow: PhantomData<&'a T>,
}

impl<T, const N: usize> Clone for Span<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for Span<'_, T, N> {}

/// Read and write access to a view's elements, as [`host_mut`](super::ViewRef::host_mut) lends it.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::<u8>::pinned(&space, "x", [3])?;
/// let mut span = x.host_mut()?;
/// span[0] = 1;
/// span.as_mut_slice().expect("it is contiguous").reverse();
/// assert_eq!(x.host()?.as_slice(), Some(&[0, 0, 1][..]));
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Debug)]
pub struct SpanMut<'a, T, const N: usize = 1> {
    pub(super) raw: RawSpan<T, N>,
    borrow: PhantomData<&'a mut T>,
}

/// The methods that every kind of span has, for a type with a `raw` field.
macro_rules! shape_methods {
    () => {
        /// The number of indices on each axis.
        #[inline(always)]
        pub fn extents(&self) -> [usize; N] {
            self.raw.extents
        }

        /// The number of indices on `axis`. Panics beyond the rank.
        #[inline(always)]
        #[track_caller]
        pub fn extent(&self, axis: usize) -> usize {
            self.raw.extents[axis]
        }

        /// The number of elements.
        #[inline(always)]
        pub fn len(&self) -> usize {
            self.raw.len()
        }

        /// Whether there are no elements.
        #[inline(always)]
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }
    };
}
pub(crate) use shape_methods;

impl<T, I: ViewIndex<N>, const N: usize> Index<I> for Span<'_, T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        // SAFETY: the span borrows its elements and label, and the offset is in bounds.
        unsafe {
            &*self
                .raw
                .data
                .add(self.raw.offset_if_lent(index, self.is_lent))
        }
    }
}

impl<'a, T, const N: usize> Span<'a, T, N> {
    /// # Safety
    /// For `'a`, the elements and the label are in host memory and borrowed for reading.
    #[inline(always)]
    pub(crate) unsafe fn new(raw: RawSpan<T, N>) -> Self {
        Self {
            raw,
            is_lent: false,
            borrow: PhantomData,
        }
    }

    /// If `is_lent`, marked functions skip the checks of their predicted subscripts of this span.
    /// In a fast loop that is a constant, so once they are inlined, no trace of those is left.
    ///
    /// # Safety
    /// If `is_lent`, the span is used only by an index in the fast box of a kernel that lends it.
    #[inline(always)]
    pub(crate) unsafe fn set_lent(&mut self, is_lent: bool) {
        self.is_lent = is_lent;
    }

    shape_methods!();

    /// The elements in row-major order, if that is how they lie in memory.
    pub fn as_slice(&self) -> Option<&'a [T]> {
        if !self.raw.is_contiguous() {
            return None;
        }
        // SAFETY: the span borrows exactly these elements.
        Some(unsafe { std::slice::from_raw_parts(self.raw.data, self.len()) })
    }
}

impl<T, const N: usize> SpanMut<'_, T, N> {
    /// # Safety
    /// For its lifetime, the elements and the label are in host memory and borrowed exclusively.
    #[inline(always)]
    pub(crate) unsafe fn new(raw: RawSpan<T, N>) -> Self {
        Self {
            raw,
            borrow: PhantomData,
        }
    }

    shape_methods!();

    /// The form that threads can share, and that marked functions with atomics take.
    pub fn shared(&mut self) -> SharedSpan<'_, T, N> {
        // SAFETY: this span is borrowed exclusively.
        unsafe { SharedSpan::new(self.raw, Updates::ATOMIC) }
    }

    /// The elements in row-major order, if that is how they lie in memory.
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        if !self.raw.is_contiguous() {
            return None;
        }
        // SAFETY: the span borrows exactly these elements, exclusively.
        Some(unsafe { std::slice::from_raw_parts_mut(self.raw.data, self.len()) })
    }
}

impl<T, I: ViewIndex<N>, const N: usize> Index<I> for SpanMut<'_, T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        // SAFETY: the span borrows its elements and label, and the offset is in bounds.
        unsafe { &*self.raw.data.add(self.raw.offset(index)) }
    }
}

impl<T, I: ViewIndex<N>, const N: usize> IndexMut<I> for SpanMut<'_, T, N> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        // SAFETY: the span borrows its elements exclusively, and the offset is in bounds.
        unsafe { &mut *self.raw.data.add(self.raw.offset(index)) }
    }
}
