//! NumPy's `.npy` files, each of which holds one array. npyz parses their headers.

mod header;
mod rearrange;

use crate::element::{Field, Structure};
use crate::failure::invalid;
use crate::replace::replace_file;
use crate::{File, signature};
use header::{Header, without_arrays};
use kokkos::{Element, Error, ExecutionSpace, Result, View, ViewRef};
use std::path::Path;

/// Writes `view` as a file that `numpy.load` reads, and waits for that. After an error, any file that
/// was at `path` is unchanged.
///
/// Elements that are arrays add axes at the end, and structs become NumPy's records.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("points.npy");
/// let points = View::from_slice(&space, "points", [2], &[[0.0, 1.0], [2.0, 3.0]])?;
/// kokkos_io::save_npy(&space, &path, &points)?;
/// let numbers = kokkos_io::load_npy::<f64, 2>(&space, &path)?;
/// assert_eq!((numbers.extents(), numbers.get([1, 0])?), ([2, 2], 2.0));
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn save_npy<T: Element, const N: usize>(
    instance: &impl ExecutionSpace,
    path: impl AsRef<Path>,
    view: &ViewRef<T, N>,
) -> Result<()> {
    let path = path.as_ref();
    let write = |draft: &Path| {
        let header = header::encode(&view.extents(), &Structure::of::<T>())?;
        let file = File::create(draft)?;
        file.write(
            instance,
            &*View::over("header", [header.len()], &header)?,
            0,
        )?;
        file.write(instance, view, header.len() as u64)?.wait()
    };
    replace_file(path, write).map_err(|error| {
        error.context(format!(
            "cannot save view `{}` as {}",
            view.label(),
            path.display()
        ))
    })
}

/// Loads a `.npy` file into a new view in the memory of `instance`, and waits for it.
///
/// The file may have any order of axes or bytes. The fields of a struct are found by their names.
/// Numbers are not converted, except that `float16` can be loaded as `f32`.
pub fn load_npy<T: Element, const N: usize>(
    instance: &impl ExecutionSpace,
    path: impl AsRef<Path>,
) -> Result<View<T, N>> {
    let path = path.as_ref();
    load(instance, path).map_err(cannot_load(path))
}

fn cannot_load(path: &Path) -> impl Fn(Error) -> Error {
    move |error| error.context(format!("cannot load {}", path.display()))
}

fn load<T: Element, const N: usize>(
    instance: &impl ExecutionSpace,
    path: &Path,
) -> Result<View<T, N>> {
    let file = File::open(path)?;
    // This waits for the transfers that are still writing the file.
    file.len()?;
    let header = Header::read(path)?;
    let (matches, extents) = rearrange::match_fields::<T, N>(&header)?;
    let label = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut view = View::zeros(instance, &label, extents)?;

    let structure = Structure::of::<T>();
    let (_, item) = without_arrays(&structure);
    let lies_alike =
        *item == header.structure && !header.is_column_major && !header.swapped.contains(&true);
    if lies_alike {
        file.read(instance, &mut view, header.offset)?.wait()?;
    } else if !view.is_empty() {
        rearrange::load(instance, path, &header, &matches, &mut view)?;
    }
    Ok(view)
}

/// For `kokkos inspect`: the shape of the array at `path` and Zarr's name for its numbers, unless
/// that is no NumPy file.
pub fn npy_info(path: &Path) -> Result<Option<(Vec<usize>, String)>> {
    let has_extension = path.extension().is_some_and(|extension| extension == "npy");
    if !has_extension && !signature::start_of(path).starts_with(signature::NUMPY) {
        return Ok(None);
    }
    let header = Header::read(path).map_err(cannot_load(path))?;
    match header.structure {
        Structure::Number(dtype) => Ok(Some((header.shape, dtype.to_string()))),
        records => {
            let names = Vec::from_iter(records.fields().iter().map(Field::dotted_name));
            let shown = path.display();
            Err(invalid(format!(
                "{shown} has records with the fields {names:?}; save the one to inspect by itself"
            )))
        }
    }
}
