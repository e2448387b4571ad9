//! Removing files without waiting for their blocks to be freed, which takes a fifth of a compressed
//! save.
//!
//! A removed file keeps its blocks while it is open, and the system frees them even after an exit
//! or a crash. So a save opens the old files, removes their names, and leaves closing them to
//! another thread.

use super::threads::run_on_threads;
use parking_lot::Mutex;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

/// A quarter of the usual limit on a process's open files.
const MAX_FILES: usize = 256;

/// How many threads close the files.
const CLOSING_THREADS: usize = 8;

/// Whether an [`OpenFiles`] exists. There is one at a time, so that quick saves cannot use up the
/// handles or the disk. The flag guards no data, so its accesses are relaxed.
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

/// Files that are kept open while they are removed.
pub(super) struct OpenFiles(Vec<File>);

impl OpenFiles {
    /// Opens some of `files`, which are in `folder`, or none where that could do harm.
    pub(super) fn open(folder: &Path, files: &[PathBuf]) -> Option<Self> {
        let free_bytes = local_free_bytes(folder)?;
        if files.is_empty() || IS_IN_USE.swap(true, Ordering::Relaxed) {
            return None;
        }
        // From here on, dropping this clears the flag again.
        let mut opened = Self(Vec::new());
        let mut bytes = 0u64;
        for path in files {
            if opened.0.len() == MAX_FILES {
                break;
            }
            if let Ok(found) = path.symlink_metadata()
                && found.is_file()
            {
                bytes = bytes.saturating_add(found.len());
                opened.0.push(File::open(path).ok()?);
            }
        }
        // Their blocks stay taken for a while, and the next save must fit beside them.
        if bytes >= free_bytes / 4 {
            return None;
        }
        Some(opened)
    }

    /// Closes the files on other threads, and does not wait for that.
    pub(super) fn close_later(self) {
        // If no thread starts, the closure is dropped, which closes the files here.
        let _ = std::thread::Builder::new()
            .name("kokkos-zarr".into())
            .spawn(move || self.close());
    }

    fn close(mut self) {
        let files = Mutex::new(std::mem::take(&mut self.0));
        // The lock is released before the file is closed, which is the slow part.
        let next_file = || files.lock().pop();
        let _ = run_on_threads(CLOSING_THREADS, || {
            while let Some(file) = next_file() {
                drop(file);
            }
            Ok(())
        });
    }
}

impl Drop for OpenFiles {
    fn drop(&mut self) {
        // The files are closed before the next save may open any.
        self.0.clear();
        IS_IN_USE.store(false, Ordering::Relaxed);
    }
}

/// The free space around `folder`, if it is on one of the usual local file systems.
///
/// A network file system must not count, since it renames a file that is open in place of removing
/// it.
#[cfg(target_os = "linux")]
fn local_free_bytes(folder: &Path) -> Option<u64> {
    const EXT4: u32 = 0xef53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683e;

    let kind = rustix::fs::statfs(folder).ok()?.f_type as u32;
    if ![EXT4, XFS, BTRFS].contains(&kind) {
        return None;
    }
    let space = rustix::fs::statvfs(folder).ok()?;
    Some(space.f_bavail.saturating_mul(space.f_frsize))
}

#[cfg(not(target_os = "linux"))]
fn local_free_bytes(_: &Path) -> Option<u64> {
    None
}
