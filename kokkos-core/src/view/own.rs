//! A view that a running kernel writes at its own index.

use super::{RawSpan, ViewIndex};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A written view inside a kernel. The macro lets each index touch only its own elements.
pub struct OwnSpan<'k, T, const N: usize> {
    pub(crate) raw: RawSpan<T, N>,
    /// The offset of the element that `raw.data` points at. It is 0 unless the back end has
    /// redirected the writes to a buffer that stands for a part of the view.
    pub(crate) first: usize,
    pub(crate) borrow: PhantomData<&'k mut T>,
}

impl<T, const N: usize> OwnSpan<'_, T, N> {
    super::shape_methods!();

    #[inline(always)]
    #[track_caller]
    fn element(&self, index: impl ViewIndex<N>) -> *mut T {
        // SAFETY: the launch keeps the view alive, and with it the label.
        let offset = unsafe { self.raw.offset(index) };
        // SAFETY: the offset is in bounds and not below `first`.
        unsafe { self.raw.data.add(offset.wrapping_sub(self.first)) }
    }
}

impl<T, I: ViewIndex<N>, const N: usize> Index<I> for OwnSpan<'_, T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        // SAFETY: by the write rule, no other index touches this element.
        unsafe { &*self.element(index) }
    }
}

impl<T, I: ViewIndex<N>, const N: usize> IndexMut<I> for OwnSpan<'_, T, N> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        // SAFETY: by the write rule, no other index touches this element.
        unsafe { &mut *self.element(index) }
    }
}
