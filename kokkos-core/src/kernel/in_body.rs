//! Captures as a running body holds them.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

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
