//! Turns a chain into loops.
//!
//! The source becomes a counted loop, and each stage wraps the code of those after it. So with
//! `sink` for whatever consumes the items, `(0..n).filter(p).take(3)` is:
//!
//! ```text
//! scope done {
//!     if left == 0 { break done }
//!     for k in 0..n {
//!         if p(&k) { left -= 1; sink(k); if left == 0 { break done } }
//!     }
//! }
//! ```
//!
//! A consumer that wants only one item, as `next` does, jumps out of all that. A resumable chain has
//! noted its progress by then, so driving it again gives the next item.

use super::binding::Meaning;
use super::body::Body;
use super::chain::{Chain, Mapping, Rule, Source, Stage};
use super::closure::Closure;
use super::control::TargetKind;
use super::loops::Counting;
use super::numbers::Numbers;
use super::slice::Slice;
use super::term::{Access, Term};
use super::{Flow, Stop};
use crate::Type;
use crate::program::{Arithmetic, Comparison, Statement, Step, Value};

/// Lowers what is done with one item. It is called once for each loop that the chain becomes.
type Sink<'s, 'a> = &'s mut dyn FnMut(&mut Body<'a>, Value) -> Flow<()>;

impl<'a> Body<'a> {
    pub(super) fn drive(&mut self, chain: &Chain, sink: Sink<'_, 'a>) -> Flow<()> {
        match chain {
            Chain::Source(source) => self.drive_source(TargetKind::Hidden, source, sink),
            Chain::Both(both) => both.iter().try_for_each(|chain| self.drive(chain, sink)),
            Chain::Stage(inner, stage) => {
                self.scope(TargetKind::Hidden, |this, done| {
                    this.leave_if_spent(stage, done)?;
                    this.drive(inner, &mut |this, item| {
                        this.pass_on(stage, item, done, sink)
                    })?;
                    Ok(this.unit())
                })?;
                Ok(())
            }
        }
    }

    /// The one loop of a source, which the user's jumps know as `kind`.
    pub(super) fn drive_source(
        &mut self,
        kind: TargetKind,
        source: &Source,
        sink: Sink<'_, 'a>,
    ) -> Flow<()> {
        if matches!(&source.rule, Rule::Array(array, _) if array.ty.part_count() == Some(0)) {
            return Ok(());
        }
        match &source.numbers {
            Numbers::Range { start, end } => {
                let counting = Counting {
                    start: self.load(start.clone()),
                    end: self.load(end.clone()),
                    is_inclusive: false,
                };
                self.count(kind, counting, |this, number| {
                    if source.is_resumable() {
                        this.store_sum(start, number, 1);
                    }
                    let item = this.item_by(&source.rule, number)?;
                    sink(this, item)
                })
            }
            Numbers::Progression(progression) => self.only_if(progression.is_any, |this| {
                let counting = Counting {
                    start: this.usize(0),
                    end: progression.last,
                    is_inclusive: true,
                };
                this.count(kind, counting, |this, n| {
                    let number = this.nth_number(progression, n)?;
                    let item = this.item_by(&source.rule, number)?;
                    sink(this, item)
                })
            }),
        }
    }

    /// Stores `value + addend` in `place`.
    fn store_sum(&mut self, place: &Term, value: Value, addend: i128) {
        let number = place.ty.as_integer().expect("it counts");
        let addend = self.integer(addend, number);
        let sum = self.arithmetic(Arithmetic::Add, value, addend);
        self.store(place.clone(), sum);
    }

    fn item_by(&mut self, rule: &Rule, number: Value) -> Flow<Value> {
        Ok(match rule {
            Rule::Number => number,
            Rule::Array(array, _) if array.ty.part_count() == Some(0) => {
                self.emit(Statement::Unreachable);
                return Err(Stop::Diverged);
            }
            Rule::Array(array, access) => {
                let item = array.step(Step::Item(number));
                match *access {
                    Some(Access::Mutable) => self.address_of(item, Access::Mutable),
                    Some(access) => self.borrow(item, access),
                    None => self.load(item),
                }
            }
            Rule::Slice(slice) => {
                let reference = self.item_reference(*slice, number);
                // A shared reference to a view is that view.
                match self.type_of(reference) {
                    Type::Ref(item) if matches!(*item, Type::Span(..)) => {
                        self.load_dereferenced(self.temporary(reference))
                    }
                    _ => reference,
                }
            }
            &Rule::Parts {
                whole,
                step,
                mut len,
                may_be_short,
            } => {
                let start = self.folded(Arithmetic::Mul, number, step);
                if may_be_short {
                    let rest = self.folded(Arithmetic::Sub, whole.len, start);
                    len = self.folded(Arithmetic::Min, len, rest);
                }
                let data = self.item_reference(whole, start);
                self.slice_value(Slice { data, len })
            }
            Rule::Nth(progression, inner) => {
                let number = self.nth_number(progression, number)?;
                self.item_by(inner, number)?
            }
            Rule::Pair(rules) => {
                let first = self.item_by(&rules[0], number)?;
                let second = self.item_by(&rules[1], number)?;
                self.tuple(vec![first, second])
            }
            Rule::Mapped(inner, mapping) => {
                let item = self.item_by(inner, number)?;
                self.mapped(mapping, item)?
            }
        })
    }

