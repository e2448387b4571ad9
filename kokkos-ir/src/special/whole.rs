//! Drops the checked body, for launches that lie wholly in their fast box.
//!
//! The fast body takes its place. If that stages elements, it stays too, and the body is a copy
//! that goes to memory instead, for the indices that are left over after whole runs.

use crate::program::{Block, Coverage, FunctionId, Operation, Program, Root, Statement, walk_mut};
use crate::transform::copy_with_own_sites;
use std::collections::HashMap;

pub(super) fn run(program: &mut Program) {
    let coverage = program.assumptions.coverage;
    let Some(fast_body) = program.fast_body else {
        return;
    };
    if coverage == Coverage::Partial {
        return;
    }
    let mut function = program.function(fast_body).clone();
    function.name = program.function(program.body).name;

    let mut body = Block::new();
    let mut views = HashMap::new();
    for &capture in &program.staged {
        let ty = program.captures[capture].ty.clone();
        let load = Operation::Load(Root::Capture(capture).into());
        views.insert(capture, function.define(&mut body, ty, load));
    }
    body.extend(copy_with_own_sites(&function.body, &mut program.sites));
    walk_mut(&mut body, &mut |statement: &mut Statement| {
        if let Some(place) = statement.place_mut()
            && let Root::Staged(capture) = place.root
        {
            place.root = Root::Element {
                view: views[&capture],
                subscripts: function.parameters.clone(),
            };
        }
    });
    function.body = body;
    // It goes last, after all that the fast body calls.
    program.body = FunctionId(program.functions.len());
    program.functions.push(function);

    if coverage == Coverage::WholeUnstaged || program.staged.is_empty() {
        program.staged.clear();
        program.fast_body = None;
    }
}
