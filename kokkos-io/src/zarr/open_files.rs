//! Removing files without waiting for their blocks to be freed, which takes a fifth of a compressed save.
//!
//! A removed file keeps its blocks while it is open, and the system frees them even after an exit or a crash.

use super::threads::run_on_threads;
use parking_lot::Mutex;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

/// A quarter of the usual limit on a process's open files.
const MAX_FILES: usize = 256;

/// One set at a time, so that quick saves cannot use up handles or the disk.
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

pub(super) struct OpenFiles(Vec<File>);

impl OpenFiles {
    /// Opens some of `files`, or none where that could do harm.
    pub(super) fn open(folder: &Path, files: &[PathBuf]) -> Option<Self> {
        let room = local_free_bytes(folder).filter(|_| !files.is_empty())?;
        let mut held = (!IS_IN_USE.swap(true, Ordering::Relaxed)).then(|| Self(Vec::new()))?;
        let sized = |path: &PathBuf| {
            path.symlink_metadata()
                .ok()
                .filter(|found| found.is_file())
                .map(|found| found.len())
        };
        let mut bytes = 0u64;
        for (path, len) in files
            .iter()
            .filter_map(|path| Some((path, sized(path)?)))
            .take(MAX_FILES)
        {
            bytes = bytes.saturating_add(len);
            held.0.push(File::open(path).ok()?);
        }
        // The next save must fit beside them.
        (bytes < room / 4).then_some(held)
    }

    pub(super) fn close_later(mut self) {
        let close = move || {
            let files = Mutex::new(std::mem::take(&mut self.0));
            let _ = run_on_threads(8, || {
                std::iter::from_fn(|| files.lock().pop()).for_each(drop);
                Ok(())
            });
            drop(self);
        };
        // If no thread starts, they are closed here.
        let _ = std::thread::Builder::new()
            .name("kokkos-zarr".into())
            .spawn(close);
    }
}

impl Drop for OpenFiles {
    fn drop(&mut self) {
        self.0.clear();
        IS_IN_USE.store(false, Ordering::Relaxed);
    }
}

/// Network file systems have none: they rename a file that is open in place of removing it.
#[cfg(target_os = "linux")]
fn local_free_bytes(folder: &Path) -> Option<u64> {
    let (system, space) = rustix::fs::statfs(folder)
        .ok()
        .zip(rustix::fs::statvfs(folder).ok())?;
    let (ext4, xfs, btrfs) = (0xef53, 0x5846_5342, 0x9123_683e);
    [ext4, xfs, btrfs]
        .contains(&(system.f_type as u32))
        .then(|| space.f_bavail.saturating_mul(space.f_frsize))
}

#[cfg(not(target_os = "linux"))]
fn local_free_bytes(_: &Path) -> Option<u64> {
    None
}
