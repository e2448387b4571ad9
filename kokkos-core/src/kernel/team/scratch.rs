//! A team's own arrays.

use crate::base::fault::SCRATCH_LABEL;
use crate::runtime::memory::Layout;
use crate::value::number::Element;
use crate::view::{OwnSpan, RawSpan, SharedSpan, Updates, ViewIndex};
use std::alloc;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock};

/// The size of the widest vectors.
const VECTOR_BYTES: usize = 64;
/// A smaller array does not repay the allocator's time to align it for those.
const MIN_ALIGNED_BYTES: usize = 1024;

/// What a fault calls a scratch array, which has no label of its own.
static LABEL: LazyLock<Arc<str>> = LazyLock::new(|| SCRATCH_LABEL.into());

/// Carries a scratch array's element type from the body, where rustc infers it, to the launch.
pub struct ScratchType<T>(PhantomData<fn() -> T>);

impl<T> Clone for ScratchType<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ScratchType<T> {}

impl<T> ScratchType<T> {
    /// One whose type is yet to be inferred.
    pub const UNKNOWN: Self = Self(PhantomData);

    /// The size in bytes of an array of these extents, or `usize::MAX` if that overflows.
    #[inline]
    pub fn bytes(self, extents: &[usize]) -> usize {
        extents.iter().fold(size_of::<T>(), |bytes, &extent| {
            bytes.saturating_mul(extent)
        })
    }

    /// Runs `team.scratch`: makes an array in which every element is `init`.
    #[inline(always)]
    #[track_caller]
    pub fn make<const N: usize>(self, extents: [usize; N], init: T) -> Scratch<T, N>
    where
        T: Element,
    {
        const {
            assert!(
                size_of::<T>() > 0,
                "scratch cannot hold a type of size zero"
            )
        };
        let len = self.bytes(&extents) / size_of::<T>();
        let Some(room) = Room::new::<T>(len) else {
            // A message borrows its arguments, and the optimiser forgets the value of what is lent.
            let copy: [usize; N] = std::array::from_fn(|axis| extents[axis]);
            panic!("there is no memory for scratch of {copy:?}");
        };
        let data = room.start.as_ptr().cast::<T>();
        for position in 0..len {
            // SAFETY: there is room for so many elements.
            unsafe { data.add(position).write(init) };
        }
        let raw = RawSpan {
            data,
            extents,
            strides: Layout::Right.strides(extents),
            label: &*LABEL,
        };
        Scratch { raw, _room: room }
    }
}

/// The memory of one scratch array.
///
/// It calls the allocator itself. The optimiser then knows that no view overlaps it, which a `Vec`
/// that reports its failures would hide.
struct Room {
    start: NonNull<u8>,
    layout: alloc::Layout,
}

impl Room {
    /// Room for `len` elements, whose size is not zero, if there is so much memory.
    #[inline(always)]
    fn new<T>(len: usize) -> Option<Self> {
        // An allocation cannot be empty.
        let mut layout = alloc::Layout::array::<T>(len.max(1)).ok()?;
        if layout.size() >= MIN_ALIGNED_BYTES {
            layout = layout.align_to(VECTOR_BYTES).ok()?;
        }
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) })?;
        Some(Self { start, layout })
    }
}

impl Drop for Room {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `new` has allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}

/// A scratch array on a CPU.
pub struct Scratch<T, const N: usize> {
    raw: RawSpan<T, N>,
    /// Owns the memory that `raw` points into.
    _room: Room,
}

impl<T, const N: usize> Scratch<T, N> {
    crate::view::shape_methods!();

    /// The form that takes stores and atomics. One thread runs the team, so they are plain
    /// accesses.
    #[inline(always)]
    pub fn shared(&mut self) -> SharedSpan<'_, T, N> {
        // SAFETY: the array is borrowed exclusively, by a body that starts no thread.
        unsafe { SharedSpan::new(self.raw, Updates::SCRATCH) }
    }
}

impl<T, I: ViewIndex<N>, const N: usize> Index<I> for Scratch<T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        // SAFETY: the array owns its elements, the label is static, and the offset is in bounds.
        unsafe { &*self.raw.data.add(self.raw.offset(index)) }
    }
}

impl<T, I: ViewIndex<N>, const N: usize> IndexMut<I> for Scratch<T, N> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        // SAFETY: as for `index`.
        unsafe { &mut *self.raw.data.add(self.raw.offset(index)) }
    }
}

/// The type of a scratch array in the probe. A device treats it as any other span.
pub(super) type ScratchShadow<T, const N: usize> = OwnSpan<'static, T, N>;
