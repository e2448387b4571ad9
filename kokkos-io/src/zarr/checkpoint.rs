//! Collects what a save is to hold, and queues the save.

use super::change::{Change, Changes, check_piece};
use super::info::ArrayInfo;
use super::metadata::{MARK, Node};
use super::names::{Names, parts};
use super::piece::Piece;
use super::save::Save;
use super::threads::run_when_ready;
use super::{ArrayOptions, Limits};
use super::{attribute, axes, together};
use crate::claims::Claim;
use crate::element::{Field, Structure};
use crate::failure::invalid;
use crate::place::Place;
use kokkos::__private::companion::{Elements, HostTask, Internal, Meeting, Placement, Ranks};
use kokkos::{Element, ExecutionSpace, Result, SubView, Transfer, ViewRef};
use serde_json::Value;
use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

/// Arrays and attributes that are saved together, as one Zarr v3 group: all of them, or none.
///
/// Nodes have names such as `fields/u`; the root's is `""`, and groups are made as needed. Nothing
/// happens until [`save`](Self::save).
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("data");
/// use kokkos_io::{ArrayOptions, Checkpoint, Store};
///
/// let part = View::from_slice(&space, "part", [2], &[5, 6])?;
/// Checkpoint::new(&path).zeros::<i32>("u", &[4], &ArrayOptions::new())?.save(&space)?;
/// Checkpoint::update(&path).region("u", [1], &part)?.save(&space)?.wait()?;
/// assert_eq!(Store::open(&path)?.load::<i32, 1>(&space, "u")?.to_vec()?, [0, 5, 6, 0]);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[must_use = "nothing is written until `save`"]
pub struct Checkpoint<'a> {
    path: PathBuf,
    /// Whether it keeps what it does not change.
    is_update: bool,
    limits: Limits,
    changes: Changes,
    /// The names given so far, unless this is an update. An update's names are checked during the
    /// save, when those on the disk are known.
    names: Names,
    axes: axes::Extents,
    /// The views of all the pieces.
    views: Vec<Placement>,
    /// Borrowing the views keeps them alive and unchanged until the save is queued.
    borrow: PhantomData<&'a Placement>,
}

