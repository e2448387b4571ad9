//! The same elements on other axes.

use super::owner::measure;
use super::{SubView, SubViewMut, ViewRef, Window};
use crate::base::{Error, ErrorKind, Result};
use crate::runtime::memory::Layout;
use crate::value::number::Element;

impl<T: Element, const N: usize> ViewRef<T, N> {
    /// Borrows the elements, in row-major order, with other extents. They must lie in that order in
    /// memory.
    pub fn reshape<const M: usize>(&self, extents: [usize; M]) -> Result<SubView<'_, T, M>> {
        let window = self.reshaped(extents)?;
        // SAFETY: the window has this view's elements, and this view stays borrowed.
        Ok(unsafe { SubView::new(window) })
    }

    /// As [`reshape`](Self::reshape), for writing.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// let mut x = View::<u8>::zeros(&space, "x", [6])?;
    /// fill(&space, &mut x.reshape_mut([2, 3])?.slice_mut((.., 0))?, 1)?;
    /// assert_eq!(x.to_vec()?, [1, 0, 0, 1, 0, 0]);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub fn reshape_mut<const M: usize>(
        &mut self,
        extents: [usize; M],
    ) -> Result<SubViewMut<'_, T, M>> {
        let window = self.reshaped(extents)?;
        // SAFETY: the window has this view's elements, and this view stays borrowed exclusively.
        Ok(unsafe { SubViewMut::new(window) })
    }

    /// The window of [`reshape`](Self::reshape).
    fn reshaped<const M: usize>(&self, extents: [usize; M]) -> Result<Window<T, M>> {
        let mismatch = |why: &str| {
            let message = format!("cannot reshape {self:?} to {extents:?}: {why}");
            Error::new(ErrorKind::ShapeMismatch, message)
        };
        let (len, _) = measure::<T>(self.label(), &extents)?;
        let own_len = self.len();
        if own_len != len {
            return Err(mismatch(&format!("it has {own_len} elements, not {len}")));
        }
        if !self.window.raw.is_contiguous() {
            return Err(mismatch(
                "it is not contiguous and row-major; `deep_copy` it into a view that is",
            ));
        }
        let strides = Layout::Right.strides(extents);
        Ok(self.window.reshaped(extents, strides))
    }

    /// The window of a grid of tiles. `M` is twice `N`.
    ///
    /// For example, a 4 × 6 view with strides `[6, 1]` has 2 × 2 tiles of 2 × 3. The result has
    /// extents `[2, 2, 2, 3]` and strides `[12, 3, 6, 1]`.
    fn tiled<const M: usize>(&self, tile: [usize; N]) -> Result<Window<T, M>> {
        let extents = self.extents();
        let strides = self.window.raw.strides;
        if (0..N).any(|axis| tile[axis] == 0 || !extents[axis].is_multiple_of(tile[axis])) {
            let message = format!(
                "cannot cut {self:?} into tiles of {tile:?}: a tile must divide the extents; slice \
                 or pad the view"
            );
            return Err(Error::new(ErrorKind::ShapeMismatch, message));
        }
        let mut tiled_extents = [0; M];
        let mut tiled_strides = [0; M];
        for axis in 0..N {
            // This axis goes from tile to tile. Any tile divides an extent of 0, so the step is
            // limited to the extent, or a huge tile could make the stride overflow.
            tiled_extents[axis] = extents[axis] / tile[axis];
            tiled_strides[axis] = strides[axis] * tile[axis].min(extents[axis]);
            // This one moves within a tile.
            tiled_extents[N + axis] = tile[axis];
            tiled_strides[N + axis] = strides[axis];
        }
        // For the same reason, the new extents may be too large for any view (invariant 5).
        measure::<T>(self.label(), &tiled_extents)?;
        Ok(self.window.reshaped(tiled_extents, tiled_strides))
    }
}

/// Declares `tiles` and `tiles_mut` for each rank, since a signature cannot say `2 * N`.
macro_rules! tiles {
    ($($rank:literal => $twice:literal,)*) => {$(
        impl<T: Element> ViewRef<T, $rank> {
            /// Borrows the view as a grid of tiles: the tile's indices come first, then those
            /// within it. The tile must divide the extents.
            pub fn tiles(&self, tile: [usize; $rank]) -> Result<SubView<'_, T, $twice>> {
                let window = self.tiled(tile)?;
                // SAFETY: the window has this view's elements, and this view stays borrowed.
                Ok(unsafe { SubView::new(window) })
            }

            /// As [`tiles`](Self::tiles), for writing. It lets each team own a tile.
            ///
            /// ```
            /// # use kokkos::prelude::*;
            /// # let space = Space::auto()?;
            /// let mut x = View::<usize>::zeros(&space, "x", [4])?;
            /// let mut tiles = x.tiles_mut([2])?;
            /// parallel_for("number", space.teams(2), team_kernel!(|team, t| {
            ///     team.for_each(0..2, |k| tiles[[t, k]] = t);
            /// }))?;
            /// assert_eq!(x.tiles([2])?.slice((1, ..))?.to_vec()?, [1, 1]);
            /// # Ok::<(), kokkos::Error>(())
            /// ```
            pub fn tiles_mut(&mut self, tile: [usize; $rank]) -> Result<SubViewMut<'_, T, $twice>> {
                let window = self.tiled(tile)?;
                // SAFETY: the window has each of this view's elements once, and this view stays
                // borrowed exclusively.
                Ok(unsafe { SubViewMut::new(window) })
            }
        }
    )*};
}
tiles! {
    1 => 2,
    2 => 4,
    3 => 6,
    4 => 8,
}
