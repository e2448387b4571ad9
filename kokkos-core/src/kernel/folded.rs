//! Lets the CPU's copy of a kernel see the value of a constant, and not only a capture of it.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

/// Stands for a closure that borrows a capitalised name. It has no size if that is a `const` or a `static`.
/// Anything else is a variable, which the kernel may outlive, and so reaches only through its capture.
pub struct Folded<F>(PhantomData<fn() -> F>);

impl<F> Clone for Folded<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Folded<F> {}

impl<'a, T: ?Sized + 'a, F: Fn() -> &'a T + Copy> Folded<F> {
    /// Keeps only the closure's type.
    #[inline(always)]
    pub fn new(_: F) -> Self {
        Self(PhantomData)
    }

    /// The constant if it is one, or else the `capture` of the same name.
    #[inline(always)]
    pub fn or<C: Deref<Target: Sized>>(self, capture: &C) -> &C::Target {
        if size_of::<F>() != 0 || typeid::of::<T>() != typeid::of::<C::Target>() {
            return capture;
        }
        // SAFETY: the closure is `Copy` and has no size, and `new` saw one. As it captures nothing, what it
        // returns lives for ever. The two types are the same.
        unsafe { &*std::ptr::from_ref(NonNull::<F>::dangling().as_ref()()).cast() }
    }
}
