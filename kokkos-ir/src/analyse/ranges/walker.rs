//! Runs through statements, keeping what is known of each value and local.

use super::integers::{Integer, Reasoner};
use super::known::{Arrival, Known, MAX_FOLLOWED_BYTES};
use super::linear::Linear;
use super::solver::{Facts, Solver};
use super::truth::Truth;
use crate::program::{Arithmetic, Comparison, CountedLoop, Function, FunctionId, Label, Operation};
use crate::program::{Place, Program, Requirement, Root, SiteId, Statement, Step, TeamLoop};
use crate::program::{Value, walk};
use crate::{Number, Type};
use std::rc::Rc;

/// Each call is followed anew, so a small program can take many steps. Past these, nothing is proved.
const MAX_STATEMENTS: usize = 200_000;
const USIZE: Number = Number::Unsigned(size_of::<usize>());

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
    /// One for each site.
    pub(super) verdicts: Vec<Verdict>,
    pub(super) gave_up: bool,
    statements_left: usize,
}

/// What is known at one point of a function. Along a path, facts are only ever added.
#[derive(Clone)]
struct State {
    locals: Vec<Known>,
    facts: Facts,
}

/// One call of a function.
struct Frame<'a, 'w> {
    walker: &'w mut Walker<'a>,
    function: &'a Function,
    values: Vec<Known>,
    /// The locals that are borrowed mutably anywhere. Nothing is kept about those.
    is_aliased: Vec<bool>,
    /// The paths that have left a scope whose end is still to come.
    breaks: Vec<(Label, State)>,
    returns: Vec<(Known, Facts)>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(program: &'a Program) -> Self {
        let mut solver = Solver::default();
        let captures = program.captures.iter();
        Self {
            program,
            captures: captures
                .map(|capture| Known::any(&capture.ty, &mut solver))
                .collect(),
            solver,
            verdicts: vec![Verdict::NotReached; program.sites.len()],
            gave_up: false,
            statements_left: MAX_STATEMENTS,
        }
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
    fn block(&mut self, block: &[Statement], mut state: State) -> Option<State> {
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
        let truth = self.truth_of(requirement);
        let passes = truth.is_surely(true, facts, &mut self.walker.solver);
        let verdict = &mut self.walker.verdicts[site.0];
        if !passes {
            *verdict = Verdict::MayFail;
        } else if *verdict == Verdict::NotReached {
            *verdict = Verdict::Passes;
        }
        truth.assume(true, facts, &mut self.walker.solver);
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
            Requirement::Not(value) => Truth::Not(self.get(value).as_truth()),
        }
    }

