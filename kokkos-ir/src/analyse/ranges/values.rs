//! What is known of the result of each operation, and of the contents of each place.

use super::integers::{Integer, Reasoner};
use super::known::{Known, MAX_FOLLOWED_BYTES, Origin};
use super::linear::Linear;
use super::solver::Facts;
use super::truth::Truth;
use super::walker::{Frame, State, USIZE};
use crate::Type;
use crate::program::{Arithmetic, Operation, Place, Root, Step, Value};
use std::rc::Rc;

impl Frame<'_, '_> {
    pub(super) fn get(&self, value: Value) -> Known {
        self.values[value.0].clone()
    }

    /// After this, an integer is always a sum and a view always has extents.
    pub(super) fn set(&mut self, value: Value, known: Known) {
        let known = if self.is_in_doubt(value) {
            Known::Nothing
        } else {
            known.within_limits()
        };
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

    pub(super) fn integer(&self, value: Value) -> Integer {
        self.as_integer(value)
            .expect("validation has found an integer here")
    }

    pub(super) fn extent(&self, view: Value, axis: usize) -> Linear {
        match &self.values[view.0] {
            Known::View(extents, _) => extents[axis].clone(),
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
            Root::Table(table) => self.walker.tables[table.0].clone(),
            Root::Local(_) | Root::Element { .. } | Root::Staged(_) => Known::Nothing,
        };
        for (depth, &step) in place.path.iter().enumerate() {
            let Known::Parts(parts) = &known else {
                return Known::Nothing;
            };
            known = match self.position(step) {
                Some(position) if position < parts.len() => known.part(position),
                Some(_) => Known::Nothing,
                None => {
                    let item = Place {
                        root: place.root.clone(),
                        path: place.path[..=depth].to_vec(),
                    };
                    let ty = item.ty(self.walker.program, self.function);
                    let ty = ty.expect("validation has found its type");
                    Known::one_of(&ty, parts, &mut self.walker.solver, &state.facts)
                }
            };
        }
        known
    }

    /// `whole`, after `part` has been stored at `path` within it.
    pub(super) fn with_part(&self, whole: &Known, path: &[Step], part: Known) -> Known {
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
    pub(super) fn operation(
        &mut self,
        operation: &Operation,
        ty: &Type,
        state: &mut State,
    ) -> Option<Known> {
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
            Operation::Extent(view, _) if self.is_shape_in_doubt(*view) => Known::Nothing,
            Operation::Extent(view, axis) => Known::Integer(self.extent(*view, *axis)),
            Operation::Scratch { extents, .. } => self.new_view(extents, &state.facts),
            Operation::Subview { view, kept, .. } => {
                let mut extents = Vec::new();
                for &(axis, extent) in kept {
                    self.unbound_axis(*view, axis);
                    extents.push(extent);
                }
                self.new_view(&extents, &state.facts)
            }
            Operation::Data(view) => {
                self.unbound_axis(*view, 0);
                Known::Nothing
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
            Operation::Cast(value)
                if *self.function.type_of(*value) == Type::Bool && ty.as_integer().is_some() =>
            {
                let choices = [0, 1].map(|choice| Known::Integer(Linear::constant(choice)));
                Known::one_of(ty, &choices, &mut self.walker.solver, &state.facts)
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

    /// A view that is no capture, so that the CPU skips none of its checks.
    fn new_view(&mut self, extents: &[Value], facts: &Facts) -> Known {
        let mut exact = Vec::new();
        for &extent in extents {
            let sum = self.integer(extent).sum;
            exact.push(self.walker.solver.exact(&sum, USIZE, facts));
        }
        Known::View(exact.into(), Origin::Other)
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
            Operation::Intrinsic(intrinsic, ref operands) => {
                let operands = operands.iter().map(|&operand| self.as_integer(operand));
                let operands: Vec<Integer> = operands.collect::<Option<_>>()?;
                Reasoner {
                    solver: &mut self.walker.solver,
                    facts,
                }
                .intrinsic(intrinsic.name, &operands)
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
