//! How a held piece depends on those before it.
//!
//! Working that out compares what the piece touches with what each earlier one does, which costs
//! more than all else in holding it. But a time loop holds the same pieces behind the same others
//! again and again. So each answer is remembered, under a key that has all that it follows from. The
//! key names the entry of the piece just before, and so stands for all the earlier pieces too.
//!
//! Mostly not even the key is needed, because the same launch follows an entry as did the last time.

use super::piece::Piece;
use crate::shape::{Fusible, Fusion, MAX_PARTS};
use kokkos_core::backend::{Accesses, Relation, Touches};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

/// The parameters of a launch may take 4 KiB, and aligning them takes some of that.
const MAX_FUSED_BYTES: usize = 3584;
/// Once there are so many entries, the next sequence starts with none.
const MAX_ENTRIES: usize = 2048;

/// The place of a piece behind the earlier ones.
#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    /// The pieces that it follows directly, with a bit for each position.
    pub(super) follows: u64,
    /// Those, and all that they follow.
    ancestors: u64,
    /// How many of the pieces just before it are in the same launch.
    pub(super) fused_behind: usize,
    /// How it and those share that launch.
    pub(super) fusion: Fusion,
    /// Where it is remembered.
    entry: usize,
}

/// One piece behind one list of earlier pieces.
#[derive(Default)]
struct Entry {
    key: Vec<usize>,
    /// This belongs to the key too.
    shape: Option<Fusible>,
    touches: Touches,
    link: Link,
    /// The identity of the latest piece that came next, if it had one, and that piece's link.
    successor: Option<(u64, Link)>,
}

/// The links that one queue has worked out.
#[derive(Default)]
pub(super) struct Links {
    /// Those beyond `len` are kept for their memory.
    entries: Vec<Entry>,
    len: usize,
    /// The latest entry whose key has each hash.
    by_hash: FxHashMap<u64, usize>,
    /// The key that is being looked for.
    wanted: Vec<usize>,
}

/// The launch at the end of the held pieces, and the ways in which a new piece can join it.
#[derive(Default)]
struct Opening {
    /// How many pieces it has, or 0 if there is no way.
    len: usize,
    by_index: bool,
    in_one_block: bool,
    /// Whether fusing by index would save loads.
    gains_by_index: bool,
    /// Whether the new piece depends on one of its pieces.
    is_followed: bool,
}

impl Opening {
    /// How the new piece should join it, if at all.
    fn best_fusion(&self) -> Option<Fusion> {
        if self.by_index && self.gains_by_index {
            return Some(Fusion::ByIndex);
        }
        // Independent tiny kernels are better off side by side than in turn.
        (self.in_one_block && self.is_followed).then_some(Fusion::InOneBlock)
    }
}

impl Links {
    /// The link of `piece`, which has everything else, behind the `earlier` pieces.
    #[inline]
    pub(super) fn find(
        &mut self,
        piece: &Piece,
        accesses: Accesses<'_>,
        earlier: &[Piece],
    ) -> Link {
        let Some(last) = earlier.last() else {
            if self.len >= MAX_ENTRIES {
                self.len = 0;
                self.by_hash.clear();
            }
            return self.look_up(piece, accesses, earlier);
        };
        if let Some((identity, link)) = self.entries[last.link.entry].successor
            && piece.identity == Some(identity)
        {
            return link;
        }
        let link = self.look_up(piece, accesses, earlier);
        self.entries[last.link.entry].successor = piece.identity.map(|identity| (identity, link));
        link
    }

    fn look_up(&mut self, piece: &Piece, accesses: Accesses<'_>, earlier: &[Piece]) -> Link {
        self.wanted.clear();
        self.wanted.extend([
            earlier.last().map_or(usize::MAX, |last| last.link.entry),
            piece.parameter_bytes(),
            usize::from(piece.is_awaited) << 1 | usize::from(piece.uses_workspace),
        ]);
        accesses.add_to_key(&mut self.wanted);
        let hash = FxBuildHasher.hash_one(&self.wanted);
        if let Some(&entry) = self.by_hash.get(&hash) {
            let known = &self.entries[entry];
            if known.key == self.wanted && known.shape.as_ref() == shape_of(piece) {
                return known.link;
            }
        }
        self.by_hash.insert(hash, self.len);
        self.add(piece, accesses, earlier)
    }

