//! A team's own arrays.

use crate::base::fault::SCRATCH_LABEL;
use crate::runtime::memory::Layout;
use crate::value::number::Element;
use crate::view::{OwnSpan, RawSpan, SharedSpan, Updates, ViewIndex};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::sync::{Arc, LazyLock};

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
        let mut elements = Vec::new();
        assert!(
            elements.try_reserve_exact(len).is_ok(),
            "there is no memory for scratch of {extents:?}"
        );
        // `resize` would run the user's `Clone`, which a device does not.
        elements.resize_with(len, || init);
        let raw = RawSpan {
            data: elements.as_mut_ptr(),
            extents,
            strides: Layout::Right.strides(extents),
            label: &*LABEL,
        };
        Scratch {
            raw,
            _elements: elements,
        }
    }
}

/// A scratch array on a CPU.
pub struct Scratch<T, const N: usize> {
    raw: RawSpan<T, N>,
    /// Owns the memory that `raw` points into.
    _elements: Vec<T>,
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
