//! Arrays that take a fixed amount of stack, however large their elements are.

use std::alloc;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

/// An array `[MaybeUninit<T>; LEN]` that lies within this value if it fits into `BYTES`, and else
/// on the heap.
pub(crate) struct Slots<T, const LEN: usize, const BYTES: usize> {
    inline: Inline<BYTES>,
    /// It is there exactly if the array does not fit into `inline`.
    heap: Option<HeapBlock>,
    values: PhantomData<T>,
}

/// The room within a [`Slots`]. It is an array of `MaybeUninit` and not a `MaybeUninit` of an
/// array, which the compiler would fill with zeros.
#[repr(C, align(16))]
struct Inline<const BYTES: usize>([MaybeUninit<u8>; BYTES]);

/// The room on the heap. It does not name `T`, so that the borrows in a `T` may end before the
/// slots are dropped.
struct HeapBlock {
    start: NonNull<u8>,
    layout: alloc::Layout,
}

// SAFETY: it only owns memory. What is in there is the concern of `Slots::values`.
unsafe impl Send for HeapBlock {}
// SAFETY: as above.
unsafe impl Sync for HeapBlock {}

impl HeapBlock {
    fn new(wanted: alloc::Layout) -> Self {
        // The allocator must not be asked for no bytes.
        let bytes = wanted.size().max(1);
        let layout = alloc::Layout::from_size_align(bytes, wanted.align()).expect("one byte fits");
        // SAFETY: the layout is not empty.
        let start = unsafe { alloc::alloc(layout) };
        let Some(start) = NonNull::new(start) else {
            alloc::handle_alloc_error(layout);
        };
        Self { start, layout }
    }
}

impl Drop for HeapBlock {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

impl<T, const LEN: usize, const BYTES: usize> Slots<T, LEN, BYTES> {
    const IS_INLINE: bool =
        size_of::<[T; LEN]>() <= BYTES && align_of::<T>() <= align_of::<Inline<BYTES>>();

    #[inline(always)]
    pub(crate) fn uninit() -> Self {
        let heap = if Self::IS_INLINE {
            None
        } else {
            Some(HeapBlock::new(alloc::Layout::new::<[T; LEN]>()))
        };
        Self {
            inline: Inline([const { MaybeUninit::uninit() }; BYTES]),
            heap,
            values: PhantomData,
        }
    }
}

impl<T, const LEN: usize, const BYTES: usize> Deref for Slots<T, LEN, BYTES> {
    type Target = [MaybeUninit<T>; LEN];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        // Testing the constant lets the compiler drop this branch for an inline array.
        let start = match &self.heap {
            Some(block) if !Self::IS_INLINE => block.start.as_ptr().cast_const(),
            _ => self.inline.0.as_ptr().cast(),
        };
        // SAFETY: `uninit` chose a place with the array's size and alignment, and any bytes are
        // valid in it.
        unsafe { &*start.cast() }
    }
}

impl<T, const LEN: usize, const BYTES: usize> DerefMut for Slots<T, LEN, BYTES> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        let start = match &self.heap {
            Some(block) if !Self::IS_INLINE => block.start.as_ptr(),
            _ => self.inline.0.as_mut_ptr().cast(),
        };
        // SAFETY: as in `deref`.
        unsafe { &mut *start.cast() }
    }
}
