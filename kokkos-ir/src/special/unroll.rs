//! Says how far to unroll the loops of a tile. A back end's compiler would find them too large to
//! unroll at all, yet a tile has few threads beside it, and so needs many loads of its own in
//! flight.

use super::bounds::Bounds;
use super::workload::LONG_PASSES;
use crate::analyse::{cost_of_functions, cost_of_statement};
use crate::program::{Block, Function, Program, Statement};

/// A short loop is unrolled fully if it then has at most so many operations.
const MAX_UNROLLED_COST: u64 = 4096;
/// A long one is unrolled until it has about so many, but at most [`MAX_COPIES`] times.
const ROUND_COST: u64 = 2048;
const MAX_COPIES: u64 = 8;

/// The body is to be copied for a tile with so many `slots`.
pub(super) fn run(program: &mut Program, slots: usize) {
    let function = program.function(program.body);
    let mut body = function.body.clone();
    let unroller = Unroller {
        function,
        bounds: Bounds::of(program, function),
        callees: cost_of_functions(program),
        slots: slots as u64,
    };
    unroller.block(&mut body);
    program.functions[program.body.0].body = body;
}

struct Unroller<'a> {
    function: &'a Function,
    bounds: Bounds<'a>,
    callees: Vec<Option<u32>>,
    slots: u64,
}

impl Unroller<'_> {
    /// Gives the operations of a whole tile once `block` is unrolled, or `None` if a loop is left.
    fn block(&self, block: &mut Block) -> Option<u64> {
        let mut total = Some(0);
        for statement in block {
            let cost = self.statement(statement);
            total = total.zip(cost).map(|(total, cost)| total + cost);
        }
        total
    }

    fn statement(&self, statement: &mut Statement) -> Option<u64> {
        let Statement::For(counted) = statement else {
            let own = cost_of_statement(self.function, statement, &self.callees);
            let mut total = own.map(|own| u64::from(own) * self.slots);
            for inner in statement.blocks_mut() {
                let cost = self.block(inner);
                total = total.zip(cost).map(|(total, cost)| total + cost);
            }
            return total.filter(|_| !matches!(statement, Statement::Loop(..)));
        };
        let pass = self.block(&mut counted.body)?.max(1);
        if counted.is_rolled {
            return None;
        }
        let constant = |bound| self.bounds.get(bound)?.as_point();
        if let Some(start) = constant(counted.start)
            && let Some(end) = constant(counted.end)
            && let Ok(passes) = u64::try_from(end - start + i128::from(counted.is_inclusive))
            && passes < LONG_PASSES
            && passes * pass <= MAX_UNROLLED_COST
        {
            counted.copies = Some(passes.max(1) as u32);
            return Some(passes * pass);
        }
        let copies = (ROUND_COST / pass).clamp(1, MAX_COPIES);
        counted.copies = Some(1 << copies.ilog2());
        None
    }
}
