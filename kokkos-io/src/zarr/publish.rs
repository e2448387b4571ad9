//! Replacing a folder so that a crash at any moment leaves the old one or the new one, whole.
//!
//! The new one is written and synced as a draft within `.NAME.partial`, and the two are exchanged
//! in one step. Where the file system cannot do that, the old one first becomes `.NAME.previous`,
//! and readers look there while `NAME` is missing. `turn.rs` keeps processes from saving at once,
//! and `inventory.rs` decides what may be replaced.

use super::inventory::{Inventory, Purpose};
use super::metadata::{FILE_NAME, Node};
use super::open_files::OpenFiles;
use super::rewrite::unconsolidate_outer_groups;
use super::tree::{
    Tree, beside, for_each_in_parallel, is_litter, is_vacant, sweep, unless_missing,
};
use super::turn::Turn;
use crate::access;
use crate::failure::{cannot, invalid};
use crate::file::{sync_folder, sync_parent};
use kokkos::{Error, ErrorKind, Result};
use std::fs::{self, File};
use std::io::{self, ErrorKind::AlreadyExists, ErrorKind::NotFound};
use std::path::{Path, PathBuf};

/// Where the old checkpoint is while it is replaced without an exchange.
fn previous(path: &Path) -> PathBuf {
    beside(path, ".previous")
}

/// Where the latest whole copy of `path`, or of the checkpoint around it, is.
pub(super) fn latest(path: &Path) -> PathBuf {
    // An empty folder counts as missing: after a crash, a job's script may well have made it again.
    for folder in path.ancestors().take_while(|folder| is_vacant(folder)) {
        let previous = previous(folder);
        if previous.join(FILE_NAME).exists()
            && let Ok(rest) = path.strip_prefix(folder)
        {
            // Unlike `join`, this adds no slash when `rest` is empty.
            return previous.components().chain(rest.components()).collect();
        }
    }
    path.into()
}

/// Fails if `path` is no place for a checkpoint, whatever it holds.
fn check_place(path: &Path) -> Result<()> {
    if path.file_name().is_none() {
        return Err(invalid(
            "a checkpoint needs a folder of its own; add a name to the path".into(),
        ));
    }
    let current = std::env::current_dir().and_then(|current| current.canonicalize());
    if current.is_ok_and(|current| current.starts_with(path)) {
        return Err(invalid(
            "a save replaces its folder, and this one is or holds the current directory; add a \
             name to the path, or change the directory"
                .into(),
        ));
    }
    let is_checkpoint = |folder: &&Path| {
        Node::read(&latest(folder)).is_ok_and(|node| node.is_some_and(|node| node.is_ours()))
    };
    // Every group of a checkpoint has the mark, so the outermost one is its root.
    if let Some(outer) = path.ancestors().skip(1).filter(is_checkpoint).last() {
        let outer = outer.display();
        return Err(invalid(format!(
            "it lies within checkpoint {outer}; use `Checkpoint::update` on that, or save elsewhere"
        )));
    }
    Ok(())
}

/// Makes the folders around `path` that are missing, durably.
fn make_parents(path: &Path) -> Result<()> {
    let Some(parent) = path.parent() else {
        return Ok(());
    };
    let missing = parent
        .ancestors()
        .take_while(|folder| !folder.exists())
        .count();
    fs::create_dir_all(parent).map_err(cannot("make", parent))?;
    // The name of each new folder is an entry of the folder around it.
    for folder in parent.ancestors().skip(1).take(missing) {
        sync_folder(folder)?;
    }
    Ok(())
}

