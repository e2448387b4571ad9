//! `loop`, `while` and `for`.

use super::body::Body;
use super::control::TargetKind;
use super::term::Access;
use super::{Flow, unsupported};
use crate::Type;
use crate::program::{Arithmetic, Comparison, CountedLoop, Operation, Report, Requirement};
use crate::program::{Statement, Step, Value};
use crate::syntax::{Expr, Name, Node, Pattern, Sequence};

/// The items `first + n * step`, with `n` from 0 to `last`, computed as wrapping `usize`s.
///
/// Counting the steps keeps a range that ends at its type's maximum from overflowing. For example,
/// `(1..10).step_by(4).rev()` has the first item 9, the step −4, and 2 as the last `n`.
struct Progression {
    /// The type of the items.
    ty: Type,
    /// Whether there are any. If not, the other values mean nothing.
    is_any: Value,
    first: Value,
    step: Value,
    last: Value,
}

/// The integers that a counted loop goes through.
pub(super) struct Counting {
    pub(super) start: Value,
    pub(super) end: Value,
    pub(super) is_inclusive: bool,
}

impl Body<'_> {
    /// `while`, or with no condition, `loop`.
    pub(super) fn repeat_while(
        &mut self,
        name: Option<Name>,
        condition: Option<Node>,
        body: &Expr,
    ) -> Flow<Value> {
        let label = self.push_target(TargetKind::Loop(name));
        let pass = self.block_of(|this| {
            if let Some(condition) = condition {
                this.require_condition(condition, label)?;
            }
            this.value(body)?;
            Ok(())
        })?;
        let mut join = self.pop_target();
        join.is_reached |= condition.is_some();
        self.close(join, Statement::Loop(label, pass))
    }

    pub(super) fn for_each(
        &mut self,
        name: Option<Name>,
        pattern: &Pattern,
        over: &Sequence,
        body: &Expr,
    ) -> Flow<Value> {
        let pass = |this: &mut Self, item: Value| {
            this.destructure(pattern, this.temporary(item))?;
            this.value(body)?;
            Ok(())
        };
        let kind = TargetKind::Loop(name);
        match *over {
            Sequence::Range {
                start,
                end,
                inclusive: false,
            } => {
                let counting = Counting {
                    start: self.value(start)?,
                    end: self.value(end)?,
                    is_inclusive: false,
                };
                self.count(kind, counting, pass)?;
            }
            Sequence::Array(array) => self.for_items(kind, array, pass)?,
            _ => self.for_progression(kind, over, pass)?,
        }
        Ok(self.unit())
    }

    /// A counted loop. `pass` gets the counter.
    pub(super) fn count(
        &mut self,
        kind: TargetKind,
        counting: Counting,
        pass: impl FnOnce(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        let Counting {
            start,
            end,
            is_inclusive,
        } = counting;
        let counter = self.function.new_value(self.type_of(start));
        let label = self.push_target(kind);
        let body = self.block_of(|this| pass(this, counter))?;
        self.pop_target();
        let is_rolled = false;
        let counted = CountedLoop {
            label,
            counter,
            start,
            end,
            is_inclusive,
            is_rolled,
            copies: None,
            body,
        };
        self.emit(Statement::For(counted));
        Ok(())
    }

    /// A loop over the positions in an array of `len` items. An empty array needs none.
    pub(super) fn count_positions(
        &mut self,
        kind: TargetKind,
        len: usize,
        pass: impl FnOnce(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        if len == 0 {
            return Ok(());
        }
        let counting = Counting {
            start: self.usize(0),
            end: self.usize(len),
            is_inclusive: false,
        };
        self.count(kind, counting, pass)
    }

    /// A loop over an array, or over a reference to one.
    fn for_items(
        &mut self,
        kind: TargetKind,
        array: &Expr,
        pass: impl FnOnce(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        let array = self.value(array)?;
        let by_reference = matches!(self.type_of(array), Type::Ref(_));
        let array = self.dereference(self.temporary(array));
        let len = array.ty.part_count().unwrap_or(0);
        self.count_positions(kind, len, |this, position| {
            let term = array.step(Step::Item(position));
            let item = if by_reference {
                this.borrow(term, Access::Either)
            } else {
                this.load(term)
            };
            pass(this, item)
        })
    }

    fn for_progression(
        &mut self,
        kind: TargetKind,
        sequence: &Sequence,
        pass: impl FnOnce(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        let Progression {
            ty,
            is_any,
            first,
            step,
            last,
        } = self.progression(sequence)?;
        self.only_if(is_any, |this| {
            let counting = Counting {
                start: this.usize(0),
                end: last,
                is_inclusive: true,
            };
            this.count(kind, counting, |this, n| {
                let distance = this.arithmetic(Arithmetic::Mul, n, step);
                let item = this.arithmetic(Arithmetic::Add, first, distance);
                let item = this.cast(item, &ty)?;
                pass(this, item)
            })
        })
    }

    fn progression(&mut self, sequence: &Sequence) -> Flow<Progression> {
        match *sequence {
            Sequence::Range {
                start,
                end,
                inclusive,
            } => {
                let start = self.value(start)?;
                let end = self.value(end)?;
                let order = if inclusive {
                    Comparison::Le
                } else {
                    Comparison::Lt
                };
                let is_any = self.compare_primitives(order, start, end);
                let first = self.cast(start, &Type::USIZE)?;
                let end = self.cast(end, &Type::USIZE)?;
                let step = self.usize(1);
                let mut last = self.arithmetic(Arithmetic::Sub, end, first);
                if !inclusive {
                    last = self.arithmetic(Arithmetic::Sub, last, step);
                }
                Ok(Progression {
                    ty: self.type_of(start),
                    is_any,
                    first,
                    step,
                    last,
                })
            }
            Sequence::Reversed(inner) => {
                let forward = self.progression(inner)?;
                let span = self.arithmetic(Arithmetic::Mul, forward.last, forward.step);
                let first = self.arithmetic(Arithmetic::Add, forward.first, span);
                let step = self.define(Type::USIZE, Operation::Negate(forward.step));
                Ok(Progression {
                    first,
                    step,
                    ..forward
                })
            }
            Sequence::Stepped(inner, by, line) => {
                let dense = self.progression(inner)?;
                let by = self.value(by)?;
                let zero = self.usize(0);
                let is_zero = self.compare_primitives(Comparison::Eq, by, zero);
                let report = Report::Message("assertion failed: step != 0");
                self.check(Requirement::Not(is_zero), line, report);
                let last = self.arithmetic(Arithmetic::Div, dense.last, by);
                let step = self.arithmetic(Arithmetic::Mul, dense.step, by);
                Ok(Progression {
                    step,
                    last,
                    ..dense
                })
            }
            Sequence::Array(_) => unsupported("`rev` or `step_by` on an array"),
        }
    }
}
