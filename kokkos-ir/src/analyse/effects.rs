//! What code does besides computing values.

use crate::program::{Operation, Program, Root, Statement, walk};

/// What running some statements may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// They may fail.
    pub fails: bool,
    /// They may change something other than their own locals, or print.
    pub writes: bool,
    /// They have a loop, so that they may take any time.
    pub loops: bool,
}

/// The effects of each of the program's functions, with those of what it calls.
pub fn effects_of_functions(program: &Program) -> Vec<Effects> {
    let mut all = Vec::new();
    for function in &program.functions {
        all.push(Effects::of_block(&function.body, &all));
    }
    all
}

impl Effects {
    /// Whether the code can be left out if nothing uses its values.
    pub fn are_none(self) -> bool {
        self == Self::default()
    }

    /// Those of `block`. `functions` has those of the functions that it calls.
    pub fn of_block(block: &[Statement], functions: &[Self]) -> Self {
        let mut all = Self::default();
        walk(block, &mut |statement| {
            let own = Self::of_statement(statement, functions);
            all.fails |= own.fails;
            all.writes |= own.writes;
            all.loops |= own.loops;
        });
        all
    }

    /// Those of `statement` itself, without the blocks inside it.
    pub fn of_statement(statement: &Statement, functions: &[Self]) -> Self {
        let none = Self::default();
        match statement {
            Statement::Check(..) | Statement::Panic(..) => Self {
                fails: true,
                ..none
            },
            Statement::Store(place, _) => Self {
                writes: !matches!(place.root, Root::Local(_)),
                ..none
            },
            Statement::StoreOnce(..) | Statement::Print(..) => Self {
                writes: true,
                ..none
            },
            Statement::Loop(..) | Statement::For(_) => Self {
                loops: true,
                ..none
            },
            Statement::Let(_, operation) => Self::of_operation(operation, functions),
            Statement::Line(_)
            | Statement::Declare(_)
            | Statement::Prefetch { .. }
            | Statement::If { .. }
            | Statement::Scope(..)
            | Statement::Break(_)
            | Statement::Continue(_)
            | Statement::Return(_)
            | Statement::Unreachable => none,
        }
    }

    fn of_operation(operation: &Operation, functions: &[Self]) -> Self {
        let none = Self::default();
        match operation {
            Operation::Call(callee, _) => functions[callee.0],
            Operation::LoadOrFlag(_) => Self {
                fails: true,
                ..none
            },
            Operation::Intrinsic(intrinsic, _) => Self {
                writes: !intrinsic.is_pure(),
                ..none
            },
            // Even an atomic load counts, since a team's threads wait for each other at it.
            Operation::Atomic(..) => Self {
                writes: true,
                ..none
            },
            Operation::Scratch { .. } | Operation::Team(_) => Self {
                fails: true,
                writes: true,
                loops: true,
            },
            Operation::Literal(_)
            | Operation::Zero
            | Operation::Aggregate(_)
            | Operation::Repeat(_)
            | Operation::Load(_)
            | Operation::Address { .. }
            | Operation::Negate(_)
            | Operation::Not(_)
            | Operation::Binary(..)
            | Operation::Compare(..)
            | Operation::Cast(_)
            | Operation::Select { .. }
            | Operation::Test(..)
            | Operation::Extent(..)
            | Operation::Stride(..)
            | Operation::Subview { .. }
            | Operation::Data(_)
            | Operation::Offset(..) => none,
        }
    }
}
