//! Noticing that a checkpoint was replaced while it was open.
//!
//! Every save puts a new random id into the root's metadata. A store notes the id when it is
//! opened, and looks again after each read. If the id is still there, all that was read is of one
//! save.

use super::metadata::{FILE_NAME, Node, read_text};
use kokkos::Result;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// The id of one save, and where it was found.
#[derive(Clone, Debug)]
pub(super) struct SaveId {
    /// The root of the checkpoint.
    folder: PathBuf,
    /// The id as JSON, with its quotes.
    id: String,
    /// Where the root's metadata has the id.
    offset: u64,
}

impl SaveId {
    /// The id of the checkpoint whose root, in `folder`, is `node` and was read from `text`.
    fn of_root(folder: &Path, node: &Node, text: &[u8]) -> Option<Self> {
        if node.id().is_null() {
            return None;
        }
        let id = node.id().to_string();
        // If the text spells the id differently, the offset is wrong, which only costs time.
        let offset = text
            .windows(id.len())
            .position(|window| window == id.as_bytes())
            .unwrap_or(0);
        Some(Self {
            folder: folder.into(),
            id,
            offset: offset as u64,
        })
    }

    /// The id of the checkpoint that the node in `folder` is or lies in, if it is one of ours.
    pub(super) fn around(folder: &Path, node: &Node, text: &[u8]) -> Option<Self> {
        if !node.is_ours() {
            return None;
        }
        let mut save_id = Self::of_root(folder, node, text);
        // Only the root has an id, so the folders around the node are tried in turn.
        let mut outer = folder;
        while save_id.is_none() {
            outer = outer.parent()?;
            let Ok(Some(text)) = read_text(outer) else {
                return None;
            };
            let node = Node::parse(&text, outer).ok()?;
            save_id = Self::of_root(outer, &node, &text);
        }
        save_id
    }

    /// Whether the folder still holds the same save.
    pub(super) fn is_current(&self) -> Result<bool> {
        // This is asked at every read, and the root's metadata may be as large as that of all the
        // arrays together. So it is parsed only if the id is not where it was.
        if self
            .read_at_offset()
            .is_ok_and(|found| found == self.id.as_bytes())
        {
            return Ok(true);
        }
        let id = Node::read(&self.folder)?.map(|root| root.id().to_string());
        Ok(id.as_ref() == Some(&self.id))
    }

    fn read_at_offset(&self) -> io::Result<Vec<u8>> {
        let mut file = File::open(self.folder.join(FILE_NAME))?;
        let mut found = vec![0; self.id.len()];
        file.seek(SeekFrom::Start(self.offset))?;
        file.read_exact(&mut found)?;
        Ok(found)
    }
}
