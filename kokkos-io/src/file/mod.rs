//! Plain files.
//!
//! A read or write becomes a [`Request`], which waits for the work before it, and is then cut into
//! tasks for the threads of a [`pool`]. A task goes straight between the view and the [`disk`] if
//! it can, through [`cufile`] for a GPU that has it, and otherwise through [`staging`] buffers.

mod cufile;
mod disk;
mod options;
mod pool;
mod request;
mod staging;

pub use cufile::cufile_status;
pub use options::{FileOptions, Mode};

use crate::claims::Claim;
use crate::failure::{cannot, is_unsupported};
use crate::place::Place;
use cufile::Registered;
use disk::Disk;
use kokkos::__private::companion::{Elements, HostTask, Internal, Placement};
use kokkos::{Element, Error, ErrorKind, ExecutionSpace, Result, Transfer, ViewRef};
use options::Access;
use parking_lot::Mutex;
use request::{Direction, Request};
use std::fmt;
use std::io;
use std::path::Path;
use std::sync::Arc;

/// How a [`File`] moves contiguous views in a GPU's memory. All others take
/// [`Compat`](Self::Compat).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// Through cuFile.
    Direct,
    /// Through host memory, by a pool of threads.
    Compat,
}

/// A file that views are read from and written to, in any memory.
///
/// It holds their elements in row-major order, each as it lies in memory, with zeros for padding. A
/// clone is the same file, which closes after its last handle and transfer.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("data");
/// let file = kokkos_io::File::create(&path)?;
/// file.write(&space, &View::from_slice(&space, "x", [3], &[1u16, 2, 3])?, 0)?.wait()?;
/// let mut last = View::<u16>::zeros(&space, "last", [1])?;
/// file.read(&space, &mut last, 4)?;
/// assert_eq!((file.len()?, last.get(0)?), (6, 3));
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone)]
pub struct File(Arc<OpenFile>);

/// What the clones of a [`File`] and its transfers share.
struct OpenFile {
    place: Arc<Place>,
    disk: Disk,
    is_writable: bool,
    options: FileOptions,
    /// The file's registration with cuFile, or the reason why it has none.
    cufile: Result<Registered, String>,
    /// The error of the first write that has failed since the last sync.
    failed_write: Mutex<Option<Error>>,
}

