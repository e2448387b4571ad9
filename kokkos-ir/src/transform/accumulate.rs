//! Marks the atomic additions and subtractions whose old values nothing uses, by having them give
//! `()`. A back end need not wait for those, and may sum several terms before it adds them.

use crate::Type;
use crate::program::{Atomic, Operation, Program, Statement, walk, walk_mut};
use std::mem;

pub(super) fn run(program: &mut Program) {
    for function in &mut program.functions {
        let mut is_used = vec![false; function.values.len()];
        walk(&function.body, &mut |statement| {
            for operand in statement.operands() {
                is_used[operand.0] = true;
            }
        });
        let mut body = mem::take(&mut function.body);
        walk_mut(&mut body, &mut |statement| {
            if let Statement::Let(old, Operation::Atomic(Atomic::Add | Atomic::Sub, ..)) = statement
                && !is_used[old.0]
            {
                *old = function.new_value(Type::UNIT);
            }
        });
        function.body = body;
    }
}
