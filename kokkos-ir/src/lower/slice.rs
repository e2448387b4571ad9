//! Slices. A reference to one is a record of a reference to its first item, and its length.

use super::body::Body;
use super::term::{Access, Term};
use super::{Flow, OWN_DEREF, unsupported};
use crate::Type;
use crate::program::{Arithmetic, Comparison, Label, Operation, Place, Report, Requirement};
use crate::program::{Root, Value};
use crate::syntax::Line;

/// The parts of a reference to a slice.
#[derive(Clone, Copy)]
pub(super) struct Slice {
    pub(super) data: Value,
    pub(super) len: Value,
}

impl Body<'_> {
    pub(super) fn open_slice(&mut self, slice: &Term) -> Slice {
        Slice {
            data: self.load(self.spelt_out_part(slice, 0)),
            len: self.load(self.spelt_out_part(slice, 1)),
        }
    }

    pub(super) fn slice_value(&mut self, slice: Slice) -> Value {
        let Type::Ref(item) = self.type_of(slice.data) else {
            unreachable!("the data of a slice are a reference")
        };
        let parts = vec![slice.data, slice.len];
        self.define(Type::slice(*item), Operation::Aggregate(parts))
    }

    /// The items of `slice`, as `*s` stands for them.
    fn items(&mut self, slice: Slice) -> Term {
        let value = self.slice_value(slice);
        Term {
            is_unsized: true,
            ..self.temporary(value)
        }
    }

    /// A team's threads can each be lent a copy of an element, but not of so many as a slice has.
    pub(super) fn refuse_items_shared_by_team(&self, term: &Term) -> Flow<()> {
        if term.is_unsized && term.is_shared_by_team {
            return unsupported(
                "a `&mut` to a slice of a view where a team's threads act as one; \
                 move it into a team loop",
            );
        }
        Ok(())
    }

    /// `term` as a slice, if it is one or an array, behind any references. `access` is that of the
    /// reference which this takes to an array.
    pub(super) fn as_slice(&mut self, term: Term, access: Access) -> Flow<Slice> {
        let is_reference = matches!(term.ty, Type::Ref(_));
        let whole = self.dereference(term);
        let Type::Array(item, len) = whole.ty.clone() else {
            if whole.ty.slice_item().is_none() {
                return unsupported(OWN_DEREF);
            }
            return Ok(self.open_slice(&whole));
        };
        // A reference that exists already has said whether the array may change.
        let access = if is_reference { Access::Either } else { access };
        let array = self.address_of(whole, access);
        let zero = self.usize(0);
        Ok(Slice {
            data: self.define(Type::Ref(item), Operation::Offset(array, zero)),
            len: self.usize(len),
        })
    }

    /// The same as a value, where Rust coerces `term` to a slice.
    pub(super) fn slice_from(&mut self, term: Term, access: Access) -> Flow<Value> {
        if access == Access::Mutable {
            self.refuse_items_shared_by_team(&term)?;
        }
        if term.ty.slice_item().is_some() {
            return Ok(self.load(term));
        }
        let slice = self.as_slice(term, access)?;
        Ok(self.slice_value(slice))
    }

    /// A reference to the item of `slice` at `position`, with no check.
    pub(super) fn item_reference(&mut self, slice: Slice, position: Value) -> Value {
        let ty = self.type_of(slice.data);
        self.define(ty, Operation::Offset(slice.data, position))
    }

    fn unchecked_item(&mut self, slice: Slice, position: Value) -> Term {
        let reference = self.item_reference(slice, position);
        let Type::Ref(item) = self.type_of(reference) else {
            unreachable!("an offset is a reference")
        };
        Term::at(Place::from(Root::Pointee(reference)), *item)
    }

    /// `container[index]`, for an integer.
    pub(super) fn slice_item(&mut self, container: &Term, index: Value, line: Line) -> Term {
        let slice = self.open_slice(container);
        let one = self.usize(1);
        // The greatest index wraps around to an end below its start, which fails too.
        let end = self.folded(Arithmetic::Add, index, one);
        self.check_within([index, end], slice.len, None, line, Report::SliceItem);
        Term {
            is_shared_by_team: container.is_shared_by_team,
            ..self.unchecked_item(slice, index)
        }
    }

    /// Checks that `start <= end <= len`. A fault names the `view`, if the positions are in one.
    pub(super) fn check_within(
        &mut self,
        [start, end]: [Value; 2],
        len: Value,
        view: Option<Value>,
        line: Line,
        report: Report,
    ) {
        let requirement = Requirement::Within {
            start,
            end,
            len,
            view,
        };
        self.check(requirement, line, report);
    }

    /// `container[range]`, for an array or a slice.
    pub(super) fn subslice(
        &mut self,
        container: Term,
        range: Value,
        access: Access,
        line: Line,
    ) -> Flow<Term> {
        let is_shared_by_team = container.is_shared_by_team;
        // The items may be changed by a method whose receiver they are, which `access` cannot tell.
        let access = match access {
            Access::Mutable if !is_shared_by_team => Access::Mutable,
            _ => Access::Either,
        };
        let whole = self.as_slice(container, access)?;
        let [start, end] = self.positions_in(range, whole.len)?;
        self.check_within([start, end], whole.len, None, line, Report::SliceRange);
        let part = self.part_of_slice(whole, [start, end]);
        Ok(Term {
            is_shared_by_team,
            ..self.items(part)
        })
    }

    pub(super) fn part_of_slice(&mut self, whole: Slice, [start, end]: [Value; 2]) -> Slice {
        Slice {
            data: self.item_reference(whole, start),
            len: self.folded(Arithmetic::Sub, end, start),
        }
    }

    /// `view[range]`, for a view of rank 1.
    pub(super) fn slice_of_view(&mut self, view: Value, range: Value, line: Line) -> Flow<Term> {
        let [start, end] = self.checked_positions(view, 0, range, line)?;
        let whole = self.all_elements(view);
        let stride = self.define(Type::USIZE, Operation::Stride(view, 0));
        let one = self.usize(1);
        let has_gaps = self.compare_primitives(Comparison::Ne, stride, one);
        let has_several = self.compare_primitives(Comparison::Gt, whole.len, one);
        let is_strided = self.arithmetic(Arithmetic::BitAnd, has_gaps, has_several);
        self.check(
            Requirement::Not(is_strided),
            line,
            Report::Message(crate::STRIDED_SLICE),
        );
        let part = self.part_of_slice(whole, [start, end]);
        Ok(self.items(part))
    }

    /// How many of these rows there are.
    pub(super) fn row_count(&mut self, rows: &Term) -> Value {
        let starts = self.load(rows.part(1));
        let extent = self.define(Type::USIZE, Operation::Extent(starts, 0));
        let one = self.usize(1);
        self.arithmetic(Arithmetic::Sub, extent, one)
    }

    /// `rows[index]`. Only the index needs a check, since the starts are known to be sound.
    pub(super) fn row(&mut self, rows: &Term, index: Vec<Value>, line: Line) -> Flow<Term> {
        let count = self.row_count(rows);
        let view = self.load(rows.part(1));
        let zero = self.usize(0);
        let without_total = Operation::Subview {
            view,
            starts: vec![zero],
            kept: vec![(0, count)],
        };
        let starts = self.define(self.type_of(view), without_total);
        let start = self.element(starts, index, 0, line)?;
        let Root::Element { subscripts, .. } = &start.place.root else {
            unreachable!("it is an element")
        };
        let one = self.usize(1);
        let subscripts = vec![self.arithmetic(Arithmetic::Add, subscripts[0], one)];
        let end = Term::at(Place::from(Root::Element { view, subscripts }), Type::USIZE);
        let bounds = [self.load(start), self.load(end)];

        let values = self.load(rows.part(0));
        let whole = self.all_elements(values);
        let row = self.part_of_slice(whole, bounds);
        Ok(self.items(row))
    }

    /// The elements of a view of rank 1 that has no gaps.
    fn all_elements(&mut self, view: Value) -> Slice {
        let Type::Span(element, _) = self.type_of(view) else {
            unreachable!("the caller has found a view")
        };
        Slice {
            data: self.define(Type::Ref(element), Operation::Data(view)),
            len: self.define(Type::USIZE, Operation::Extent(view, 0)),
        }
    }

    /// The items of `whole` that a pattern has `count` subpatterns for, with its `..` at `rest`. If
    /// the length does not suit that, it jumps to `miss`.
    pub(super) fn matched_items(
        &mut self,
        whole: &Term,
        count: usize,
        rest: Option<usize>,
        miss: Option<Label>,
    ) -> Vec<Term> {
        let slice = self.open_slice(whole);
        if let Some(miss) = miss {
            let comparison = if rest.is_some() {
                Comparison::Ge
            } else {
                Comparison::Eq
            };
            let count = self.usize(count);
            let fits = self.compare_primitives(comparison, slice.len, count);
            self.require(fits, miss);
        }
        let mut items = Vec::new();
        for number in 0..count {
            let position = if rest.is_some_and(|rest| number >= rest) {
                let from_end = self.usize(count - number);
                self.folded(Arithmetic::Sub, slice.len, from_end)
            } else {
                self.usize(number)
            };
            items.push(self.unchecked_item(slice, position));
        }
        items
    }
}
