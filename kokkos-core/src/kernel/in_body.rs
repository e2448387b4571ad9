//! Captures as a running body holds them.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// Holds a value so that, like a reference, it is reached with `*`.
///
/// The macro writes every use of a capture as `*name`. Data is bound as a reference, and a span in
/// one of these, so that the same code works for both.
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

/// Checks a subscript of a host kernel that the macro took for the kernel's own index.
///
/// The macro cannot see into the user's macros, one of which may have declared a new variable with
/// the index's name. Writing at that variable would break the write rule. `named` is what the name
/// means at the subscript, and `index` is the real index.
#[inline(always)]
#[track_caller]
pub fn unshadowed(index: usize, named: usize) -> usize {
    assert!(
        index == named,
        "the kernel's index is shadowed here; choose another name"
    );
    index
}

/// Stands for a variable outside a host kernel. The macro uses it in code that never runs, to check
/// that none of the user's macros declares a variable that hides the captured one.
pub struct StandIn<T>(PhantomData<fn() -> T>);

impl<T> StandIn<T> {
    /// Takes the type of `_variable`, and keeps no borrow of it. The result refers to a constant,
    /// so the kernel can borrow it for any lifetime.
    #[inline(always)]
    pub fn of<'a>(_variable: &T) -> &'a Self {
        &Self(PhantomData)
    }

    /// Stands for a value of that type.
    pub fn make(&self) -> T {
        unreachable!("the check never runs")
    }

    /// Keeps `_borrow` alive until here, and ends the check. It diverges, so the code after the
    /// check can still use whatever the check has moved.
    pub fn stop<U: ?Sized>(&self, _borrow: &U) -> ! {
        unreachable!("the check never runs")
    }
}
