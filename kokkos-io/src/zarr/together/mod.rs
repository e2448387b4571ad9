//! A save by several ranks, each of which writes its own chunks into one draft.
//!
//! 1. Each rank makes a [`proposal`] of its arrays, attributes and regions. All merge them alike.
//! 2. Rank 0 makes the draft and writes the metadata, as in any save.
//! 3. All work out the same [`plan`], which gives each chunk to one rank. A rank whose region reaches
//!    into another's chunk sends it that part. Each then writes and syncs its chunks.
//! 4. Rank 0 publishes the draft.
//!
//! Between these steps the ranks reach an [`agreement`] that none has failed. So a draft is published
//! only if it is whole, and is removed only when nobody writes to it any more.

mod agreement;
mod plan;
mod proposal;

use super::array::Array;
use super::change::{self, Change};
use super::chunk_writer::{self, ArrayWrite};
use super::metadata::Node;
use super::piece::Piece;
use super::publish::Draft;
use super::save::Save;
use super::turn;
use crate::element::Column;
use crate::failure::invalid;
use agreement::Agreement;
use kokkos::__private::companion::{HostTask, Meeting};
use kokkos::{Error, Result};
use plan::{PlannedArray, Round};
use proposal::{Merged, Proposal};
use std::path::Path;
use std::sync::Arc;

/// Tells the other ranks that this one could not even queue its save.
pub(super) fn excuse(meeting: &dyn Meeting, error: &Error) {
    // The caller has the error already.
    let _ = Agreement::new(meeting).share(Err(error.clone()));
}

/// Does this rank's part of `save`, unless it has failed to be `started`. All ranks get one outcome.
///
/// # Safety
/// If `started` is no error, `reading` has started, with the right to read all the pieces.
pub(super) unsafe fn run(
    save: &Save,
    meeting: &dyn Meeting,
    started: Result<()>,
    reading: &mut Option<HostTask>,
) -> Result<()> {
    let agreement = Agreement::new(meeting);
    let proposals = agreement.share(started.map(|()| Proposal::encode(save)))?;
    let merged = Merged::of(save, &proposals);
    // A rank whose path differs sees that as another's fault, so the ranks agree on the error too.
    agreement.confirm(merged.as_ref().map(drop).map_err(Error::clone))?;
    let merged = merged?;

    let mut write_share = |own_draft_name: String| {
        let names = agreement.share(Ok(own_draft_name.into_bytes()))?;
        let folder = turn::draft_named(&save.path, &String::from_utf8_lossy(&names[0]));
        // SAFETY: the caller's promise.
        agreement.confirm(unsafe { write_chunks(save, &merged, &folder, &agreement, reading) })
    };
    let outcome = if meeting.rank() == 0 {
        Draft::begin(&save.path, save.is_update).and_then(|draft| {
            draft.publish(|draft| {
                change::apply(&merged.changes, draft)?;
                write_share(draft.name())
            })
        })
    } else {
        write_share(String::new())
    };
    agreement.confirm(outcome)
}

/// An array in the draft that some rank writes to.
struct OpenArray<'a> {
    array: Arc<Array>,
    own_pieces: &'a [Piece],
    planned: PlannedArray<'a>,
}

/// Opens those arrays, and checks this rank's pieces of them.
fn open_arrays<'a>(save: &'a Save, merged: &'a Merged, draft: &Path) -> Result<Vec<OpenArray<'a>>> {
    let mut arrays = Vec::new();
    for (parts, regions) in &merged.regions {
        let name = parts.join("/");
        let is_new = merged.changes[parts].new_array.is_some();
        if !is_new && regions.is_empty() {
            continue;
        }
        let Some(node) = Node::read(&draft.join(&name))? else {
            return Err(invalid(format!(
                "it cannot see the draft {} that rank 0 has made; save to a file system that all \
                 ranks share",
                draft.display()
            )));
        };
        let own_pieces = save
            .changes
            .get(parts)
            .map_or(&[][..], |own: &Change| &own.pieces);
        let array = Arc::new(change::open_array(draft, &name, &node, own_pieces)?);
        arrays.push(OpenArray {
            planned: PlannedArray {
                name,
                info: array.info.clone(),
                element_size: array.element_size,
                is_new,
                regions,
            },
            array,
            own_pieces,
        });
    }
    Ok(arrays)
}

