//! Which rank writes each chunk, and what the ranks send one another for that.
//!
//! Every rank works out the whole plan from the same numbers, and keeps only its own part. For
//! example, take chunks of 10, where rank 0 has the elements `0..13` and rank 1 has `13..30`. Rank 0
//! writes the first chunk, and rank 1 the other two, for which it is sent the parcel `10..13`.
//!
//! Parcels take memory, so the chunks that need them are dealt into rounds.

use super::proposal::Region;
use crate::failure::invalid;
use crate::zarr::grid::Area;
use crate::zarr::info::ArrayInfo;
use crate::zarr::schedule::Schedule;
use kokkos::Result;
use std::collections::{BTreeMap, HashSet};

/// What the plan needs to know of an array.
pub(super) struct PlannedArray<'a> {
    pub(super) name: String,
    pub(super) info: ArrayInfo,
    pub(super) element_size: usize,
    pub(super) is_new: bool,
    pub(super) regions: &'a [Region],
}

/// A part of a region that goes from its rank to the one that writes the chunk.
pub(super) struct Parcel {
    /// The rank at the other end.
    pub(super) peer: usize,
    /// The array's position in the plan.
    pub(super) array: usize,
    /// The piece's position among those of its sender.
    pub(super) piece: usize,
    pub(super) area: Area,
    pub(super) bytes: usize,
}

/// What this rank does in one round. Two ranks list the parcels between them in the same order.
pub(super) struct Round {
    pub(super) sent: Vec<Parcel>,
    pub(super) received: Vec<Parcel>,
    /// For each array, the indices of the chunks that it writes.
    pub(super) chunks: Vec<HashSet<Vec<usize>>>,
    /// The bytes that each rank sends and receives.
    traffic: Vec<usize>,
}

impl Round {
    fn new(arrays: usize, ranks: usize) -> Self {
        Self {
            sent: Vec::new(),
            received: Vec::new(),
            chunks: vec![HashSet::new(); arrays],
            traffic: vec![0; ranks],
        }
    }

    /// Whether each rank can take on its `needs` and stay within `limit`. One chunk always fits.
    fn has_room(&self, needs: &BTreeMap<usize, usize>, limit: usize) -> bool {
        needs
            .iter()
            .all(|(&rank, bytes)| self.traffic[rank] == 0 || self.traffic[rank] + bytes <= limit)
    }
}

