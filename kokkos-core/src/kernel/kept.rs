//! How a kernel gets and keeps its captures, which may be tables larger than the stack.
//!
//! `kernel!` expands in the user's own function, whose frame would get a slot for every move of them. So it
//! only says how to gather them, and the kernel that it gives has the same small size whatever it holds.

use super::{Captures, Signature};
use crate::base::stack::{Slots, with_room_for};
use std::marker::PhantomData;
use std::ops::Deref;

/// A larger body costs its launch an allocation. This is enough for some thirty views.
const INLINE_BYTES: usize = 2 << 10;

/// Captures of type `C`, which a closure will gather when the kernel is made.
pub struct Gathering<'a, C, G> {
    pub(super) gather: G,
    gives: PhantomData<Captures<'a, C>>,
}

impl<'a, C, G: FnOnce() -> Captures<'a, C>> Gathering<'a, C, G> {
    /// Nothing is copied yet.
    #[inline(always)]
    pub fn new(gather: G) -> Self {
        Self {
            gather,
            gives: PhantomData,
        }
    }

    /// The signature of a body over these captures.
    #[inline(always)]
    pub fn signature<T, const R: usize>(&self) -> Signature<C, T, R> {
        Signature(PhantomData)
    }
}

/// A kernel's body. It is never dropped, since captures own nothing.
pub(crate) struct Kept<J>(Slots<J, 1, INLINE_BYTES>);

impl<J> Kept<J> {
    #[inline]
    pub(super) fn new(make: impl FnOnce() -> J) -> Self {
        let mut slots = Slots::uninit();
        with_room_for::<J, _>(
            #[inline(always)]
            || {
                slots[0].write(make());
            },
        );
        Self(slots)
    }
}

impl<J> Deref for Kept<J> {
    type Target = J;

    #[inline(always)]
    fn deref(&self) -> &J {
        // SAFETY: `new` has written it.
        unsafe { self.0[0].assume_init_ref() }
    }
}
