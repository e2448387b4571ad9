//! The sequences that a queue has started lately, and what has been made for those that recur.

use super::piece::Piece;
use super::replay::Replays;
use super::steps::Step;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// How many sequences are remembered. A graph takes some hundreds of KiB in the driver.
const MAX_SEQUENCES: usize = 64;
/// A sequence recurs if it has come so often. Making its graph costs as much as launching it twice.
const RECURRING: u32 = 3;

/// All the sequences with one signature.
#[derive(Default)]
pub(super) struct Sequence {
    hash: u64,
    /// The functions of each piece, whom it follows, and with whom and how it is fused. Grids and
    /// arguments are no part of it.
    signature: Vec<u64>,
    sightings: u32,
    last_use: u64,
    /// This is empty until it recurs.
    pub(super) steps: Vec<Step>,
    pub(super) replays: Replays,
    /// Whether the driver has failed with its graph, so that it keeps to the stream.
    pub(super) is_refused: bool,
}

impl Sequence {
    pub(super) fn recurs(&self) -> bool {
        self.sightings >= RECURRING
    }
}

#[derive(Default)]
pub(super) struct Sequences {
    known: Vec<Sequence>,
    /// The signature that is being looked for.
    wanted: Vec<u64>,
    uses: u64,
}

impl Sequences {
    /// Counts a sighting of `pieces`.
    pub(super) fn sight(&mut self, pieces: &[Piece]) -> &mut Sequence {
        self.wanted.clear();
        for piece in pieces {
            let calls = piece.calls.as_slice();
            let fusing = (piece.link.fused_behind as u64) << 1 | piece.link.fusion as u64;
            let counts = (calls.len() as u64) << 32 | fusing;
            self.wanted.extend([counts, piece.link.follows]);
            self.wanted
                .extend(calls.iter().map(|call| call.function.id()));
        }
        self.wanted.push(Piece::is_last_awaited(pieces).into());
        let hash = FxBuildHasher.hash_one(&self.wanted);
        let is_wanted = |known: &Sequence| known.hash == hash && known.signature == self.wanted;
        let position = match self.known.iter().position(is_wanted) {
            Some(position) => position,
            None => self.add(hash),
        };
        self.uses += 1;
        let sequence = &mut self.known[position];
        sequence.sightings = sequence.sightings.saturating_add(1);
        sequence.last_use = self.uses;
        sequence
    }

    /// Gives the position of the new sequence.
    fn add(&mut self, hash: u64) -> usize {
        if self.known.len() == MAX_SEQUENCES {
            let positions = 0..MAX_SEQUENCES;
            let stalest = positions.min_by_key(|&position| self.known[position].last_use);
            self.known.swap_remove(stalest.unwrap_or(0));
        }
        self.known.push(Sequence {
            hash,
            signature: self.wanted.clone(),
            ..Sequence::default()
        });
        self.known.len() - 1
    }
}
