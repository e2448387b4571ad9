//! Ranges as values, and as the bounds of a slice or a subview.

use super::Flow;
use super::body::Body;
use super::record::Members;
use super::term::Term;
use crate::Type;
use crate::program::{Arithmetic, Operation, Value};
use crate::syntax::Node;

/// The fields of a range, of which each kind has only some.
pub(super) struct Bounds {
    pub(super) start: Option<Term>,
    pub(super) end: Option<Term>,
    pub(super) is_exhausted: Option<Term>,
    pub(super) is_inclusive: bool,
}

impl Body<'_> {
    /// `start..end` and its kin, with no value made of them yet.
    pub(super) fn written_bounds(
        &mut self,
        start: Option<Node>,
        end: Option<Node>,
        is_inclusive: bool,
    ) -> Flow<Bounds> {
        let mut bound = |expr: Option<Node>| -> Flow<Option<Term>> {
            let Some(expr) = expr else { return Ok(None) };
            let value = self.value(expr)?;
            Ok(Some(self.temporary(value)))
        };
        Ok(Bounds {
            start: bound(start)?,
            end: bound(end)?,
            is_exhausted: None,
            is_inclusive,
        })
    }

    pub(super) fn range_value(
        &mut self,
        start: Option<Node>,
        end: Option<Node>,
        is_inclusive: bool,
    ) -> Flow<Value> {
        let bounds = self.written_bounds(start, end, is_inclusive)?;
        let type_of = |bound: &Option<Term>| bound.as_ref().map(|term| term.ty.clone());
        let ty = Type::range(type_of(&bounds.start), type_of(&bounds.end), is_inclusive);
        let mut parts = Vec::new();
        for bound in [bounds.start, bounds.end].into_iter().flatten() {
            parts.push(self.load(bound));
        }
        if ty.part_count() > Some(parts.len()) {
            parts.push(self.boolean(false));
        }
        Ok(self.define(ty, Operation::Aggregate(parts)))
    }

    /// The fields of `range`.
    pub(super) fn bounds_of(&mut self, range: &Term) -> Flow<Bounds> {
        let members = Members::of(&range.ty, "")?;
        let field = |name: &str| Some(self.spelt_out_part(range, members.position(name).ok()?));
        Ok(Bounds {
            start: field("start"),
            end: field("end"),
            is_exhausted: field("exhausted"),
            is_inclusive: range.ty.is_inclusive_range(),
        })
    }

    /// The first position that `range` takes from `len` items, and the one after its last.
    pub(super) fn positions_in(&mut self, range: Value, len: Value) -> Flow<[Value; 2]> {
        let bounds = self.bounds_of(&self.temporary(range))?;
        let start = match bounds.start {
            Some(start) => self.load(start),
            None => self.usize(0),
        };
        let bound = bounds.end.map_or(len, |end| self.load(end));
        if !bounds.is_inclusive {
            return Ok([start, bound]);
        }
        let mut end = self.saturating_successor(bound);
        if let Some(is_exhausted) = bounds.is_exhausted {
            let is_exhausted = self.load(is_exhausted);
            end = self.select(is_exhausted, bound, end);
        }
        Ok([start, end])
    }

    /// `value + 1` for a `usize`, or the greatest if that overflows. No slice is so long.
    pub(super) fn saturating_successor(&mut self, value: Value) -> Value {
        let limit = self.usize(usize::MAX - 1);
        let one = self.usize(1);
        let limited = self.folded(Arithmetic::Min, value, limit);
        self.folded(Arithmetic::Add, limited, one)
    }
}
