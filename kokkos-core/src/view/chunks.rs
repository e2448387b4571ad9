//! Disjoint parts along the first axis.

use super::{SubView, SubViewMut, ViewRef, Window};
use crate::value::number::Element;
use std::marker::PhantomData;

/// Cuts windows off the front of another.
struct Cutter<T, const N: usize> {
    /// What has not been handed out yet.
    rest: Window<T, N>,
    /// The extent of a whole chunk on the first axis.
    len: usize,
}

impl<T, const N: usize> std::fmt::Debug for Cutter<T, N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at a time of {:?}", self.len, self.rest.raw.extents)
    }
}

impl<T: Element, const N: usize> Cutter<T, N> {
    #[track_caller]
    fn new(view: &ViewRef<T, N>, len: usize) -> Self {
        const { assert!(N > 0, "a view of rank 0 has no axis to cut into chunks") };
        assert!(
            len > 0,
            "cannot cut view `{}` into chunks of length 0",
            view.label()
        );
        Self {
            rest: view.window,
            len,
        }
    }

    /// The number of chunks that are left.
    fn remaining(&self) -> usize {
        self.rest.raw.extents[0].div_ceil(self.len)
    }

    /// Takes the next chunk, unless nothing is left.
    fn cut(&mut self) -> Option<Window<T, N>> {
        let extent = self.rest.raw.extents[0];
        if extent == 0 {
            return None;
        }
        let taken = self.len.min(extent);
        let chunk = self.rest.narrowed(0, 0..taken);
        self.rest = self.rest.narrowed(0, taken..extent);
        Some(chunk)
    }
}

/// The iterator of [`ViewRef::chunks`].
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let x = View::<f64>::zeros(&space, "x", [5])?;
/// assert_eq!(Vec::from_iter(x.chunks(2).map(|chunk| chunk.len())), [2, 2, 1]);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Debug)]
pub struct Chunks<'a, T, const N: usize = 1>(Cutter<T, N>, PhantomData<&'a T>);

/// The iterator of [`ViewRef::chunks_mut`].
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::<usize>::zeros(&space, "x", [4])?;
/// let parts = partition_space(&space, 2)?;
/// for (number, (mut chunk, part)) in x.chunks_mut(2).zip(&parts).enumerate() {
///     fill(part, &mut chunk, number)?;
/// }
/// assert_eq!(x.to_vec()?, [0, 0, 1, 1]);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Debug)]
pub struct ChunksMut<'a, T, const N: usize = 1>(Cutter<T, N>, PhantomData<&'a mut T>);

macro_rules! chunk_iterator {
    ($chunks:ident, $subview:ident) => {
        impl<'a, T: Element, const N: usize> Iterator for $chunks<'a, T, N> {
            type Item = $subview<'a, T, N>;

            fn next(&mut self) -> Option<Self::Item> {
                let window = self.0.cut()?;
                // SAFETY: the view is borrowed for `'a`, and each of its parts is handed out once.
                Some(unsafe { $subview::new(window) })
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                let remaining = self.0.remaining();
                (remaining, Some(remaining))
            }
        }

        impl<T: Element, const N: usize> ExactSizeIterator for $chunks<'_, T, N> {}
    };
}
chunk_iterator!(Chunks, SubView);
chunk_iterator!(ChunksMut, SubViewMut);

impl<T: Element, const N: usize> ViewRef<T, N> {
    /// Parts of `len` indices along the first axis; the last may be shorter. Panics if `len` is 0.
    #[track_caller]
    pub fn chunks(&self, len: usize) -> Chunks<'_, T, N> {
        Chunks(Cutter::new(self, len), PhantomData)
    }

    /// As [`chunks`](Self::chunks), for writing. Work on different chunks overlaps.
    #[track_caller]
    pub fn chunks_mut(&mut self, len: usize) -> ChunksMut<'_, T, N> {
        ChunksMut(Cutter::new(self, len), PhantomData)
    }
}
