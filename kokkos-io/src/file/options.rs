//! How a file is opened.

use super::File;
use crate::failure::invalid;
use kokkos::Result;
use std::fs::OpenOptions;
use std::path::Path;

/// Which route a [`File`] may take between the disk and a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// cuFile if the machine has GPUDirect Storage and cuFile accepts the file, or else `Compat`.
    #[default]
    Auto,
    /// cuFile, or an error.
    Direct,
    /// Threads that move tasks through pinned buffers.
    Compat,
}

/// What opening a file allows, and what it does if the file exists or is missing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Edit,
    Create,
    CreateNew,
}

impl Access {
    pub(super) fn is_writable(self) -> bool {
        self != Self::Read
    }

    pub(super) fn open(self, path: &Path) -> std::io::Result<std::fs::File> {
        OpenOptions::new()
            .read(true)
            .write(self.is_writable())
            .create(self == Self::Create)
            .create_new(self == Self::CreateNew)
            // An old file is emptied only later, when earlier transfers have finished with it.
            .truncate(false)
            .open(path)
    }
}

/// Settings for opening a [`File`].
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("field.bin");
/// use kokkos_io::{FileOptions, Mode};
///
/// let options = FileOptions::new().mode(Mode::Compat).threads(4).task_bytes(8 << 20);
/// let file = options.create(path)?;
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FileOptions {
    pub(super) mode: Mode,
    pub(super) threads: usize,
    pub(super) task_bytes: usize,
    pub(super) o_direct: bool,
}

impl Default for FileOptions {
    fn default() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, |cpus| cpus.get().min(16));
        Self {
            mode: Mode::Auto,
            threads,
            task_bytes: 1 << 20,
            o_direct: false,
        }
    }
}

impl FileOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the mode. The default is [`Mode::Auto`].
    #[must_use]
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Sets how many threads move tasks, from 1 to 256. The default is one for each CPU, up to 16.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Sets how much a thread moves at a time, up to 1 GiB. The default is 1 MiB. Each has two such
    /// buffers.
    #[must_use]
    pub fn task_bytes(self, task_bytes: usize) -> Self {
        Self { task_bytes, ..self }
    }

    /// Bypasses the page cache, on Linux. Offsets and sizes need no alignment.
    #[must_use]
    pub fn o_direct(self, o_direct: bool) -> Self {
        Self { o_direct, ..self }
    }

    /// Opens a file for reading.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<File> {
        File::open_with(self, path.as_ref(), Access::Read)
    }

    /// Opens a file for reading and writing, and keeps its contents.
    pub fn edit(&self, path: impl AsRef<Path>) -> Result<File> {
        File::open_with(self, path.as_ref(), Access::Edit)
    }

    /// Makes a file for reading and writing, or empties one that exists.
    pub fn create(&self, path: impl AsRef<Path>) -> Result<File> {
        let file = File::open_with(self, path.as_ref(), Access::Create)?;
        file.truncate()?;
        Ok(file)
    }

    /// Makes a file for reading and writing, and fails if it exists.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("field");
    /// let options = kokkos_io::FileOptions::new().o_direct(false);
    /// let file = options.create_new(&path)?;
    /// println!("{:?}, because {}", file.route(), file.reason());
    /// assert!(options.create_new(&path).is_err() && options.edit(&path).is_ok());
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub fn create_new(&self, path: impl AsRef<Path>) -> Result<File> {
        File::open_with(self, path.as_ref(), Access::CreateNew)
    }

    /// Fails if a setting is out of range. The error names `path`.
    pub(super) fn check(&self, path: &Path) -> Result<()> {
        let Self {
            threads,
            task_bytes,
            ..
        } = self;
        if (1..=256).contains(threads) && (1..=1 << 30).contains(task_bytes) {
            return Ok(());
        }
        Err(invalid(format!(
            "cannot open {} with {threads} threads and tasks of {task_bytes} bytes; use 1 to 256 \
             threads, and 1 byte to 1 GiB",
            path.display()
        )))
    }
}
