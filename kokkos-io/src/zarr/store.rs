//! Reading checkpoints, and the Zarr arrays of others.

use super::array::{Array, ArrayInfo};
use super::grid::Area;
use super::metadata::{FILE_NAME, Node, read_text};
use super::names::parts;
use super::publish::latest;
use super::save_id::SaveId;
use super::threads::{run_on_threads, run_when_ready};
use super::tree::{entries, is_vacant};
use super::{Limits, Storable};
use crate::claims::Claim;
use crate::failure::{cannot, damaged, invalid};
use crate::place::Place;
use kokkos::__private::companion::{Elements, HostMemory, HostTask, Internal, Placement};
use kokkos::{Error, ErrorKind, ExecutionSpace, Result, Transfer, View, ViewRef};
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A Zarr v3 group or array in a folder, open for reading.
///
/// Nodes have names such as `fields/u`, and the root's is `""`. If a checkpoint is replaced while it is open,
/// reads fail: they never mix two saves.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("data");
/// use kokkos_io::{ArrayOptions, Checkpoint, Store};
///
/// assert!(Store::open_if_exists(&path)?.is_none());
/// Checkpoint::new(&path).zeros::<f64>("fields/u", &[2, 3], &ArrayOptions::new())?.save(&space)?.wait()?;
/// let store = Store::open(&path)?;
/// assert_eq!(store.arrays()?, ["fields/u"]);
/// assert_eq!(store.load::<f64, 2>(&space, "fields/u")?.extents(), [2, 3]);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Store {
    place: Arc<Place>,
    folder: PathBuf,
    /// That of the checkpoint that it is or lies in.
    save_id: Option<SaveId>,
    limits: Limits,
}

impl Store {
    /// Opens the folder `path`, once this process's unfinished saves to it have ended.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_if_exists(&path)?.ok_or_else(|| {
            Error::new(
                ErrorKind::Io,
                format!(
                    "cannot open {}: there is no such folder, or it is empty",
                    path.as_ref().display()
                ),
            )
        })
    }

    /// As [`open`](Self::open), but `None` if nothing has been saved there: what a program that resumes asks.
    pub fn open_if_exists(path: impl AsRef<Path>) -> Result<Option<Self>> {
        let shown = path.as_ref().display();
        let place = Arc::new(Place::of_folder(path.as_ref())?);
        Claim::whole(place.clone(), false).wait_for_conflicts()?;
        let (folder, text) = find_root(&place.path)?;
        let Some(text) = text else {
            let why = if is_vacant(&folder) {
                return Ok(None);
            } else if [".zarray", ".zgroup"]
                .iter()
                .any(|name| folder.join(name).exists())
            {
                "it is Zarr v2; convert it to v3".into()
            } else {
                format!("it is no folder with a {FILE_NAME}, so no Zarr v3 array or group")
            };
            return Err(damaged(format!("cannot open {shown}: {why}")));
        };
        let save_id = SaveId::around(&folder, &Node::parse(&text, &folder)?, &text);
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

    /// Passes on what was read, unless some of it may be from another save.
    fn unless_replaced<T>(&self, outcome: Result<T>) -> Result<T> {
        match &self.save_id {
            Some(save_id) if !save_id.is_intact()? => Err(damaged(format!(
                "checkpoint {} was replaced after it was opened; open it again",
                self.place.path.display()
            ))),
            _ => outcome,
        }
    }

    fn node(&self, name: &str) -> Result<(PathBuf, Node)> {
        let folder = parts(name)?
            .iter()
            .fold(self.folder.clone(), |folder, part| folder.join(part));
        match self.unless_replaced(Node::read(&folder))? {
            Some(node) => Ok((folder, node)),
            None => Err(self.no_such("node", name)),
        }
    }

    fn no_such(&self, what: &str, name: &str) -> Error {
        let arrays = self.some_arrays(20).unwrap_or_default();
        invalid(format!(
            "{} has no {what} `{name}`; its arrays include {arrays:?}",
            self.place.path.display()
        ))
    }

    fn array(&self, name: &str) -> Result<Array> {
        let (folder, node) = self.node(name)?;
        if !node.is_array() {
            return Err(self.no_such("array", name));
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
            let Some(node) = Node::read(&folder)? else {
                continue;
            };
            if node.is_array() {
                arrays.push(name);
                continue;
            }
            let prefix = if name.is_empty() { name } else { name + "/" };
            for entry in entries(&folder).map_err(cannot("list", &folder))? {
                unvisited.extend(
                    entry
                        .file_name()
                        .to_str()
                        .map(|member| format!("{prefix}{member}")),
                );
            }
        }
        arrays.sort();
        Ok(arrays)
    }

    /// The attributes of the array or group `name`.
    pub fn attributes(&self, name: &str) -> Result<Map<String, Value>> {
        self.node(name).map(|(_, node)| node.attributes())
    }

    /// The shape, type and chunks of the array `name`.
    pub fn info(&self, name: &str) -> Result<ArrayInfo> {
        self.array(name).map(|array| array.info)
    }

    /// Loads the array `name` into a new view in the memory of `instance`, and waits for it.
    pub fn load<T: Storable, const N: usize>(
        &self,
        instance: &impl ExecutionSpace,
        name: &str,
    ) -> Result<View<T, N>> {
        let (info, attempt) = (
            self.info(name)?,
            format!(
                "cannot load array `{name}` of {}",
                self.place.path.display()
            ),
        );
        let extents = <[usize; N]>::try_from(&info.shape[..]).map_err(|_| {
            Error::new(
                ErrorKind::ShapeMismatch,
                format!(
                    "it has the shape {:?}, but the view has rank {N}",
                    info.shape
                ),
            )
        });
        let view = info
            .check(T::DTYPE, &Area::whole(&info.shape))
            .and(extents)
            .and_then(|extents| View::zeros(instance, name, extents));
        let mut view = view.map_err(|error| error.context(attempt))?;
        self.read(instance, name, &mut view)?.wait().map(|()| view)
    }

    /// Queues on `instance` the reading of the array `name` into `view`, which has its shape.
    pub fn read<E: ExecutionSpace, T: Storable, const N: usize>(
        &self,
        instance: &E,
        name: &str,
        view: &mut ViewRef<T, N>,
    ) -> Result<Transfer> {
        let shape = self.info(name)?.shape;
        if shape != view.extents() {
            let message = format!(
                "cannot read array `{name}` of shape {shape:?} into {view:?}; use `read_region` for a part"
            );
            return Err(Error::new(ErrorKind::ShapeMismatch, message));
        }
        self.read_region(instance, name, [0; N], view)
    }

    /// Queues on `instance` the reading into `view` of the box of the array `name` that starts at the index `first`.
    ///
    /// A wrong type or shape is an error at once, and leaves the view as it was.
    pub fn read_region<E: ExecutionSpace, T: Storable, const N: usize>(
        &self,
        instance: &E,
        name: &str,
        first: [usize; N],
        view: &mut ViewRef<T, N>,
    ) -> Result<Transfer> {
        let attempt = format!(
            "cannot read array `{name}` of {} into view `{}`",
            self.place.path.display(),
            view.label()
        );
        let area = Area {
            first: first.into(),
            extents: view.extents().into(),
        };
        let load = Load::plan(
            self.array(name)?,
            T::DTYPE,
            area,
            Elements::of(view),
            self.limits,
        );
        let load = load.map_err(|error| error.context(&attempt))?;
        // SAFETY: the view is borrowed mutably, and a blocking host task is waited for.
        let mut task = unsafe {
            HostTask::begin(
                instance.queue(Internal),
                format_args!("load {name}"),
                &[],
                &[Placement::of(view)],
            )?
        };
        let (transfer, is_blocking, store) = (task.handle(), task.is_blocking(), self.clone());
        Claim::whole(self.place.clone(), true).register(&mut task);
        run_when_ready(task, move |task| {
            // SAFETY: the host task has the view, and has started.
            let outcome = task.start().and_then(|()| unsafe { load.run() });
            store
                .unless_replaced(outcome)
                .map_err(|error| error.context(attempt))
        });
        transfer.waited_if(is_blocking, Internal)
    }
}

