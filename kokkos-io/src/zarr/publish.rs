//! Replacing a folder so that a crash at any moment leaves the old one or the new one, whole.
//!
//! The new one is written and synced beside it, as `.NAME.partial`, and the two are exchanged in one step.
//! Where the file system cannot do that, the old one first becomes `.NAME.previous`, and readers look there
//! while `NAME` is missing. `.NAME.lock` keeps processes from saving at once.

use super::crew::together;
use super::held::Held;
use super::metadata::{FILE_NAME, Node};
use crate::failure::{cannot, invalid};
use crate::file::sync_folder;
use kokkos::Result;
use parking_lot::Mutex;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind::NotFound};
use std::path::{Path, PathBuf};

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let name = [".".as_ref(), path.file_name().unwrap_or_default(), suffix.as_ref()];
    path.with_file_name(OsString::from_iter(name))
}

/// Where the latest whole copy of `path`, or of the checkpoint around it, is.
pub(super) fn latest(path: &Path) -> PathBuf {
    let mut missing = path.ancestors().take_while(|folder| !folder.exists());
    let moved = missing.find_map(|folder| {
        let previous = Some(beside(folder, ".previous")).filter(|previous| previous.exists())?;
        Some(previous.join(path.strip_prefix(folder).ok()?))
    });
    moved.unwrap_or_else(|| path.into())
}

pub(super) fn unless_missing(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == NotFound { Ok(()) } else { Err(error) })
}

pub(super) fn remove(folder: &Path) -> Result<()> {
    unless_missing(fs::remove_dir_all(folder)).map_err(cannot("remove", folder))
}

pub(super) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    listed.map_err(cannot("list", folder))
}

/// The folders of a tree, and its other entries.
fn survey(root: &Path) -> Result<[Vec<PathBuf>; 2]> {
    let (mut folders, mut files, mut visited) = (vec![root.to_owned()], Vec::new(), 0);
    while let Some(folder) = folders.get(visited) {
        for entry in entries(folder)? {
            let is_folder = entry.symlink_metadata().is_ok_and(|found| found.is_dir());
            if is_folder { folders.push(entry) } else { files.push(entry) }
        }
        visited += 1;
    }
    Ok([folders, files])
}

/// Syncing a folder, or freeing the pages of a large file, takes long enough to share among threads.
fn for_each(paths: Vec<PathBuf>, act: impl Fn(&Path) -> Result<()> + Sync) -> Result<()> {
    let (threads, paths) = (paths.len().div_ceil(4).min(16), Mutex::new(paths));
    together(threads, || std::iter::from_fn(|| paths.lock().pop()).try_for_each(|path| act(&path)))
}

fn link_tree(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        fs::create_dir_all(to).map_err(cannot("make", to))?;
        return entries(from)?
            .iter()
            .try_for_each(|entry| link_tree(entry, &to.join(entry.file_name().unwrap_or_default())));
    }
    let copy = |_| fs::copy(from, to).and_then(|_| File::options().write(true).open(to)?.sync_all());
    fs::hard_link(from, to).or_else(copy).map_err(cannot("copy", from))
}