/// Writes and syncs this rank's chunks in the folder `draft`.
///
/// # Safety
/// `reading` has started, with the right to read all the pieces.
unsafe fn write_chunks(
    save: &Save,
    merged: &Merged,
    draft: &Path,
    agreement: &Agreement<'_>,
    reading: &mut Option<HostTask>,
) -> Result<()> {
    let arrays = open_arrays(save, merged, draft)?;
    // After this, every rank's regions are known to suit their arrays.
    agreement.confirm(Ok(()))?;
    let planned = Vec::from_iter(arrays.iter().map(|array| &array.planned));
    let rank = agreement.meeting.rank();
    let rounds = plan::rounds(&planned, rank, merged.ranks, merged.message_bytes)?;

    for (number, round) in rounds.iter().enumerate() {
        // SAFETY: the views are not released before the last round's chunks are gathered.
        let incoming = unsafe { trade(&arrays, round, merged.ranks, agreement) }?;
        let pieces = pieces_of(&arrays, round, &incoming);
        let mut writes = Vec::new();
        for ((open, pieces), chunks) in arrays.iter().zip(&pieces).zip(&round.chunks) {
            writes.push(ArrayWrite {
                array: open.array.clone(),
                pieces,
                is_new: open.planned.is_new,
                only: Some(chunks),
            });
        }
        let is_last = number + 1 == rounds.len();
        let to_release = if is_last { &mut *reading } else { &mut None };
        // SAFETY: the pieces have been checked, and are the views or lie in `incoming`.
        unsafe { chunk_writer::write(&writes, save.limits, to_release) }?;
    }
    Ok(())
}

/// Sends the parts of this rank's views that others write in `round`, and gives what each rank has
/// sent to this one.
///
/// # Safety
/// A host task has the right to read the pieces.
unsafe fn trade(
    arrays: &[OpenArray<'_>],
    round: &Round,
    ranks: usize,
    agreement: &Agreement<'_>,
) -> Result<Vec<Vec<u8>>> {
    let mut outgoing = vec![Vec::new(); ranks];
    for parcel in &round.sent {
        let piece = &arrays[parcel.array].own_pieces[parcel.piece];
        // SAFETY: the caller's promise.
        unsafe {
            piece
                .part(&parcel.area)
                .append_to(&mut outgoing[parcel.peer])
        }?;
    }
    let mut lengths = vec![0; ranks];
    for parcel in &round.received {
        lengths[parcel.peer] += parcel.bytes;
    }
    let mut incoming = Vec::from_iter(lengths.into_iter().map(|len| vec![0; len]));
    // A rank that has failed sends nothing, so the others must know before they wait for it.
    agreement.confirm(Ok(()))?;
    agreement.meeting.exchange(&outgoing, &mut incoming)?;
    Ok(incoming)
}

/// The pieces of each array in `round`: this rank's own, and those that lie in `incoming`.
fn pieces_of(arrays: &[OpenArray<'_>], round: &Round, incoming: &[Vec<u8>]) -> Vec<Vec<Piece>> {
    let mut pieces = Vec::from_iter(arrays.iter().map(|array| array.own_pieces.to_vec()));
    let mut unread = Vec::from_iter(incoming.iter().map(Vec::as_slice));
    for parcel in &round.received {
        let (bytes, rest) = unread[parcel.peer].split_at(parcel.bytes);
        unread[parcel.peer] = rest;
        pieces[parcel.array].push(Piece {
            area: parcel.area.clone(),
            column: Column::over_bytes(bytes, &parcel.area.extents),
        });
    }
    pieces
}