impl File {
    /// Opens a file for reading, with the default [`FileOptions`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        FileOptions::new().open(path)
    }

    /// Makes a file or empties one, with the default [`FileOptions`].
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        FileOptions::new().create(path)
    }

    fn open_with(options: &FileOptions, path: &Path, access: Access) -> Result<Self> {
        // Whatever can fail without the file is checked before the file is made.
        options.check(path)?;
        if options.mode == Mode::Direct {
            let (library, _) = cufile_status();
            library.map_err(cannot_open_directly(path))?;
        }

        let existed = path.symlink_metadata().is_ok();
        let cached = access.open(path).map_err(cannot("open", path))?;
        let outcome = Self::from_std(cached, options, path, access.is_writable());
        if outcome.is_err() && !existed {
            // A file that was made in vain would be in the way of the next attempt.
            let _ = std::fs::remove_file(path);
        }
        outcome
    }

    /// Adds what `options` ask for to `cached`, which has just been opened from `path`.
    fn from_std(
        cached: std::fs::File,
        options: &FileOptions,
        path: &Path,
        is_writable: bool,
    ) -> Result<Self> {
        // Unix opens a folder for reading, and would fail only at the first read.
        if cached.metadata().is_ok_and(|metadata| metadata.is_dir()) {
            return Err(cannot("open", path)(io::ErrorKind::IsADirectory.into()));
        }
        let mut disk = Disk {
            cached,
            uncached: None,
            block: disk::USUAL_BLOCK,
        };
        if options.o_direct {
            let uncached = disk::open_uncached(path, is_writable);
            disk.uncached = Some(uncached.map_err(cannot("use O_DIRECT on", path))?);
            disk.block = disk::direct_block(&disk.cached);
        }
        let cufile = match options.mode {
            Mode::Compat => Err("`Mode::Compat` was asked for".into()),
            Mode::Direct => {
                Ok(Registered::new(path, is_writable).map_err(cannot_open_directly(path))?)
            }
            Mode::Auto => match Registered::if_promising(path, is_writable) {
                Ok(registered) => Ok(registered),
                // A wrong `KOKKOS_CUFILE` is a mistake to report, not a reason to take the other
                // route.
                Err(error) if error.kind() == ErrorKind::Environment => return Err(error),
                Err(error) => Err(error.to_string()),
            },
        };
        let place = Arc::new(Place::of_file(&disk.cached, path));
        Ok(Self(Arc::new(OpenFile {
            place,
            disk,
            is_writable,
            options: options.clone(),
            cufile,
            failed_write: Mutex::default(),
        })))
    }

    /// Empties the file, once all transfers that have been queued for it have ended.
    fn truncate(&self) -> Result<()> {
        let OpenFile { place, disk, .. } = &*self.0;
        Claim::exclusive(place.clone()).wait_for_conflicts()?;
        // A device such as `/dev/null` has no length, and refuses to be given one.
        if self.len()? == 0 {
            return Ok(());
        }
        disk.cached.set_len(0).map_err(cannot("empty", &place.path))
    }

    /// The route that it takes to and from a GPU.
    pub fn route(&self) -> Route {
        if self.0.cufile.is_ok() {
            Route::Direct
        } else {
            Route::Compat
        }
    }

    /// Why it takes that route, for people to read.
    pub fn reason(&self) -> &str {
        match &self.0.cufile {
            Ok(_) if cufile::is_promising().is_ok() => "cuFile accepted the file",
            Ok(_) => {
                "cuFile accepted the file, but may stage its copies, since it has no direct path"
            }
            Err(why) => why,
        }
    }

    /// Its size in bytes, once the writes queued so far have finished.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> Result<u64> {
        let OpenFile { place, disk, .. } = &*self.0;
        Claim::shared(place.clone()).wait_for_conflicts()?;
        let metadata = disk
            .cached
            .metadata()
            .map_err(cannot("measure", &place.path))?;
        Ok(metadata.len())
    }

    /// Queues on `instance` the reading of all of `view` from the byte at `offset` on.
    ///
    /// A file that is too short is an error. If no write to it is unfinished, that error comes at
    /// once and leaves the view as it was.
    pub fn read<E: ExecutionSpace, T: Element, const N: usize>(
        &self,
        instance: &E,
        view: &mut ViewRef<T, N>,
        offset: u64,
    ) -> Result<Transfer> {
        let request = Request::new(self.0.clone(), Elements::of(view), offset, Direction::Read)?;
        // SAFETY: the view is borrowed mutably, and `queue` waits for a host task that is blocking.
        let host_task = unsafe {
            HostTask::begin(
                instance.queue(Internal),
                format_args!("read {}", view.label()),
                &[],
                &[Placement::of(view)],
            )
        }?;
        // SAFETY: the host task may write the view that the request is for.
        unsafe { request.queue(host_task) }
    }

    /// Queues on `instance` the writing of all of `view` from the byte at `offset` on. A poisoned
    /// view is not written.
    pub fn write<E: ExecutionSpace, T: Element, const N: usize>(
        &self,
        instance: &E,
        view: &ViewRef<T, N>,
        offset: u64,
    ) -> Result<Transfer> {
        let request = Request::new(self.0.clone(), Elements::of(view), offset, Direction::Write)?;
        // SAFETY: the view is borrowed, and `queue` waits for a host task that is blocking.
        let host_task = unsafe {
            HostTask::begin(
                instance.queue(Internal),
                format_args!("write {}", view.label()),
                &[Placement::of(view)],
                &[],
            )
        }?;
        // SAFETY: the host task may read the view that the request is for.
        unsafe { request.queue(host_task) }
    }

    /// Blocks until the writes queued so far are on the disk. If one has failed since the last
    /// sync, that is the error.
    pub fn sync(&self) -> Result<()> {
        let OpenFile {
            place,
            disk,
            failed_write,
            ..
        } = &*self.0;
        Claim::shared(place.clone()).wait_for_conflicts()?;
        if let Some(error) = failed_write.lock().take() {
            return Err(error);
        }
        disk.cached
            .sync_all()
            .map_err(cannot("sync", &place.path))?;
        // A new file is not safe until its name is on the disk too.
        sync_parent(&place.path)
    }
}

/// A function for `map_err`, whose error says that `path` cannot be opened with [`Mode::Direct`].
fn cannot_open_directly(path: &Path) -> impl Fn(Error) -> Error {
    move |error| error.context(format!("cannot open {} in direct mode", path.display()))
}

/// Makes the names in `folder` durable.
pub(crate) fn sync_folder(folder: &Path) -> Result<()> {
    // Windows has no such step.
    if !cfg!(unix) {
        return Ok(());
    }
    match std::fs::File::open(folder).and_then(|folder| folder.sync_all()) {
        // Neither have some file systems.
        Err(error) if error.kind() == io::ErrorKind::InvalidInput || is_unsupported(&error) => {
            Ok(())
        }
        outcome => outcome.map_err(cannot("sync", folder)),
    }
}

/// Makes the name of `path` durable.
pub(crate) fn sync_parent(path: &Path) -> Result<()> {
    match path.parent() {
        Some(folder) => sync_folder(folder),
        None => Ok(()),
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("File")
            .field("path", &self.0.place.path)
            .field("route", &self.route())
            .finish_non_exhaustive()
    }
}
