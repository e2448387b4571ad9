//! Checks the bounds of a loop once, where its counter is a subscript.
//!
//! `for k in start..end { … x[k] … }` becomes
//!
//! ```text
//! if end <= extent(x, 0) { for k in start..end { … } } else { for k in start..end { … } }
//! ```
//!
//! The same goes for `while k < end { … x[k] … }`, however `k` moves.
//!
//! Both copies keep their checks here. The range analysis then finds that those of the first cannot
//! fail, and a loop with no exit in the middle can be unrolled. Only innermost loops are copied, so
//! the code at most doubles.

use super::copy_with_own_sites;
use crate::program::{Arithmetic, Block, Comparison, CountedLoop, Function, Local, Operation};
use crate::program::{Program, Requirement, Root, Statement, Step, Value, rewrite_blocks, walk};
use crate::{Number, Type};
use std::collections::{HashMap, HashSet};
use std::mem;

/// Says that a loop's subscripts on an axis of a view are less than `end`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Limit {
    end: Value,
    view: Value,
    axis: usize,
}

pub(super) fn run(program: &mut Program) {
    for function in &mut program.functions {
        let mut body = mem::take(&mut function.body);
        rewrite_blocks(&mut body, &mut |block| {
            for mut statement in mem::take(block) {
                let limits = match &statement {
                    Statement::For(counted) => limits_of_counter(counted),
                    Statement::Loop(_, pass) => limits_of_variables(function, pass),
                    _ => Vec::new(),
                };
                if limits.is_empty() {
                    block.push(statement);
                    continue;
                }
                let then = copy_with_own_sites(&vec![statement.clone()], &mut program.sites);
                let mut tests = Vec::new();
                if let Statement::For(counted) = &mut statement {
                    tests = tests_of_signs(function, block, counted);
                    // An array stays in registers only if every loop that indexes it is unrolled.
                    counted.is_rolled = !indexes_an_array(&counted.body);
                }
                tests.extend(tests_of_ends(function, block, &limits));
                let condition = all_of(function, block, tests);
                block.push(Statement::If {
                    condition,
                    then,
                    otherwise: vec![statement],
                });
            }
        });
        function.body = body;
    }
}

/// Those of a `for` whose counter is checked against views. There are none unless it is one to copy.
fn limits_of_counter(counted: &CountedLoop) -> Vec<Limit> {
    if counted.is_inclusive {
        return Vec::new();
    }
    limits_in(
        &counted.body,
        HashMap::from([(counted.counter, counted.end)]),
    )
}

/// The same for a `while` that compares unsigned variables with ends that never change.
fn limits_of_variables(function: &Function, pass: &Block) -> Vec<Limit> {
    let defined_inside = values_defined_in(pass);
    let mut variables: HashMap<Value, Local> = HashMap::new();
    let mut ends_of_variables = HashMap::new();
    let mut ends = HashMap::new();
    walk(pass, &mut |statement| match statement {
        Statement::Let(value, Operation::Load(place)) if place.path.is_empty() => {
            if let Root::Local(local) = place.root {
                variables.insert(*value, local);
                ends.extend(ends_of_variables.get(&local).map(|&end| (*value, end)));
            }
        }
        Statement::Let(_, Operation::Compare(Comparison::Lt, value, end)) => {
            if let Some(&local) = variables.get(value)
                && !defined_inside.contains(end)
                && matches!(function.type_of(*end), Type::Number(Number::Unsigned(_)))
            {
                ends_of_variables.entry(local).or_insert(*end);
            }
        }
        // What was known of the variable says nothing of its new value.
        Statement::Store(place, _) => {
            if let Root::Local(local) = place.root {
                ends_of_variables.remove(&local);
            }
        }
        _ => {}
    });
    limits_in(pass, ends)
}

/// The limits that would let the checks of `pass` go, given the values that are less than `ends`.
fn limits_in(pass: &Block, mut ends: HashMap<Value, Value>) -> Vec<Limit> {
    let defined_inside = values_defined_in(pass);
    let mut has_inner_loop = false;
    let mut limits = Vec::new();
    walk(pass, &mut |statement| match *statement {
        Statement::For(ref inner) => has_inner_loop |= !inner.is_inclusive,
        // Only a loop that has been copied has a twin on the other side of a branch.
        Statement::If {
            ref then,
            ref otherwise,
            ..
        } => has_inner_loop |= is_one_loop(then) && is_one_loop(otherwise),
        Statement::Let(value, Operation::Cast(from)) => {
            let end = ends.get(&from).copied();
            ends.extend(end.map(|end| (value, end)));
        }
        Statement::Check(Requirement::Subscript { view, axis, index }, _) => {
            if let Some(&end) = ends.get(&index)
                && !defined_inside.contains(&view)
                && !limits.contains(&Limit { end, view, axis })
            {
                limits.push(Limit { end, view, axis });
            }
        }
        _ => {}
    });
    if has_inner_loop { Vec::new() } else { limits }
}

fn is_one_loop(block: &Block) -> bool {
    matches!(block[..], [Statement::Loop(..)])
}

fn values_defined_in(block: &Block) -> HashSet<Value> {
    let mut values = HashSet::new();
    walk(block, &mut |statement| match statement {
        Statement::Let(value, operation) => {
            values.insert(*value);
            if let Operation::Team(team) = operation {
                for lambda in team.lambdas() {
                    values.extend(&lambda.parameters);
                }
            }
        }
        Statement::For(counted) => _ = values.insert(counted.counter),
        _ => {}
    });
    values
}

/// The tests that no counter is negative. What they need is appended to `block`.
fn tests_of_signs(
    function: &mut Function,
    block: &mut Block,
    counted: &CountedLoop,
) -> Vec<Operation> {
    let ty = function.type_of(counted.counter).clone();
    if !matches!(ty, Type::Number(Number::Signed(_))) {
        return Vec::new();
    }
    let zero = function.define(block, ty, Operation::Literal(0));
    let is_not_negative = |bound| Operation::Compare(Comparison::Ge, bound, zero);
    [counted.start, counted.end].map(is_not_negative).into()
}

/// The tests that no end is beyond its view. What they need is appended to `block`.
fn tests_of_ends(function: &mut Function, block: &mut Block, limits: &[Limit]) -> Vec<Operation> {
    let mut tests = Vec::new();
    for limit in limits {
        let mut end = limit.end;
        if *function.type_of(end) != Type::USIZE {
            end = function.define(block, Type::USIZE, Operation::Cast(end));
        }
        let extent = Operation::Extent(limit.view, limit.axis);
        let extent = function.define(block, Type::USIZE, extent);
        tests.push(Operation::Compare(Comparison::Le, end, extent));
    }
    tests
}

/// Defines whether all the `tests` hold.
fn all_of(function: &mut Function, block: &mut Block, tests: Vec<Operation>) -> Value {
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
