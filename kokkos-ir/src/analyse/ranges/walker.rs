//! Runs through statements, keeping what is known of each value and local.

use super::conditions::Purpose;
use super::integers::{Integer, Reasoner};
use super::known::{Arrival, Known, Origin};
use super::linear::Linear;
use super::solver::{Facts, Solver};
use super::truth::Truth;
use crate::Number;
use crate::analyse::fast_box::Given;
use crate::analyse::reach::AxisBounds;
use crate::program::{Comparison, CountedLoop, Function, FunctionId, Label, Operation, Program};
use crate::program::{Requirement, Root, SiteId, Statement, TeamLoop, Value, walk};
use std::rc::Rc;

/// A larger constant is not read, since each use with an unknown subscript goes through all of it.
const MAX_TABLE_BYTES: usize = 4096;
/// Each call is followed anew, so a small program can take many steps. Past these, nothing is proved.
const MAX_STATEMENTS: usize = 200_000;
pub(super) const USIZE: Number = Number::Unsigned(size_of::<usize>());

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    NotReached,
    Passes,
    MayFail,
}

pub(super) struct Walker<'a> {
    pub(super) program: &'a Program,
    pub(super) solver: Solver,
    pub(super) captures: Vec<Known>,
    pub(super) tables: Vec<Known>,
    /// Whether the proofs are for the code that rustc has compiled. See `rustc.rs`.
    pub(super) is_for_cpu: bool,
    /// One for each site.
    pub(super) verdicts: Vec<Verdict>,
    /// If these are wanted, no check is proved. They are for each capture and each of its axes.
    pub(super) bounds: Option<Vec<Vec<AxisBounds>>>,
    /// Whether it is inside a call that rustc may have resolved to another method.
    pub(super) is_in_doubted_call: bool,
    pub(super) gave_up: bool,
    statements_left: usize,
}

/// What is known at one point of a function. Along a path, facts are only ever added.
#[derive(Clone)]
pub(super) struct State {
    pub(super) locals: Vec<Known>,
    pub(super) facts: Facts,
}

/// One call of a function.
pub(super) struct Frame<'a, 'w> {
    pub(super) walker: &'w mut Walker<'a>,
    pub(super) function: &'a Function,
    pub(super) values: Vec<Known>,
    /// The locals that are borrowed mutably anywhere. Nothing is kept about those.
    pub(super) is_aliased: Vec<bool>,
    /// The paths that have left a scope whose end is still to come.
    breaks: Vec<(Label, State)>,
    returns: Vec<(Known, Facts)>,
}

impl<'a> Walker<'a> {
    /// It also gives the integers and extents among the captures, which are the first symbols.
    pub(super) fn new(program: &'a Program) -> (Self, Vec<Given>) {
        let mut solver = Solver::default();
        let mut givens = Vec::new();
        let mut captures = Vec::new();
        let mut end = 0usize;
        for (number, capture) in program.captures.iter().enumerate() {
            // Lowering has put a constant in the code.
            if !capture.is_argument {
                captures.push(Known::Nothing);
                continue;
            }
            let layout = capture.ty.layout();
            let offset = end.next_multiple_of(layout.align);
            end = offset + layout.size;
            let mut known = Known::given(&capture.ty, offset, &mut solver, &mut givens);
            if capture.narrows_fast_box
                && let Known::View(_, origin) = &mut known
            {
                *origin = Origin::Capture(number);
            }
            captures.push(known);
        }
        let mut tables = Vec::new();
        for table in &program.tables {
            tables.push(if table.bytes.len() <= MAX_TABLE_BYTES {
                Known::constant(&table.ty, &table.bytes)
            } else {
                Known::Nothing
            });
        }
        let walker = Self {
            program,
            captures,
            tables,
            is_for_cpu: false,
            solver,
            verdicts: vec![Verdict::NotReached; program.sites.len()],
            bounds: None,
            is_in_doubted_call: false,
            gave_up: false,
            statements_left: MAX_STATEMENTS,
        };
        (walker, givens)
    }

    /// Follows a call. It gives the result and the facts after it, or `None` if it never returns.
    pub(super) fn call(
        &mut self,
        id: FunctionId,
        arguments: Vec<Known>,
        facts: Facts,
    ) -> Option<(Known, Facts)> {
        let function = self.program.function(id);
        let common = facts.len();
        let mut frame = Frame {
            walker: self,
            function,
            values: vec![Known::Nothing; function.values.len()],
            is_aliased: aliased_locals(function),
            breaks: Vec::new(),
            returns: Vec::new(),
        };
        frame.heed_doubts();
        for (&parameter, argument) in function.parameters.iter().zip(arguments) {
            frame.set(parameter, argument);
        }
        let locals = vec![Known::Nothing; function.locals.len()];
        frame.block(&function.body, State { locals, facts });

        let mut returns = frame.returns;
        if returns.len() <= 1 {
            return returns.pop();
        }
        let arrivals: Vec<_> = returns
            .iter()
            .map(|(known, facts)| Arrival { known, facts })
            .collect();
        let result = Known::joined(&function.output, &arrivals, common, &mut self.solver);
        let (_, mut facts) = returns.swap_remove(0);
        facts.split_off(common);
        Some((result, facts))
    }
}

