//! A rough price for one index of a kernel, from which a back end decides how many a thread takes.

use crate::program::{CountedLoop, Function, Operation, Program, Root, Statement, Value};
use std::collections::HashMap;

/// The price of reading or writing an element, besides that of its subscripts.
const ELEMENT_COST: u32 = 2;

/// Roughly the machine operations of one index, in the functions that it calls too. It is `None`
/// if a loop makes that unknowable, which any loop does unless its bounds are literals.
///
/// Both sides of a branch count. Checks do not, so the price is the same with overflow checks or
/// without.
pub fn cost_per_index(program: &Program) -> Option<u32> {
    cost_of_functions(program)[program.body.0]
}

/// The same for one call of each of the program's functions.
pub(crate) fn cost_of_functions(program: &Program) -> Vec<Option<u32>> {
    let mut costs = Vec::new();
    for function in &program.functions {
        let mut pricer = Pricer {
            function,
            callees: &costs,
            literals: HashMap::new(),
        };
        costs.push(pricer.block(&function.body));
    }
    costs
}

/// The same for one statement of `function`, without the blocks inside it.
pub(crate) fn cost_of_statement(
    function: &Function,
    statement: &Statement,
    callees: &[Option<u32>],
) -> Option<u32> {
    if !statement.blocks().is_empty() {
        return Some(1);
    }
    let mut pricer = Pricer {
        function,
        callees,
        literals: HashMap::new(),
    };
    pricer.statement(statement)
}

struct Pricer<'a> {
    function: &'a Function,
    callees: &'a [Option<u32>],
    /// The integer literals that have been defined so far.
    literals: HashMap<Value, i128>,
}

impl Pricer<'_> {
    fn block(&mut self, block: &[Statement]) -> Option<u32> {
        let mut total = 0u32;
        for statement in block {
            total = total.saturating_add(self.statement(statement)?);
        }
        Some(total)
    }

    fn statement(&mut self, statement: &Statement) -> Option<u32> {
        if let Some(place) = statement.place() {
            return Some(match &place.root {
                Root::Element { subscripts, .. } => ELEMENT_COST + subscripts.len() as u32,
                _ => 0,
            });
        }
        match statement {
            Statement::Let(value, operation) => self.operation(*value, operation),
            Statement::If {
                then, otherwise, ..
            } => {
                let both = self.block(then)?.saturating_add(self.block(otherwise)?);
                Some(both.saturating_add(1))
            }
            Statement::Scope(_, block) => self.block(block),
            Statement::For(counted) => Some(
                self.passes(counted)?
                    .saturating_mul(self.block(&counted.body)?),
            ),
            Statement::Loop(..) => None,
            _ => Some(0),
        }
    }

    fn passes(&self, counted: &CountedLoop) -> Option<u32> {
        let start = self.literals.get(&counted.start)?;
        let end = self.literals.get(&counted.end)? + i128::from(counted.is_inclusive);
        (end - start).max(0).try_into().ok()
    }

    fn operation(&mut self, value: Value, operation: &Operation) -> Option<u32> {
        let ty = self.function.type_of(value);
        match operation {
            Operation::Literal(bits) => {
                if let Some(number) = ty.as_integer() {
                    self.literals.insert(value, number.wrap((*bits).into()));
                }
                Some(0)
            }
            Operation::Scratch { .. } | Operation::Team(_) => None,
            Operation::Call(callee, _) => self.callees[callee.0],
            Operation::Intrinsic(intrinsic, _) => Some(intrinsic.cost),
            Operation::Repeat(_) => ty.part_count()?.try_into().ok(),
            Operation::Negate(_)
            | Operation::Not(_)
            | Operation::Binary(..)
            | Operation::Compare(..)
            | Operation::Cast(_)
            | Operation::Offset(..)
            | Operation::Select { .. } => Some(1),
            _ => Some(0),
        }
    }
}
