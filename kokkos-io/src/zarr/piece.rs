//! A view, and its place in a stored array.

use super::grid::Area;
use crate::element::Column;
use kokkos::{Error, ErrorKind, Result};

/// One field of a view, and the box of an array that it is saved to or loaded from.
#[derive(Clone)]
pub(super) struct Piece {
    pub(super) area: Area,
    pub(super) column: Column,
}

impl Piece {
    /// `first` is the index of the view's first element. It leaves out the axes within an element.
    pub(super) fn new(first: &[usize], column: Column) -> Self {
        let mut area = Area::whole(column.extents());
        area.first[..first.len()].copy_from_slice(first);
        Self { area, column }
    }

    /// The numbers at `area` of the array, which lies within this piece.
    pub(super) fn part(&self, area: &Area) -> Column {
        self.column
            .part(&area.first_within(&self.area), &area.extents)
    }

    /// Fails unless it lies within an array of `shape`, and has whole elements of that.
    pub(super) fn check_shape(&self, shape: &[usize]) -> Result<()> {
        let Area { first, extents } = &self.area;
        let inner = &extents[extents.len() - self.column.inner_rank..];
        let message = if extents.len() != shape.len() {
            format!(
                "a view of {extents:?} has other axes than the array's shape of {shape:?}; `reshape` it"
            )
        } else if !self.area.lies_within(shape) {
            format!(
                "a view of {extents:?} at {first:?} does not lie within the array's shape of {shape:?}"
            )
        } else if !shape.ends_with(inner) {
            format!(
                "the view's elements are arrays of {inner:?}, but the array's shape is {shape:?}"
            )
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::ShapeMismatch, message))
    }
}
