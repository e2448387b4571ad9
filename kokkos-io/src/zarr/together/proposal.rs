//! What each rank wants saved, and the checkpoint that all of that makes.

use crate::failure::{damaged, invalid};
use crate::zarr::change::{Change, Changes};
use crate::zarr::grid::Area;
use crate::zarr::metadata::Node;
use crate::zarr::save::Save;
use kokkos::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::BTreeMap;

/// One rank's save, without its elements.
#[derive(Serialize, Deserialize)]
pub(super) struct Proposal {
    path: String,
    is_update: bool,
    memory_bytes: usize,
    nodes: Vec<ProposedNode>,
}

#[derive(Serialize, Deserialize)]
struct ProposedNode {
    parts: Vec<String>,
    new_array: Option<Value>,
    /// They are JSON of their own, since they may be nested as deeply as the parser allows.
    attributes: String,
    areas: Vec<Area>,
}

impl Proposal {
    pub(super) fn encode(save: &Save) -> Vec<u8> {
        let mut nodes = Vec::new();
        for (parts, change) in &save.changes {
            nodes.push(ProposedNode {
                parts: parts.clone(),
                new_array: change.new_array.as_ref().map(|node| node.0.clone()),
                attributes: Value::from(change.attributes.clone()).to_string(),
                areas: change
                    .pieces
                    .iter()
                    .map(|piece| piece.area.clone())
                    .collect(),
            });
        }
        let proposal = Self {
            path: save.path.display().to_string(),
            is_update: save.is_update,
            memory_bytes: save.limits.memory_bytes,
            nodes,
        };
        serde_json::to_vec(&proposal).expect("it is plain data")
    }
}

/// The box of an array that one piece of one rank fills.
pub(super) struct Region {
    pub(super) rank: usize,
    /// The piece's position among those that the rank has for the array.
    pub(super) piece: usize,
    pub(super) area: Area,
}

/// All the proposals as one.
pub(super) struct Merged {
    pub(super) ranks: usize,
    /// The arrays and the attributes. It has no pieces.
    pub(super) changes: Changes,
    /// The regions of each node, in the order of the ranks and then of their pieces.
    pub(super) regions: BTreeMap<Vec<String>, Vec<Region>>,
    /// The most that a rank sends and receives at once.
    pub(super) message_bytes: usize,
}

fn unreadable(error: serde_json::Error) -> kokkos::Error {
    damaged(format!(
        "a rank's message makes no sense: {error}; run one build on all ranks"
    ))
}

impl Merged {
    /// Merges the `proposals` of all ranks. This rank's is that of `own`.
    pub(super) fn of(own: &Save, proposals: &[Vec<u8>]) -> Result<Self> {
        let mut merged = Self {
            ranks: proposals.len(),
            changes: Changes::new(),
            regions: BTreeMap::new(),
            message_bytes: usize::MAX,
        };
        for (rank, bytes) in proposals.iter().enumerate() {
            let proposal: Proposal = serde_json::from_slice(bytes).map_err(unreadable)?;
            if proposal.path != own.path.display().to_string()
                || proposal.is_update != own.is_update
            {
                let verb = if proposal.is_update {
                    "updates"
                } else {
                    "replaces"
                };
                return Err(invalid(format!(
                    "rank {rank} {verb} {} instead; make the same call on all ranks",
                    proposal.path
                )));
            }
            merged.message_bytes = merged.message_bytes.min(proposal.memory_bytes / 4);
            for node in proposal.nodes {
                merged.add(rank, node)?;
            }
        }
        Ok(merged)
    }

    fn add(&mut self, rank: usize, node: ProposedNode) -> Result<()> {
        let name = node.parts.join("/");
        let differs = |what: &str, cure: &str| {
            invalid(format!(
                "rank {rank} gives {what} of `/{name}` differently from an earlier rank; {cure}"
            ))
        };
        let change: &mut Change = self.changes.entry(node.parts.clone()).or_default();
        if let Some(array) = node.new_array.map(Node)
            && *change.new_array.get_or_insert_with(|| array.clone()) != array
        {
            return Err(differs(
                "the shape, the type or the options",
                "add the whole array with `zeros`, and each rank's part as a region",
            ));
        }
        let attributes: Map<String, Value> =
            serde_json::from_str(&node.attributes).map_err(unreadable)?;
        for (key, value) in attributes {
            if *change
                .attributes
                .entry(&key)
                .or_insert_with(|| value.clone())
                != value
            {
                return Err(differs(
                    &format!("the attribute `{key}`"),
                    "give the same on all, or give it on only one",
                ));
            }
        }
        let regions = self.regions.entry(node.parts).or_default();
        for (piece, area) in node.areas.into_iter().enumerate() {
            regions.push(Region { rank, piece, area });
        }
        Ok(())
    }
}
