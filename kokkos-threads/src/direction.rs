//! Large launches go through their shares forwards and backwards in turn.
//!
//! A simulation sweeps the same views again and again, and each thread gets the same part of them
//! each time. If that part is larger than the thread's cache, a sweep in the same direction finds
//! nothing there: what it needs first was evicted longest ago. A sweep in the other direction starts
//! with what the last one has just left.
//!
//! Only the order of the blocks changes. Each still runs forwards, and no result depends on it.

use crate::plan::Plan;
use kokkos_core::backend::Launch;
use kokkos_ir::syntax::{KernelSyntax, Write};
use std::sync::atomic::{AtomicBool, Ordering};

/// A share of fewer indices leaves most of the cache as it was, unless they have loops.
const MIN_SHARE_LEN: usize = 1 << 14;

/// The direction of one instance's next large launch.
#[derive(Default)]
pub(crate) struct Direction {
    is_backwards: AtomicBool,
}

impl Direction {
    /// Gives the `plan` of a launch its direction.
    pub(crate) fn orient(&self, plan: Plan, launch: &Launch<'_>, syntax: &KernelSyntax) -> Plan {
        if plan.blocks <= plan.shares {
            return plan;
        }
        let is_large = launch.cost.is_none() || launch.count() / plan.shares >= MIN_SHARE_LEN;
        if !is_large {
            return plan;
        }
        // `Relaxed` is enough, since either direction is right.
        let was_wanted = self.is_backwards.load(Ordering::Relaxed);
        let is_backwards = was_wanted && may_go_backwards(launch, syntax);
        self.is_backwards.store(!is_backwards, Ordering::Relaxed);
        if is_backwards { plan.backwards() } else { plan }
    }
}

fn may_go_backwards(launch: &Launch<'_>, syntax: &KernelSyntax) -> bool {
    // With a loop and an atomic, an index may wait for the one before it.
    let mut writes = syntax.captures.iter().map(|usage| usage.write);
    let may_wait = launch.cost.is_none() && writes.any(|write| write == Write::Shared);
    // Those who know that their indices differ in cost often put the dearest first.
    !syntax.is_host_only && !may_wait && !launch.hints.is_dynamic
}
