//! Lets the loads of a `team.reduce` overlap, which a branch at each bounds check would prevent.
//!
//! If its body is a plain formula, the loop gets a *draft* of that, in which a load that is out of
//! bounds gives zero and sets a flag. Only if a flag is set does the real body run, to find and
//! report the fault. A formula changes nothing, so running it twice does no harm.

use super::copy_with_own_sites;
use crate::program::{Block, Function, Lambda, Operation, Program, Requirement, Root, Statement};
use crate::program::{TeamAction, walk_mut};
use std::mem;

/// A draft selects between all of what it loads and zero, so a larger load is best left alone.
const MAX_FLAGGED_BYTES: usize = 32;
/// A body with a costlier intrinsic hides the time of its loads anyway.
const MAX_INTRINSIC_COST: u32 = 32;

pub(super) fn run(program: &mut Program) {
    let function = &mut program.functions[program.body.0];
    let mut body = mem::take(&mut function.body);
    walk_mut(&mut body, &mut |statement| {
        if let Statement::Let(_, Operation::Team(team)) = statement
            && let TeamAction::Reduce { draft, .. } = &mut team.action
            && team
                .body
                .body
                .iter()
                .all(|part| is_part_of_formula(function, part))
        {
            let copy = copy_with_own_sites(&team.body.body, &mut program.sites);
            *draft = Some(Lambda {
                parameters: team.body.parameters.clone(),
                output: team.body.output.clone(),
                body: with_flagging_loads(copy),
            });
        }
    });
    function.body = body;
}

fn is_part_of_formula(function: &Function, statement: &Statement) -> bool {
    match statement {
        Statement::Let(value, Operation::Load(place))
            if matches!(place.root, Root::Element { .. }) =>
        {
            function.type_of(*value).layout().size <= MAX_FLAGGED_BYTES
        }
        Statement::Line(_) | Statement::Check(..) | Statement::Return(_) => true,
        Statement::Let(_, Operation::Intrinsic(intrinsic, _)) => {
            intrinsic.is_pure() && intrinsic.cost <= MAX_INTRINSIC_COST
        }
        Statement::Let(_, operation) => !matches!(
            operation,
            Operation::Address { .. }
                | Operation::Call(..)
                | Operation::Atomic(..)
                | Operation::Scratch { .. }
                | Operation::Team(_)
        ),
        _ => false,
    }
}

/// Makes every load of an element check its own subscripts, and removes the checks that this repeats.
fn with_flagging_loads(mut formula: Block) -> Block {
    let mut repeated = Vec::new();
    for statement in &mut formula {
        if let Statement::Let(_, operation) = statement
            && let Operation::Load(place) = operation
            && let Root::Element { view, subscripts } = &place.root
        {
            for (axis, &index) in subscripts.iter().enumerate() {
                repeated.push(Requirement::Subscript {
                    view: *view,
                    axis,
                    index,
                });
            }
            *operation = Operation::LoadOrFlag(place.clone());
        }
    }
    formula.retain(|statement| {
        !matches!(statement, Statement::Check(requirement, _) if repeated.contains(requirement))
    });
    formula
}
