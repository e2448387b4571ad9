//! A rough price for one index of a kernel, from which a back end decides how many a thread takes.

use crate::program::{Function, Operation, Program, Root, Statement, walk};

/// The price of reading or writing an element, besides that of its subscripts.
const ELEMENT_COST: u32 = 2;

/// Roughly the machine operations of one index, in the functions that it calls too. It is `None`
/// if a loop makes that unknowable.
///
/// Both sides of a branch count. Checks do not, so the price is the same before and after the
/// passes, and with overflow checks or without.
pub fn cost_per_index(program: &Program) -> Option<u32> {
    let mut costs = Vec::new();
    for function in &program.functions {
        costs.push(cost_of_function(function, &costs));
    }
    costs[program.body.0]
}

fn cost_of_function(function: &Function, callees: &[Option<u32>]) -> Option<u32> {
    let mut total = Some(0u32);
    walk(&function.body, &mut |statement| {
        total = match (total, cost_of_statement(function, statement, callees)) {
            (Some(so_far), Some(own)) => Some(so_far.saturating_add(own)),
            _ => None,
        };
    });
    total
}

fn cost_of_statement(
    function: &Function,
    statement: &Statement,
    callees: &[Option<u32>],
) -> Option<u32> {
    if let Some(place) = statement.place() {
        return Some(match &place.root {
            Root::Element { subscripts, .. } => ELEMENT_COST + subscripts.len() as u32,
            _ => 0,
        });
    }
    match statement {
        Statement::Loop(..) | Statement::For(_) => None,
        Statement::If { .. } => Some(1),
        Statement::Let(value, operation) => match operation {
            Operation::Scratch { .. } | Operation::Team(_) => None,
            Operation::Call(callee, _) => callees[callee.0],
            Operation::Intrinsic(intrinsic, _) => Some(intrinsic.cost),
            Operation::Repeat(_) => function.type_of(*value).part_count()?.try_into().ok(),
            Operation::Negate(_)
            | Operation::Not(_)
            | Operation::Binary(..)
            | Operation::Compare(..)
            | Operation::Cast(_)
            | Operation::Select { .. } => Some(1),
            _ => Some(0),
        },
        _ => Some(0),
    }
}
