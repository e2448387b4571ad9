//! Along which axes of a launch each value of a flat body may vary.
//!
//! In `sum += a[[j, k]] * b[[k, i]]`, the counter `k` is the same for all indices, the first factor
//! varies only with `j`, and the sum with both. Indices that run together need one copy of a value
//! for each place along the axes that it varies with.
//!
//! They can go through a branch or a loop together if they all take the same way. If not, that
//! statement is *split*: each index runs a copy of its own.

use crate::analyse::{Effects, effects_of_functions};
use crate::program::{Function, Label, Operation, Program, Root, Statement, Value, walk};

/// Some axes of a launch, with axis `k` in bit `k`.
pub(super) type Axes = u32;

pub(super) struct Variation {
    /// The axes that are of interest. Nothing varies along the others.
    all: Axes,
    pub(super) values: Vec<Axes>,
    pub(super) locals: Vec<Axes>,
    effects: Vec<Effects>,
    has_grown: bool,
}

/// How control flows through a statement.
#[derive(Default)]
struct Flow {
    is_split: bool,
    /// The targets of the jumps that leave it.
    exits: Vec<Label>,
}

impl Variation {
    pub(super) fn of(program: &Program, function: &Function, all: Axes) -> Self {
        let mut variation = Self {
            all,
            values: vec![0; function.values.len()],
            locals: vec![0; function.locals.len()],
            effects: effects_of_functions(program),
            has_grown: true,
        };
        for (axis, index) in function.parameters.iter().enumerate() {
            variation.values[index.0] = all & (1 << axis);
        }
        // A loop carries a local's variation back to earlier statements. The sets only grow, so
        // this ends.
        while variation.has_grown {
            variation.has_grown = false;
            variation.block(&function.body);
        }
        variation
    }

    /// The axes along which each index needs its own copy of a statement that has no blocks.
    pub(super) fn of_statement(&self, statement: &Statement) -> Axes {
        let borrows_mutably = matches!(
            statement,
            Statement::Let(
                _,
                Operation::Address {
                    is_mutable: true,
                    ..
                }
            )
        );
        if borrows_mutably || Effects::of_statement(statement, &self.effects).writes {
            return self.all;
        }
        let mut axes = self.of_values(&statement.operands());
        if let Statement::Declare(local) = statement {
            axes |= self.locals[local.0];
        }
        if let Some(Root::Local(local)) = statement.place().map(|place| &place.root) {
            axes |= self.locals[local.0];
        }
        axes
    }

    pub(super) fn is_split(&self, statement: &Statement) -> bool {
        self.flow(statement).is_split
    }

    fn of_values(&self, values: &[Value]) -> Axes {
        let each = values.iter().map(|value| self.values[value.0]);
        each.fold(0, |all, axes| all | axes)
    }

    fn flow(&self, statement: &Statement) -> Flow {
        let mut flow = Flow::default();
        if let Statement::Break(label) | Statement::Continue(label) = statement {
            flow.exits.push(*label);
        }
        for block in statement.blocks() {
            flow.is_split |= self.of_values(&statement.operands()) != 0;
            for inner in block {
                let inner = self.flow(inner);
                // Some indices would take that jump, and others would go on.
                flow.is_split |= inner.is_split && !inner.exits.is_empty();
                flow.exits.extend(inner.exits);
            }
        }
        match statement {
            Statement::Scope(own, _) | Statement::Loop(own, _) => {
                flow.exits.retain(|label| label != own);
            }
            Statement::For(counted) => flow.exits.retain(|label| *label != counted.label),
            _ => {}
        }
        flow
    }

    fn block(&mut self, block: &[Statement]) {
        for statement in block {
            if self.is_split(statement) {
                let all = self.all;
                walk(std::slice::from_ref(statement), &mut |inner| {
                    self.grow(inner, all);
                });
                continue;
            }
            self.grow(statement, self.of_statement(statement));
            for inner in statement.blocks() {
                self.block(inner);
            }
        }
    }

    /// Notes that what `statement` defines or may change varies along `axes`.
    fn grow(&mut self, statement: &Statement, axes: Axes) {
        let mut include = |known: &mut Axes| {
            self.has_grown |= axes & !*known != 0;
            *known |= axes;
        };
        match statement {
            Statement::Let(value, _) => include(&mut self.values[value.0]),
            Statement::For(counted) => include(&mut self.values[counted.counter.0]),
            _ => {}
        }
        let changed = match statement {
            Statement::Store(place, _)
            | Statement::Let(
                _,
                Operation::Address {
                    place,
                    is_mutable: true,
                },
            ) => &place.root,
            _ => return,
        };
        if let Root::Local(local) = changed {
            include(&mut self.locals[local.0]);
        }
    }
}