/// The folder that has the latest copy of `path`, and the text of its metadata if it has any.
fn find_root(path: &Path) -> Result<(PathBuf, Option<Vec<u8>>)> {
    // Where folders cannot be exchanged, another process's save moves the checkpoint twice, and a reader that
    // follows it may be too late each time. A program must not conclude from that that it has no checkpoint.
    for _ in 0..4 {
        let folder = latest(path);
        if let Some(text) = read_text(&folder)? {
            return Ok((folder, Some(text)));
        }
    }
    Ok((path.into(), None))
}

/// The reading of `area` of an array into `elements`.
struct Load {
    array: Array,
    area: Area,
    elements: Elements,
    threads: usize,
    reads_parts: bool,
}

impl Load {
    fn plan(
        array: Array,
        dtype: &str,
        area: Area,
        elements: Elements,
        limits: Limits,
    ) -> Result<Self> {
        array.info.check(dtype, &area)?;
        let in_part = array.working_bytes_in_part(&area);
        let threads = limits.threads(
            in_part.unwrap_or(array.working_bytes()),
            area.touched(array.grid()).len(),
        )?;
        Ok(Self {
            array,
            area,
            elements,
            threads,
            reads_parts: in_part.is_some(),
        })
    }

    /// # Safety
    /// A host task has the right to write the elements.
    unsafe fn run(&self) -> Result<()> {
        let (touched, claimed) = (self.area.touched(self.array.grid()), AtomicUsize::new(0));
        run_on_threads(self.threads, || {
            let mut positions = std::iter::repeat_with(|| claimed.fetch_add(1, Ordering::Relaxed))
                .take_while(|&position| position < touched.len());
            // SAFETY: the caller's promise, and each chunk is one thread's.
            let outcome = positions
                .try_for_each(|position| unsafe { self.scatter(&touched.index(position)) });
            outcome.inspect_err(|_| claimed.store(touched.len(), Ordering::Relaxed))
        })
    }

    /// # Safety
    /// As for [`run`](Self::run), and no other thread has this chunk.
    unsafe fn scatter(&self, index: &[usize]) -> Result<()> {
        let chunk = Area::of_chunk(index, self.array.grid());
        let common = chunk.common(&self.area);
        let (mut bytes, held) = match self.reads_parts {
            true => (self.array.read_part(index, &common)?, &common),
            false => (self.array.read(index)?, &chunk),
        };
        self.elements
            .validate(&bytes, 0)
            .map_err(|error| error.context(format!("chunk {index:?} is damaged")))?;
        let from = bytes[common.position_within(held) * self.array.element_size..].as_mut_ptr();
        let part = self
            .elements
            .part(&common.first_within(&self.area), &common.extents);
        // SAFETY: the caller's promise. The bytes are valid elements, and as many as `held` has.
        unsafe { part.copy(true, (from, &HostMemory), &held.extents, None) }.map(drop)
    }
}
