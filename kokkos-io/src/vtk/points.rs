//! Fields on scattered points.

use super::document::{DataArray, Document, Fields};
use crate::dtype::{Dtype, Kind};
use crate::failure::invalid;
use kokkos::{Element, Error, ErrorKind, Result, ViewRef};
use std::fmt;
use std::path::Path;

/// Particles, or other points with fields, which are saved as a `.vtp` file for ParaView.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("particles.vtp");
/// use kokkos_io::VtkPoints;
///
/// let positions = View::from_slice(&space, "positions", [2], &[[0.0, 0.0, 0.0], [1.0, 2.0, 3.0]])?;
/// let masses = View::from_slice(&space, "masses", [2], &[1.0, 4.0])?;
/// VtkPoints::new(&positions)?.field("mass", &masses)?.save(&path)?;
///
/// #[derive(Clone, Copy, Element)]
/// struct Particle { position: [f32; 2], charge: f32 }
/// let particles = View::<Particle>::zeros(&space, "particles", [100])?;
/// VtkPoints::from_structs(&particles, "position")?.save(&path)?;
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "nothing is written until `save`"]
pub struct VtkPoints {
    count: usize,
    /// It has three components.
    positions: DataArray,
    fields: Fields,
}

/// An array of 64-bit integers.
fn integers(name: &str, values: impl Iterator<Item = usize>) -> DataArray {
    DataArray {
        name: name.into(),
        dtype: Dtype {
            kind: Kind::Signed,
            size: 8,
        },
        components: 1,
        bytes: values
            .flat_map(|value| (value as i64).to_ne_bytes())
            .collect(),
    }
}

impl VtkPoints {
    /// Points at a copy of `positions`, whose elements are arrays or `Vector`s of up to three floats.
    pub fn new<T: Element>(positions: &ViewRef<T>) -> Result<Self> {
        Self::with_positions(positions, &DataArray::all_of("", positions)?, "")
    }

    /// Points with a copy of all the fields of these `structs`. The one named `position` says where
    /// each is.
    pub fn from_structs<T: Element>(structs: &ViewRef<T>, position: &str) -> Result<Self> {
        let mut fields = Fields::default();
        fields.add("", structs)?;
        let points = Self::with_positions(structs, fields.arrays(), position)?;
        Ok(Self { fields, ..points })
    }

    /// Points with no fields, at the array of this `name` among the `arrays` of `view`.
    fn with_positions<T: Element>(
        view: &ViewRef<T>,
        arrays: &[DataArray],
        name: &str,
    ) -> Result<Self> {
        let refuse = |why: String| invalid(format!("cannot take positions from {view:?}: {why}"));
        let Some(given) = arrays.iter().find(|array| array.name == name) else {
            let names = Vec::from_iter(arrays.iter().map(|array| &array.name));
            return Err(refuse(format!(
                "give `VtkPoints::from_structs` one of its fields {names:?}"
            )));
        };
        if given.dtype.kind != Kind::Float || !(1..=3).contains(&given.components) {
            let DataArray {
                components, dtype, ..
            } = given;
            return Err(refuse(format!(
                "each has {components} of {dtype}, and not one to three floats"
            )));
        }
        // VTK's points always have three coordinates.
        let size = given.dtype.size;
        let mut bytes = Vec::new();
        for position in given.bytes.chunks_exact(given.components * size) {
            bytes.extend_from_slice(position);
            bytes.resize(bytes.len().next_multiple_of(3 * size), 0);
        }
        Ok(Self {
            count: view.len(),
            positions: DataArray {
                name: "Points".into(),
                dtype: given.dtype,
                components: 3,
                bytes,
            },
            fields: Fields::default(),
        })
    }

    /// Adds a copy of `view`, which has an element for each point, as [`VtkImage::field`] does.
    ///
    /// [`VtkImage::field`]: super::VtkImage::field
    pub fn field<T: Element>(mut self, name: &str, view: &ViewRef<T>) -> Result<Self> {
        let outcome = if view.len() == self.count {
            self.fields.add(name, view)
        } else {
            let message = format!("there are {} of those", self.count);
            Err(Error::new(ErrorKind::ShapeMismatch, message))
        };
        outcome.map_err(|error| error.context(format!("cannot add {view:?} to points")))?;
        Ok(self)
    }

    /// Writes the file. After an error, any file that was at `path` is unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let count = self.count;
        // ParaView draws only cells, so each point is also a cell of its own.
        let cells = [
            integers("connectivity", 0..count),
            integers("offsets", 1..count + 1),
        ];
        let piece = format!(r#"NumberOfPoints="{count}" NumberOfVerts="{count}""#);
        let mut document = Document::new("PolyData", "", &piece);
        document.add("PointData", self.fields.arrays());
        document.add("Points", std::slice::from_ref(&self.positions));
        document.add("Verts", &cells);
        document.save(path.as_ref(), "vtp")
    }
}

impl fmt::Debug for VtkPoints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VtkPoints")
            .field("count", &self.count)
            .field("fields", &self.fields.names())
            .finish_non_exhaustive()
    }
}
