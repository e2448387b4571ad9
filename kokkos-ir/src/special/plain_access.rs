//! Turns the `load` and `store` of a shared view into plain accesses, where no index could tell.
//!
//! Those two are relaxed atomics, which a GPU must send past its nearest cache and keep in order.
//! But relaxed atomics promise only that a load sees some value that was stored, no older than
//! what its own index has seen, and that it will see a new one *in the end*. Plain accesses of
//! aligned numbers do the first. The second matters only to an index that waits for another, which
//! takes a loop with no fixed end, so a kernel with such a loop is left alone. So is one with other
//! atomics, which might be its signals, and one whose threads meet at a team's barriers.
//!
//! A compiler may repeat a plain load and get two values. So a load stays atomic unless it is sure
//! that no subscript comes from it, which could then change between its check and its use.

use super::inputs::indexing_values;
use crate::program::{Atomic, Function, Operation, Program, Root, Statement, rewrite_blocks, walk};
use std::mem;

pub(super) fn run(program: &mut Program) {
    if program.syntax.team.is_some() || program.functions.iter().any(may_wait_or_signal) {
        return;
    }
    for id in program.bodies() {
        let function = &mut program.functions[id.0];
        if !has_only_evident_subscripts(function) {
            continue;
        }
        rewrite_blocks(&mut function.body, &mut |block| {
            for statement in mem::take(block) {
                match statement {
                    Statement::Let(value, Operation::Atomic(Atomic::Load, place, _)) => {
                        block.push(Statement::Let(value, Operation::Load(place)));
                    }
                    Statement::Let(unit, Operation::Atomic(Atomic::Store, place, operands)) => {
                        block.push(Statement::Store(place, operands[0]));
                        block.push(Statement::Let(unit, Operation::Zero));
                    }
                    other => block.push(other),
                }
            }
        });
    }
}

fn may_wait_or_signal(function: &Function) -> bool {
    let mut found = false;
    walk(&function.body, &mut |statement| {
        found |= match statement {
            Statement::Loop(..) => true,
            Statement::Let(_, Operation::Atomic(atomic, ..)) => {
                !matches!(atomic, Atomic::Load | Atomic::Store)
            }
            _ => false,
        };
    });
    found
}

/// Whether all the sources of the function's subscripts can be seen, and none is an atomic load.
fn has_only_evident_subscripts(function: &Function) -> bool {
    let indexing = indexing_values(function);
    let mut borrowed = Vec::new();
    let mut loaded = Vec::new();
    let mut is_evident = true;
    walk(&function.body, &mut |statement| {
        let Statement::Let(value, operation) = statement else {
            return;
        };
        match operation {
            Operation::Address {
                place,
                is_mutable: true,
            } => borrowed.push(&place.root),
            // A function that takes a view has subscripts of its own.
            Operation::Call(_, arguments) => {
                let mut types = arguments.iter().map(|&value| function.type_of(value));
                is_evident &= !types.any(super::flatten::may_index);
            }
            _ if !indexing.contains(value) => {}
            Operation::Atomic(..) => is_evident = false,
            Operation::Load(place) => loaded.push(&place.root),
            _ => {}
        }
    });
    // Anything may have been stored through a reference.
    let is_hidden = |root: &&Root| matches!(root, Root::Pointee(_)) || borrowed.contains(root);
    is_evident && !loaded.iter().any(is_hidden)
}
