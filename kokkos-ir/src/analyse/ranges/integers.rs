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
            Arithmetic::Mul => self.product(left, right)?,
            Arithmetic::Shl => left.sum.times(self.power_of_two(right, number)?)?,
            Arithmetic::Shr => {
                let divisor = Linear::constant(self.power_of_two(right, number)?);
                self.quotient(left, &divisor)?
            }
            Arithmetic::Div => {
                let divisor = match self.solver.pinned(&right.sum, number) {
                    Some(divisor) => Linear::constant(divisor),
                    None => self.exact(right),
                };
                self.quotient(left, &divisor)?
            }
            Arithmetic::Rem => self.remainder(left, right)?,
            Arithmetic::BitAnd => self.masked(left, right)?,
            Arithmetic::Min | Arithmetic::Max => self.extreme(operator, left, right),
            Arithmetic::BitOr | Arithmetic::BitXor => return None,
        };
        Some(result.reduced(number))
    }

    /// The result of the intrinsic `name`, or `None` if nothing is known of it.
    pub(super) fn intrinsic(&mut self, name: &str, operands: &[Integer]) -> Option<Linear> {
        let number = operands.first()?.number;
        let zero = Linear::constant(0);
        let result = match (name, operands) {
            ("wrapping_add_signed", [left, right]) => left.sum.plus(&right.sum),
            ("saturating_sub", [left, right]) if matches!(number, Number::Unsigned(_)) => {
                let difference = self.exact(left).minus(&self.exact(right));
                self.greatest(number, difference, zero)
            }
            ("abs_diff", [left, right]) if matches!(number, Number::Unsigned(_)) => {
                let difference = self.exact(left).minus(&self.exact(right));
                self.greatest(number, difference.negated(), difference)
            }
            ("abs", [operand]) => {
                let operand = self.exact(operand);
                // The least integer is its own absolute value.
                let is_above_least = operand.plus_constant(*number.range().end());
                if !self.proves(&is_above_least) {
                    return None;
                }
                self.greatest(number, operand.negated(), operand)
            }
            ("rem_euclid", [_, divisor]) => {
                let largest = self.exact(divisor).plus_constant(-1);
                self.proves(&largest)
                    .then(|| self.at_most(&largest, number))?
            }
            _ => return None,
        };
        Some(result.reduced(number))
    }

    /// A product is a sum of symbols only if one factor is a constant, or is pinned to one.
    fn product(&mut self, left: &Integer, right: &Integer) -> Option<Linear> {
        if let Some(product) = product(&left.sum, &right.sum) {
            return Some(product);
        }
        for [factor, other] in [[right, left], [left, right]] {
            if let Some(factor) = self.solver.pinned(&factor.sum, factor.number) {
                return other.sum.times(factor);
            }
        }
        None
    }

    /// The factor that a shift of a `number` by `distance` stands for.
    fn power_of_two(&mut self, distance: &Integer, number: Number) -> Option<i128> {
        let distance = self.solver.pinned(&distance.sum, distance.number)?;
        Some(1 << distance.rem_euclid(number.bits().into()))
    }

    /// A new symbol for a result between 0 and `most`.
    fn at_most(&mut self, most: &Linear, number: Number) -> Linear {
        let result = self.solver.symbol(0..=*number.range().end());
        self.facts.add(most.minus(&result));
        result
    }

    fn quotient(&mut self, dividend: &Integer, divisor: &Linear) -> Option<Linear> {
        let number = dividend.number;
        // A size such as `n / 2` must be a number, for a product with it to be a sum of symbols.
        if let Some(divisor @ 1..) = divisor.as_constant()
            && let Some(dividend @ 0..) = self.solver.pinned(&dividend.sum, number)
        {
            return Some(Linear::constant(dividend / divisor));
        }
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
        let sign = if operator == Arithmetic::Max { 1 } else { -1 };
        self.furthest(sign, number, left, right)
    }

    /// The greater of two sums, which is known to be in the range of `number`.
    fn greatest(&mut self, number: Number, left: Linear, right: Linear) -> Linear {
        self.furthest(1, number, left, right)
    }

    /// The greater of two sums if `sign` is 1, and the lesser if it is −1.
    fn furthest(&mut self, sign: i8, number: Number, left: Linear, right: Linear) -> Linear {
        let lead = |winner: &Linear, loser: &Linear| {
            if sign > 0 {
                winner.minus(loser)
            } else {
                loser.minus(winner)
            }
        };
        let mut cases = Vec::new();
        for [winner, loser] in [[&left, &right], [&right, &left]] {
            let lead = lead(winner, loser);
            // The lesser of two sizes stays a size, which a product can then pin.
            if self.solver.is_uniform(&lead) && self.proves(&lead) {
                return winner.clone();
            }
            let mut facts = Facts::new();
            facts.add(lead);
            cases.push(Case {
                value: winner.clone(),
                facts,
            });
        }
        let result = self.solver.one_of(number, cases);
        // These follow from the cases, but spare most proofs the trouble of trying both.
        self.facts.add(lead(&result, &left));
        self.facts.add(lead(&result, &right));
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

/// The product, if one factor is a constant.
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
