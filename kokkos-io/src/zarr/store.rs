//! Reading checkpoints, and the Zarr arrays of others.

use super::array::Array;
use super::info::ArrayInfo;
use super::load::Load;
use super::metadata::{FILE_NAME, Node, read_text};
use super::names::{member_name, parts};
use super::piece::Piece;
use super::publish::latest;
use super::save_id::SaveId;
use super::threads::run_when_ready;
use super::tree::{entries, is_vacant};
use super::{Limits, version_2};
use crate::claims::Claim;
use crate::element::{Field, Structure};
use crate::failure::{cannot, damaged, invalid};
use crate::place::Place;
use crate::signature;
use kokkos::__private::companion::{Elements, HostTask, Internal, Placement};
use kokkos::{Element, Error, ErrorKind, ExecutionSpace, Result, Transfer, View, ViewRef};
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How many arrays the error for a wrong name lists.
const SUGGESTED_ARRAYS: usize = 20;

/// A Zarr group or array, of version 2 or 3, in a folder, open for reading.
///
/// Nodes have names such as `fields/u`, and the root's is `""`. If a checkpoint is replaced while
/// it is open, reads fail: they never mix two saves.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("data");
/// use kokkos_io::{ArrayOptions, Checkpoint, Store};
///
/// assert!(Store::open_if_exists(&path)?.is_none());
/// let zeros = Checkpoint::new(&path).zeros::<f64>("fields/u", &[2, 3], &ArrayOptions::new())?;
/// zeros.save(&space)?.wait()?;
/// let store = Store::open(&path)?;
/// assert_eq!(store.arrays()?, ["fields/u"]);
/// assert_eq!(store.load::<f64, 2>(&space, "fields/u")?.extents(), [2, 3]);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Store {
    place: Arc<Place>,
    /// Where the files are. That is `place`, unless a crash has left them in `.NAME.previous`.
    folder: PathBuf,
    /// The id of the checkpoint that it is or lies in. Other programs' stores have none.
    save_id: Option<SaveId>,
    limits: Limits,
}