/// Whether a check that requires `truth` passes. The best proof asks the least of a launch.
fn is_proved(truth: &Truth, facts: &Facts, solver: &mut Solver) -> bool {
    let assumed = solver.assumed();
    if truth.is_surely(true, facts, solver) {
        return true;
    }
    solver.take_back(assumed);
    if solver.assumptions.is_none() {
        return false;
    }
    // A check under `if dimensions == 3` is never reached by a launch that has two.
    for fact in facts.iter() {
        if solver.is_uniform(fact) && solver.proves(&fact.opposite(), &Facts::new()) {
            return true;
        }
    }
    solver.set_purpose(Purpose::Check, true);
    let passes = truth.is_surely(true, facts, solver);
    if !passes {
        solver.take_back(assumed);
    }
    solver.set_purpose(Purpose::Check, false);
    passes
}

fn aliased_locals(function: &Function) -> Vec<bool> {
    let mut is_aliased = vec![false; function.locals.len()];
    walk(&function.body, &mut |statement| {
        if let Statement::Let(
            _,
            Operation::Address {
                place,
                is_mutable: true,
            },
        ) = statement
            && let Root::Local(local) = place.root
        {
            is_aliased[local.0] = true;
        }
    });
    is_aliased
}

/// Statements. Each gives the state after it, or `None` if control does not get there.
impl Frame<'_, '_> {
    pub(super) fn block(&mut self, block: &[Statement], mut state: State) -> Option<State> {
        for statement in block {
            if self.walker.statements_left == 0 {
                self.walker.gave_up = true;
                return None;
            }
            self.walker.statements_left -= 1;
            state = self.statement(statement, state)?;
        }
        Some(state)
    }

    fn statement(&mut self, statement: &Statement, mut state: State) -> Option<State> {
        match statement {
            Statement::Line(_) | Statement::Print(..) | Statement::Prefetch { .. } => {}
            Statement::Let(value, Operation::Call(_, arguments)) if self.is_in_doubt(*value) => {
                self.call_in_doubt(*value, arguments);
            }
            Statement::Let(value, operation) => {
                let known = self.operation(operation, self.function.type_of(*value), &mut state)?;
                self.set(*value, known);
            }
            Statement::Declare(local) => state.locals[local.0] = Known::Nothing,
            Statement::Store(place, value) | Statement::StoreOnce(place, value) => {
                if let Root::Local(local) = place.root {
                    let whole = &state.locals[local.0];
                    state.locals[local.0] = self.with_part(whole, &place.path, self.get(*value));
                }
            }
            Statement::Check(requirement, site) => {
                self.check(*requirement, *site, &mut state.facts)
            }
            Statement::If {
                condition,
                then,
                otherwise,
            } => {
                let common = state.facts.len();
                let truth = self.get(*condition).as_truth();
                let mut ends = Vec::new();
                for (outcome, block) in [(true, then), (false, otherwise)] {
                    let mut inside = state.clone();
                    truth.assume(outcome, &mut inside.facts, &mut self.walker.solver);
                    ends.extend(self.block(block, inside));
                }
                return self.join(ends, common);
            }
            Statement::Scope(label, block) if self.is_doubted_call(*label) => {
                self.pass_doubted_call(*label, block, &mut state);
            }
            Statement::Scope(label, block) => {
                let common = state.facts.len();
                let mut ends = Vec::from_iter(self.block(block, state));
                ends.extend(self.take_breaks(*label));
                return self.join(ends, common);
            }
            Statement::Loop(label, block) => {
                self.forget_stored_locals(block, &mut state);
                self.block(block, state.clone());
                self.take_breaks(*label);
            }
            Statement::For(counted) => self.counted_loop(counted, &mut state),
            Statement::Break(label) => {
                self.breaks.push((*label, state));
                return None;
            }
            Statement::Return(value) => {
                self.returns.push((self.get(*value), state.facts));
                return None;
            }
            Statement::Continue(_) | Statement::Panic(..) | Statement::Unreachable => return None,
        }
        Some(state)
    }

    fn check(&mut self, requirement: Requirement, site: SiteId, facts: &mut Facts) {
        if self.walker.is_in_doubted_call {
            self.walker.gave_up |= self.needs_certainty(requirement, site);
            return;
        }
        if self.walker.bounds.is_some() {
            return self.bound_subscript(requirement, facts);
        }
        let truth = self.truth_of(requirement);
        if !self.walker.is_for_cpu || self.is_skipped_by_cpu(requirement, site) {
            let passes = is_proved(&truth, facts, &mut self.walker.solver);
            let verdict = &mut self.walker.verdicts[site.0];
            if !passes {
                *verdict = Verdict::MayFail;
            } else if *verdict == Verdict::NotReached {
                *verdict = Verdict::Passes;
            }
        }
        // rustc's checks for overflow have a setting of their own, so they may not be there.
        if !self.walker.is_for_cpu || !matches!(requirement, Requirement::Not(_)) {
            truth.assume(true, facts, &mut self.walker.solver);
        }
    }