/// Finishes or undoes the work of a saver that was killed while `.NAME.previous` existed.
fn recover(path: &Path, turn: &Turn) -> Result<()> {
    let previous = previous(path);
    if previous.symlink_metadata().is_err() {
        return Ok(());
    }
    // Its name alone does not make it ours.
    Inventory::take(&previous, Purpose::Update)?;
    if is_vacant(path) {
        // The saver was killed before it published, so the previous checkpoint is the latest.
        unless_missing(fs::remove_dir(path)).map_err(cannot("restore", &previous))?;
        return fs::rename(&previous, path).map_err(cannot("restore", &previous));
    }
    if !Inventory::take(path, Purpose::Update)?.has_checkpoint() {
        return Err(invalid(format!(
            "a crash left the last checkpoint in {}; remove the folder that has its name",
            previous.display()
        )));
    }
    // The saver was killed after it published. Readers trust `.NAME.previous`, which must never be
    // seen half removed, so it is moved away first.
    let superseded = turn.folder().join("superseded");
    fs::rename(&previous, &superseded).map_err(cannot("remove", &previous))?;
    sweep(&superseded);
    Ok(())
}

/// Makes `to` the same file as `from`, or a copy where the file system has no hard links.
fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    if fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    // NFS can make a link and still report an error. Copying onto that would empty the original.
    unless_missing(fs::remove_file(to))?;
    fs::copy(from, to)?;
    File::options().write(true).open(to)?.sync_all()
}

/// Gives each of two folders the name of the other, in one step.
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
    /// Where it is written.
    pub(super) folder: PathBuf,
    /// The folder that it will replace.
    path: PathBuf,
    /// What an update started from.
    kept: Option<Inventory>,
    turn: Turn,
}

impl Draft {
    /// Waits for the turn to replace `path`, which is resolved. The draft of an update will start
    /// with all that is there, and any other with nothing.
    pub(super) fn begin(path: &Path, is_update: bool) -> Result<Self> {
        check_place(path)?;
        make_parents(path)?;
        let turn = Turn::take(path)?;
        recover(path, &turn)?;
        let purpose = if is_update {
            Purpose::Update
        } else {
            Purpose::Preview
        };
        let found = Inventory::take(path, purpose)?;
        if is_update && !found.has_checkpoint() {
            return Err(invalid(
                "there is no checkpoint to update; make one with `Checkpoint::new`".into(),
            ));
        }
        Ok(Self {
            folder: turn.draft(),
            path: path.into(),
            kept: if is_update { Some(found) } else { None },
            turn,
        })
    }

    /// Has `write` make its changes to the draft, and sync its files, and then publishes it.
    pub(super) fn publish(self, write: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        self.write_and_replace(write)
            .map_err(|error| self.turn.explain(error))
    }

    fn write_and_replace(&self, write: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        self.prepare()?;
        write(self)?;
        self.finish_tree()?;
        let old = self.inventory_of_old()?;
        unconsolidate_outer_groups(&self.path, &self.turn.folder())?;
        self.swap()?;
        self.remove_old(&old.tree.files);
        Ok(())
    }

    /// What other ranks need to find it.
    pub(super) fn name(&self) -> String {
        self.turn.name()
    }

    /// The names of the arrays and groups that an update started from.
    pub(super) fn kept_nodes(&self) -> &[String] {
        self.kept.as_ref().map_or(&[], |kept| &kept.nodes)
    }