    fn mapped(&mut self, mapping: &Mapping, item: Value) -> Flow<Value> {
        match mapping {
            Mapping::Map(function) => self.invoke(function, &[item]),
            Mapping::Inspect(function) => {
                self.invoke_on_reference(function, item)?;
                Ok(item)
            }
            Mapping::Copied => {
                let target = self.pointee(self.temporary(item))?;
                Ok(self.load(target))
            }
        }
    }

    fn invoke_on_reference(&mut self, function: &Closure, item: Value) -> Flow<Value> {
        let reference = self.borrow(self.temporary(item), Access::Shared);
        self.invoke(function, &[reference])
    }

    /// Jumps to the target `done` if `condition` holds.
    fn leave_if(&mut self, condition: Value, done: usize) -> Flow<()> {
        self.only_if(condition, |this| {
            let nothing = this.unit();
            this.jump(done, nothing)
        })
    }

    /// The same if `stage` will pass on nothing more, so that it must not ask for another item.
    fn leave_if_spent(&mut self, stage: &Stage, done: usize) -> Flow<()> {
        let is_spent = match stage {
            Stage::Take { left } => self.is_zero(left).1,
            Stage::TakeWhile { is_done, .. } => self.load(is_done.clone()),
            _ => return Ok(()),
        };
        self.leave_if(is_spent, done)
    }

    /// The value of a counter, and whether that is 0.
    fn is_zero(&mut self, counter: &Term) -> (Value, Value) {
        let count = self.load(counter.clone());
        let zero = self.usize(0);
        (count, self.compare_primitives(Comparison::Eq, count, zero))
    }

    /// Gives `sink` what `stage` makes of `item`. It jumps to the target `done` to end the chain.
    fn pass_on(&mut self, stage: &Stage, item: Value, done: usize, sink: Sink<'_, 'a>) -> Flow<()> {
        match stage {
            Stage::Mapping(mapping) => {
                let item = self.mapped(mapping, item)?;
                sink(self, item)
            }
            Stage::Filter(test) => {
                let is_kept = self.invoke_on_reference(test, item)?;
                self.only_if(is_kept, |this| sink(this, item))
            }
            Stage::FilterMap(function) => {
                let option = self.invoke(function, &[item])?;
                let (is_some, payload) = self.open_option(&self.temporary(option));
                self.only_if(is_some, |this| {
                    let item = this.load(payload);
                    sink(this, item)
                })
            }
            Stage::MapWhile(function) => {
                let option = self.invoke(function, &[item])?;
                self.pass_on_or_leave(option, done, sink)
            }
            Stage::Scan { step, state } => {
                let state = self.address_of(state.clone(), Access::Mutable);
                let option = self.invoke(step, &[state, item])?;
                self.pass_on_or_leave(option, done, sink)
            }
            Stage::TakeWhile { test, is_done } => {
                let is_kept = self.invoke_on_reference(test, item)?;
                let ends = self.inverted(is_kept);
                self.store(is_done.clone(), ends);
                self.leave_if(ends, done)?;
                sink(self, item)
            }
            Stage::SkipWhile { test, is_done } => {
                let was_done = self.load(is_done.clone());
                let is_skipping = self.inverted(was_done);
                self.only_if(is_skipping, |this| {
                    let skips = this.invoke_on_reference(test, item)?;
                    let ends = this.inverted(skips);
                    this.store(is_done.clone(), ends);
                    Ok(())
                })?;
                let is_kept = self.load(is_done.clone());
                self.only_if(is_kept, |this| sink(this, item))
            }
            Stage::Take { left } => {
                let count = self.load(left.clone());
                self.store_sum(left, count, -1);
                sink(self, item)?;
                self.leave_if_spent(stage, done)
            }
            Stage::Skip { left, gap } => {
                let (count, is_kept) = self.is_zero(left);
                self.store_sum(left, count, -1);
                self.only_if(is_kept, |this| {
                    this.store(left.clone(), *gap);
                    sink(this, item)
                })
            }
            Stage::Enumerate { count } => {
                let position = self.load(count.clone());
                self.store_sum(count, position, 1);
                let pair = self.tuple(vec![position, item]);
                sink(self, pair)
            }
            Stage::Zip(other) => {
                let second = self.scope(TargetKind::Hidden, |this, found| {
                    this.drive(other, &mut |this, second| this.jump(found, second))?;
                    let nothing = this.unit();
                    this.jump(done, nothing)
                })?;
                let pair = self.tuple(vec![item, second]);
                sink(self, pair)
            }
            Stage::Flatten { inner, is_reversed } => {
                let meaning = match inner {
                    Some(function) => self.invoke_for_meaning(function, &[item])?,
                    None => Meaning::Variable(self.temporary(item)),
                };
                let mut chain = self.chain_from(meaning)?;
                if *is_reversed {
                    chain = self.reversed(chain)?;
                }
                self.drive(&chain, sink)
            }
        }
    }

    /// Gives `sink` the value in `option`, or if that is `None`, jumps to the target `done`.
    fn pass_on_or_leave(&mut self, option: Value, done: usize, sink: Sink<'_, 'a>) -> Flow<()> {
        let (is_some, payload) = self.open_option(&self.temporary(option));
        let is_none = self.inverted(is_some);
        self.leave_if(is_none, done)?;
        let item = self.load(payload);
        sink(self, item)
    }
}
