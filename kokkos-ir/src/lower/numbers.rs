//! The integers that an iterator counts through, and what adaptors make of them.

use super::body::Body;
use super::range::Bounds;
use super::term::Term;
use super::{Flow, unsupported};
use crate::Type;
use crate::program::{Arithmetic, Comparison, Operation, Value};

#[derive(Clone)]
pub(super) enum Numbers {
    /// `start..end`. If `start` can be stored to, it follows the iterator's progress.
    Range {
        start: Term,
        end: Term,
    },
    Progression(Progression),
}

/// The items `first + n * step`, with `n` from 0 to `last`, computed as wrapping `usize`s.
///
/// Counting the steps keeps a range that ends at its type's maximum from overflowing. For example,
/// `(1..10).step_by(4).rev()` has the first item 9, the step −4, and 2 as the last `n`.
#[derive(Clone)]
pub(super) struct Progression {
    /// The type of the items.
    pub(super) ty: Type,
    /// Whether there are any. If not, the other values mean nothing.
    pub(super) is_any: Value,
    first: Value,
    step: Value,
    pub(super) last: Value,
}

impl Body<'_> {
    /// `0..len`.
    pub(super) fn positions(&mut self, len: Value) -> Numbers {
        let zero = self.usize(0);
        Numbers::Range {
            start: self.temporary(zero),
            end: self.temporary(len),
        }
    }

    pub(super) fn numbers_of(&mut self, bounds: Bounds) -> Flow<Numbers> {
        let start = bounds.start.expect("a range with no start is no iterator");
        let Some(number) = start.ty.as_integer() else {
            return unsupported("a loop over a range that is not of integers");
        };
        if let (Some(end), false) = (&bounds.end, bounds.is_inclusive) {
            let end = end.clone();
            return Ok(Numbers::Range { start, end });
        }
        let start = self.load(start);
        let end = match bounds.end {
            Some(end) => self.load(end),
            None => self.integer(*number.range().end(), number),
        };
        let mut progression = self.between(start, end, true)?;
        if let Some(is_exhausted) = bounds.is_exhausted {
            let is_exhausted = self.load(is_exhausted);
            let no = self.boolean(false);
            progression.is_any = self.select(is_exhausted, no, progression.is_any);
        }
        Ok(Numbers::Progression(progression))
    }

    fn between(&mut self, start: Value, end: Value, is_inclusive: bool) -> Flow<Progression> {
        let order = if is_inclusive {
            Comparison::Le
        } else {
            Comparison::Lt
        };
        let is_any = self.compare_primitives(order, start, end);
        let first = self.cast(start, &Type::USIZE)?;
        let end = self.cast(end, &Type::USIZE)?;
        let step = self.usize(1);
        let mut last = self.folded(Arithmetic::Sub, end, first);
        if !is_inclusive {
            last = self.folded(Arithmetic::Sub, last, step);
        }
        Ok(Progression {
            ty: self.type_of(start),
            is_any,
            first,
            step,
            last,
        })
    }

    /// The numbers that are left now.
    pub(super) fn progression(&mut self, numbers: &Numbers) -> Flow<Progression> {
        match numbers {
            Numbers::Progression(progression) => Ok(progression.clone()),
            Numbers::Range { start, end } => {
                let start = self.load(start.clone());
                let end = self.load(end.clone());
                self.between(start, end, false)
            }
        }
    }

    /// The item of `progression` after `n` steps.
    pub(super) fn nth_number(&mut self, progression: &Progression, n: Value) -> Flow<Value> {
        let distance = self.folded(Arithmetic::Mul, n, progression.step);
        let item = self.folded(Arithmetic::Add, progression.first, distance);
        self.cast(item, &progression.ty)
    }

    /// How many there are, or the greatest `usize` if there is one more than that.
    pub(super) fn count_of(&mut self, numbers: &Numbers) -> Flow<Value> {
        match numbers {
            Numbers::Range { start, end } => {
                let start = self.load(start.clone());
                let mut end = self.load(end.clone());
                if self.type_of(start) != Type::USIZE || self.known_integer(start) != Some(0) {
                    end = self.folded(Arithmetic::Max, start, end);
                }
                let start = self.cast(start, &Type::USIZE)?;
                let end = self.cast(end, &Type::USIZE)?;
                Ok(self.folded(Arithmetic::Sub, end, start))
            }
            Numbers::Progression(progression) => {
                let count = self.saturating_successor(progression.last);
                let zero = self.usize(0);
                Ok(self.select(progression.is_any, count, zero))
            }
        }
    }

    pub(super) fn reversed_numbers(&mut self, numbers: &Numbers) -> Flow<Numbers> {
        let forward = self.progression(numbers)?;
        let span = self.folded(Arithmetic::Mul, forward.last, forward.step);
        let first = self.folded(Arithmetic::Add, forward.first, span);
        let step = self.define(Type::USIZE, Operation::Negate(forward.step));
        Ok(Numbers::Progression(Progression {
            first,
            step,
            ..forward
        }))
    }

    /// Every `by`-th of them, which is not 0.
    pub(super) fn stepped_numbers(&mut self, numbers: &Numbers, by: Value) -> Flow<Numbers> {
        let dense = self.progression(numbers)?;
        let last = self.folded(Arithmetic::Div, dense.last, by);
        let step = self.folded(Arithmetic::Mul, by, dense.step);
        Ok(Numbers::Progression(Progression {
            step,
            last,
            ..dense
        }))
    }

    /// All but the first `count`.
    pub(super) fn later_numbers(&mut self, numbers: &Numbers, count: Value) -> Flow<Numbers> {
        if let Some(end) = self.end_of_positions(numbers) {
            let start = self.temporary(count);
            let end = self.temporary(end);
            return Ok(Numbers::Range { start, end });
        }
        let all = self.progression(numbers)?;
        let are_enough = self.compare_primitives(Comparison::Le, count, all.last);
        let distance = self.folded(Arithmetic::Mul, count, all.step);
        Ok(Numbers::Progression(Progression {
            is_any: self.arithmetic(Arithmetic::BitAnd, all.is_any, are_enough),
            first: self.folded(Arithmetic::Add, all.first, distance),
            last: self.folded(Arithmetic::Sub, all.last, count),
            ..all
        }))
    }

    /// The first `count`, or all if there are fewer.
    pub(super) fn first_numbers(&mut self, numbers: &Numbers, count: Value) -> Flow<Numbers> {
        if let Some(end) = self.end_of_positions(numbers) {
            let len = self.folded(Arithmetic::Min, end, count);
            return Ok(self.positions(len));
        }
        let all = self.progression(numbers)?;
        let zero = self.usize(0);
        let one = self.usize(1);
        let wants_any = self.compare_primitives(Comparison::Gt, count, zero);
        let last_wanted = self.folded(Arithmetic::Sub, count, one);
        Ok(Numbers::Progression(Progression {
            is_any: self.arithmetic(Arithmetic::BitAnd, all.is_any, wants_any),
            last: self.folded(Arithmetic::Min, all.last, last_wanted),
            ..all
        }))
    }

    /// The `len` of numbers that are evidently the `usize`s `0..len`.
    pub(super) fn end_of_positions(&mut self, numbers: &Numbers) -> Option<Value> {
        let Numbers::Range { start, end } = numbers else {
            return None;
        };
        let start = self.load(start.clone());
        let is_zero = self.type_of(start) == Type::USIZE && self.known_integer(start) == Some(0);
        is_zero.then(|| self.load(end.clone()))
    }
}
