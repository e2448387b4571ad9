//! Accounting for every entry of a folder before it is replaced.
//!
//! A save removes only the files that an inventory lists, and an inventory lists only what the
//! metadata says that a save wrote. Anything else is a reason to refuse.

use super::grid::Area;
use super::info::ArrayInfo;
use super::metadata::{FILE_NAME, Node};
use super::names::{fold, member_name};
use super::tree::{CHUNKS, Tree, entries, is_litter};
use crate::access;
use crate::failure::{cannot, invalid};
use kokkos::{Error, Result};
use serde_json::Value;
use std::ffi::OsStr;
use std::fs::{DirEntry, FileType};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// What an inventory is taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// To refuse a replacement early. The program may be waiting, so the folders of chunks are not
    /// entered.
    Preview,
    /// To remove all that it lists.
    Replace,
    /// To carry all that it lists over into the next checkpoint. Nothing is lost then, so nodes
    /// that people have copied or moved in are allowed.
    Update,
}

/// What a folder holds, which is one checkpoint or nothing.
#[derive(Default)]
pub(super) struct Inventory {
    /// Its folders and files, without litter.
    pub(super) tree: Tree,
    /// The names of its arrays and groups.
    pub(super) nodes: Vec<String>,
    /// The id of the save, or null.
    pub(super) id: Value,
}

/// What a folder is to the checkpoint.
enum Role {
    /// An array or a group of this name.
    Node(String),
    /// It has an entry for each chunk along `axis`. `counts` are the numbers of chunks along all
    /// the axes. With counts of `[2, 3]`, the folder `c` has the folders `0` and `1`, and each of
    /// those the files `0`, `1` and `2`.
    Chunks { counts: Rc<[usize]>, axis: usize },
}

/// An inventory while it is taken. It keeps a list and does not recurse, so any depth is safe.
struct Walk<'a> {
    root: &'a Path,
    purpose: Purpose,
    /// Folders that have been seen and not entered yet, by their paths from `root`.
    unvisited: Vec<(PathBuf, Role)>,
    inventory: Inventory,
}

/// An entry of a folder, which is itself a plain file or a folder.
struct Member {
    entry: DirEntry,
    kind: FileType,
}

impl Member {
    /// The error for a member that no save has made.
    fn foreign(&self) -> Error {
        foreign(&self.entry.path(), self.kind)
    }
}

impl Inventory {
    /// Fails unless all that is in the folder `root` is part of one checkpoint, and may be removed.
    pub(super) fn take(root: &Path, purpose: Purpose) -> Result<Self> {
        match root.symlink_metadata() {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Ok(Self::default());
            }
            Err(error) => return Err(cannot("examine", root)(error)),
            Ok(found) if !found.is_dir() => return Err(foreign(root, found.file_type())),
            Ok(_) => {}
        }
        let unvisited = vec![(PathBuf::new(), Role::Node(String::new()))];
        let mut walk = Walk {
            root,
            purpose,
            unvisited,
            inventory: Self::default(),
        };
        while let Some((folder, role)) = walk.unvisited.pop() {
            walk.visit(folder, role)?;
        }
        Ok(walk.inventory)
    }

    /// Whether there is a checkpoint, and not an empty folder or none.
    pub(super) fn has_checkpoint(&self) -> bool {
        !self.nodes.is_empty()
    }
}

fn would_be_lost(path: &Path, what: &str) -> Error {
    invalid(format!(
        "{} {what}, and would be lost; move it, or save elsewhere",
        path.display()
    ))
}

/// The error for something at `path` that no save has made.
fn foreign(path: &Path, kind: FileType) -> Error {
    if kind.is_symlink() {
        would_be_lost(path, "is a link")
    } else {
        would_be_lost(path, "is no part of a checkpoint")
    }
}

/// Whether `name` is how Zarr spells a number below `count`. `01` and `+1` are not.
fn is_index_below(name: &OsStr, count: usize) -> bool {
    let index = name.to_str().and_then(|name| name.parse::<usize>().ok());
    index.is_some_and(|index| index < count && name == index.to_string().as_str())
}

/// The entries of the folder `path`, without litter. A link, a pipe or a device is an error.
fn members(path: &Path) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    for entry in entries(path).map_err(cannot("list", path))? {
        let kind = entry
            .file_type()
            .map_err(cannot("examine", &entry.path()))?;
        if !kind.is_file() && !kind.is_dir() {
            return Err(foreign(&entry.path(), kind));
        }
        // Only a file can be litter. A folder of such a name is somebody's.
        if kind.is_dir() || !is_litter(&entry.file_name()) {
            members.push(Member { entry, kind });
        }
    }
    Ok(members)
}

/// How many files of chunks the array `node`, which is in the folder `path`, has along each axis.
fn chunk_counts(path: &Path, node: &Node) -> Result<Rc<[usize]>> {
    let info =
        ArrayInfo::of(node).map_err(|why| would_be_lost(path, &format!("is damaged ({why})")))?;
    let chunks = Area::whole(&info.shape).touched(info.grid());
    Ok(chunks.extents.into())
}

