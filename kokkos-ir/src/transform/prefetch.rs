//! Has a team fetch the start of each captured vector that its reduction or scan reads at its own
//! index, before the loop begins. The loads of the loop's first passes then wait only once.
//!
//! A loop that starts at a literal is left alone. All teams read the same elements there, so the
//! cache has them already, and their requests for one line would only queue up.

use crate::Type;
use crate::program::{Operation, Program, Root, Statement, TeamAction, TeamLoop, Value};
use crate::program::{rewrite_blocks, walk};
use std::mem;

pub(super) fn run(program: &mut Program) {
    let function = &mut program.functions[program.body.0];
    let mut vectors = Vec::new();
    for (view, _) in function.captured_views() {
        if matches!(function.type_of(view), Type::Span(_, 1)) {
            vectors.push(view);
        }
    }
    let mut literals = Vec::new();
    walk(&function.body, &mut |statement| {
        if let Statement::Let(value, Operation::Literal(_)) = statement {
            literals.push(*value);
        }
    });
    rewrite_blocks(&mut function.body, &mut |block| {
        for statement in mem::take(block) {
            if let Statement::Let(_, Operation::Team(team)) = &statement
                && !matches!(team.action, TeamAction::ForEach)
                && let [range] = team.ranges[..]
                && !literals.contains(&range[0])
            {
                let swept = vectors.iter().filter(|&&view| is_swept(team, view));
                block.extend(swept.map(|&view| Statement::Prefetch { view, range }));
            }
            block.push(statement);
        }
    });
}

/// Whether the loop's body uses the element of `view` at its own index.
fn is_swept(team: &TeamLoop, view: Value) -> bool {
    let own_element = Root::Element {
        view,
        subscripts: team.body.parameters.clone(),
    };
    let mut found = false;
    walk(&team.body.body, &mut |statement| {
        found |= statement
            .place()
            .is_some_and(|place| place.root == own_element);
    });
    found
}
