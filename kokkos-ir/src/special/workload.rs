//! Estimates of what one index of a flat body does, and of what it could share with its
//! neighbours. A back end chooses from them how many indices a thread takes. They only ever affect
//! speed.

use super::bounds::{Bounds, Interval};
use super::variation::Variation;
use crate::Type;
use crate::analyse::{cost_of_functions, cost_of_statement};
use crate::program::{Function, Indices, Operation, Program, Root, Statement, Value, walk};
use std::collections::HashMap;

/// The passes that a counted loop is taken to make if its bounds are not known.
const UNKNOWN_PASSES: u64 = 256;
/// The same for a loop that ends on a condition.
const CONDITIONAL_PASSES: u64 = 16;
/// A compiler unrolls fewer passes than these, and then finds by itself what indices share.
pub(super) const LONG_PASSES: u64 = 16;
/// Where the neighbourhood of an index is looked at, if the launch's ranges are not known.
const TYPICAL_INDEX: usize = 1 << 10;
/// Subscripts that are further apart than this are not those of one stencil.
const MAX_SPREAD: i128 = 64;

/// What one index does. Work in a loop counts once for each pass.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    /// Roughly its machine operations.
    pub cost: u64,
    /// The same with each loop counted once, which is the size of its code.
    pub code: u64,
    /// How many elements it loads.
    pub loads: u64,
    /// The bytes of the variables that its loops carry.
    pub carried_bytes: usize,
    /// Whether it has a loop that ends on a condition, or whose passes are many or not known.
    pub has_long_loop: bool,
    /// Whether it has a loop that ends on a condition.
    pub has_conditional_loop: bool,
    /// What it has in common with its neighbours along each axis of the launch.
    pub sharing: Vec<Sharing>,
}

/// What an index has in common with its neighbours along one axis.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sharing {
    /// The loads in long loops that are the same for all of them.
    pub common_loads: u64,
    /// How far apart its first and last subscripts along this axis are, in any one view. It is 2
    /// for `u[i - 1] + u[i + 1]`.
    pub spread: u64,
}

/// One load of an element.
struct Load<'a> {
    value: Value,
    view: Value,
    subscripts: &'a [Value],
    /// How often one index does it.
    count: u64,
}

struct Estimator<'a> {
    function: &'a Function,
    callees: Vec<Option<u32>>,
    bounds: Bounds<'a>,
    loads: Vec<Load<'a>>,
    workload: Workload,
}

impl Workload {
    /// That of the fastest body of a flat `program`.
    pub fn of(program: &Program) -> Self {
        let function = program.function(program.fast_body.unwrap_or(program.body));
        let mut middle = Vec::new();
        for axis in 0..function.parameters.len() {
            let index = match &program.assumptions.indices {
                Indices::Exactly(ranges) => ranges[axis].start + ranges[axis].len() / 2,
                Indices::Any | Indices::Short => TYPICAL_INDEX,
            };
            middle.push(Interval::point(index as i128));
        }
        let mut estimator = Estimator {
            function,
            callees: cost_of_functions(program),
            bounds: Bounds::for_indices(program, function, &middle),
            loads: Vec::new(),
            workload: Self::default(),
        };
        estimator.block(&function.body, 1);
        for axis in 0..middle.len() {
            let sharing = estimator.sharing(&Variation::of(program, function, 1 << axis));
            estimator.workload.sharing.push(sharing);
        }
        estimator.workload.carried_bytes = carried_bytes(function);
        estimator.workload
    }
}

impl<'a> Estimator<'a> {
    /// Adds a block that runs `count` times.
    fn block(&mut self, block: &'a [Statement], count: u64) {
        for statement in block {
            let cost = cost_of_statement(self.function, statement, &self.callees);
            let cost = cost.map_or(UNKNOWN_PASSES, u64::from);
            let workload = &mut self.workload;
            workload.code += cost;
            workload.cost = workload.cost.saturating_add(cost.saturating_mul(count));
            if let Statement::Let(value, _) = statement
                && let Some(place) = statement.place()
                && let Root::Element { view, subscripts } = &place.root
            {
                workload.loads = workload.loads.saturating_add(count);
                self.loads.push(Load {
                    value: *value,
                    view: *view,
                    subscripts,
                    count,
                });
            }
            let passes = self.passes(statement);
            self.workload.has_long_loop |= passes >= LONG_PASSES;
            self.workload.has_conditional_loop |= matches!(statement, Statement::Loop(..));
            for inner in statement.blocks() {
                self.block(inner, count.saturating_mul(passes));
            }
        }
    }

    /// How often `statement` runs its blocks.
    fn passes(&self, statement: &Statement) -> u64 {
        let between = |start, end| self.bounds.passes(start, end).unwrap_or(UNKNOWN_PASSES);
        match statement {
            Statement::Loop(..) => CONDITIONAL_PASSES,
            Statement::For(counted) => {
                between(counted.start, counted.end) + u64::from(counted.is_inclusive)
            }
            Statement::Let(_, Operation::Team(team)) => {
                let each = team.ranges.iter().map(|&[start, end]| between(start, end));
                each.fold(1, u64::saturating_mul)
            }
            _ => 1,
        }
    }

    /// `variation` is that along the one axis in question.
    fn sharing(&self, variation: &Variation) -> Sharing {
        let mut sharing = Sharing::default();
        let mut reaches = HashMap::new();
        for load in &self.loads {
            if variation.values[load.value.0] == 0 && load.count >= LONG_PASSES {
                sharing.common_loads = sharing.common_loads.saturating_add(load.count);
            }
            for (axis, subscript) in load.subscripts.iter().enumerate() {
                if variation.values[subscript.0] != 0
                    && let Some(interval) = self.bounds.get(*subscript)
                {
                    let reach = reaches.entry((load.view, axis)).or_insert(interval);
                    *reach = interval.hull(*reach);
                }
            }
        }
        let spreads = reaches.values().map(|reach| reach.most - reach.least);
        let widest = spreads.filter(|&spread| spread <= MAX_SPREAD).max();
        sharing.spread = widest.unwrap_or(0) as u64;
        sharing
    }
}

/// The most bytes that any one loop keeps in variables from pass to pass.
fn carried_bytes(function: &Function) -> usize {
    let mut most = 0;
    walk(&function.body, &mut |statement| {
        if let Statement::For(_) | Statement::Loop(..) = statement {
            let carried = super::outer_locals_stored_in(statement.blocks()[0]);
            let types = carried.iter().map(|local| &function.locals[local.0].ty);
            most = most.max(types.map(|ty: &Type| ty.layout().size).sum());
        }
    });
    most
}
