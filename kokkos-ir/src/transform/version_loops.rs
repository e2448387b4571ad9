//! Checks the bounds of a loop once, where its counter is a subscript.
//!
//! `for k in start..end { … x[k] … }` becomes
//!
//! ```text
//! if end <= extent(x, 0) { for k in start..end { … } } else { for k in start..end { … } }
//! ```
//!
//! Both copies keep their checks here. The range analysis then finds that those of the first cannot
//! fail, and a loop with no exit in the middle can be unrolled. Only innermost loops are copied, so
//! the code at most doubles.

use super::copy_with_own_sites;
use crate::program::{Arithmetic, Block, Comparison, CountedLoop, Function, Operation, Program};
use crate::program::{Requirement, Statement, Step, Value, rewrite_blocks, walk};
use crate::{Number, Type};
use std::mem;

pub(super) fn run(program: &mut Program) {
    for function in &mut program.functions {
        let mut body = mem::take(&mut function.body);
        rewrite_blocks(&mut body, &mut |block| {
            for statement in mem::take(block) {
                let Statement::For(mut counted) = statement else {
                    block.push(statement);
                    continue;
                };
                let limits = limits_of_counter(&counted);
                if limits.is_empty() {
                    block.push(Statement::For(counted));
                    continue;
                }
                let condition = is_within(function, block, &counted, &limits);
                let then = vec![Statement::For(counted.clone())];
                let then = copy_with_own_sites(&then, &mut program.sites);
                // An array stays in registers only if every loop that indexes it is unrolled.
                counted.is_rolled = !indexes_an_array(&counted.body);
                block.push(Statement::If {
                    condition,
                    then,
                    otherwise: vec![Statement::For(counted)],
                });
            }
        });
        function.body = body;
    }
}

/// The views and axes that the counter is checked against, if the loop is one to copy.
fn limits_of_counter(counted: &CountedLoop) -> Vec<(Value, usize)> {
    // The counter, and what it is cast to if it is no `usize`.
    let mut counters = vec![counted.counter];
    let mut defined_inside = Vec::new();
    let mut has_inner_loop = false;
    let mut limits = Vec::new();
    walk(&counted.body, &mut |statement| match *statement {
        Statement::For(ref inner) => has_inner_loop |= !inner.is_inclusive,
        Statement::Let(value, ref operation) => {
            defined_inside.push(value);
            if matches!(*operation, Operation::Cast(from) if from == counted.counter) {
                counters.push(value);
            }
        }
        Statement::Check(Requirement::Subscript { view, axis, index }, _) => {
            let is_limit = counters.contains(&index) && !defined_inside.contains(&view);
            if is_limit && !limits.contains(&(view, axis)) {
                limits.push((view, axis));
            }
        }
        _ => {}
    });
    if has_inner_loop || counted.is_inclusive {
        return Vec::new();
    }
    limits
}

/// Appends to `block` the test of whether all the loop's counters are within `limits`.
fn is_within(
    function: &mut Function,
    block: &mut Block,
    counted: &CountedLoop,
    limits: &[(Value, usize)],
) -> Value {
    let ty = function.type_of(counted.counter).clone();
    let mut tests = Vec::new();
    if matches!(ty, Type::Number(Number::Signed(_))) {
        let zero = function.define(block, ty.clone(), Operation::Literal(0));
        for bound in [counted.start, counted.end] {
            tests.push(Operation::Compare(Comparison::Ge, bound, zero));
        }
    }
    let mut end = counted.end;
    if ty != Type::USIZE {
        end = function.define(block, Type::USIZE, Operation::Cast(end));
    }
    for &(view, axis) in limits {
        let extent = function.define(block, Type::USIZE, Operation::Extent(view, axis));
        tests.push(Operation::Compare(Comparison::Le, end, extent));
    }
    let mut all_hold = None;
    for test in tests {
        let holds = function.define(block, Type::Bool, test);
        all_hold = Some(match all_hold {
            Some(earlier) => function.define(
                block,
                Type::Bool,
                Operation::Binary(Arithmetic::BitAnd, earlier, holds),
            ),
            None => holds,
        });
    }
    all_hold.expect("there is a limit")
}

fn indexes_an_array(block: &Block) -> bool {
    let mut found = false;
    walk(block, &mut |statement| {
        if let Some(place) = statement.place() {
            found |= place.path.iter().any(|step| matches!(step, Step::Item(_)));
        }
    });
    found
}
