//! The passes, each of which rewrites a program into one with the same bits and the same faults.
//!
//! To add one, write its `run` in a file of its own, and put it in [`PASSES`]. The tests run each
//! prefix of that list through the interpreter, and compare it with rustc's code.

mod accumulate;
pub(crate) mod checks_first;
pub(crate) mod dead_code;
mod draft;
mod drop_checks;
mod fast_body;
mod prefetch;
mod stage;
mod version_loops;
mod whole_elements;

use crate::program::{Block, Program, Site, SiteId, Statement, walk_mut};

/// One rewriting of a program.
pub struct Pass {
    /// What tests and errors call it.
    pub name: &'static str,
    /// Does it.
    pub run: fn(&mut Program),
}

/// All the passes, in the order in which they run.
pub const PASSES: &[Pass] = &[
    // A draft goes on after a failed check, so it must be copied before any is dropped for the
    // reason that an earlier one has passed.
    Pass {
        name: "draft",
        run: draft::run,
    },
    Pass {
        name: "prefetch",
        run: prefetch::run,
    },
    Pass {
        name: "fast_body",
        run: fast_body::run,
    },
    Pass {
        name: "drop_checks",
        run: drop_checks::run,
    },
    Pass {
        name: "version_loops",
        run: version_loops::run,
    },
    // This time it knows the conditions that guard the new copies of loops.
    Pass {
        name: "drop_checks",
        run: drop_checks::run,
    },
    Pass {
        name: "stage",
        run: stage::run,
    },
    Pass {
        name: "whole_elements",
        run: whole_elements::run,
    },
    Pass {
        name: "dead_code",
        run: dead_code::run,
    },
    Pass {
        name: "accumulate",
        run: accumulate::run,
    },
    Pass {
        name: "checks_first",
        run: checks_first::run,
    },
];

/// A copy of `block` whose checks have sites of their own, so that each can be dropped by itself.
///
/// It defines the same values as `block`, so neither may be put where it sees the other's.
pub(crate) fn copy_with_own_sites(block: &Block, sites: &mut Vec<Site>) -> Block {
    let mut copy = block.clone();
    walk_mut(&mut copy, &mut |statement| {
        if let Statement::Check(_, site) = statement {
            sites.push(sites[site.0].clone());
            *site = SiteId(sites.len() - 1);
        }
    });
    copy
}
