//! What a save does to each array and group, and the writing of their metadata.

use super::array::{Array, ArrayInfo};
use super::chunk_writer::{ArrayWrite, Piece};
use super::metadata::{Node, read_text};
use super::names::Names;
use super::publish::Draft;
use super::rewrite::updated_text;
use crate::failure::{cannot, invalid};
use kokkos::Result;
use serde_json::{Map, Value};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

/// By the parts of their names, so that a group comes before its members. Every group around a changed node
/// is there too.
pub(super) type Changes = BTreeMap<Vec<String>, Change>;

#[derive(Default)]
pub(super) struct Change {
    pub(super) new_array: Option<Node>,
    pub(super) attributes: Map<String, Value>,
    pub(super) pieces: Vec<Piece>,
}

/// Fails unless `piece` suits the array `name`.
pub(super) fn check_piece(name: &str, array: &ArrayInfo, piece: &Piece) -> Result<()> {
    let attempt = || {
        format!(
            "cannot put view `{}` into array `{name}`",
            piece.elements.label
        )
    };
    array
        .check(piece.dtype, &piece.area)
        .map_err(|error| error.context(attempt()))
}

/// Writes the metadata of all `changes` into `draft`, and gives the arrays that have chunks to write. Each of
/// their pieces has been checked.
pub(super) fn apply<'a>(changes: &'a Changes, draft: &Draft) -> Result<Vec<ArrayWrite<'a>>> {
    let mut names = Names::existing(draft.kept_nodes());
    let mut arrays = HashSet::new();
    let mut targets = Vec::new();
    for (parts, change) in changes {
        let name = parts.join("/");
        names.add(parts)?;
        if parts
            .split_last()
            .is_some_and(|(_, parent)| arrays.contains(parent))
        {
            return Err(invalid(format!(
                "`{name}` would lie within an array; choose another name"
            )));
        }
        let node = change.write_metadata(draft, &name)?;
        if node.is_array() {
            arrays.insert(parts.as_slice());
        }
        targets.extend(change.target(draft, &name, &node)?);
    }
    Ok(targets)
}

impl Change {
    fn write_metadata(&self, draft: &Draft, name: &str) -> Result<Node> {
        let folder = draft.folder.join(name);
        let mut kept = None;
        if let Some(text) = read_text(&folder)? {
            kept = Some((Node::parse(&text, &folder)?, text));
        }
        if let Some((replaced, _)) = kept.take_if(|_| self.new_array.is_some()) {
            if !replaced.is_array() {
                return Err(invalid(format!(
                    "`{name}` is a group, whose members would be lost; choose another name"
                )));
            }
            std::fs::remove_dir_all(&folder).map_err(cannot("remove", &folder))?;
        }
        // The draft's own folder must never be made again, as `turn.rs` explains.
        if !name.is_empty() {
            draft.make_folder(Path::new(name))?;
        }

        let (mut node, old_text) = match kept {
            Some((node, text)) => (node, Some(text)),
            None => (
                self.new_array
                    .clone()
                    .unwrap_or_else(Node::group)
                    .named(name),
                None,
            ),
        };
        // A checkpoint that has been moved into this one has an id too, which its readers watch.
        if name.is_empty() || !node.id().is_null() {
            node.renew_id();
        }
        for (key, value) in &self.attributes {
            node.0["attributes"][key] = value.clone();
        }
        let text = match old_text {
            Some(old_text) => updated_text(&old_text, &node, &self.attributes),
            None => serde_json::to_string_pretty(&node.0),
        };
        let written = text
            .map_err(|error| invalid(error.to_string()))
            .and_then(|text| node.write(&folder, text));
        written.map_err(|error| error.context(format!("cannot save the metadata of `{name}`")))?;
        Ok(node)
    }

    /// The array that `node` describes, if it has chunks to write.
    fn target(&self, draft: &Draft, name: &str, node: &Node) -> Result<Option<ArrayWrite<'_>>> {
        let is_new = self.new_array.is_some();
        if !is_new && self.pieces.is_empty() {
            return Ok(None);
        }
        if !node.is_array() {
            return Err(invalid(format!(
                "there is no array `{name}` to put a region into; add it with `zeros`"
            )));
        }
        let array = Array::open(&draft.folder.join(name), node)
            .map_err(|error| error.context(format!("cannot use array `{name}`")))?;
        for piece in &self.pieces {
            check_piece(name, &array.info, piece)?;
        }
        Ok(Some(ArrayWrite {
            array,
            pieces: &self.pieces,
            is_new,
        }))
    }
}
