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

/// Makes `folder` and those around it, but never `base`. If that is gone, the draft has been taken away, and a
/// new one would lack the files written so far.
fn make_folders(base: &Path, folder: &Path) -> io::Result<()> {
    let make = || match fs::create_dir(folder) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome,
    };
    if folder == base {
        return Ok(());
    }
    match (make(), folder.parent()) {
        (Err(error), Some(outer)) if error.kind() == ErrorKind::NotFound => {
            make_folders(base, outer)?;
            make()
        }
        (outcome, _) => outcome,
    }
}

/// Files that have been written. Each stays open until it is synced, so that no error is missed.
#[derive(Default)]
pub(super) struct Unsynced(VecDeque<(File, PathBuf)>);

impl Unsynced {
    /// Makes a new file within the folder `base`. An old one is unlinked first, since the published checkpoint
    /// may share it.
    pub(super) fn write(&mut self, base: &Path, path: PathBuf, parts: &[&[u8]]) -> Result<()> {
        let write = || {
            path.parent()
                .map_or(Ok(()), |folder| make_folders(base, folder))?;
            unless_missing(fs::remove_file(&path))?;
            let mut file = File::create_new(&path)?;
            parts
                .iter()
                .try_for_each(|part| file.write_all(part))
                .map(|()| file)
        };
        let file = write().map_err(cannot("write", &path))?;
        // SAFETY: the file is open. This only starts the writing, whose outcome the sync reports.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::sync_file_range(
                std::os::fd::AsRawFd::as_raw_fd(&file),
                0,
                0,
                libc::SYNC_FILE_RANGE_WRITE,
            )
        };
        self.0.push_back((file, path));
        self.sync_all_but(MAX_UNSYNCED)
    }

    fn sync_all_but(&mut self, kept: usize) -> Result<()> {
        let mut oldest = self.0.drain(..self.0.len().saturating_sub(kept));
        oldest.try_for_each(|(file, path)| file.sync_all().map_err(cannot("write", &path)))
    }

    pub(super) fn sync(mut self) -> Result<()> {
        self.sync_all_but(0)
    }
}
