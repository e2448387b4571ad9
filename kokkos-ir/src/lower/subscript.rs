//! Elements of views and items of arrays, each with its check.

use super::binding::Meaning;
use super::body::Body;
use super::term::{Access, Term};
use super::{Flow, OWN_DEREF, Stop, unsupported};
use crate::program::{Place, Report, Requirement, Root, Statement, Step, Value};
use crate::syntax::{Expr, Line, Slot};
use crate::{Callee, Number, Type};

/// The mask of the predicted axes of `index`, and the subscripts themselves.
pub(super) fn without_prediction(index: &Expr) -> (u8, &Expr) {
    match *index {
        Expr::Predicted { axes, index } => (axes, index),
        _ => (0, index),
    }
}

impl Body<'_> {
    /// `base[index]`.
    pub(super) fn index(
        &mut self,
        [base, index]: [&Expr; 2],
        callee: Slot,
        access: Access,
        line: Line,
    ) -> Flow<Term> {
        let is_written_view = match base {
            Expr::Name(name) => self.lookup(name)?.is_written_view,
            _ => false,
        };
        let (predicted, index) = without_prediction(index);
        let is_shared_by_team = is_written_view && self.acts_as_one;
        let container = self.place(base, access)?;
        let container = self.dereference(container);
        if let Some(Callee::Indexing(methods)) = self.callee(callee) {
            return self.own_index(methods(), container, index, access, line);
        }
        if container.ty.is_rows() {
            let subscripts = self.subscripts(index)?;
            let mut row = self.row(&container, subscripts, line)?;
            row.is_shared_by_team = is_shared_by_team;
            return Ok(row);
        }
        if let Type::Span(..) = container.ty {
            let view = self.load(container);
            let subscripts = self.subscripts(index)?;
            if let [range] = subscripts[..]
                && self.type_of(range).is_range()
            {
                return self.slice_of_view(view, range, line);
            }
            let mut element = self.element(view, subscripts, predicted, line)?;
            element.is_shared_by_team = is_shared_by_team;
            return Ok(element);
        }
        let is_array = matches!(container.ty, Type::Array(..));
        if !is_array && container.ty.slice_item().is_none() {
            return unsupported(OWN_DEREF);
        }
        let index = self.value(index)?;
        if self.type_of(index).is_range() {
            self.subslice(container, index, access, line)
        } else if is_array {
            self.item(&container, index, line)
        } else {
            Ok(self.slice_item(&container, index, line))
        }
    }

    /// `container[index]`, by one of the `methods` of the container's own `Index` and `IndexMut`.
    fn own_index(
        &mut self,
        [shared, mutable]: [Option<Callee>; 2],
        container: Term,
        index: &Expr,
        access: Access,
        line: Line,
    ) -> Flow<Term> {
        let method = if access == Access::Mutable {
            mutable
        } else {
            shared
        };
        let Some(Callee::Function(key, describe)) = method else {
            return unsupported("an `IndexMut` that is not marked; give it `#[kokkos::function]`");
        };
        let marked = self.module.marked(key, describe);
        let types = marked.parameters();
        let index = self.value(index)?;
        let receiver_access = Access::of_argument(marked.syntax.mutates_receiver, &types[0]);
        let arguments = [
            self.coerce(container, &types[0], receiver_access)?,
            self.coerce_value(index, &types[1])?,
        ];
        let reference = if marked.is_inlined() {
            let arguments = arguments.map(|value| Meaning::Variable(self.temporary(value)));
            self.inline(&marked, arguments.into(), line)?
        } else {
            let signature = self.module.function(&marked)?;
            self.call(signature, arguments.into())
        };
        self.pointee(self.temporary(reference))
    }

    /// One integer for each axis of `index`, or else the one range that it is.
    pub(super) fn subscripts(&mut self, index: &Expr) -> Flow<Vec<Value>> {
        // Where they are written out, they stay the very values that the passes look for.
        if let Expr::Array(items) | Expr::Tuple(items) = index {
            return self.values(items);
        }
        let index = self.term(index)?;
        if index.ty.is_primitive() || index.ty.is_range() {
            return Ok(vec![self.load(index)]);
        }
        Ok(index
            .parts()
            .into_iter()
            .map(|part| self.load(part))
            .collect())
    }

    /// `predicted` is a mask of the axes.
    pub(super) fn element(
        &mut self,
        view: Value,
        given: Vec<Value>,
        predicted: u8,
        line: Line,
    ) -> Flow<Term> {
        let Type::Span(element, _) = self.type_of(view) else {
            return unsupported(OWN_DEREF);
        };
        let mut subscripts = Vec::new();
        for (axis, subscript) in given.into_iter().enumerate() {
            let is_signed = matches!(self.type_of(subscript), Type::Number(Number::Signed(_)));
            // A negative subscript becomes larger than any extent, so one comparison serves.
            let index = self.cast(subscript, &Type::USIZE)?;
            let report = Report::ViewBounds { axis, is_signed };
            let site = self.new_site(line, report);
            self.module.sites[site.0].is_predicted = (predicted >> axis) & 1 != 0;
            let requirement = Requirement::Subscript { view, axis, index };
            self.emit(Statement::Check(requirement, site));
            subscripts.push(index);
        }
        Ok(Term::at(
            Place::from(Root::Element { view, subscripts }),
            *element,
        ))
    }

    pub(super) fn item(&mut self, array: &Term, index: Value, line: Line) -> Flow<Term> {
        let len = array.ty.part_count().unwrap_or(0);
        if let Some(position) = self.known_integer(index)
            && position < len as i128
        {
            return Ok(array.part(position as usize));
        }
        self.check(
            Requirement::Item { index, len },
            line,
            Report::ArrayBounds { len },
        );
        if len == 0 {
            self.emit(Statement::Unreachable);
            return Err(Stop::Diverged);
        }
        Ok(array.step(Step::Item(index)))
    }
}
