//! Plain files.

mod cufile;
mod disk;
mod options;
mod pool;
mod request;

pub use cufile::cufile_status;
pub use options::{FileOptions, Mode};

use crate::claims::Claim;
use crate::failure::{cannot, invalid, is_unsupported};
use crate::place::Place;
use cufile::Registered;
use disk::Disk;
use kokkos::__private::companion::{Elements, HostTask, Internal, Placement};
use kokkos::{Element, Error, ErrorKind, ExecutionSpace, Result, Transfer, ViewRef};
use parking_lot::Mutex;
use request::Request;
use std::fmt;
use std::fs::OpenOptions;
use std::path::Path;
use std::sync::Arc;

/// How a [`File`] moves contiguous views in a GPU's memory. All others take [`Compat`](Self::Compat).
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
/// It holds their elements in row-major order, each as it lies in memory, with zeros for padding. A clone is
/// the same file, which closes after its last handle and transfer.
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

struct OpenFile {
    place: Arc<Place>,
    disk: Disk,
    is_writable: bool,
    options: FileOptions,
    /// Or why the file does without.
    cufile: Result<Registered, String>,
    /// The first since the last sync.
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

    fn with(
        options: &FileOptions,
        path: &Path,
        how: &OpenOptions,
        is_writable: bool,
    ) -> Result<Self> {
        let (
            FileOptions {
                threads,
                task_bytes,
                ..
            },
            shown,
        ) = (options.clone(), path.display());
        if !(1..=256).contains(&threads) || !(1..=1 << 30).contains(&task_bytes) {
            return Err(invalid(format!(
                "cannot open {shown} with {threads} threads and tasks of {task_bytes} bytes; use 1 to 256 threads, and 1 byte to 1 GiB"
            )));
        }
        if options.mode == Mode::Direct {
            cufile_status()
                .0
                .map_err(|error| error.context(format!("cannot open {shown} in direct mode")))?;
        }
        let existed = path.symlink_metadata().is_ok();
        let cached = how.open(path).map_err(cannot("open", path))?;
        // A file that was made in vain would be in the way of the next attempt.
        Self::around(cached, options, path, is_writable)
            .inspect_err(|_| _ = existed || std::fs::remove_file(path).is_ok())
    }

    fn around(
        cached: std::fs::File,
        options: &FileOptions,
        path: &Path,
        is_writable: bool,
    ) -> Result<Self> {
        let shown = path.display();
        if cached.metadata().is_ok_and(|metadata| metadata.is_dir()) {
            return Err(cannot("open", path)(
                std::io::ErrorKind::IsADirectory.into(),
            ));
        }
        let uncached = options
            .o_direct
            .then(|| disk::open_uncached(path, is_writable))
            .transpose();
        let disk = Disk {
            cached,
            uncached: uncached.map_err(cannot("use O_DIRECT on", path))?,
        };
        let cufile = match options.mode {
            Mode::Compat => Err("`Mode::Compat` was asked for".into()),
            Mode::Direct => Ok(Registered::new(path, is_writable)
                .map_err(|error| error.context(format!("cannot open {shown} in direct mode")))?),
            Mode::Auto => {
                match cufile::is_promising().and_then(|()| Registered::new(path, is_writable)) {
                    Err(error) if error.kind() == ErrorKind::Environment => return Err(error),
                    outcome => outcome.map_err(|error| error.to_string()),
                }
            }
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

    fn truncate(&self) -> Result<()> {
        Claim::whole(self.0.place.clone(), true).wait_for_conflicts()?;
        if self.len()? == 0 {
            Ok(())
        } else {
            self.0
                .disk
                .cached
                .set_len(0)
                .map_err(cannot("empty", &self.0.place.path))
        }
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
                "cuFile accepted the file, but may stage its copies, since nvidia-fs is not loaded"
            }
            Err(why) => why,
        }
    }

    /// Its size in bytes, once the writes queued so far have finished.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> Result<u64> {
        Claim::whole(self.0.place.clone(), false).wait_for_conflicts()?;
        self.0
            .disk
            .cached
            .metadata()
            .map(|metadata| metadata.len())
            .map_err(cannot("measure", &self.0.place.path))
    }

    /// Queues on `instance` the reading of all of `view` from the byte at `offset` on.
    ///
    /// A file that is too short is an error. If no write to it is unfinished, that error comes at once and
    /// leaves the view as it was.
    pub fn read<E: ExecutionSpace, T: Element, const N: usize>(
        &self,
        instance: &E,
        view: &mut ViewRef<T, N>,
        offset: u64,
    ) -> Result<Transfer> {
        let request = Request::new(self.0.clone(), Elements::of(view), offset, true)?;
        // SAFETY: the view is borrowed mutably, and the request is for that view.
        unsafe {
            request.queue(HostTask::begin(
                instance.queue(Internal),
                format_args!("read {}", view.label()),
                &[],
                &[Placement::of(view)],
            )?)
        }
    }

    /// Queues on `instance` the writing of all of `view` from the byte at `offset` on. A poisoned view is not written.
    pub fn write<E: ExecutionSpace, T: Element, const N: usize>(
        &self,
        instance: &E,
        view: &ViewRef<T, N>,
        offset: u64,
    ) -> Result<Transfer> {
        let request = Request::new(self.0.clone(), Elements::of(view), offset, false)?;
        // SAFETY: the view is borrowed, and the request is for that view.
        unsafe {
            request.queue(HostTask::begin(
                instance.queue(Internal),
                format_args!("write {}", view.label()),
                &[Placement::of(view)],
                &[],
            )?)
        }
    }

    /// Blocks until the writes queued so far are on the disk. If one has failed since the last sync, that is the error.
    pub fn sync(&self) -> Result<()> {
        let OpenFile {
            place,
            disk,
            failed_write,
            ..
        } = &*self.0;
        Claim::whole(place.clone(), false).wait_for_conflicts()?;
        if let Some(error) = failed_write.lock().take() {
            return Err(error);
        }
        disk.cached
            .sync_all()
            .map_err(cannot("sync", &place.path))?;
        place.path.parent().map_or(Ok(()), sync_folder)
    }
}

/// Makes the names in `folder` durable.
pub(crate) fn sync_folder(folder: &Path) -> Result<()> {
    use std::io::ErrorKind::InvalidInput;
    // Windows, and some file systems, have no such step.
    match if cfg!(unix) {
        std::fs::File::open(folder).and_then(|folder| folder.sync_all())
    } else {
        Ok(())
    } {
        Err(error) if error.kind() != InvalidInput && !is_unsupported(&error) => {
            Err(cannot("sync", folder)(error))
        }
        _ => Ok(()),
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
