//! Walking and removing the folders of a checkpoint. Nothing here follows a link.

use super::metadata::FILE_NAME;
use super::threads::run_on_threads;
use crate::access::unprotect;
use crate::failure::cannot;
use kokkos::Result;
use parking_lot::Mutex;
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind::NotFound};
use std::path::{Path, PathBuf};

/// The folder of an array's chunks, or the only chunk of an array with no axes.
pub(super) const CHUNKS: &str = "c";

/// The path `.NAME` + `suffix`, beside the folder `NAME`.
pub(super) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    name.push(suffix);
    path.with_file_name(name)
}

/// Counts the `outcome` of a removal as a success if there was nothing to remove.
pub(super) fn unless_missing(outcome: io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(error) if error.kind() == NotFound => Ok(()),
        outcome => outcome,
    }
}

pub(super) fn entries(folder: &Path) -> io::Result<Vec<DirEntry>> {
    fs::read_dir(folder)?.collect()
}

/// Whether `folder` is missing or empty.
pub(super) fn is_vacant(folder: &Path) -> bool {
    match fs::read_dir(folder) {
        Ok(mut entries) => entries.next().is_none(),
        Err(error) => error.kind() == NotFound,
    }
}

/// Whether the system made the file unasked: the Finder's record of a window, or what NFS leaves of
/// a removed file that is still open.
pub(super) fn is_litter(file_name: &OsStr) -> bool {
    let name = file_name.to_str().unwrap_or_default();
    let nfs_number = name.strip_prefix(".nfs").unwrap_or_default();
    name == ".DS_Store"
        || (nfs_number.len() >= 8 && nfs_number.chars().all(|c| c.is_ascii_hexdigit()))
}

/// All that is in a folder, by paths relative to it.
#[derive(Default)]
pub(super) struct Tree {
    /// Each folder comes before those within it. The first is the root, whose path is empty.
    pub(super) folders: Vec<PathBuf>,
    /// Everything that is no folder, links included.
    pub(super) files: Vec<PathBuf>,
}

impl Tree {
    pub(super) fn of(root: &Path) -> Result<Self> {
        let mut tree = Self {
            folders: vec![PathBuf::new()],
            files: Vec::new(),
        };
        // The list of folders is also the queue of those that are still to be listed.
        let mut visited = 0;
        while let Some(folder) = tree.folders.get(visited).cloned() {
            let path = root.join(&folder);
            for entry in entries(&path).map_err(cannot("list", &path))? {
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    tree.folders.push(folder.join(entry.file_name()));
                } else {
                    tree.files.push(folder.join(entry.file_name()));
                }
            }
            visited += 1;
        }
        Ok(tree)
    }
}

/// Calls `act` for each of `paths`, on several threads.
///
/// Syncing a folder, or freeing the pages of a large file, takes long enough to be worth that.
pub(super) fn for_each_in_parallel(
    paths: &[PathBuf],
    act: impl Fn(&Path) -> Result<()> + Sync,
) -> Result<()> {
    const PATHS_PER_THREAD: usize = 4;
    const MAX_THREADS: usize = 16;

    let threads = paths.len().div_ceil(PATHS_PER_THREAD).min(MAX_THREADS);
    let paths = Mutex::new(paths.iter());
    // The lock is released before `act` is called.
    let next_path = || paths.lock().next();
    run_on_threads(threads, || {
        while let Some(path) = next_path() {
            act(path)?;
        }
        Ok(())
    })
}

/// Removes what a save left at `path`: part of a new checkpoint, or part of an old one.
///
/// No metadata can be trusted there, so it goes by names. Whatever has a name that no save gives to
/// a file stays, and so does whatever cannot be removed now. The next save tries again.
pub(super) fn sweep(path: &Path) {
    let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
    if !is_folder {
        sweep_file(path);
        return;
    }
    let Ok(tree) = Tree::of(path) else { return };
    for folder in &tree.folders {
        unprotect(&path.join(folder));
    }
    for file in &tree.files {
        sweep_file(&path.join(file));
    }
    // Inner folders go first. One that still has something in it stays.
    for folder in tree.folders[1..].iter().rev() {
        let _ = fs::remove_dir(path.join(folder));
    }
    let _ = fs::remove_dir(path);
}

/// Removes the file `path`, if a save or the system could have given it its name.
fn sweep_file(path: &Path) {
    let name = path.file_name().unwrap_or_default();
    let is_number = name.as_encoded_bytes().iter().all(u8::is_ascii_digit);
    if is_number || name == CHUNKS || name == FILE_NAME || is_litter(name) {
        let _ = fs::remove_file(path);
    }
}