impl Store {
    /// Opens the folder `path`, once this process's unfinished saves to it have ended.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::open_if_exists(path)?.ok_or_else(|| {
            let shown = path.display();
            let message = format!("cannot open {shown}: there is no such folder, or it is empty");
            Error::new(ErrorKind::Io, message)
        })
    }

    /// As [`open`](Self::open), but `None` if nothing has been saved there: what a program that
    /// resumes asks.
    pub fn open_if_exists(path: impl AsRef<Path>) -> Result<Option<Self>> {
        let shown = path.as_ref().display();
        let place = Arc::new(Place::of_folder(folder_meant_by(path.as_ref()))?);
        Claim::shared(place.clone()).wait_for_conflicts()?;
        let (folder, text) = find_root(&place.path)?;
        let save_id = match text {
            Some(text) => SaveId::around(&folder, &Node::parse(&text, &folder)?, &text),
            None if is_vacant(&folder) => return Ok(None),
            None if version_2::read(&folder)?.is_some() => None,
            None => {
                let unknown = "it is no folder with a zarr.json, .zarray or .zgroup, so no \
                               Zarr array or group";
                let why = signature::describe(&folder).unwrap_or(unknown);
                return Err(damaged(format!("cannot open {shown}: {why}")));
            }
        };
        Ok(Some(Self {
            place,
            folder,
            save_id,
            limits: Limits::default(),
        }))
    }

    /// Sets what each load may use. The loads of one store run in turn.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Passes on what was read, unless some of it may be from another save. An error is replaced
    /// too, since a file that has gone missing would otherwise be blamed on damage.
    fn unless_replaced<T>(&self, outcome: Result<T>) -> Result<T> {
        match &self.save_id {
            Some(save_id) if !save_id.is_current()? => Err(damaged(format!(
                "checkpoint {} was replaced after it was opened; open it again",
                self.place.path.display()
            ))),
            _ => outcome,
        }
    }

    /// The folder and the metadata of the node `name`.
    fn node(&self, name: &str) -> Result<(PathBuf, Node)> {
        let mut folder = self.folder.clone();
        folder.extend(parts(name)?);
        match self.unless_replaced(read_node(&folder))? {
            Some(node) => Ok((folder, node)),
            None => Err(self.no_such("node", name)),
        }
    }

    /// The error for a `name` that is no `what`. It lists some names that would have worked.
    fn no_such(&self, what: &str, name: &str) -> Error {
        let arrays = self.some_arrays(SUGGESTED_ARRAYS).unwrap_or_default();
        invalid(format!(
            "{} has no {what} `{name}`; its arrays include {arrays:?}",
            self.place.path.display()
        ))
    }

    fn array(&self, name: &str) -> Result<Array> {
        let (folder, node) = self.node(name)?;
        if !node.is_array() {
            return Err(self.no_such("array", name).context(format!(
                "`{name}` is a group, so name one of its arrays, or load it as the struct that \
                 has those as fields"
            )));
        }
        Array::open(&folder, &node)
            .map_err(|error| error.context(format!("cannot use the array in {}", folder.display())))
    }

    /// The names of all its arrays, in order.
    pub fn arrays(&self) -> Result<Vec<String>> {
        self.unless_replaced(self.some_arrays(usize::MAX))
    }

    /// The names of up to `most` of its arrays, in order.
    fn some_arrays(&self, most: usize) -> Result<Vec<String>> {
        let mut arrays = Vec::new();
        let mut unvisited = vec![String::new()];
        while arrays.len() < most
            && let Some(name) = unvisited.pop()
        {
            let folder = self.folder.join(&name);
            // An entry without metadata is no node. It may be a file, such as the metadata itself.
            let Some(node) = read_node(&folder)? else {
                continue;
            };
            if node.is_array() {
                arrays.push(name);
                continue;
            }
            for entry in entries(&folder).map_err(cannot("list", &folder))? {
                if let Some(part) = entry.file_name().to_str() {
                    unvisited.push(member_name(&name, part));
                }
            }
        }
        arrays.sort();
        Ok(arrays)
    }

    /// The attributes of the array or group `name`. Python's NaN and infinities are strings here.
    pub fn attributes(&self, name: &str) -> Result<Map<String, Value>> {
        self.node(name).map(|(_, node)| node.attributes())
    }

    /// The shape, type and chunks of the array `name`.
    pub fn info(&self, name: &str) -> Result<ArrayInfo> {
        self.array(name).map(|array| array.info)
    }

    /// The name of the array that holds each field of the elements of `name`, which are `T`s.
    fn arrays_of<T: Element>(&self, name: &str) -> Result<Vec<(String, Field)>> {
        let name = parts(name)?.join("/");
        let fields = Structure::of::<T>().fields();
        let is_struct = fields.iter().any(|field| !field.path.is_empty());
        if is_struct && self.node(&name)?.1.is_array() {
            return Err(invalid(format!(
                "`{name}` in {} is one array, but a view of structs or tuples needs a group with an \
                 array for each field",
                self.place.path.display()
            )));
        }
        let fields = fields.into_iter();
        Ok(fields
            .map(|field| (field.name_in(&name, "/"), field))
            .collect())
    }

    /// Loads the array `name` into a new view in the memory of `instance`, and waits for it.
    ///
    /// For elements that are structs, `name` is a group with an array for each field. Numbers are not
    /// converted, except that floats of 16 bits can be loaded as `f32`.
    pub fn load<T: Element, const N: usize>(
        &self,
        instance: &impl ExecutionSpace,
        name: &str,
    ) -> Result<View<T, N>> {
        let cannot_load = |error: Error, name: &str| {
            let path = self.place.path.display();
            error.context(format!("cannot load array `{name}` of {path}"))
        };
        // Every field is checked before any memory is taken. `read` checks that they agree.
        let mut extents = [0; N];
        for (array, field) in self.arrays_of::<T>(name)? {
            let info = self.info(&array)?;
            let checked = field
                .dtype
                .reading(&info.dtype)
                .and(field.extents_in(&info.shape));
            extents = checked.map_err(|error| cannot_load(error, &array))?;
        }
        let mut view =
            View::zeros(instance, name, extents).map_err(|error| cannot_load(error, name))?;
        self.read(instance, name, &mut view)?.wait()?;
        Ok(view)
    }

    /// Queues on `instance` the reading of the array `name` into `view`, which has its shape.
    pub fn read<E: ExecutionSpace, T: Element, const N: usize>(
        &self,
        instance: &E,
        name: &str,
        view: &mut ViewRef<T, N>,
    ) -> Result<Transfer> {
        for (array, field) in self.arrays_of::<T>(name)? {
            let shape = self.info(&array)?.shape;
            if shape != field.shape_in(&view.extents()) {
                let message = format!(
                    "cannot read array `{array}` of shape {shape:?} into {view:?}; use \
                     `read_region` for a part"
                );
                return Err(Error::new(ErrorKind::ShapeMismatch, message));
            }
        }
        self.read_region(instance, name, [0; N], view)
    }

    /// Queues on `instance` the reading into `view` of the box of the array `name` that starts at
    /// the index `first`.
    ///
    /// A wrong type or shape is an error at once, and leaves the view as it was.
    pub fn read_region<E: ExecutionSpace, T: Element, const N: usize>(
        &self,
        instance: &E,
        name: &str,
        first: [usize; N],
        view: &mut ViewRef<T, N>,
    ) -> Result<Transfer> {
        let elements = Elements::of(view);
        let mut loads = Vec::new();
        for (name, field) in self.arrays_of::<T>(name)? {
            let attempt = format!(
                "cannot read array `{name}` of {} into view `{}`",
                self.place.path.display(),
                view.label()
            );
            let piece = Piece::new(&first, field.column(&elements)?);
            let load = Load::plan(self.array(&name)?, piece, self.limits)
                .map_err(|error| error.context(&attempt))?;
            loads.push((load, attempt));
        }

        // SAFETY: the view is borrowed mutably, and a blocking host task is waited for below.
        let mut host_task = unsafe {
            HostTask::begin(
                instance.queue(Internal),
                format_args!("load {name}"),
                &[],
                &[Placement::of(view)],
            )
        }?;
        let transfer = host_task.handle();
        let is_blocking = host_task.is_blocking();
        // A load changes no file. Its claim is exclusive so that the loads of one store run in
        // turn, and together stay within one memory budget.
        Claim::exclusive(self.place.clone()).register(&mut host_task);

        let store = self.clone();
        run_when_ready(host_task, move |host_task| {
            host_task.start()?;
            for (load, attempt) in loads {
                // SAFETY: the host task may write the view, and has started.
                let outcome = unsafe { load.run() };
                store
                    .unless_replaced(outcome)
                    .map_err(|error| error.context(attempt))?;
            }
            Ok(())
        });
        transfer.waited_if(is_blocking, Internal)
    }
}

