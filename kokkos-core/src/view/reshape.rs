//! The same elements on other axes.

use super::owner::measure;
use super::{SubView, SubViewMut, ViewRef, Window};
use crate::base::{Error, ErrorKind, Result};
use crate::runtime::memory::Layout;
use crate::value::number::Element;

impl<T: Element, const N: usize> ViewRef<T, N> {
    /// Borrows the elements, in row-major order, with other extents. They must lie in that order in memory.
    pub fn reshape<const M: usize>(&self, extents: [usize; M]) -> Result<SubView<'_, T, M>> {
        // SAFETY: the window has this view's elements, and this view stays borrowed.
        self.reshaped(extents)
            .map(|window| unsafe { SubView::new(window) })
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
        // SAFETY: the window has this view's elements, and this view stays borrowed exclusively.
        self.reshaped(extents)
            .map(|window| unsafe { SubViewMut::new(window) })
    }

    fn reshaped<const M: usize>(&self, extents: [usize; M]) -> Result<Window<T, M>> {
        let (len, _) = measure::<T>(self.label(), &extents)?;
        let why = match self.len() {
            own if own != len => format!("it has {own} elements, not {len}"),
            _ if !self.window.raw.is_contiguous() => {
                "it is not contiguous and row-major; `deep_copy` it into a view that is".into()
            }
            _ => {
                return Ok(self
                    .window
                    .reshaped(extents, Layout::Right.strides(extents)));
            }
        };
        Err(Error::new(
            ErrorKind::ShapeMismatch,
            format!("cannot reshape {self:?} to {extents:?}: {why}"),
        ))
    }

    /// `M` is twice `N`.
    fn tiled<const M: usize>(&self, tile: [usize; N]) -> Result<Window<T, M>> {
        let (extents, strides) = (self.extents(), self.window.raw.strides);
        if (0..N).any(|axis| tile[axis] == 0 || !extents[axis].is_multiple_of(tile[axis])) {
            let message = format!(
                "cannot cut {self:?} into tiles of {tile:?}: a tile must divide the extents; slice or pad the view"
            );
            return Err(Error::new(ErrorKind::ShapeMismatch, message));
        }
        let axes: [(usize, usize); M] = std::array::from_fn(|axis| match axis.checked_sub(N) {
            // Only an empty view has a tile that is larger than itself.
            None => (
                extents[axis] / tile[axis],
                strides[axis] * tile[axis].min(extents[axis]),
            ),
            Some(axis) => (tile[axis], strides[axis]),
        });
        measure::<T>(self.label(), &axes.map(|(extent, _)| extent))?;
        Ok(self.window.reshaped(
            axes.map(|(extent, _)| extent),
            axes.map(|(_, stride)| stride),
        ))
    }
}

macro_rules! tiles {
    ($($rank:literal $twice:literal;)*) => {$(
        impl<T: Element> ViewRef<T, $rank> {
            /// Borrows the view as a grid of tiles: the tile's indices come first, then those within it.
            /// The tile must divide the extents.
            pub fn tiles(&self, tile: [usize; $rank]) -> Result<SubView<'_, T, $twice>> {
                // SAFETY: the window has this view's elements, and this view stays borrowed.
                self.tiled(tile).map(|window| unsafe { SubView::new(window) })
            }

            /// As [`tiles`](Self::tiles), for writing. It lets each team own a tile.
            ///
            /// ```
            /// # use kokkos::prelude::*;
            /// # let space = Space::auto()?;
            /// let mut x = View::<usize>::zeros(&space, "x", [4])?;
            /// let mut tiles = x.tiles_mut([2])?;
            /// parallel_for("number", space.teams(2), team_kernel!(|team, t| team.for_each(0..2, |k| tiles[[t, k]] = t)))?;
            /// assert_eq!(x.tiles([2])?.slice((1, ..))?.to_vec()?, [1, 1]);
            /// # Ok::<(), kokkos::Error>(())
            /// ```
            pub fn tiles_mut(&mut self, tile: [usize; $rank]) -> Result<SubViewMut<'_, T, $twice>> {
                // SAFETY: the window has each of this view's elements once, and this view stays borrowed exclusively.
                self.tiled(tile).map(|window| unsafe { SubViewMut::new(window) })
            }
        }
    )*};
}
tiles!(1 2; 2 4; 3 6; 4 8;);