impl Walk<'_> {
    /// Accounts for `folder` and for the files in it, and notes the folders in it as unvisited.
    fn visit(&mut self, folder: PathBuf, role: Role) -> Result<()> {
        // Unlike `join`, this adds no slash to the root when `folder` is empty. Errors show the
        // path.
        let path: PathBuf = self.root.components().chain(folder.components()).collect();
        access::check_removable(&path)?;
        let members = members(&path)?;
        match role {
            Role::Node(name) => self.visit_node(&folder, &path, name, &members)?,
            Role::Chunks { counts, axis } => {
                for member in &members {
                    if !is_index_below(&member.entry.file_name(), counts[axis]) {
                        return Err(member.foreign());
                    }
                    self.add_chunks(&folder, member, &counts, axis + 1)?;
                }
            }
        }
        self.inventory.tree.folders.push(folder);
        Ok(())
    }

    /// Accounts for the `members` of the node `name`, whose `folder` has the full `path`.
    fn visit_node(
        &mut self,
        folder: &Path,
        path: &Path,
        name: String,
        members: &[Member],
    ) -> Result<()> {
        let is_root = name.is_empty();
        let unknown =
            "cannot tell whether the folder holds only a checkpoint; remove it, or save elsewhere";
        let node = Node::read(path).map_err(|error| error.context(unknown))?;
        let Some(node) = node.filter(Node::is_as_saved) else {
            // No save has written this folder, which is allowed only for an empty root.
            if !is_root {
                return Err(would_be_lost(path, "is no part of a checkpoint"));
            }
            return match members.first() {
                Some(member) => Err(member.foreign()),
                None => Ok(()),
            };
        };
        if self.purpose != Purpose::Update {
            check_belongs(path, &name, &node)?;
        }

        if node.is_array() {
            self.add_array_members(folder, &chunk_counts(path, &node)?, members)?;
        } else {
            self.add_group_members(folder, &name, members)?;
        }
        if is_root {
            self.inventory.id = node.id().clone();
        }
        self.inventory.nodes.push(name);
        Ok(())
    }

    /// An array's folder may hold only its metadata and its chunks.
    fn add_array_members(
        &mut self,
        folder: &Path,
        counts: &Rc<[usize]>,
        members: &[Member],
    ) -> Result<()> {
        for member in members {
            match member.entry.file_name().to_str() {
                Some(FILE_NAME) => self.add_file(folder, member)?,
                Some(CHUNKS) => self.add_chunks(folder, member, counts, 0)?,
                _ => return Err(member.foreign()),
            }
        }
        Ok(())
    }

    /// A group's folder may hold only its metadata and the folders of other nodes.
    fn add_group_members(&mut self, folder: &Path, group: &str, members: &[Member]) -> Result<()> {
        for member in members {
            match member.entry.file_name().to_str() {
                Some(FILE_NAME) => self.add_file(folder, member)?,
                Some(part) if member.kind.is_dir() => {
                    let role = Role::Node(member_name(group, part));
                    self.unvisited.push((folder.join(part), role));
                }
                _ => return Err(member.foreign()),
            }
        }
        Ok(())
    }

    /// Adds `member`, whose path fixes a chunk's index along the axes before `axis`.
    fn add_chunks(
        &mut self,
        folder: &Path,
        member: &Member,
        counts: &Rc<[usize]>,
        axis: usize,
    ) -> Result<()> {
        // With all axes fixed it must be a chunk's file, and before that a folder.
        let is_one_chunk = axis == counts.len();
        if member.kind.is_file() != is_one_chunk {
            return Err(member.foreign());
        }
        if is_one_chunk {
            return self.add_file(folder, member);
        }
        if self.purpose != Purpose::Preview {
            let role = Role::Chunks {
                counts: counts.clone(),
                axis,
            };
            self.unvisited
                .push((folder.join(member.entry.file_name()), role));
        }
        Ok(())
    }

    fn add_file(&mut self, folder: &Path, member: &Member) -> Result<()> {
        access::check_removable(&member.entry.path())?;
        let file = folder.join(member.entry.file_name());
        self.inventory.tree.files.push(file);
        Ok(())
    }
}

/// Fails if `node`, which a save did write, has since been copied or moved to where it is.
fn check_belongs(path: &Path, name: &str, node: &Node) -> Result<()> {
    // Only the root of a checkpoint has an id.
    if !name.is_empty() && !node.id().is_null() {
        return Err(would_be_lost(path, "is another checkpoint"));
    }
    match node.saved_name() {
        // Some file systems respell the names that they are given.
        Some(saved) if fold(saved) != fold(name) => Err(would_be_lost(
            path,
            &format!("was saved as `{saved}`, has been copied or moved here"),
        )),
        _ => Ok(()),
    }
}