    /// Makes the entry of the wanted key.
    fn add(&mut self, piece: &Piece, accesses: Accesses<'_>, earlier: &[Piece]) -> Link {
        if self.len == self.entries.len() {
            self.entries.push(Entry::default());
        }
        let (known, unused) = self.entries.split_at_mut(self.len);
        let new = &mut unused[0];
        new.key.clone_from(&self.wanted);
        new.shape = shape_of(piece).cloned();
        new.successor = None;
        new.touches.assign(accesses);
        let relation_to = |other: &Piece| new.touches.relation(&known[other.link.entry].touches);
        new.link = work_out(piece, earlier, relation_to);
        new.link.entry = self.len;
        self.len += 1;
        new.link
    }
}

fn shape_of(piece: &Piece) -> Option<&Fusible> {
    piece.part.as_ref().map(|part| &part.shape)
}

/// Finds the place of `piece` behind the `earlier` ones.
fn work_out(piece: &Piece, earlier: &[Piece], relation_to: impl Fn(&Piece) -> Relation) -> Link {
    let mut opening = opening(piece, earlier);
    let mut link = Link::default();
    for (position, other) in earlier.iter().enumerate().rev() {
        let bit = 1 << position;
        let is_in_group = position >= earlier.len() - opening.len;
        // In a chain of dependent pieces, the first look has settled all the others.
        let unsettled = !link.ancestors & (bit | (bit - 1));
        if !is_in_group && unsettled == 0 {
            break;
        }
        if !is_in_group && unsettled & bit == 0 {
            continue;
        }
        let relation = relation_to(other);
        if is_in_group {
            opening.by_index &= relation <= Relation::IndexByIndex;
            opening.gains_by_index |= gains_from_fusing(piece, other, relation);
            opening.is_followed |= !relation.is_independent();
        }
        let depends = !relation.is_independent()
            || piece.is_awaited
            || (piece.uses_workspace && other.uses_workspace);
        if depends && unsettled & bit != 0 {
            link.follows |= bit;
            link.ancestors |= bit | other.link.ancestors;
        }
    }
    if let Some(fusion) = opening.best_fusion() {
        link.fused_behind = opening.len;
        link.fusion = fusion;
    }
    link
}

/// The ways in which the shape and the parameters of `piece` let it join the last launch of `earlier`.
fn opening(piece: &Piece, earlier: &[Piece]) -> Opening {
    let Some(own) = shape_of(piece) else {
        return Opening::default();
    };
    let Some(last) = earlier.last() else {
        return Opening::default();
    };
    let mut opening = Opening {
        len: last.link.fused_behind + 1,
        by_index: last.link.fusion == Fusion::ByIndex,
        in_one_block: true,
        ..Opening::default()
    };
    let mut bytes = piece.parameter_bytes();
    for other in &earlier[earlier.len() - opening.len..] {
        let Some(shape) = shape_of(other) else {
            return Opening::default();
        };
        opening.by_index &= own.can_follow(shape);
        opening.in_one_block &= own.can_share_block(shape);
        bytes += other.parameter_bytes();
    }
    let has_room = opening.len < MAX_PARTS && bytes <= MAX_FUSED_BYTES;
    if has_room && (opening.by_index || opening.in_one_block) {
        opening
    } else {
        Opening::default()
    }
}

/// Independent kernels would otherwise overlap, which is better unless memory sets their pace.
fn gains_from_fusing(piece: &Piece, other: &Piece, relation: Relation) -> bool {
    let is_light = |piece: &Piece| shape_of(piece).is_some_and(|shape| shape.is_light);
    match relation {
        Relation::IndexByIndex => true,
        Relation::ReadTogether => is_light(piece) && is_light(other),
        Relation::Apart | Relation::Within(_) | Relation::Ordered => false,
    }
}
