//! One piece of held work, and how it depends on those before it.

use crate::prepared::Prepared;
use crate::runtime::stream::fault::Explainer;
use crate::runtime::stream::launcher::HeldCalls;
use crate::shape::{Fusible, MAX_PARTS};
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
}

impl Piece {
    /// Whether the host waits for the result of a sequence. Only its last piece can have one.
    pub(super) fn is_last_awaited(pieces: &[Self]) -> bool {
        pieces.last().is_some_and(|last| last.is_awaited)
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
        let group = self.group_to_join(earlier);
        let mut can_join = true;
        let mut gains = false;
        self.follows = 0;
        self.ancestors = 0;
        for (position, other) in earlier.iter().enumerate().rev() {
            let bit = 1 << position;
            let is_in_group = position >= earlier.len() - group;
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
                can_join &= relation <= Relation::IndexByIndex;
                gains |= self.gains_from_fusing(other, relation);
            }
            let depends = !relation.is_independent()
                || offer.is_awaited
                || (self.uses_workspace && other.uses_workspace);
            if depends && unsettled & bit != 0 {
                self.follows |= bit;
                self.ancestors |= bit | other.ancestors;
            }
        }
        self.fused_behind = if can_join && gains { group } else { 0 };
    }

    /// How many pieces the launch at the end of `earlier` has, or 0 if this one's shape rules out
    /// joining it.
    #[inline]
    fn group_to_join(&self, earlier: &[Self]) -> usize {
        let Some(own) = &self.part else {
            return 0;
        };
        let Some(last) = earlier.last() else {
            return 0;
        };
        let len = last.fused_behind + 1;
        let mut bytes = self.parameter_bytes();
        for other in &earlier[earlier.len() - len..] {
            let part = other.part.as_ref();
            if !part.is_some_and(|part| own.shape.can_follow(&part.shape)) {
                return 0;
            }
            bytes += other.parameter_bytes();
        }
        if len < MAX_PARTS && bytes <= MAX_FUSED_BYTES {
            len
        } else {
            0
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