/// The node in `folder`, of either version of Zarr, if there is one.
fn read_node(folder: &Path) -> Result<Option<Node>> {
    match Node::read(folder)? {
        Some(node) => Ok(Some(node)),
        None => version_2::read(folder),
    }
}

/// `path`, or its folder if it names a file of metadata.
fn folder_meant_by(path: &Path) -> &Path {
    let is_metadata = path.ends_with(FILE_NAME)
        || version_2::FILE_NAMES
            .iter()
            .any(|name| path.ends_with(name));
    match path.parent() {
        Some(folder) if is_metadata && !path.is_dir() => {
            if folder.as_os_str().is_empty() {
                Path::new(".")
            } else {
                folder
            }
        }
        _ => path,
    }
}

/// The folder that has the latest copy of `path`, and the text of its metadata if it has any.
fn find_root(path: &Path) -> Result<(PathBuf, Option<Vec<u8>>)> {
    // Where folders cannot be exchanged, another process's save moves the checkpoint twice, and a
    // reader that follows it may be too late each time. So it tries a few times, lest a program
    // conclude that it has no checkpoint.
    for _ in 0..4 {
        let folder = latest(path);
        if let Some(text) = read_text(&folder)? {
            return Ok((folder, Some(text)));
        }
    }
    Ok((path.into(), None))
}