    fn truth_of(&self, requirement: Requirement) -> Truth {
        let below = |index: Value, limit: Linear| {
            Truth::Compare(Comparison::Lt, [self.integer(index).sum, limit], USIZE)
        };
        match requirement {
            Requirement::Subscript { view, axis, index } => below(index, self.extent(view, axis)),
            Requirement::Item { index, len } => below(index, Linear::constant(len as i128)),
            Requirement::Ordered { start, end } => {
                let Integer { sum: start, number } = self.integer(start);
                let at_most = |sides| Rc::new(Truth::Compare(Comparison::Le, sides, number));
                let is_not_negative = at_most([Linear::constant(0), start.clone()]);
                Truth::Both(is_not_negative, at_most([start, self.integer(end).sum]))
            }
            Requirement::Within {
                start, end, len, ..
            } => {
                let at_most = |sides: [Value; 2]| {
                    let sums = sides.map(|side| self.integer(side).sum);
                    Rc::new(Truth::Compare(Comparison::Le, sums, USIZE))
                };
                Truth::Both(at_most([start, end]), at_most([end, len]))
            }
            Requirement::Not(value) => Truth::Not(self.get(value).as_truth()),
        }
    }

    pub(super) fn take_breaks(&mut self, label: Label) -> Vec<State> {
        let own = self.breaks.extract_if(.., |(target, _)| *target == label);
        own.map(|(_, state)| state).collect()
    }

    /// The state where the paths of `ends` meet. They have the same first `common` facts.
    fn join(&mut self, mut ends: Vec<State>, common: usize) -> Option<State> {
        if ends.len() <= 1 {
            // So after `if i >= n { return; }`, it stays known that `i < n`.
            return ends.pop();
        }
        let mut locals = Vec::new();
        for (position, local) in self.function.locals.iter().enumerate() {
            let arrivals: Vec<Arrival<'_>> = ends
                .iter()
                .map(|end| Arrival {
                    known: &end.locals[position],
                    facts: &end.facts,
                })
                .collect();
            locals.push(Known::joined(
                &local.ty,
                &arrivals,
                common,
                &mut self.walker.solver,
            ));
        }
        let mut facts = ends.swap_remove(0).facts;
        facts.split_off(common);
        Some(State { locals, facts })
    }

    /// A loop is followed once, for any of its passes. So before and after it, the locals that it
    /// changes may have any value.
    pub(super) fn forget_stored_locals(&mut self, block: &[Statement], state: &mut State) {
        walk(block, &mut |statement| {
            if let Statement::Store(place, _) | Statement::StoreOnce(place, _) = statement
                && let Root::Local(local) = place.root
            {
                state.locals[local.0] = Known::Nothing;
            }
        });
    }

    fn counted_loop(&mut self, counted: &CountedLoop, state: &mut State) {
        self.forget_stored_locals(&counted.body, state);
        let mut inside = state.clone();
        let bounds = [counted.start, counted.end];
        self.define_counter(
            counted.counter,
            bounds,
            counted.is_inclusive,
            &mut inside.facts,
        );
        self.block(&counted.body, inside);
        self.take_breaks(counted.label);
    }

    fn define_counter(
        &mut self,
        counter: Value,
        [start, end]: [Value; 2],
        is_inclusive: bool,
        facts: &mut Facts,
    ) {
        let start = self.integer(start);
        let end = self.integer(end);
        let mut reasoner = Reasoner {
            solver: &mut self.walker.solver,
            facts,
        };
        let first = reasoner.exact(&start);
        let last = reasoner
            .exact(&end)
            .plus_constant(if is_inclusive { 0 } else { -1 });
        let symbol = self.walker.solver.symbol(start.number.range());
        facts.add(last.minus(&first));
        facts.add(symbol.minus(&first));
        facts.add(last.minus(&symbol));
        self.set(counter, Known::Integer(symbol));
    }

    pub(super) fn team_loop(&mut self, team: &TeamLoop, state: &mut State) {
        let earlier_returns = self.returns.len();
        for lambda in team.lambdas() {
            self.forget_stored_locals(&lambda.body, state);
        }
        for lambda in team.lambdas() {
            let mut inside = state.clone();
            for (axis, &parameter) in lambda.parameters.iter().enumerate() {
                match team.ranges.get(axis) {
                    Some(&range) => self.define_counter(parameter, range, false, &mut inside.facts),
                    None => self.set(parameter, Known::Nothing),
                }
            }
            self.block(&lambda.body, inside);
        }
        // Those were the lambdas' own.
        self.returns.truncate(earlier_returns);
    }
}
