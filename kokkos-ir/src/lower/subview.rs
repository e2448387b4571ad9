//! `slice` and `slice_mut` of a view.

use super::Flow;
use super::body::Body;
use crate::Type;
use crate::program::{Arithmetic, Operation, Report, Requirement, Value};
use crate::syntax::Line;

impl Body<'_> {
    /// The positions that `range` takes from an axis of `view`, after checking them.
    pub(super) fn checked_positions(
        &mut self,
        view: Value,
        axis: usize,
        range: Value,
        line: Line,
    ) -> Flow<[Value; 2]> {
        let len = self.define(Type::USIZE, Operation::Extent(view, axis));
        let positions = self.positions_in(range, len)?;
        self.check_within(positions, len, Some(view), line, Report::ViewRange { axis });
        Ok(positions)
    }

    /// `cuts` is a range of the first axis, or a tuple with a range or an index for every axis.
    pub(super) fn subview(&mut self, view: Value, cuts: Value, line: Line) -> Flow<Value> {
        let Type::Span(element, rank) = self.type_of(view) else {
            unreachable!("only views have subviews")
        };
        let cuts = self.temporary(cuts);
        let cuts = match &cuts.ty {
            Type::Tuple(items) => {
                Vec::from_iter((0..items.len()).map(|axis| self.spelt_out_part(&cuts, axis)))
            }
            _ => vec![cuts],
        };
        let mut starts = Vec::new();
        let mut kept = Vec::new();
        for axis in 0..rank {
            let Some(cut) = cuts.get(axis) else {
                starts.push(self.usize(0));
                kept.push((
                    axis,
                    self.define(Type::USIZE, Operation::Extent(view, axis)),
                ));
                continue;
            };
            let cut = self.load(cut.clone());
            if self.type_of(cut).is_range() {
                let [start, end] = self.checked_positions(view, axis, cut, line)?;
                starts.push(start);
                kept.push((axis, self.folded(Arithmetic::Sub, end, start)));
            } else {
                let report = Report::ViewBounds {
                    axis,
                    is_signed: false,
                };
                self.check(
                    Requirement::Subscript {
                        view,
                        axis,
                        index: cut,
                    },
                    line,
                    report,
                );
                starts.push(cut);
            }
        }
        let ty = Type::Span(element, kept.len());
        Ok(self.define(ty, Operation::Subview { view, starts, kept }))
    }
}
