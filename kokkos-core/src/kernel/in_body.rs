//! Captures as a running body holds them.

use crate::ViewIndex;
use crate::view::RawSpan;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// Holds a value so that, like a reference, it is reached with `*`.
pub struct ByValue<T>(pub(super) T);

impl<T> Deref for ByValue<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for ByValue<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// A written view inside a kernel. The macro lets each index touch only its own elements.
pub struct OwnSpan<'k, T, const N: usize> {
    pub(crate) raw: RawSpan<T, N>,
    pub(crate) first: usize,
    pub(crate) borrow: PhantomData<&'k mut T>,
}

impl<T, const N: usize> OwnSpan<'_, T, N> {
    crate::view::shape_methods!();

    #[inline(always)]
    #[track_caller]
    fn element(&self, index: impl ViewIndex<N>) -> *mut T {
        // SAFETY: the launch keeps the view alive, and the offset is in bounds and not below `first`.
        unsafe {
            self.raw
                .data
                .add(self.raw.offset(index).wrapping_sub(self.first))
        }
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

/// A host kernel's index as a subscript. The write rule fails if one of the user's macros has shadowed it.
#[inline(always)]
#[track_caller]
pub fn unshadowed(index: usize, named: usize) -> usize {
    assert!(
        index == named,
        "the kernel's index is shadowed here; choose another name"
    );
    index
}

/// The type of a variable outside a host kernel, for the check that none of the user's macros hides it.
pub struct StandIn<T>(PhantomData<fn() -> T>);

impl<T> StandIn<T> {
    /// Takes the type of `variable`, and keeps no borrow. The kernel borrows the result, so that is a constant.
    #[inline(always)]
    pub fn of<'a>(_variable: &T) -> &'a Self {
        &Self(PhantomData)
    }

    /// A value of that type.
    pub fn make(&self) -> T {
        unreachable!("the check never runs")
    }

    /// Uses a borrow, and ends the check, so that what it has moved is not missed afterwards.
    pub fn stop<U: ?Sized>(&self, _borrow: &U) -> ! {
        unreachable!("the check never runs")
    }
}