    fn take_breaks(&mut self, label: Label) -> Vec<State> {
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
    fn forget_stored_locals(&mut self, block: &[Statement], state: &mut State) {
        walk(block, &mut |statement| {
            if let Statement::Store(place, _) = statement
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

    fn team_loop(&mut self, team: &TeamLoop, state: &mut State) {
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

/// Values and places.
impl Frame<'_, '_> {
    fn get(&self, value: Value) -> Known {
        self.values[value.0].clone()
    }

    /// After this, an integer is always a sum and a view always has extents.
    fn set(&mut self, value: Value, known: Known) {
        self.values[value.0] = known.or_any(self.function.type_of(value), &mut self.walker.solver);
    }

    fn as_integer(&self, value: Value) -> Option<Integer> {
        let Known::Integer(sum) = self.get(value) else {
            return None;
        };
        Some(Integer {
            sum,
            number: self.function.type_of(value).as_integer()?,
        })
    }

    fn integer(&self, value: Value) -> Integer {
        self.as_integer(value)
            .expect("validation has found an integer here")
    }

    fn extent(&self, view: Value, axis: usize) -> Linear {
        match &self.values[view.0] {
            Known::View(extents) => extents[axis].clone(),
            _ => unreachable!("validation has found a view here"),
        }
    }

    fn position(&self, step: Step) -> Option<usize> {
        match step {
            Step::Part(position) => Some(position),
            Step::Item(index) => self.integer(index).sum.as_constant()?.try_into().ok(),
        }
    }

    fn load(&mut self, place: &Place, state: &mut State) -> Known {
        let mut known = match place.root {
            Root::Value(value) => self.get(value),
            Root::Capture(capture) => self.walker.captures[capture].clone(),
            Root::Local(local) if !self.is_aliased[local.0] => {
                // It keeps its symbols, so that in `while k < n { x[k] }` both `k`s are one.
                let ty = &self.function.locals[local.0].ty;
                let kept = &mut state.locals[local.0];
                *kept = kept.clone().or_any(ty, &mut self.walker.solver);
                kept.clone()
            }
            Root::Pointee(reference) => match self.get(reference) {
                Known::Reference(target) => Known::clone(&target),
                _ => Known::Nothing,
            },
            Root::Local(_) | Root::Table(_) | Root::Element { .. } | Root::Staged(_) => {
                Known::Nothing
            }
        };
        for &step in &place.path {
            known = match (self.position(step), &known) {
                (Some(position), Known::Parts(parts)) if position < parts.len() => {
                    known.part(position)
                }
                _ => Known::Nothing,
            };
        }
        known
    }

    /// `whole`, after `part` has been stored at `path` within it.
    fn with_part(&self, whole: &Known, path: &[Step], part: Known) -> Known {
        let Some((&step, rest)) = path.split_first() else {
            return part;
        };
        match (self.position(step), whole) {
            (Some(position), Known::Parts(parts)) if position < parts.len() => {
                let mut parts = parts.to_vec();
                parts[position] = self.with_part(&parts[position], rest, part);
                Known::Parts(parts.into())
            }
            _ => Known::Nothing,
        }
    }

    /// What is known of the result, or `None` if there never is one.
    fn operation(&mut self, operation: &Operation, ty: &Type, state: &mut State) -> Option<Known> {
        Some(match operation {
            Operation::Literal(bits) => match ty.as_integer() {
                Some(number) => Known::Integer(Linear::constant((*bits).into()).reduced(number)),
                None if *ty == Type::Bool => Known::truth(Truth::Constant(*bits != 0)),
                None => Known::Nothing,
            },
            Operation::Aggregate(parts) if ty.layout().size <= MAX_FOLLOWED_BYTES => {
                Known::Parts(parts.iter().map(|&part| self.get(part)).collect())
            }
            Operation::Load(place) => self.load(place, state),
            Operation::Address {
                place,
                is_mutable: false,
            } => Known::Reference(Rc::new(self.load(place, state))),
            Operation::Extent(view, axis) => Known::Integer(self.extent(*view, *axis)),
            Operation::Scratch { extents, .. } => {
                let mut exact = Vec::new();
                for &extent in extents {
                    exact.push(self.walker.solver.exact(
                        &self.integer(extent).sum,
                        USIZE,
                        &state.facts,
                    ));
                }
                Known::View(exact.into())
            }
            Operation::Call(callee, arguments) => {
                let arguments = arguments
                    .iter()
                    .map(|&argument| self.get(argument))
                    .collect();
                let facts = std::mem::take(&mut state.facts);
                let (result, facts) = self.walker.call(*callee, arguments, facts)?;
                state.facts = facts;
                result
            }
            Operation::Team(team) => {
                self.team_loop(team, state);
                Known::Nothing
            }
            _ if *ty == Type::Bool => self
                .condition(operation, &mut state.facts)
                .map_or(Known::Nothing, Known::truth),
            _ => {
                let sum = self.arithmetic(operation, ty, &mut state.facts);
                sum.map_or(Known::Nothing, Known::Integer)
            }
        })
    }

    fn arithmetic(
        &mut self,
        operation: &Operation,
        ty: &Type,
        facts: &mut Facts,
    ) -> Option<Linear> {
        let number = ty.as_integer()?;
        match *operation {
            Operation::Negate(value) => Some(self.as_integer(value)?.sum.negated().reduced(number)),
            Operation::Cast(value) => {
                let from = self.as_integer(value)?;
                Some(
                    Reasoner {
                        solver: &mut self.walker.solver,
                        facts,
                    }
                    .cast(&from, number),
                )
            }
            Operation::Binary(operator, left, right) => {
                let left = self.as_integer(left)?;
                let right = self.as_integer(right)?;
                Reasoner {
                    solver: &mut self.walker.solver,
                    facts,
                }
                .binary(operator, &left, &right)
            }
            _ => None,
        }
    }

    fn condition(&mut self, operation: &Operation, facts: &mut Facts) -> Option<Truth> {
        match *operation {
            Operation::Not(value) => Some(Truth::Not(self.get(value).as_truth())),
            Operation::Binary(Arithmetic::BitAnd, left, right) => Some(Truth::Both(
                self.get(left).as_truth(),
                self.get(right).as_truth(),
            )),
            Operation::Binary(Arithmetic::BitOr, left, right) => Some(Truth::either(
                self.get(left).as_truth(),
                self.get(right).as_truth(),
            )),
            Operation::Compare(comparison, left, right) => {
                let left = self.as_integer(left)?;
                let right = self.as_integer(right)?;
                Some(Truth::Compare(
                    comparison,
                    [left.sum, right.sum],
                    left.number,
                ))
            }
            Operation::Test(hazard, ref operands) => {
                let operands = operands.iter().map(|&operand| self.as_integer(operand));
                let operands: Vec<Integer> = operands.collect::<Option<_>>()?;
                Some(
                    Reasoner {
                        solver: &mut self.walker.solver,
                        facts,
                    }
                    .hazard(hazard, &operands),
                )
            }
            _ => None,
        }
    }
}
