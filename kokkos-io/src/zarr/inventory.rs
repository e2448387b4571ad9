//! Accounting for every entry of a folder before it is replaced.
//!
//! A save removes only the files that an inventory lists, and an inventory lists only what the metadata says
//! that a save wrote. Anything else is a reason to refuse.

use super::access;
use super::array::ArrayInfo;
use super::grid::Area;
use super::metadata::{FILE_NAME, Node};
use super::names::fold;
use super::tree::{CHUNKS, Tree, entries, is_litter};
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
    /// To refuse a replacement early. The program may be waiting, so the folders of chunks are not entered.
    Preview,
    /// To remove all that it lists.
    Replace,
    /// To carry all that it lists over into the next checkpoint. So nodes that people have moved in may stay.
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
    /// It has an entry for each chunk along `axis`. `counts` are the numbers of chunks along all the axes.
    Chunks { counts: Rc<[usize]>, axis: usize },
}

struct Walk<'a> {
    root: &'a Path,
    purpose: Purpose,
    unvisited: Vec<(PathBuf, Role)>,
    inventory: Inventory,
}

impl Inventory {
    /// Fails unless all that is in the folder `root` is part of one checkpoint, and may be removed.
    pub(super) fn take(root: &Path, purpose: Purpose) -> Result<Self> {
        match root.symlink_metadata() {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Ok(Self::default());
            }
            Err(error) => return Err(cannot("examine", root)(error)),
            Ok(found) if !found.is_dir() => return Err(stranger(root, found.file_type())),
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

fn stranger(path: &Path, kind: FileType) -> Error {
    would_be_lost(
        path,
        if kind.is_symlink() {
            "is a link"
        } else {
            "is no part of a checkpoint"
        },
    )
}

/// Whether `name` is how Zarr spells a number below `count`.
fn is_index_below(name: &OsStr, count: usize) -> bool {
    let index = name.to_str().and_then(|name| name.parse::<usize>().ok());
    index.is_some_and(|index| index < count && name == index.to_string().as_str())
}

impl Walk<'_> {
    fn visit(&mut self, folder: PathBuf, role: Role) -> Result<()> {
        let path: PathBuf = self.root.components().chain(folder.components()).collect();
        access::check_removable(&path)?;
        let mut members = Vec::new();
        for entry in entries(&path).map_err(cannot("list", &path))? {
            let kind = entry
                .file_type()
                .map_err(cannot("examine", &entry.path()))?;
            if !kind.is_file() && !kind.is_dir() {
                return Err(stranger(&entry.path(), kind));
            }
            if kind.is_dir() || !is_litter(&entry.file_name()) {
                members.push((entry, kind));
            }
        }
        match role {
            Role::Node(name) => self.visit_node(&folder, &path, name, &members)?,
            Role::Chunks { counts, axis } => {
                for (entry, kind) in &members {
                    if !is_index_below(&entry.file_name(), counts[axis]) {
                        return Err(stranger(&entry.path(), *kind));
                    }
                    self.add_chunks(&folder, entry, *kind, &counts, axis + 1)?;
                }
            }
        }
        self.inventory.tree.folders.push(folder);
        Ok(())
    }

    fn visit_node(
        &mut self,
        folder: &Path,
        path: &Path,
        name: String,
        members: &[(DirEntry, FileType)],
    ) -> Result<()> {
        let unknown =
            "cannot tell whether the folder holds only a checkpoint; remove it, or save elsewhere";
        let node = Node::read(path).map_err(|error| error.context(unknown))?;
        let Some(node) = node.filter(Node::is_as_saved) else {
            return match members.first() {
                _ if !name.is_empty() => Err(would_be_lost(path, "is no part of a checkpoint")),
                Some((entry, kind)) => Err(stranger(&entry.path(), *kind)),
                None => Ok(()),
            };
        };
        if self.purpose != Purpose::Update {
            check_belongs(path, &name, &node)?;
        }
        let mut counts = None;
        if node.is_array() {
            let info = ArrayInfo::of(&node)
                .map_err(|why| would_be_lost(path, &format!("is damaged ({why})")))?;
            counts = Some(Rc::from(
                Area::whole(&info.shape).touched(info.grid()).extents,
            ));
        }
        for (entry, kind) in members {
            let file_name = entry.file_name();
            match (&counts, file_name.to_str()) {
                (_, Some(FILE_NAME)) => self.add_file(folder, entry)?,
                (Some(counts), Some(CHUNKS)) => self.add_chunks(folder, entry, *kind, counts, 0)?,
                (None, Some(member)) if kind.is_dir() => {
                    let inner = if name.is_empty() {
                        member.into()
                    } else {
                        format!("{name}/{member}")
                    };
                    self.unvisited
                        .push((folder.join(member), Role::Node(inner)));
                }
                _ => return Err(stranger(&entry.path(), *kind)),
            }
        }
        if name.is_empty() {
            self.inventory.id = node.id().clone();
        }
        self.inventory.nodes.push(name);
        Ok(())
    }

    /// Adds `entry`, whose path fixes a chunk's index along the axes before `axis`.
    fn add_chunks(
        &mut self,
        folder: &Path,
        entry: &DirEntry,
        kind: FileType,
        counts: &Rc<[usize]>,
        axis: usize,
    ) -> Result<()> {
        let is_one_chunk = axis == counts.len();
        if kind.is_file() != is_one_chunk {
            return Err(stranger(&entry.path(), kind));
        }
        if is_one_chunk {
            return self.add_file(folder, entry);
        }
        if self.purpose != Purpose::Preview {
            let role = Role::Chunks {
                counts: counts.clone(),
                axis,
            };
            self.unvisited.push((folder.join(entry.file_name()), role));
        }
        Ok(())
    }

    fn add_file(&mut self, folder: &Path, entry: &DirEntry) -> Result<()> {
        access::check_removable(&entry.path())?;
        self.inventory
            .tree
            .files
            .push(folder.join(entry.file_name()));
        Ok(())
    }
}

/// Fails if `node`, which a save did write, has since been copied or moved to where it is.
fn check_belongs(path: &Path, name: &str, node: &Node) -> Result<()> {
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
