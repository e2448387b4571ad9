//! The names of axes. xarray opens a group only if every axis of its arrays has one, and if axes
//! of one name have one extent.

use crate::element::Field;
use crate::failure::invalid;
use kokkos::Result;
use std::collections::HashMap;

/// The name of each axis of `field`, in a view of `rank` that is stored under `parts`. The user has
/// perhaps `given` some.
///
/// For the field `position: [f64; 3]` of the view `particles`, the default is `particles_axis0` and
/// `position_axis1`. So all the fields of a view share its axes.
pub(super) fn names(
    given: Option<&[String]>,
    parts: &[&str],
    rank: usize,
    field: &Field,
) -> Vec<String> {
    let view = parts.last().copied().unwrap_or("root");
    let owner_of_inner = field.path.last().map_or(view, String::as_str);
    let name = |axis: usize| match given.and_then(|given| given.get(axis)) {
        Some(name) if !name.is_empty() => name.clone(),
        _ if axis < rank => format!("{view}_axis{axis}"),
        _ => format!("{owner_of_inner}_axis{axis}"),
    };
    (0..rank + field.inner.len()).map(name).collect()
}

/// Fails unless `given` names the axes of a view of `rank`, and perhaps those within its `fields`.
pub(super) fn check_count(given: &[String], rank: usize, fields: &[Field]) -> Result<()> {
    let most_inner = fields.iter().map(|field| field.inner.len()).max();
    if (rank..=rank + most_inner.unwrap_or(0)).contains(&given.len()) {
        return Ok(());
    }
    Err(invalid(format!(
        "the names {given:?} do not suit its {rank} axes; give one for each"
    )))
}

/// The extent of each named axis of each group, and the first array that has that axis.
#[derive(Default)]
pub(super) struct Extents(HashMap<(String, String), (usize, String)>);

impl Extents {
    /// Adds the axes of `array`, unless its group has one of them with another extent.
    pub(super) fn add(&mut self, array: &str, axes: &[String], shape: &[usize]) -> Result<()> {
        let (group, _) = array.rsplit_once('/').unwrap_or_default();
        for (axis, &extent) in axes.iter().zip(shape) {
            let entry = self.0.entry((group.into(), axis.clone()));
            let (known, first) = entry.or_insert((extent, array.into()));
            if *known != extent && first == array {
                return Err(invalid(format!(
                    "two of its axes are named `{axis}`; give each its own name"
                )));
            }
            if *known != extent {
                return Err(invalid(format!(
                    "its axis `{axis}` has the extent {extent}, but that of `{first}` has {known}, \
                     which xarray would refuse; give one of them another name"
                )));
            }
        }
        Ok(())
    }
}
