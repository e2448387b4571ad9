//! Removes the values that nothing uses, such as the tests of checks that have been dropped.
//!
//! A back end's compiler would do that too. This keeps dumps short, and spares it the reading.

use crate::analyse::{Effects, effects_of_functions};
use crate::program::{Block, Program, Statement};
use std::mem;

pub(crate) fn run(program: &mut Program) {
    let effects = effects_of_functions(program);
    for function in &mut program.functions {
        let mut is_used = vec![false; function.values.len()];
        sweep(&mut function.body, &mut is_used, &effects);
    }
}

/// Goes backwards, so that all the uses of a value have been seen when its definition comes.
fn sweep(block: &mut Block, is_used: &mut [bool], effects: &[Effects]) {
    for mut statement in mem::take(block).into_iter().rev() {
        if let Statement::Let(value, _) = statement {
            // Another copy of this code may define the same value, and starts afresh.
            let is_needed = mem::take(&mut is_used[value.0]);
            if !is_needed && Effects::of_statement(&statement, effects).are_none() {
                continue;
            }
        }
        for inner in statement.blocks_mut() {
            sweep(inner, is_used, effects);
        }
        for operand in statement.operands() {
            is_used[operand.0] = true;
        }
        block.push(statement);
    }
    block.reverse();
}
