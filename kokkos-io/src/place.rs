//! Where a path leads, so that two paths to one file or folder are known to be one.

use crate::failure::cannot;
use kokkos::Result;
use same_file::Handle;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Component, Path, PathBuf};

/// The most links that are followed in one path, as on Linux.
const MAX_LINKS: usize = 40;

/// The absolute form of `path`, with no link, `.` or `..` in it. Its end need not exist, and a link
/// to something that does not exist yet is followed too.
pub(crate) fn resolve(path: &Path) -> Result<PathBuf> {
    let mut links = 0;
    let absolute = std::path::absolute(path).map_err(cannot("find", path))?;
    follow_links(&absolute, &mut links).map_err(cannot("find", path))
}

/// Resolves `absolute`, and counts the `links` that it had to follow by itself.
fn follow_links(absolute: &Path, links: &mut usize) -> io::Result<PathBuf> {
    if let Ok(existing) = absolute.canonicalize() {
        return Ok(existing);
    }
    // The system resolves only a path that exists, so this one is taken a part at a time.
    let mut resolved = PathBuf::new();
    for component in absolute.components() {
        match component {
            Component::Prefix(_) | Component::RootDir => resolved.push(component),
            Component::CurDir => {}
            Component::ParentDir => {
                // `resolved` has no link in it, so its parent is found by dropping a part.
                resolved.pop();
            }
            Component::Normal(name) => {
                let next = resolved.join(name);
                if let Ok(existing) = next.canonicalize() {
                    resolved = existing;
                } else if let Ok(target) = next.read_link() {
                    // This is a link to something that does not exist yet.
                    *links += 1;
                    if *links > MAX_LINKS {
                        return Err(io::Error::other("its links lead in a circle"));
                    }
                    resolved = follow_links(&resolved.join(target), links)?;
                } else {
                    resolved = next;
                }
            }
        }
    }
    Ok(resolved)
}

/// A file, or a folder with all that is in it.
#[derive(Debug)]
pub(crate) struct Place {
    /// Its absolute path, with no link in it.
    pub(crate) path: PathBuf,
    /// Hard links, renaming and bind mounts give one place several resolved paths. But two such
    /// paths have an anchor in common.
    anchors: Vec<Anchor>,
}

/// A way to a place that starts from the identity of a file or folder, and not from its name.
///
/// For example, let `/mnt` be a bind mount of `/scratch`. Both `/scratch/state` and `/mnt/state`
/// then have the anchor "`state`, from the folder with that inode", and so they are known to be one
/// place.
#[derive(Debug)]
struct Anchor {
    /// A hash of the device and the inode, or of what the system has for those. A collision only
    /// makes unrelated transfers wait for each other.
    identity: u64,
    /// The path from there to the place.
    rest: PathBuf,
}

impl Anchor {
    fn new(handle: &Handle, rest: &Path) -> Self {
        let mut hasher = DefaultHasher::new();
        handle.hash(&mut hasher);
        Self {
            identity: hasher.finish(),
            rest: rest.into(),
        }
    }
}

fn one_contains_the_other(a: &Path, b: &Path) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

impl Place {
    /// The place of `file`, which was opened as `path`.
    pub(crate) fn of_file(file: &std::fs::File, path: &Path) -> Self {
        let mut anchors = Vec::new();
        if let Ok(handle) = file.try_clone().and_then(Handle::from_file) {
            anchors.push(Anchor::new(&handle, Path::new("")));
        }
        Self {
            path: path.canonicalize().unwrap_or_else(|_| path.into()),
            anchors,
        }
    }

    /// The place of a folder, which need not exist. Each save gives the folder a new identity, so
    /// those of the folders around it count too.
    pub(crate) fn of_folder(path: &Path) -> Result<Self> {
        let path = resolve(path)?;
        let mut anchors = Vec::new();
        for base in path.ancestors().filter(|base| base.is_dir()) {
            if let Ok(handle) = Handle::from_path(base)
                && let Ok(rest) = path.strip_prefix(base)
            {
                anchors.push(Anchor::new(&handle, rest));
            }
        }
        Ok(Self { path, anchors })
    }

    /// Whether the two are one, or one lies within the other.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        for own in &self.anchors {
            for theirs in &other.anchors {
                if own.identity == theirs.identity
                    && one_contains_the_other(&own.rest, &theirs.rest)
                {
                    return true;
                }
            }
        }
        // A place has no anchors if the system would not give its identity.
        one_contains_the_other(&self.path, &other.path)
    }
}
