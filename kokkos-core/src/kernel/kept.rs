//! How a kernel gets and keeps its captures, which may be tables larger than the stack.
//!
//! `kernel!` expands in the user's own function. If it copied the captures there, that function's
//! frame would get room for every move of them, and could overflow the stack before any code of
//! ours ran. So the macro only writes a closure that gathers them, as a [`Gathering`].
//! [`Kept::new`] calls that on a stack with enough room, and puts a large result on the heap. The
//! kernel that the user's function holds is then small, whatever it captures.

use super::{Captures, Signature};
use crate::base::stack::{Slots, with_room_for};
use std::marker::PhantomData;
use std::ops::Deref;

/// The size of the largest body that a kernel holds in place, which is enough for some thirty
/// views. A larger one costs its launch an allocation.
const INLINE_BYTES: usize = 2 << 10;

/// Captures of type `C`, which a closure will gather when the kernel is made.
pub struct Gathering<'a, C, G> {
    pub(super) gather: G,
    gives: PhantomData<Captures<'a, C>>,
}

impl<'a, C, G: FnOnce() -> Captures<'a, C>> Gathering<'a, C, G> {
    /// Keeps `gather` without calling it, so nothing is copied yet.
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
    /// Calls `make` on a stack that has room for its result, and keeps that.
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
