//! What a save does to each array and group, and the writing of their metadata.

use super::array::Array;
use super::chunk_writer::ArrayWrite;
use super::info::ArrayInfo;
use super::metadata::{Node, read_text};
use super::names::Names;
use super::piece::Piece;
use super::publish::Draft;
use super::python_json::edit_as_strict;
use super::rewrite::updated_text;
use crate::failure::{cannot, invalid};
use kokkos::Result;
use serde_json::{Map, Value};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

/// The changes of one save, by the parts of the nodes' names.
///
/// In that order a group comes before its members. Every group around a changed node is there too,
/// so that it is made if it is missing.
pub(super) type Changes = BTreeMap<Vec<String>, Change>;

/// What a save does to one array or group.
#[derive(Default)]
pub(super) struct Change {
    /// The metadata of the array, if the save adds or replaces one.
    pub(super) new_array: Option<Node>,
    /// The attributes that it sets. An update keeps the others.
    pub(super) attributes: Map<String, Value>,
    pub(super) pieces: Vec<Piece>,
}

/// A node that an update keeps, and the text that it was read from.
struct KeptNode {
    node: Node,
    text: Vec<u8>,
}

/// Fails unless `piece` suits the array `name`.
pub(super) fn check_piece(name: &str, array: &ArrayInfo, piece: &Piece) -> Result<()> {
    let label = piece.column.label();
    let outcome = if array.dtype == piece.column.dtype.to_string() {
        piece.check_shape(&array.shape)
    } else {
        Err(piece.column.dtype.mismatch(&array.dtype))
    };
    outcome.map_err(|error| error.context(format!("cannot put view `{label}` into array `{name}`")))
}

/// Opens the array `name` in the folder `draft`, which `node` describes, unless `pieces` do not suit it.
pub(super) fn open_array(draft: &Path, name: &str, node: &Node, pieces: &[Piece]) -> Result<Array> {
    if !node.is_array() {
        return Err(invalid(format!(
            "there is no array `{name}` to put a region into; add it with `zeros`"
        )));
    }
    let array = Array::open(&draft.join(name), node)
        .map_err(|error| error.context(format!("cannot use array `{name}`")))?;
    for piece in pieces {
        check_piece(name, &array.info, piece)?;
    }
    Ok(array)
}

/// Writes the metadata of all `changes` into `draft`, and gives the arrays that have chunks to
/// write. Each of their pieces has been checked.
pub(super) fn apply<'a>(changes: &'a Changes, draft: &Draft) -> Result<Vec<ArrayWrite<'a>>> {
    let mut names = Names::existing(draft.kept_nodes());
    let mut arrays = HashSet::new();
    let mut writes = Vec::new();
    for (parts, change) in changes {
        let name = parts.join("/");
        names.add(parts)?;
        if let Some((_, parent)) = parts.split_last()
            && arrays.contains(parent)
        {
            return Err(invalid(format!(
                "`{name}` would lie within an array; choose another name"
            )));
        }
        let node = change.write_metadata(draft, &name)?;
        if node.is_array() {
            arrays.insert(parts.as_slice());
        }
        if let Some(write) = change.array_write(draft, &name, &node)? {
            writes.push(write);
        }
    }
    Ok(writes)
}

impl Change {
    /// The node `name` that the draft has from the old checkpoint, if this change keeps it. An
    /// array that this change replaces is removed from the draft.
    fn keep_or_remove(&self, folder: &Path, name: &str) -> Result<Option<KeptNode>> {
        let Some(text) = read_text(folder)? else {
            return Ok(None);
        };
        let node = Node::parse(&text, folder)?;
        if self.new_array.is_none() {
            return Ok(Some(KeptNode { node, text }));
        }
        if !node.is_array() {
            return Err(invalid(format!(
                "`{name}` is a group, whose members would be lost; choose another name"
            )));
        }
        std::fs::remove_dir_all(folder).map_err(cannot("remove", folder))?;
        Ok(None)
    }

    /// Writes the metadata of the node `name` into `draft`, and returns it.
    fn write_metadata(&self, draft: &Draft, name: &str) -> Result<Node> {
        let folder = draft.folder.join(name);
        let kept = self.keep_or_remove(&folder, name)?;
        // The draft's own folder must never be made again, as `turn.rs` explains.
        if !name.is_empty() {
            draft.make_folder(Path::new(name))?;
        }

        let mut old_text = None;
        let mut node = match (kept, &self.new_array) {
            (Some(kept), _) => {
                old_text = Some(kept.text);
                kept.node
            }
            (None, Some(array)) => array.clone().named(name),
            (None, None) => Node::group().named(name),
        };
        // A checkpoint that has been moved into this one has an id too, which its readers watch.
        if name.is_empty() || !node.id().is_null() {
            node.renew_id();
        }
        for (key, value) in &self.attributes {
            node.0["attributes"][key] = value.clone();
        }
        let text = match old_text {
            Some(old_text) => {
                edit_as_strict(&old_text, |old| updated_text(old, &node, &self.attributes))
            }
            None => serde_json::to_string_pretty(&node.0),
        };
        let written = text
            .map_err(|error| invalid(error.to_string()))
            .and_then(|text| node.write(&folder, text));
        written.map_err(|error| error.context(format!("cannot save the metadata of `{name}`")))?;
        Ok(node)
    }

    /// The array that `node` describes, if it has chunks to write.
    fn array_write(
        &self,
        draft: &Draft,
        name: &str,
        node: &Node,
    ) -> Result<Option<ArrayWrite<'_>>> {
        let is_new = self.new_array.is_some();
        if !is_new && self.pieces.is_empty() {
            return Ok(None);
        }
        Ok(Some(ArrayWrite {
            array: Arc::new(open_array(&draft.folder, name, node, &self.pieces)?),
            pieces: &self.pieces,
            is_new,
            only: None,
        }))
    }
}
