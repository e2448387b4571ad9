//! Gives a kernel a second body, for the indices of the launch's fast box.
//!
//! It starts as a plain copy. Later passes make it fast, since they may assume what the launch has
//! checked for that box.

use super::copy_with_own_sites;
use crate::program::{FunctionId, Program};

pub(super) fn run(program: &mut Program) {
    // A team's subscripts follow its loops rather than its index, so a fast box would not help.
    if program.syntax.team.is_some() {
        return;
    }
    let mut fast = program.function(program.body).clone();
    fast.name = "fast_kernel";
    fast.body = copy_with_own_sites(&fast.body, &mut program.sites);
    program.functions.push(fast);
    program.fast_body = Some(FunctionId(program.functions.len() - 1));
}