impl<'a> Checkpoint<'a> {
    /// A checkpoint that will replace the one in the folder `path`, if there is one. It keeps the
    /// folder's mode and group. A folder that has anything else in it, or is write-protected, is
    /// never replaced.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            path: path.as_ref().into(),
            is_update: false,
            limits: Limits::default(),
            changes: Changes::new(),
            names: Names::default(),
            axes: axes::Extents::default(),
            views: Vec::new(),
            borrow: PhantomData,
        }
    }

    /// As [`new`](Self::new), but it keeps what it does not change. Unchanged chunks are not
    /// written again.
    pub fn update(path: impl AsRef<Path>) -> Self {
        Self {
            is_update: true,
            ..Self::new(path)
        }
    }

    /// Sets what the save may use.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The change to the node `name`. This also adds the groups around it, from the root down.
    fn change(&mut self, name: &str) -> Result<&mut Change> {
        let parts = Vec::from_iter(parts(name)?.into_iter().map(String::from));
        for depth in 0..=parts.len() {
            if !self.is_update {
                self.names.add(&parts[..depth])?;
            }
            self.changes.entry(parts[..depth].into()).or_default();
        }
        Ok(self.changes.entry(parts).or_default())
    }

    /// Sets an attribute of the array or group `name`.
    ///
    /// What could not be read back is an error: NaN, infinity, and more than 125 levels of nesting.
    /// But `json!` and `Value::from` turn NaN and infinity into null before this call can see them.
    pub fn attribute(mut self, name: &str, key: &str, value: impl Into<Value>) -> Result<Self> {
        let value = attribute::convert(value)
            .map_err(|why| invalid(format!("cannot set attribute `{key}` of `{name}`: {why}")))?;
        if key == MARK {
            return Err(invalid(format!(
                "the attribute `{MARK}` is the library's own; choose another key"
            )));
        }
        self.change(name)?.attributes.insert(key.into(), value);
        Ok(self)
    }

    /// Adds the array `name`, with the shape and elements of `view`.
    ///
    /// An element that is an array, a `Vector` or a `Matrix` adds axes at the end. One that is a
    /// struct or a tuple makes `name` a group, with an array for each field.
    pub fn array<T: Element, const N: usize>(
        self,
        name: &str,
        view: &'a ViewRef<T, N>,
        options: &ArrayOptions,
    ) -> Result<Self> {
        self.zeros::<T>(name, &view.extents(), options)?
            .region(name, [0; N], view)
    }

    /// As [`array`](Self::array), for a slice that no variable keeps, such as one that a loop makes.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # use kokkos_io::{ArrayOptions, Checkpoint, Store};
    /// # let space = Space::auto()?;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("data");
    /// let state = View::from_slice(&space, "state", [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// let options = ArrayOptions::new().axes(["x"]);
    /// let mut checkpoint = Checkpoint::new(&path);
    /// for (row, name) in ["density", "energy"].into_iter().enumerate() {
    ///     checkpoint = checkpoint.array_from_subview(name, state.slice((row, ..))?, &options)?;
    /// }
    /// checkpoint.save(&space)?.wait()?;
    /// assert_eq!(Store::open(&path)?.load::<i32, 1>(&space, "energy")?.to_vec()?, [4, 5, 6]);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub fn array_from_subview<T: Element, const N: usize>(
        self,
        name: &str,
        slice: SubView<'a, T, N>,
        options: &ArrayOptions,
    ) -> Result<Self> {
        self.zeros::<T>(name, &slice.extents(), options)?
            .region_from_subview(name, [0; N], slice)
    }

    /// Adds an array of zeros, whose parts [`region`](Self::region) can set.
    pub fn zeros<T: Element>(
        mut self,
        name: &str,
        shape: &[usize],
        options: &ArrayOptions,
    ) -> Result<Self> {
        self.add_arrays(name, &Structure::of::<T>().fields(), shape, options)
            .map_err(|error| error.context(format!("cannot add array `{name}`")))?;
        Ok(self)
    }

    /// Adds an array for each of the `fields` of a view of these `extents`.
    fn add_arrays(
        &mut self,
        name: &str,
        fields: &[Field],
        extents: &[usize],
        options: &ArrayOptions,
    ) -> Result<()> {
        let parts = parts(name)?;
        let rank = extents.len();
        if let Some(given) = &options.axes {
            axes::check_count(given, rank, fields)?;
        }
        for field in fields {
            let array = field.name_in(&parts.join("/"), "/");
            let shape = field.shape_in(extents);
            let axes = axes::names(options.axes.as_deref(), &parts, rank, field);
            let node = Node::array(field.dtype, &shape, &axes, &options.for_field(rank, field))?;
            self.add_array(&array, node)?;
            self.axes.add(&array, &axes, &shape)?;
        }
        Ok(())
    }

    fn add_array(&mut self, name: &str, node: Node) -> Result<()> {
        if name.is_empty() {
            return Err(invalid("the root is a group; give the array a name".into()));
        }
        let change = self.change(name)?;
        if change.new_array.is_some() || !change.pieces.is_empty() {
            return Err(invalid("the checkpoint has it already".into()));
        }
        // A shape that a reader would call absurd is refused now.
        ArrayInfo::of(&node).map_err(invalid)?;
        change.new_array = Some(node);
        Ok(())
    }

    /// Puts `view` into the array `name`, with its first element at the index `first`. The array
    /// has been added, or is one that an [`update`](Self::update) keeps. Where regions overlap, the
    /// later one counts.
    pub fn region<T: Element, const N: usize>(
        mut self,
        name: &str,
        first: [usize; N],
        view: &'a ViewRef<T, N>,
    ) -> Result<Self> {
        // SAFETY: the view is borrowed for `'a`.
        unsafe { self.add_pieces(name, first, view) }?;
        Ok(self)
    }

    /// As [`region`](Self::region), for a slice that no variable keeps.
    pub fn region_from_subview<T: Element, const N: usize>(
        mut self,
        name: &str,
        first: [usize; N],
        slice: SubView<'a, T, N>,
    ) -> Result<Self> {
        // SAFETY: the slice borrows its view for `'a`.
        unsafe { self.add_pieces(name, first, &slice) }?;
        Ok(self)
    }

    /// Adds a piece for each field of `view`.
    ///
    /// # Safety
    /// The elements of `view` are borrowed for `'a`.
    unsafe fn add_pieces<T: Element, const N: usize>(
        &mut self,
        name: &str,
        first: [usize; N],
        view: &ViewRef<T, N>,
    ) -> Result<()> {
        let name = parts(name)?.join("/");
        let elements = Elements::of(view);
        for field in Structure::of::<T>().fields() {
            let array = field.name_in(&name, "/");
            let piece = Piece::new(&first, field.column(&elements)?);
            let change = self.change(&array)?;
            // An array that an update keeps is not known yet, so its pieces are checked during the
            // save.
            if let Some(node) = &change.new_array {
                check_piece(&array, &ArrayInfo::of(node).map_err(invalid)?, &piece)?;
            }
            change.pieces.push(piece);
        }
        self.views.push(*Placement::of(view));
        Ok(())
    }

    /// Queues the save on `instance`. When the result says that it is done, the checkpoint is on
    /// the disk. After a failure, a crash or a poisoned view, the previous one is whole.
    ///
    /// Later work that writes the views waits only until they have been copied out, which takes no
    /// disk time if they fit in the [memory budget](Limits::memory_bytes).
    pub fn save<E: ExecutionSpace>(self, instance: &E) -> Result<Transfer> {
        self.queue(instance, &mut None)
    }

    /// As [`save`](Self::save), for one checkpoint of all the `ranks` of a `kokkos_mpi::Communicator`.
    /// All of them call it, with the same path, and write their own parts at the same time.
    ///
    /// The checkpoint has the arrays and attributes that any rank gives, and the regions of all. It is
    /// an error if two ranks give different arrays or attributes under one name, or regions that
    /// overlap. If the save fails on one rank, it fails on all. `docs/mpi.md` has an example.
    pub fn save_together<E: ExecutionSpace>(
        self,
        ranks: &impl Ranks,
        instance: &E,
    ) -> Result<Transfer> {
        let mut meeting = Some(ranks.meeting()?);
        let queued = self.queue(instance, &mut meeting);
        if let Err(error) = &queued
            && let Some(meeting) = meeting
        {
            together::excuse(&*meeting, error);
        }
        queued
    }

    /// Queues the save. It takes the `meeting`, if there is one, once nothing can keep it from running.
    fn queue(
        mut self,
        instance: &impl ExecutionSpace,
        meeting: &mut Option<Box<dyn Meeting>>,
    ) -> Result<Transfer> {
        // Even an empty checkpoint has a root, and every save gives that a new id.
        self.change("")?;
        let attempt = format!("cannot save checkpoint {}", self.path.display());
        let place = Place::of_folder(&self.path).map_err(|error| error.context(&attempt))?;
        let save = Save {
            path: place.path.clone(),
            is_update: self.is_update,
            limits: self.limits,
            changes: self.changes,
        };

        // A save is two host tasks. `whole` lasts until the checkpoint is published, and is what
        // the program waits for. `reading` has the views, and ends as soon as they have been copied
        // out.
        // SAFETY: this host task has no views.
        let mut whole = unsafe {
            HostTask::begin(
                instance.queue(Internal),
                format_args!("save {}", save.path.display()),
                &[],
                &[],
            )
        }?;
        // SAFETY: the views are borrowed, and a blocking save is waited for below. `Save::run`
        // finishes this part before the whole is finished.
        let reading = unsafe {
            HostTask::begin_part(
                instance.queue(Internal),
                format_args!("copy out for a save"),
                &Vec::from_iter(&self.views),
                &[],
            )
        }?;
        let transfer = whole.handle();
        let is_blocking = reading.is_blocking();

        Claim::exclusive(place.into()).register(&mut whole);
        let meeting = meeting.take();
        run_when_ready(whole, move |whole| {
            // SAFETY: `reading` has the views of all the pieces.
            let outcome = unsafe { save.run(whole, reading, meeting) };
            outcome.map_err(|error| error.context(attempt))
        });
        transfer.waited_if(is_blocking, Internal)
    }
}

impl fmt::Debug for Checkpoint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nodes = Vec::from_iter(self.changes.keys().map(|parts| parts.join("/")));
        f.debug_struct("Checkpoint")
            .field("path", &self.path)
            .field("nodes", &nodes)
            .finish_non_exhaustive()
    }
}