/// Fails if replacing `folder` would lose anything but a checkpoint.
fn check_replaceable(folder: &Path) -> Result<()> {
    let mut entries = entries(folder)?;
    let is_litter = |name: &str| name == ".DS_Store" || name.starts_with(".nfs");
    entries.retain(|entry| !entry.file_name().and_then(|name| name.to_str()).is_some_and(is_litter));
    let is_own = |entry: &&PathBuf| entry.ends_with(FILE_NAME) || entry.ends_with("c");
    let unknown = "cannot tell whether the folder holds only a checkpoint; remove it, or save elsewhere";
    let stranger = match Node::read(folder).map_err(|error| error.context(unknown))? {
        Some(node) if node.is_ours() && node.is_array() => entries.iter().find(|entry| !is_own(entry)),
        Some(node) if node.is_ours() => {
            entries.iter().filter(|entry| entry.is_dir()).try_for_each(|inner| check_replaceable(inner))?;
            entries.iter().find(|entry| !entry.is_dir() && !entry.ends_with(FILE_NAME))
        }
        _ => entries.first(),
    };
    stranger.map_or(Ok(()), |entry| {
        Err(invalid(format!(
            "{} is no part of a checkpoint, and would be lost; move it, or save elsewhere",
            entry.display()
        )))
    })
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The next checkpoint while it is written. Dropping it removes whichever one is not published.
pub(super) struct Draft {
    pub(super) folder: PathBuf,
    path: PathBuf,
    _lock: File,
}

impl Draft {
    /// Starts the replacement of `path`, which is resolved: empty, or if it `keeps`, with all that is there.
    pub(super) fn begin(path: &Path, keeps: bool) -> Result<Self> {
        let parent = path.parent().filter(|_| path.file_name().is_some());
        let parent = parent.ok_or_else(|| {
            invalid("a checkpoint needs a folder of its own; add a name to the path".into())
        })?;
        let is_checkpoint =
            |folder: &&Path| Node::read(folder).is_ok_and(|node| node.is_some_and(|node| node.is_ours()));
        if let Some(outer) = parent.ancestors().filter(is_checkpoint).last() {
            let outer = outer.display();
            return Err(invalid(format!(
                "it lies within checkpoint {outer}; use `Checkpoint::update` on that, or save elsewhere"
            )));
        }
        let made = parent.ancestors().take_while(|folder| !folder.exists()).count();
        fs::create_dir_all(parent).map_err(cannot("make", parent))?;
        parent.ancestors().skip(1).take(made).try_for_each(sync_folder)?;

        let (lock_path, previous) = (beside(path, ".lock"), beside(path, ".previous"));
        let lock =
            File::options().append(true).create(true).open(&lock_path).map_err(cannot("make", &lock_path))?;
        // Some parallel file systems have no locks.
        let locked = lock
            .lock()
            .or_else(|error| if error.kind() == io::ErrorKind::Unsupported { Ok(()) } else { Err(error) });
        locked.map_err(cannot("lock", &lock_path))?;
        if !path.exists() && previous.exists() {
            fs::rename(&previous, path).map_err(cannot("restore", &previous))?;
        }
        if path.exists() {
            check_replaceable(path)?;
        }
        if keeps && !path.join(FILE_NAME).exists() {
            return Err(invalid("there is no checkpoint to update; make one with `Checkpoint::new`".into()));
        }
        let draft = Self { folder: beside(path, ".partial"), path: path.into(), _lock: lock };
        [&previous, &draft.folder].into_iter().try_for_each(|leftover| remove(leftover))?;
        match keeps {
            true => link_tree(path, &draft.folder)?,
            false => fs::create_dir(&draft.folder).map_err(cannot("make", &draft.folder))?,
        }
        Ok(draft)
    }

    /// Its files are already synced.
    pub(super) fn publish(self) -> Result<()> {
        self.publish_by(exchange)
    }

    fn publish_by(self, exchange: impl Fn(&Path, &Path) -> io::Result<()>) -> Result<()> {
        let (path, previous) = (&self.path, beside(&self.path, ".previous"));
        survey(&self.folder).and_then(|[folders, _]| for_each(folders, sync_folder))?;
        if exchange(&self.folder, path).is_err() {
            unless_missing(fs::rename(path, &previous)).map_err(cannot("move", path))?;
            fs::rename(&self.folder, path).map_err(cannot("publish", path))?;
        }
        path.parent().map_or(Ok(()), sync_folder)?;
        // Only a draft may be seen half removed.
        let _ = fs::rename(previous, &self.folder);
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // What stays is removed by the next save.
        let unlink = |file: &Path| fs::remove_file(file).map_err(cannot("remove", file));
        let files = survey(&self.folder).map(|[_, files]| files).unwrap_or_default();
        let held = Held::open(&self.folder, &files);
        let _ = for_each(files, unlink);
        let _ = remove(&self.folder);
        held.into_iter().for_each(Held::close_later);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_an_exchange_the_previous_checkpoint_is_found_and_restored() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state");
        let save = |step: i32, keeps: bool| {
            let (draft, mut root) = (Draft::begin(&path, keeps).unwrap(), Node::group());
            root.0["attributes"]["step"] = step.into();
            root.write(&draft.folder).unwrap();
            draft.publish_by(|_, _| Err(io::ErrorKind::Unsupported.into())).unwrap();
        };
        let step = || Node::read(&latest(&path)).unwrap().unwrap().attributes()["step"].clone();
        save(1, false);
        save(2, false);
        assert_eq!((step(), entries(folder.path()).unwrap().len()), (2.into(), 2));
        // As after a crash between the two renames.
        fs::rename(&path, beside(&path, ".previous")).unwrap();
        assert_eq!(step(), 2);
        save(3, true);
        assert_eq!((step(), entries(folder.path()).unwrap().len()), (3.into(), 2));
    }
}
