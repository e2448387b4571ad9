//! What a batch needs to know about a kernel, to decide whether to hold it.

use crate::plan::Plan;
use kokkos_core::backend::{Accesses, Launch, MAX_AXES, may_print};
use kokkos_core::kernel::AnyBody;
use kokkos_ir::syntax::Write;
use smallvec::SmallVec;
use std::ops::Range;

/// On one thread, fewer indices than these have their data in the cache without being fused.
const MIN_FUSED_LEN: usize = 1 << 14;

/// What kind of launch a kernel is in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Loop,
    /// A reduction into views.
    Reduction,
    /// A reduction whose caller waits for it.
    BlockingReduction,
}

/// A launch's indices, and all that decides in which order its positions go through them.
#[derive(Clone, PartialEq)]
pub(super) struct Walk {
    ranges: SmallVec<[Range<usize>; 3]>,
    first_is_inner: bool,
    tile: [usize; MAX_AXES],
}

impl Walk {
    /// The length of each axis, from the outermost to the innermost.
    pub(super) fn lens_from_outside(&self) -> SmallVec<[usize; 3]> {
        let mut lens: SmallVec<_> = self.ranges.iter().map(Range::len).collect();
        if self.first_is_inner {
            lens.reverse();
        }
        lens
    }
}

/// Roughly the operations of `launch`, unless a loop makes that unknowable.
#[inline]
pub(crate) fn work_of(launch: &Launch<'_>) -> Option<usize> {
    let cost = launch.cost?;
    Some(launch.count().saturating_mul(cost as usize))
}

/// A kernel that a batch may hold.
pub(crate) struct Offer<'a> {
    pub(super) accesses: Accesses<'a>,
    pub(super) role: Role,
    pub(super) plan: Plan,
    /// Roughly its operations, unless a loop makes that unknowable.
    pub(super) work: Option<usize>,
    /// Whether it leaves threads idle that another kernel could use.
    pub(super) is_small: bool,
    /// Its walk, if it can be fused.
    walk: Option<Walk>,
}

impl<'a> Offer<'a> {
    /// The offer of a launch that would run by `plan` on an instance of so many `threads`, unless
    /// it cannot be held.
    #[inline(never)]
    pub(crate) fn of(
        launch: &Launch<'a>,
        body: &dyn AnyBody,
        role: Role,
        plan: Plan,
        threads: usize,
    ) -> Option<Self> {
        let syntax = body.syntax();
        // The lines of one kernel must not come between those of another.
        if syntax.is_host_only || may_print(body) {
            return None;
        }
        // The blocks of all a queue's reductions leave their results in the same workspace.
        let uses_workspace = role != Role::Loop && plan.blocks > 1;
        let can_fuse = if role == Role::Loop {
            // How a job does its atomics depends on its own plan, which a fused loop does not keep.
            let mut writes = syntax.captures.iter().map(|usage| usage.write);
            !writes.any(|write| matches!(write, Write::Shared | Write::Adds))
        } else {
            // The positions of a reduction over a box are padded, unlike those of a loop.
            launch.ranges.len() == 1
        };
        let walk = (can_fuse && syntax.team.is_none()).then(|| Walk {
            ranges: launch.ranges.into(),
            first_is_inner: launch.first_is_inner,
            tile: launch.hints.tile,
        });
        Some(Self {
            accesses: launch.accesses,
            role,
            plan,
            work: work_of(launch),
            is_small: 2 * plan.shares <= threads && !uses_workspace,
            walk,
        })
    }

    /// A small loop of unknown cost that touches nothing.
    #[cfg(kokkos_loom)]
    pub(crate) fn independent(plan: Plan) -> Self {
        Self {
            accesses: Accesses::NONE,
            role: Role::Loop,
            plan,
            work: None,
            is_small: true,
            walk: None,
        }
    }

    /// Whether a group that begins with it could gain more than holding it costs.
    pub(super) fn is_worth_holding(&self) -> bool {
        let gains_fused = self.role == Role::Loop
            && self.walk.is_some()
            && (self.plan.shares > 1 || self.plan.len() >= MIN_FUSED_LEN);
        self.role != Role::BlockingReduction && (self.is_small || gains_fused)
    }

    /// Its walk, if later kernels could be fused with it.
    pub(super) fn walk_if_it_leads(&self) -> Option<Walk> {
        self.walk.clone().filter(|_| self.role == Role::Loop)
    }

    /// Whether it can be fused behind loops with this `walk`, which would run by `plan`.
    pub(super) fn can_follow(&self, walk: &Walk, plan: &Plan) -> bool {
        // A reduction makes the loops run by its own plan, which must not take their threads.
        let keeps_threads = self.plan.shares >= plan.shares && 4 * self.plan.blocks >= plan.blocks;
        self.walk.as_ref() == Some(walk) && (self.role == Role::Loop || keeps_threads)
    }
}
