//! Fields on a regular grid.

use super::document::{Document, Fields};
use crate::failure::invalid;
use kokkos::{Element, Error, ErrorKind, Result, ViewRef};
use std::fmt;
use std::path::Path;

/// Fields on a regular grid of one, two or three axes, which are saved as a `.vti` file for ParaView.
///
/// The axes of a view are x, y and z, in that order. So `u[[i, j]]` lies at `origin + [i, j] * spacing`.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("flow.vti");
/// let pressure = View::<f64, 2>::zeros(&space, "pressure", [200, 100])?;
/// let velocity = View::<[f32; 3], 2>::zeros(&space, "velocity", [200, 100])?;
/// kokkos_io::VtkImage::new([200, 100])
///     .spacing([0.01, 0.01])
///     .field("pressure", &pressure)?
///     .field("velocity", &velocity)?
///     .save(&path)?;
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "nothing is written until `save`"]
pub struct VtkImage<const N: usize> {
    extents: [usize; N],
    origin: [f64; N],
    spacing: [f64; N],
    has_cells: bool,
    fields: Fields,
}

/// The text of `values`, with `absent` for each of VTK's three axes that they lack.
fn for_three_axes<const N: usize>(values: [String; N], absent: &str) -> String {
    let value = |axis: usize| values.get(axis).map_or(absent, String::as_str);
    [0, 1, 2].map(value).join(" ")
}

impl<const N: usize> VtkImage<N> {
    /// A grid for views of these `extents`, with its origin at zero and a spacing of one.
    pub fn new(extents: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "an image has one, two or three axes") };
        Self {
            extents,
            origin: [0.0; N],
            spacing: [1.0; N],
            has_cells: false,
            fields: Fields::default(),
        }
    }

    /// Sets where the first point is, or the lowest corner of the first cell.
    pub fn origin(self, origin: [f64; N]) -> Self {
        Self { origin, ..self }
    }

    /// Sets the distance between neighbours on each axis.
    pub fn spacing(self, spacing: [f64; N]) -> Self {
        Self { spacing, ..self }
    }

    /// Makes each element the value of a whole cell, as in a finite-volume method. By default it is
    /// the value at a point, and ParaView interpolates between those.
    pub fn cells(self) -> Self {
        Self {
            has_cells: true,
            ..self
        }
    }

    /// Adds a copy of `view`, and waits for that.
    ///
    /// An element that is an array or a `Complex` has several components. A struct gives a field for
    /// each of its own, such as `state.density`, or just `density` if `name` is empty.
    pub fn field<T: Element>(mut self, name: &str, view: &ViewRef<T, N>) -> Result<Self> {
        let outcome = if view.extents() == self.extents {
            self.fields.add(name, view)
        } else {
            let message = format!("the image has the extents {:?}", self.extents);
            Err(Error::new(ErrorKind::ShapeMismatch, message))
        };
        outcome.map_err(|error| error.context(format!("cannot add {view:?} to an image")))?;
        Ok(self)
    }

    /// Writes the file. After an error, any file that was at `path` is unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let Self {
            extents,
            origin,
            spacing,
            ..
        } = self;
        let has_extents = extents
            .iter()
            .all(|extent| (1..i32::MAX as usize).contains(extent));
        let has_place =
            origin.iter().chain(spacing).all(|x| x.is_finite()) && !spacing.contains(&0.0);
        if !has_extents || !has_place {
            return Err(invalid(format!(
                "cannot save {}: an image of {extents:?} at {origin:?} with a spacing of {spacing:?} \
                 cannot be shown; give finite numbers, and no extent or spacing of zero",
                path.display()
            )));
        }
        // VTK gives the first and the last point of each axis. Cells lie between points.
        let last_point = |extent: usize| if self.has_cells { extent } else { extent - 1 };
        let bounds = for_three_axes(
            extents.map(|extent| format!("0 {}", last_point(extent))),
            "0 0",
        );
        let origin = for_three_axes(origin.map(|x| format!("{x:?}")), "0");
        let spacing = for_three_axes(spacing.map(|x| format!("{x:?}")), "1");

        let dataset = format!(r#"WholeExtent="{bounds}" Origin="{origin}" Spacing="{spacing}""#);
        let mut document = Document::new("ImageData", &dataset, &format!(r#"Extent="{bounds}""#));
        let tag = if self.has_cells {
            "CellData"
        } else {
            "PointData"
        };
        document.add(tag, self.fields.arrays());
        document.save(path, "vti")
    }
}

impl<const N: usize> fmt::Debug for VtkImage<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VtkImage")
            .field("extents", &self.extents)
            .field("fields", &self.fields.names())
            .finish_non_exhaustive()
    }
}
