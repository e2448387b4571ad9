//! Which values are *unknown*, in that no compiler can work them out before the kernel runs.
//!
//! They are those that come from an index, a capture or memory. In `x[i] / (GAMMA - 1.0)`, the
//! dividend is unknown, and the divisor is not, although it is no literal either. A back end may give
//! an unknown value to code that hides it from the compiler, since no folding is lost.
//!
//! This only ever affects speed. A value that it cannot follow, such as one that is stored through a
//! reference, is not counted as unknown.

use crate::program::{Function, Local, Operation, Program, Root, Statement, Value, walk};
use std::collections::HashSet;

/// The unknown values of each of the program's functions. A parameter is one if every call gives it
/// one.
pub fn unknown_values(program: &Program) -> Vec<HashSet<Value>> {
    let mut all: Vec<HashSet<Value>> = Vec::new();
    for function in &program.functions {
        all.push(function.parameters.iter().copied().collect());
    }
    // Going backwards visits a function after all its callers, when its parameters are settled.
    for (number, function) in program.functions.iter().enumerate().rev() {
        let (callees, rest) = all.split_at_mut(number);
        let unknown = &mut rest[0];
        add_dependants(function, unknown);
        walk(&function.body, &mut |statement| {
            let Statement::Let(_, Operation::Call(callee, arguments)) = statement else {
                return;
            };
            let parameters = &program.function(*callee).parameters;
            for (parameter, argument) in parameters.iter().zip(arguments) {
                if !unknown.contains(argument) {
                    callees[callee.0].remove(parameter);
                }
            }
        });
    }
    all
}

/// Adds the values of `function` that come from memory or from what is `unknown` already.
fn add_dependants(function: &Function, unknown: &mut HashSet<Value>) {
    let mut unknown_locals: HashSet<Local> = HashSet::new();
    walk(&function.body, &mut |statement| {
        let root = statement.place().map(|place| &place.root);
        let has_unknown_place = match root {
            Some(Root::Capture(_) | Root::Element { .. } | Root::Staged(_)) => true,
            Some(Root::Local(local)) => unknown_locals.contains(local),
            _ => false,
        };
        let operands = statement.operands();
        if !has_unknown_place && !operands.iter().any(|operand| unknown.contains(operand)) {
            return;
        }
        match (statement, root) {
            (Statement::Let(value, _), _) => {
                unknown.insert(*value);
            }
            (Statement::For(counted), _) => {
                unknown.insert(counted.counter);
            }
            (Statement::Store(..), Some(Root::Local(local))) => {
                unknown_locals.insert(*local);
            }
            _ => {}
        }
    });
}
