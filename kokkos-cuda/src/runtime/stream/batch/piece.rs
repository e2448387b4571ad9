//! One piece of held work, and how it depends on those before it.

use crate::prepared::Prepared;
use crate::runtime::stream::fault::Explainer;
use crate::runtime::stream::launcher::HeldCalls;
use crate::shape::{Fusible, Fusion, MAX_PARTS};
use kokkos_core::backend::{Accesses, Relation, Touches};
use kokkos_core::observe::Activity;

/// The parameters of a launch may take 4 KiB, and aligning them takes some of that.
const MAX_FUSED_BYTES: usize = 3584;
const MAX_BRIEF_BYTES: usize = 1 << 20;

/// What a batch needs to know about work that it may hold.
pub(crate) struct Offer<'a> {
    pub(crate) accesses: Accesses<'a>,
    /// Whether the caller waits for its result, and takes that as word that all earlier work has
    /// finished too.
    pub(crate) is_awaited: bool,
    /// Whether it is sure to end within some tens of microseconds.
    pub(crate) is_brief: bool,
    /// For a user's kernel that can be fused, what that takes.
    pub(crate) part: Option<Part>,
}

impl<'a> Offer<'a> {
    /// That of one of the back end's own operations, which writes so many `bytes`.
    pub(crate) fn of_own_work(accesses: Accesses<'a>, bytes: usize) -> Self {
        Self {
            accesses,
            is_awaited: false,
            is_brief: bytes <= MAX_BRIEF_BYTES,
            part: None,
        }
    }
}

/// A kernel that can be fused.
pub(crate) struct Part {
    pub(crate) prepared: &'static Prepared,
    pub(crate) shape: Fusible,
}

/// The held work of one ticket. Its memory is used again for later pieces.
#[derive(Default)]
pub(in crate::runtime::stream) struct Piece {
    /// Its kernels, which run in turn. A user's kernel is the last.
    pub(in crate::runtime::stream) calls: HeldCalls,
    /// What explains a fault of the user's kernel, if it has one.
    pub(in crate::runtime::stream) explainer: Option<Explainer>,
    pub(in crate::runtime::stream) activity: Option<Activity>,
    /// Whether it uses the working memory that all the stream's kernels share.
    pub(in crate::runtime::stream) uses_workspace: bool,
    pub(super) part: Option<Part>,
    pub(super) is_awaited: bool,
    pub(super) is_brief: bool,
    touches: Touches,
    /// The pieces that it follows directly, with a bit for each position.
    pub(super) follows: u64,
    /// Those, and all that they follow.
    ancestors: u64,
    /// How many of the pieces just before it are in the same launch.
    pub(super) fused_behind: usize,
    /// How it and those share that launch.
    pub(super) fusion: Fusion,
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

impl Piece {
    /// Whether the host waits for the result of a sequence. Only its last piece can have one.
    pub(super) fn is_last_awaited(pieces: &[Self]) -> bool {
        pieces.last().is_some_and(|last| last.is_awaited)
    }

    /// Whether a graph of `pieces` would have launches that can run side by side.
    pub(super) fn can_any_overlap(pieces: &[Self]) -> bool {
        // These have a bit for each piece of the launch before.
        let mut last_launch = 0;
        let mut start = 0;
        for group in pieces.chunk_by(|_, later| later.fused_behind > 0) {
            let follows = group.iter().fold(0, |all, piece| all | piece.follows);
            if start > 0 && follows & last_launch == 0 {
                return true;
            }
            last_launch = ((1 << group.len()) - 1) << start;
            start += group.len();
        }
        false
    }

    /// Whether it must wait for all of the piece just before it, at `position`.
    pub(super) fn waits_for(&self, position: usize) -> bool {
        self.fused_behind == 0 && self.follows & (1 << position) != 0
    }

    /// Finds its place behind the `earlier` pieces, once it has its calls.
    #[inline]
    pub(super) fn link(&mut self, offer: Offer<'_>, earlier: &[Self]) {
        self.touches.assign(offer.accesses);
        self.part = offer.part;
        self.is_awaited = offer.is_awaited;
        self.is_brief = offer.is_brief;
        let mut opening = self.opening(earlier);
        self.follows = 0;
        self.ancestors = 0;
        for (position, other) in earlier.iter().enumerate().rev() {
            let bit = 1 << position;
            let is_in_group = position >= earlier.len() - opening.len;
            // In a chain of dependent pieces, the first look has settled all the others.
            let unsettled = !self.ancestors & (bit | (bit - 1));
            if !is_in_group && unsettled == 0 {
                break;
            }
            if !is_in_group && unsettled & bit == 0 {
                continue;
            }
            let relation = self.touches.relation(&other.touches);
            if is_in_group {
                opening.by_index &= relation <= Relation::IndexByIndex;
                opening.gains_by_index |= self.gains_from_fusing(other, relation);
                opening.is_followed |= !relation.is_independent();
            }
            let depends = !relation.is_independent()
                || offer.is_awaited
                || (self.uses_workspace && other.uses_workspace);
            if depends && unsettled & bit != 0 {
                self.follows |= bit;
                self.ancestors |= bit | other.ancestors;
            }
        }
        let fusion = opening.best_fusion();
        self.fused_behind = fusion.map_or(0, |_| opening.len);
        self.fusion = fusion.unwrap_or_default();
    }

    /// The ways in which its shape and its parameters let it join the last launch of `earlier`.
    #[inline]
    fn opening(&self, earlier: &[Self]) -> Opening {
        let Some(own) = &self.part else {
            return Opening::default();
        };
        let Some(last) = earlier.last() else {
            return Opening::default();
        };
        let mut opening = Opening {
            len: last.fused_behind + 1,
            by_index: last.fusion == Fusion::ByIndex,
            in_one_block: true,
            ..Opening::default()
        };
        let mut bytes = self.parameter_bytes();
        for other in &earlier[earlier.len() - opening.len..] {
            let Some(part) = &other.part else {
                return Opening::default();
            };
            opening.by_index &= own.shape.can_follow(&part.shape);
            opening.in_one_block &= own.shape.can_share_block(&part.shape);
            bytes += other.parameter_bytes();
        }
        let has_room = opening.len < MAX_PARTS && bytes <= MAX_FUSED_BYTES;
        if has_room && (opening.by_index || opening.in_one_block) {
            opening
        } else {
            Opening::default()
        }
    }

    fn parameter_bytes(&self) -> usize {
        self.calls
            .as_slice()
            .iter()
            .map(|call| call.bytes.len())
            .sum()
    }

    /// Independent kernels would otherwise overlap, which is better unless memory sets their pace.
    fn gains_from_fusing(&self, other: &Self, relation: Relation) -> bool {
        let is_light = |piece: &Self| piece.part.as_ref().is_some_and(|part| part.shape.is_light);
        match relation {
            Relation::IndexByIndex => true,
            Relation::ReadTogether => is_light(self) && is_light(other),
            Relation::Apart | Relation::Within(_) | Relation::Ordered => false,
        }
    }
}
