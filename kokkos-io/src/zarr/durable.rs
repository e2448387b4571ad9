//! Files that are on the disk before a checkpoint is published.

use super::tree::unless_missing;
use crate::failure::cannot;
use kokkos::Result;
use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// A thread goes on encoding while the disk writes this many of its files.
const MAX_UNSYNCED: usize = 4;

/// Makes `folder` and those around it, but never `base`. If that is gone, the draft has been taken
/// away, and a new one would lack the files written so far.
fn make_folders(base: &Path, folder: &Path) -> io::Result<()> {
    if folder == base {
        return Ok(());
    }
    // The folder around it nearly always exists, so that is looked at only after a failure.
    match (make_folder(folder), folder.parent()) {
        (Err(error), Some(outer)) if error.kind() == ErrorKind::NotFound => {
            make_folders(base, outer)?;
            make_folder(folder)
        }
        (outcome, _) => outcome,
    }
}

/// Makes `folder`, unless another thread or an earlier chunk has made it.
fn make_folder(folder: &Path) -> io::Result<()> {
    match fs::create_dir(folder) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome,
    }
}

/// Makes the file `path`, within the folder `base`, out of `parts`.
fn write_file(base: &Path, path: &Path, parts: &[&[u8]]) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        make_folders(base, folder)?;
    }
    // An old file is never overwritten, since it may be a hard link into the published checkpoint.
    unless_missing(fs::remove_file(path))?;
    let mut file = File::create_new(path)?;
    for part in parts {
        file.write_all(part)?;
    }
    Ok(file)
}

/// Has the system begin to put `file` on the disk, so that a later sync has less to wait for.
#[cfg(target_os = "linux")]
fn start_writeback(file: &File) {
    use std::os::fd::AsRawFd;
    // A length of 0 means the whole file. If the writing fails, the sync reports it.
    // SAFETY: the file is open, and the call takes only numbers.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

#[cfg(not(target_os = "linux"))]
fn start_writeback(_: &File) {}

/// Files that have been written. Each stays open until it is synced, so that no error is missed.
#[derive(Default)]
pub(super) struct Unsynced(VecDeque<(File, PathBuf)>);

impl Unsynced {
    /// Makes a new file at `path`, within the folder `base`, out of `parts`. It may sync older
    /// files.
    pub(super) fn write(&mut self, base: &Path, path: PathBuf, parts: &[&[u8]]) -> Result<()> {
        let file = write_file(base, &path, parts).map_err(cannot("write", &path))?;
        start_writeback(&file);
        self.0.push_back((file, path));
        self.sync_all_but(MAX_UNSYNCED)
    }

    /// Syncs and closes all files but the `kept` newest.
    fn sync_all_but(&mut self, kept: usize) -> Result<()> {
        let surplus = self.0.len().saturating_sub(kept);
        for (file, path) in self.0.drain(..surplus) {
            file.sync_all().map_err(cannot("write", &path))?;
        }
        Ok(())
    }

    /// Blocks until all the files are on the disk.
    pub(super) fn sync(mut self) -> Result<()> {
        self.sync_all_but(0)
    }
}
