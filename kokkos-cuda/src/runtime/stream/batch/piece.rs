//! One piece of held work.

use super::links::Link;
use crate::prepared::Prepared;
use crate::runtime::stream::fault::Explainer;
use crate::runtime::stream::launcher::HeldCalls;
use crate::shape::Fusible;
use kokkos_core::backend::Accesses;
use kokkos_core::observe::Activity;

const MAX_BRIEF_BYTES: usize = 1 << 20;

/// What a batch needs to know about work that it may hold.
pub(crate) struct Offer<'a> {
    /// Offers that have the same number here touch the same elements, and agree in all else.
    pub(crate) identity: Option<u64>,
    pub(crate) accesses: Accesses<'a>,
    /// Whether the caller waits for its result, and takes that as word that all earlier work has
    /// finished too.
    pub(crate) is_awaited: bool,
    /// Whether it is sure to end within some tens of microseconds.
    pub(crate) is_brief: bool,
    /// Whether it may have a fault once it has started.
    pub(crate) can_fail: bool,
    /// For a user's kernel that can be fused, what that takes.
    pub(crate) part: Option<&'a Part>,
}

impl<'a> Offer<'a> {
    /// That of one of the back end's own operations, which writes so many `bytes`.
    pub(crate) fn of_own_work(accesses: Accesses<'a>, bytes: usize) -> Self {
        Self {
            identity: None,
            accesses,
            is_awaited: false,
            is_brief: bytes <= MAX_BRIEF_BYTES,
            can_fail: false,
            part: None,
        }
    }
}

/// A kernel that can be fused.
#[derive(Clone)]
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
    pub(super) identity: Option<u64>,
    pub(super) part: Option<Part>,
    pub(super) is_awaited: bool,
    pub(super) is_brief: bool,
    can_fail: bool,
    pub(super) link: Link,
}

impl Piece {
    /// Takes on what `offer` says, apart from its accesses.
    #[inline]
    pub(super) fn accept(&mut self, offer: &Offer<'_>) {
        // In a time loop, this memory has mostly held the very same launch before.
        if offer.identity.is_some() && offer.identity == self.identity {
            return;
        }
        self.identity = offer.identity;
        self.part = offer.part.cloned();
        self.is_awaited = offer.is_awaited;
        self.is_brief = offer.is_brief;
        self.can_fail = offer.can_fail;
    }

    /// Whether the host waits for the result of a sequence. Only its last piece can have one.
    pub(super) fn is_last_awaited(pieces: &[Self]) -> bool {
        pieces.last().is_some_and(|last| last.is_awaited)
    }

    /// Whether a graph of `pieces` must end with the node that collects their faults. That follows
    /// from the signature of a sequence, since no two forms of a kernel share a function.
    pub(super) fn need_collector(pieces: &[Self]) -> bool {
        !Self::is_last_awaited(pieces) && pieces.iter().any(|piece| piece.can_fail)
    }

    /// Whether a graph of `pieces` would have launches that can run side by side.
    pub(super) fn can_any_overlap(pieces: &[Self]) -> bool {
        // These have a bit for each piece of the launch before.
        let mut last_launch = 0;
        let mut start = 0;
        for group in pieces.chunk_by(|_, later| later.link.fused_behind > 0) {
            let follows = group.iter().fold(0, |all, piece| all | piece.link.follows);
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
        self.link.fused_behind == 0 && self.link.follows & (1 << position) != 0
    }

    pub(super) fn parameter_bytes(&self) -> usize {
        let calls = self.calls.as_slice().iter();
        calls.map(|call| call.bytes.len()).sum()
    }
}
