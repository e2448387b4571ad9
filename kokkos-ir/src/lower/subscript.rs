//! Elements of views and items of arrays, each with its check.

use super::body::Body;
use super::term::Term;
use super::{Flow, OWN_DEREF, Stop, unsupported};
use crate::program::{Place, Report, Requirement, Root, Statement, Step, Value};
use crate::syntax::{Expr, Line};
use crate::{Number, Type};

/// The mask of the predicted axes of `index`, and the subscripts themselves.
pub(super) fn without_prediction(index: &Expr) -> (u8, &Expr) {
    match *index {
        Expr::Predicted { axes, index } => (axes, index),
        _ => (0, index),
    }
}

impl Body<'_> {
    /// `base[index]`.
    pub(super) fn index(&mut self, base: &Expr, index: &Expr, line: Line) -> Flow<Term> {
        let is_written_view = match base {
            Expr::Name(name) => self.lookup(name)?.is_written_view,
            _ => false,
        };
        let (predicted, index) = without_prediction(index);
        let container = self.term(base)?;
        let container = self.dereference(container);
        match container.ty {
            Type::Span(..) => {
                let view = self.load(container);
                let subscripts = self.subscripts(index)?;
                let mut element = self.element(view, subscripts, predicted, line)?;
                element.is_shared_by_team = is_written_view && self.acts_as_one;
                Ok(element)
            }
            Type::Array(..) => {
                let index = self.value(index)?;
                self.item(&container, index, line)
            }
            _ => unsupported(OWN_DEREF),
        }
    }

    /// One integer for each axis of `index`.
    pub(super) fn subscripts(&mut self, index: &Expr) -> Flow<Vec<Value>> {
        // Where they are written out, they stay the very values that the passes look for.
        if let Expr::Array(items) | Expr::Tuple(items) = index {
            return self.values(items);
        }
        let index = self.term(index)?;
        if index.ty.is_primitive() {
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