    /// Makes a folder of the draft, within one that exists. It gets its access before anything is
    /// in it, so that private data is never exposed, and its files inherit what they should.
    pub(super) fn make_folder(&self, relative: &Path) -> Result<()> {
        let folder = self.folder.join(relative);
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == AlreadyExists => Ok(()),
            Err(error) => Err(cannot("make", &folder)(error)),
            Ok(()) => self.inherit_access(relative),
        }
    }

    /// Gives an entry of the draft the access of the same entry in the old checkpoint, if it has
    /// one.
    fn inherit_access(&self, relative: &Path) -> Result<()> {
        access::inherit(&self.path.join(relative), &self.folder.join(relative))
    }

    /// Gives the draft the access of the old folder, and for an update, links to all its files.
    fn prepare(&self) -> Result<()> {
        self.inherit_access(Path::new(""))?;
        let Some(kept) = &self.kept else {
            return Ok(());
        };
        // The first folder is the root, which exists.
        for folder in &kept.tree.folders[1..] {
            self.make_folder(folder)?;
        }
        for_each_in_parallel(&kept.tree.files, |file| {
            let from = self.path.join(file);
            link_or_copy(&from, &self.folder.join(file)).map_err(cannot("copy", &from))
        })
    }

    /// Gives everything in the draft its final access, and makes its names durable.
    fn finish_tree(&self) -> Result<()> {
        let new = Tree::of(&self.folder)?;
        for_each_in_parallel(&new.files, |file| self.inherit_access(file))?;
        for_each_in_parallel(&new.folders, |folder| {
            self.inherit_access(folder)?;
            sync_folder(&self.folder.join(folder))
        })
    }

    /// What the old folder holds now. It fails unless all of that may be replaced.
    fn inventory_of_old(&self) -> Result<Inventory> {
        // A save takes time, in which the program or its user may have put something into the old
        // folder.
        check_place(&self.path)?;
        let purpose = if self.kept.is_some() {
            Purpose::Update
        } else {
            Purpose::Replace
        };
        let old = Inventory::take(&self.path, purpose)?;
        if self.kept.as_ref().is_some_and(|kept| kept.id != old.id) {
            let message = "another program replaced it during the update; update it again";
            return Err(Error::new(ErrorKind::Io, message));
        }
        Ok(old)
    }

    /// Puts the draft in the place of the old checkpoint, durably, and that in the place of the
    /// draft. After an error, the old one is back.
    fn swap(&self) -> Result<()> {
        if exchange(&self.folder, &self.path).is_err() {
            return self.swap_by_renaming();
        }
        let synced = sync_parent(&self.path);
        if synced.is_err() {
            // The save is about to report a failure, so the old checkpoint must be the one in
            // place.
            let _ = exchange(&self.folder, &self.path);
        }
        synced
    }

    /// As [`swap`](Self::swap), where there is no old folder, or the file system cannot exchange.
    fn swap_by_renaming(&self) -> Result<()> {
        let draft = &self.folder;
        let path = &self.path;
        // A saver that has lost its turn must leave the folder alone.
        draft.metadata().map_err(cannot("publish", draft))?;

        let previous = previous(path);
        let has_old = match fs::rename(path, &previous) {
            Ok(()) => true,
            Err(error) if error.kind() == NotFound => false,
            Err(error) => return Err(cannot("move", path)(error)),
        };
        let mut outcome = fs::rename(draft, path).map_err(cannot("publish", path));
        if outcome.is_ok() {
            outcome = sync_parent(path);
            if outcome.is_err() {
                let _ = fs::rename(path, draft);
            }
        }
        if has_old {
            let destination = if outcome.is_ok() { draft } else { path };
            // If this fails, readers still find the right one, and the next save clears up.
            let _ = fs::rename(&previous, destination);
        }
        outcome
    }

    /// Removes the `files` of the old checkpoint, which is now where the draft was. The save has
    /// succeeded, so what cannot be removed is left to the next one.
    fn remove_old(&self, files: &[PathBuf]) {
        let files = Vec::from_iter(files.iter().map(|file| self.folder.join(file)));
        let open_files = OpenFiles::open(&self.folder, &files);
        let removed = for_each_in_parallel(&files, |file| {
            fs::remove_file(file).map_err(cannot("remove", file))
        });
        if let Some(open_files) = open_files {
            open_files.close_later();
        }
        if removed.is_ok() {
            self.return_latecomers();
        }
    }

    /// Moves the files that came into the old folder after its inventory back to where they were
    /// put.
    fn return_latecomers(&self) {
        for file in Tree::of(&self.folder).unwrap_or_default().files {
            let home = self.path.join(&file);
            let is_home_taken = home.symlink_metadata().is_ok();
            if is_home_taken || file.file_name().is_some_and(is_litter) {
                continue;
            }
            if let Some(folder) = home.parent()
                && fs::create_dir_all(folder).is_ok()
            {
                let _ = fs::rename(self.folder.join(&file), &home);
            }
        }
    }
}
