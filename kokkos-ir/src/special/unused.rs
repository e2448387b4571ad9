//! Removes the functions that nothing calls any more.

use crate::program::{Combiner, FunctionId, Operation, Program, Statement, walk, walk_mut};
use std::mem;

pub(super) fn run(program: &mut Program) {
    let mut is_used = vec![false; program.functions.len()];
    let mut roots = program.bodies();
    for reducer in &program.reducers {
        roots.extend(reducer.combiner.functions());
    }
    for root in roots {
        is_used[root.0] = true;
    }
    // A function calls only earlier ones, so going backwards meets each after all its callers.
    for (position, function) in program.functions.iter().enumerate().rev() {
        if is_used[position] {
            walk(&function.body, &mut |statement| {
                if let Statement::Let(_, Operation::Call(callee, _)) = statement {
                    is_used[callee.0] = true;
                }
            });
        }
    }

    let mut new_ids = Vec::new();
    for (function, is_used) in mem::take(&mut program.functions).into_iter().zip(is_used) {
        new_ids.push(FunctionId(program.functions.len()));
        if is_used {
            program.functions.push(function);
        }
    }
    for function in &mut program.functions {
        walk_mut(&mut function.body, &mut |statement| {
            if let Statement::Let(_, Operation::Call(callee, _)) = statement {
                *callee = new_ids[callee.0];
            }
        });
    }
    program.body = new_ids[program.body.0];
    program.fast_body = program.fast_body.map(|id| new_ids[id.0]);
    for reducer in &mut program.reducers {
        renumber(&mut reducer.combiner, &new_ids);
    }
}

fn renumber(combiner: &mut Combiner, new_ids: &[FunctionId]) {
    match combiner {
        Combiner::Builtin(..) => {}
        Combiner::Each(item) => renumber(item, new_ids),
        Combiner::Tuple(items) => {
            for item in items {
                renumber(item, new_ids);
            }
        }
        Combiner::Custom {
            identity,
            lift,
            join,
        } => {
            for id in [identity, lift, join] {
                *id = new_ids[id.0];
            }
        }
    }
}