/// The rounds of `own_rank`, of which all ranks have as many, and at least one.
pub(super) fn rounds(
    arrays: &[&PlannedArray<'_>],
    own_rank: usize,
    ranks: usize,
    message_bytes: usize,
) -> Result<Vec<Round>> {
    let mut rounds = vec![Round::new(arrays.len(), ranks)];
    // The elements that each rank has been given to write.
    let mut loads = vec![0; ranks];
    let mut unshared = Vec::new();
    for (position, array) in arrays.iter().enumerate() {
        let areas = array.regions.iter().map(|region| &region.area);
        let required = array.is_new.then(|| Area::whole(&array.info.shape));
        for scheduled in Schedule::new(array.info.grid(), areas, required) {
            let chunk = Area::of_chunk(&scheduled.index, array.info.grid());
            // For now, the peer of each parcel is its sender.
            let mut parcels = Vec::from_iter(scheduled.regions.iter().map(|&region| {
                let Region {
                    rank,
                    piece,
                    ref area,
                } = array.regions[region];
                let area = area.common(&chunk);
                let bytes = area.len() * array.element_size;
                Parcel {
                    peer: rank,
                    array: position,
                    piece,
                    area,
                    bytes,
                }
            }));
            check_disjoint(&array.name, &parcels)?;
            let writer = choose_writer(&parcels, &loads);
            loads[writer] += chunk.len();
            parcels.retain(|parcel| parcel.peer != writer);
            if parcels.is_empty() {
                if writer == own_rank {
                    unshared.push((position, scheduled.index));
                }
                continue;
            }

            let round = reserve(&mut rounds, &parcels, writer, message_bytes);
            if writer == own_rank {
                round.chunks[position].insert(scheduled.index);
                round.received.extend(parcels);
            } else {
                parcels.retain(|parcel| parcel.peer == own_rank);
                round.sent.extend(parcels.into_iter().map(|parcel| Parcel {
                    peer: writer,
                    ..parcel
                }));
            }
        }
    }
    // Only in the last round are the views given back before the chunks are on the disk.
    let last = rounds.last_mut().expect("there is a round");
    for (position, index) in unshared {
        last.chunks[position].insert(index);
    }
    Ok(rounds)
}

/// Fails if two ranks give the same element, since one of the values would be lost.
fn check_disjoint(array: &str, parcels: &[Parcel]) -> Result<()> {
    for (position, parcel) in parcels.iter().enumerate() {
        for earlier in parcels[..position]
            .iter()
            .take_while(|earlier| earlier.peer != parcel.peer)
        {
            let common = parcel.area.common(&earlier.area);
            if common.len() > 0 {
                return Err(invalid(format!(
                    "ranks {} and {} both give element {:?} of `{array}`; add it with `zeros`, give \
                     each rank's cells as a region without their ghosts, and give what all \
                     ranks have on only one",
                    earlier.peer, parcel.peer, common.first
                )));
            }
        }
    }
    Ok(())
}

/// The rank with the least to write so far, among those that have much of the chunk.
fn choose_writer(parcels: &[Parcel], loads: &[usize]) -> usize {
    let largest = parcels.iter().map(|parcel| parcel.bytes).max().unwrap_or(0);
    let holders = parcels.iter().filter(|parcel| 2 * parcel.bytes >= largest);
    let holder = holders
        .map(|parcel| parcel.peer)
        .min_by_key(|&rank| loads[rank]);
    // Any rank can write a chunk of zeros.
    holder
        .or_else(|| (0..loads.len()).min_by_key(|&rank| loads[rank]))
        .expect("there is a rank")
}

/// The first round with room for sending `parcels` to `writer`, which is added if there is none.
fn reserve<'a>(
    rounds: &'a mut Vec<Round>,
    parcels: &[Parcel],
    writer: usize,
    limit: usize,
) -> &'a mut Round {
    let mut needs = BTreeMap::new();
    for parcel in parcels {
        for rank in [parcel.peer, writer] {
            *needs.entry(rank).or_default() += parcel.bytes;
        }
    }
    let number = rounds
        .iter()
        .position(|round| round.has_room(&needs, limit))
        .unwrap_or(rounds.len());
    if number == rounds.len() {
        rounds.push(Round::new(rounds[0].chunks.len(), rounds[0].traffic.len()));
    }
    for (rank, bytes) in needs {
        rounds[number].traffic[rank] += bytes;
    }
    &mut rounds[number]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four ranks have a quarter of a square each, and every chunk is a whole row.
    #[test]
    fn ranks_that_share_their_chunks_write_equally_many_at_the_same_time() {
        let quarter = |rank: usize| Region {
            rank,
            piece: 0,
            area: Area {
                first: vec![8 * (rank / 2), 9 * (rank % 2)],
                extents: vec![8, 9 - rank % 2],
            },
        };
        let array = PlannedArray {
            name: "u".into(),
            info: ArrayInfo {
                shape: vec![16, 17],
                dtype: "uint8".into(),
                axes: Vec::new(),
                chunks: vec![1, 17],
                shards: None,
            },
            element_size: 1,
            is_new: true,
            regions: &[0, 1, 2, 3].map(quarter),
        };
        for rank in 0..4 {
            let rounds = rounds(&[&array], rank, 4, 34).unwrap();
            let counts = rounds
                .iter()
                .map(|round| (round.chunks[0].len(), round.sent.len()));
            assert_eq!(Vec::from_iter(counts), [(2, 2); 2]);
        }
    }
}
