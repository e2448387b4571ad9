//! Moves loads and arithmetic below the checks that follow them, so that the loads come together.
//!
//! No compiler starts a load before the branch that guards it. In `check a; load a; check b; load b`
//! a GPU therefore waits for memory twice, and in `check a; check b; load a; load b` only once.
//!
//! The checks keep their order, so the same one fails. What moves has no effect and passes no
//! store, so it gives the same value later, and is merely not computed if a check fails.
//!
//! Arithmetic that a check needs moves above the checks just before it, where it is harmless. The
//! checks then stand side by side, and a back end can give them one branch.

use crate::analyse::{Effects, effects_of_functions};
use crate::program::{Atomic, Block, Operation, Program, Root, Statement, Value, rewrite_blocks};
use std::mem;

pub(crate) fn run(program: &mut Program) {
    let effects = effects_of_functions(program);
    for function in &mut program.functions {
        rewrite_blocks(&mut function.body, &mut |block| reorder(block, &effects));
    }
}

fn reorder(block: &mut Block, effects: &[Effects]) {
    // The statements that have been passed over since the last one that had to stay in place.
    let mut delayed = Block::new();
    for statement in mem::take(block) {
        match statement {
            Statement::Line(_) => delayed.push(statement),
            Statement::Let(..) if Effects::of_statement(&statement, effects).are_none() => {
                delayed.push(statement);
            }
            Statement::Check(..) => {
                let needed = take_definitions(&mut delayed, statement.operands());
                let mut position = block.len();
                if needed.iter().all(needs_no_check) {
                    let is_check = |earlier: &&Statement| matches!(earlier, Statement::Check(..));
                    position -= block.iter().rev().take_while(is_check).count();
                }
                block.splice(position..position, needed);
                block.push(statement);
            }
            // An atomic load stays in place too. A sum of such loads then waits only at its end.
            Statement::Let(_, Operation::Atomic(Atomic::Load, ..)) => {
                block.extend(take_definitions(&mut delayed, statement.operands()));
                block.push(statement);
            }
            _ => {
                block.append(&mut delayed);
                block.push(statement);
            }
        }
    }
    block.append(&mut delayed);
}

/// Whether a definition is harmless on operands that a check would have refused.
fn needs_no_check(definition: &Statement) -> bool {
    let Statement::Let(_, operation) = definition else {
        return false;
    };
    match operation {
        Operation::Load(place) => matches!(place.root, Root::Local(_)) && place.path.is_empty(),
        other => other.is_plain_arithmetic(),
    }
}

/// Takes from `delayed` the definitions of `needed`, and of what those need in turn.
fn take_definitions(delayed: &mut Block, mut needed: Vec<Value>) -> Block {
    let mut taken = Block::new();
    for position in (0..delayed.len()).rev() {
        if matches!(delayed[position], Statement::Let(value, _) if needed.contains(&value)) {
            let definition = delayed.remove(position);
            needed.extend(definition.operands());
            taken.push(definition);
        }
    }
    taken.reverse();
    taken
}
