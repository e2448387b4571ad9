//! Lets the CPU's copy of a kernel see the value of a constant, and not only a capture of it.
//!
//! In `kernel!(|i| x[i] = i % WIDTH)`, `WIDTH` is probably a `const`, and an optimiser that sees
//! its value can avoid the division. But it may be a variable, and the macro cannot tell. So the
//! macro captures the name as usual, makes a `Folded::new(|| &WIDTH)` as well, and has the body use
//! [`Folded::or`], which picks between the two at compile time.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

/// Stands for a closure `F` that borrows a capitalised name.
///
/// If the name is a `const` or a `static`, the closure captures nothing and so has no size.
/// Otherwise the name is a variable. The kernel may outlive that, and must use only its capture.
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
        // SAFETY: the closure is `Copy` and has no size, and `new` saw one.
        let closure = unsafe { NonNull::<F>::dangling().as_ref() };
        let constant = std::ptr::from_ref(closure());
        // SAFETY: the closure captures nothing, so what it returns lives for ever. The two types
        // are the same.
        unsafe { &*constant.cast() }
    }
}
