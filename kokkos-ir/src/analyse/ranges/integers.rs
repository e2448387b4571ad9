//! What the operations on integers do to the sums that stand for them.

use super::linear::Linear;
use super::solver::{Case, Facts, Solver, fitting};
use super::truth::Truth;
use crate::Number;
use crate::intrinsics::Hazard;
use crate::program::{Arithmetic, Comparison};
use std::rc::Rc;

/// An integer: a sum that is equal to it modulo the size of its type, and that type.
#[derive(Clone)]
pub(super) struct Integer {
    pub(super) sum: Linear,
    pub(super) number: Number,
}

/// Reasons about integers at one point of a function, and adds what it learns to the facts there.
pub(super) struct Reasoner<'a> {
    pub(super) solver: &'a mut Solver,
    pub(super) facts: &'a mut Facts,
}

impl Reasoner<'_> {
    pub(super) fn exact(&mut self, integer: &Integer) -> Linear {
        self.solver.exact(&integer.sum, integer.number, self.facts)
    }

    fn proves(&self, goal: &Linear) -> bool {
        self.solver.proves(goal, self.facts)
    }

    pub(super) fn cast(&mut self, from: &Integer, to: Number) -> Linear {
        // Dropping high bits keeps a sum right modulo the new size. Adding some does not.
        let sum = if to.bytes() > from.number.bytes() {
            self.exact(from)
        } else {
            from.sum.clone()
        };
        sum.reduced(to)
    }

    /// The result of an operator, or `None` if nothing is known of it.
    pub(super) fn binary(
        &mut self,
        operator: Arithmetic,
        left: &Integer,
        right: &Integer,
    ) -> Option<Linear> {
        let number = left.number;
        let result = match operator {
            Arithmetic::Add => left.sum.plus(&right.sum),
            Arithmetic::Sub => left.sum.minus(&right.sum),
            Arithmetic::Mul => product(&left.sum, &right.sum)?,
            Arithmetic::Shl => left.sum.times(power_of_two(right, number)?)?,
            Arithmetic::Shr => {
                let divisor = Linear::constant(power_of_two(right, number)?);
                self.quotient(left, &divisor)?
            }
            Arithmetic::Div => {
                let divisor = self.exact(right);
                self.quotient(left, &divisor)?
            }
            Arithmetic::Rem => self.remainder(left, right)?,
            Arithmetic::BitAnd => self.masked(left, right)?,
            Arithmetic::Min | Arithmetic::Max => self.extreme(operator, left, right),
            Arithmetic::BitOr | Arithmetic::BitXor => return None,
        };
        Some(result.reduced(number))
    }

    /// A new symbol for a result between 0 and `most`.
    fn at_most(&mut self, most: &Linear, number: Number) -> Linear {
        let result = self.solver.symbol(0..=*number.range().end());
        self.facts.add(most.minus(&result));
        result
    }

    fn quotient(&mut self, dividend: &Integer, divisor: &Linear) -> Option<Linear> {
        let number = dividend.number;
        let dividend = self.exact(dividend);
        if !self.proves(&dividend) || !self.proves(&divisor.plus_constant(-1)) {
            return None;
        }
        let quotient = self.at_most(&dividend, number);
        if let Some(divisor) = divisor.as_constant() {
            let rest = dividend.minus(&quotient.times(divisor)?);
            self.facts.add(rest.negated().plus_constant(divisor - 1));
            self.facts.add(rest);
        }
        Some(quotient)
    }

    fn remainder(&mut self, dividend: &Integer, divisor: &Integer) -> Option<Linear> {
        let number = dividend.number;
        let dividend = self.exact(dividend);
        let largest = self.exact(divisor).plus_constant(-1);
        if !self.proves(&dividend) || !self.proves(&largest) {
            return None;
        }
        let remainder = self.at_most(&dividend, number);
        self.facts.add(largest.minus(&remainder));
        Some(remainder)
    }

    /// `left & right` is between 0 and `right`, if that is not negative.
    fn masked(&mut self, left: &Integer, right: &Integer) -> Option<Linear> {
        let mask = self.exact(right);
        self.proves(&mask).then(|| self.at_most(&mask, left.number))
    }

    fn extreme(&mut self, operator: Arithmetic, left: &Integer, right: &Integer) -> Linear {
        let number = left.number;
        let left = self.exact(left);
        let right = self.exact(right);
        let case = |winner: &Linear, loser: &Linear| {
            let mut facts = Facts::new();
            let excess = winner.minus(loser);
            facts.add(if operator == Arithmetic::Max {
                excess
            } else {
                excess.negated()
            });
            Case {
                value: winner.clone(),
                facts,
            }
        };
        let result = self
            .solver
            .one_of(number, vec![case(&left, &right), case(&right, &left)]);
        // These follow from the cases, but spare most proofs the trouble of trying both.
        for side in [left, right] {
            let excess = result.minus(&side);
            self.facts.add(if operator == Arithmetic::Max {
                excess
            } else {
                excess.negated()
            });
        }
        result
    }

    /// What it says about `operands` if `hazard` holds for them.
    pub(super) fn hazard(&mut self, hazard: Hazard, operands: &[Integer]) -> Truth {
        let number = operands[0].number;
        let compared = |comparison: Comparison, position: usize, constant: i128| {
            let sides = [operands[position].sum.clone(), Linear::constant(constant)];
            Truth::Compare(comparison, sides, number)
        };
        match hazard {
            Hazard::DivisorIsZero => compared(Comparison::Eq, 1, 0),
            Hazard::IsNegative => compared(Comparison::Lt, 0, 0),
            Hazard::IsNotPositive => compared(Comparison::Le, 0, 0),
            Hazard::DivOverflows if matches!(number, Number::Signed(_)) => Truth::Both(
                Rc::new(compared(Comparison::Eq, 0, *number.range().start())),
                Rc::new(compared(Comparison::Eq, 1, -1)),
            ),
            Hazard::DivOverflows => Truth::Constant(false),
            Hazard::BoundsAreReversed => {
                let bounds = [operands[1].sum.clone(), operands[2].sum.clone()];
                Truth::Compare(Comparison::Gt, bounds, number)
            }
            Hazard::ShiftOverflows => {
                let distance = self.exact(&operands[1]);
                let spare = distance
                    .negated()
                    .plus_constant(i128::from(number.bits()) - 1);
                Truth::AllHold(vec![distance, spare]).negated()
            }
            _ => match self.unwrapped_result(hazard, operands) {
                Some(result) => Truth::AllHold(fitting(&result, number).into()).negated(),
                None => Truth::Unknown,
            },
        }
    }

    /// What the operation that may overflow would give if integers had no limit.
    fn unwrapped_result(&mut self, hazard: Hazard, operands: &[Integer]) -> Option<Linear> {
        let exact: Vec<Linear> = operands.iter().map(|operand| self.exact(operand)).collect();
        match hazard {
            Hazard::AddOverflows => Some(exact[0].plus(&exact[1])),
            Hazard::SubOverflows => Some(exact[0].minus(&exact[1])),
            Hazard::NegOverflows => Some(exact[0].negated()),
            Hazard::MulOverflows => product(&exact[0], &exact[1]).filter(has_room_to_spare),
            _ => None,
        }
    }
}

/// A product is a sum of symbols only if one factor is a constant.
fn product(left: &Linear, right: &Linear) -> Option<Linear> {
    match (left.as_constant(), right.as_constant()) {
        (Some(factor), _) => right.times(factor),
        (_, Some(factor)) => left.times(factor),
        (None, None) => None,
    }
}

/// Whether the numbers of `sum` are far enough from overflowing for `Linear`'s unchecked methods.
fn has_room_to_spare(sum: &Linear) -> bool {
    let is_modest = |number: i128| number.unsigned_abs() < 1 << 100;
    is_modest(sum.constant) && sum.terms.iter().all(|&(_, factor)| is_modest(factor))
}

/// The factor that a shift of a `number` by `distance` stands for, if that is a constant.
fn power_of_two(distance: &Integer, number: Number) -> Option<i128> {
    Some(1 << distance.sum.as_constant()?.rem_euclid(number.bits().into()))
}
