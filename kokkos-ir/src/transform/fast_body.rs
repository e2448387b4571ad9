//! Gives a kernel a second body, for the indices of the launch's fast box.
//!
//! It is a copy without the checks that the range analysis has proved for that box. A marked
//! function that has such checks is copied too, since the other body still needs them.

use super::copy_with_own_sites;
use crate::program::{Function, FunctionId, Operation, Program, Statement, TeamAction};
use crate::program::{rewrite_blocks, walk, walk_mut};

pub(super) fn run(program: &mut Program) {
    let mut is_proven = vec![false; program.sites.len()];
    for site in &program.proven_in_fast_box {
        is_proven[site.0] = true;
    }
    // What a call of each function becomes in the fast body. The body's callees come before it.
    let mut fast_forms: Vec<FunctionId> = Vec::new();
    for id in (0..=program.body.0).map(FunctionId) {
        let mut fast = program.function(id).clone();
        let has_changed = make_fast(&mut fast, &is_proven, &fast_forms);
        if !has_changed && id != program.body {
            fast_forms.push(id);
            continue;
        }
        fast.body = copy_with_own_sites(&fast.body, &mut program.sites);
        fast_forms.push(FunctionId(program.functions.len()));
        program.functions.push(fast);
    }
    let fast_body = fast_forms[program.body.0];
    program.functions[fast_body.0].name = "fast_kernel";
    program.fast_body = Some(fast_body);
}

/// Drops the proven checks, calls the `fast_forms`, and returns whether either made a difference.
fn make_fast(function: &mut Function, is_proven: &[bool], fast_forms: &[FunctionId]) -> bool {
    let mut has_changed = false;
    rewrite_blocks(&mut function.body, &mut |block| {
        let len = block.len();
        block.retain(|kept| !matches!(kept, Statement::Check(_, site) if is_proven[site.0]));
        has_changed |= block.len() < len;
    });
    walk_mut(&mut function.body, &mut |statement| match statement {
        Statement::Let(_, Operation::Call(callee, _)) => {
            has_changed |= *callee != fast_forms[callee.0];
            *callee = fast_forms[callee.0];
        }
        Statement::Let(_, Operation::Team(team)) => {
            // A formula with no checks is its own draft.
            if let TeamAction::Reduce { draft, .. } = &mut team.action
                && draft.is_some()
                && !has_checks(&team.body.body)
            {
                *draft = Some(team.body.clone());
            }
        }
        _ => {}
    });
    has_changed
}

fn has_checks(block: &[Statement]) -> bool {
    let mut found = false;
    walk(block, &mut |statement| {
        found |= matches!(statement, Statement::Check(..));
    });
    found
}
