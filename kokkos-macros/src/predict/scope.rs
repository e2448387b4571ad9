//! The variables in scope, and what the [`Predictor`](super::predictor::Predictor) knows of each.

use super::dependence::{Dependence, mentions};
use crate::inspect::{is_compound_assignment, plain_name, strip_parens};
use crate::standard::{is_mutator, lends_mutably};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Pat, PatIdent, Type};

/// What a variable is, where its declaration shows that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    Array,
    Slice,
    Closure,
    Span,
    SharedSpan,
}

struct Variable {
    name: Ident,
    dependence: Dependence,
    kind: Kind,
    is_mutable: bool,
}

/// The innermost variables come last.
#[derive(Default)]
pub(super) struct Scope(Vec<Variable>);

impl Kind {
    pub(super) fn of_type(ty: &Type) -> Self {
        match ty {
            Type::Reference(reference) => Self::of_type(&reference.elem),
            Type::Array(_) if !mentions(ty, &["Span", "SharedSpan"]) => Self::Array,
            Type::Slice(_) if !mentions(ty, &["Span", "SharedSpan"]) => Self::Slice,
            Type::Path(path) => match path.path.segments.last() {
                Some(last) if last.ident == "Span" => Self::Span,
                Some(last) if last.ident == "SharedSpan" => Self::SharedSpan,
                _ => Self::Plain,
            },
            _ => Self::Plain,
        }
    }

    pub(super) fn is_view(self) -> bool {
        matches!(self, Self::Span | Self::SharedSpan)
    }
}

impl Scope {
    pub(super) fn depth(&self) -> usize {
        self.0.len()
    }

    /// Forgets the variables that were bound since it had this `depth`.
    pub(super) fn leave(&mut self, depth: usize) {
        self.0.truncate(depth);
    }

    pub(super) fn bind_name(&mut self, name: &Ident, dependence: Dependence, kind: Kind) {
        self.0.push(Variable {
            name: name.clone(),
            dependence,
            kind,
            is_mutable: false,
        });
    }

    /// Binds the names of `pattern`. `kind` is that of the whole value.
    pub(super) fn bind(&mut self, pattern: &Pat, dependence: Dependence, kind: Kind) {
        if let Pat::Type(typed) = pattern {
            return self.bind(&typed.pat, dependence.as_type(&typed.ty), kind);
        }
        let is_whole = matches!(pattern, Pat::Ident(_));
        for binding in bindings_in(pattern) {
            self.0.push(Variable {
                name: binding.ident,
                dependence,
                kind: if is_whole { kind } else { Kind::Plain },
                is_mutable: binding.mutability.is_some(),
            });
        }
    }

    fn position(&self, name: &Ident) -> Option<usize> {
        self.0.iter().rposition(|variable| variable.name == *name)
    }

    fn named_by(&self, expr: &Expr) -> Option<&Variable> {
        Some(&self.0[self.position(plain_name(expr)?)?])
    }

    pub(super) fn has(&self, name: &Ident) -> bool {
        self.position(name).is_some()
    }

    /// That of a path. If it is no variable, it is a capture or a constant.
    pub(super) fn dependence_of(&self, path: &Expr) -> Dependence {
        let variable = self.named_by(path);
        variable.map_or(Dependence::Uniform, |variable| variable.dependence)
    }

    pub(super) fn kind_of(&self, expr: &Expr) -> Kind {
        match strip_parens(expr) {
            Expr::Array(_) => Kind::Array,
            Expr::Closure(_) => Kind::Closure,
            Expr::MethodCall(call) if call.method == "extents" => Kind::Array,
            name => self.named_by(name).map_or(Kind::Plain, |found| found.kind),
        }
    }

    /// Notes that `place` may be given a value with this `dependence`.
    pub(super) fn assign(&mut self, place: &Expr, mut dependence: Dependence) {
        // After `site[axis] = …`, the analysis does not know which element has changed.
        if has_computed_subscript(place) {
            dependence = dependence.max(Dependence::Data);
        }
        for name in roots_of(place) {
            if let Some(position) = self.position(name) {
                let variable = &mut self.0[position];
                if variable.is_mutable {
                    variable.dependence = variable.dependence.max(dependence);
                }
            }
        }
    }

    /// The analysis knows nothing of the variables that a loop changes.
    pub(super) fn forget(&mut self, names: &[Ident]) {
        for variable in &mut self.0 {
            if variable.is_mutable && names.contains(&variable.name) {
                variable.dependence = variable.dependence.max(Dependence::Data);
            }
        }
    }
}

/// The variable that `place` is, or is a part of.
pub(super) fn root_of(place: &Expr) -> Option<&Ident> {
    match strip_parens(place) {
        Expr::Field(field) => root_of(&field.base),
        Expr::Index(site) => root_of(&site.expr),
        name => plain_name(name),
    }
}

/// Whether `place` is, or lies within, an element whose subscript is not a literal.
fn has_computed_subscript(place: &Expr) -> bool {
    match strip_parens(place) {
        Expr::Field(field) => has_computed_subscript(&field.base),
        Expr::Index(site) => {
            let is_literal = matches!(strip_parens(&site.index), Expr::Lit(_));
            !is_literal || has_computed_subscript(&site.expr)
        }
        _ => false,
    }
}

/// The variable of each target of an assignment such as `(a, b) = (b, a)`.
fn roots_of(target: &Expr) -> Vec<&Ident> {
    match strip_parens(target) {
        Expr::Tuple(tuple) => tuple.elems.iter().flat_map(roots_of).collect(),
        Expr::Array(array) => array.elems.iter().flat_map(roots_of).collect(),
        place => Vec::from_iter(root_of(place)),
    }
}

/// The variables that are assigned to, or borrowed mutably, anywhere in `expr`.
pub(super) fn assigned_names(expr: &mut Expr) -> Vec<Ident> {
    let mut names = Names::default();
    names.visit_expr_mut(expr);
    names.assigned
}

pub(super) fn bindings_in(pattern: &Pat) -> Vec<PatIdent> {
    let mut names = Names::default();
    names.visit_pat_mut(&mut pattern.clone());
    names.bound
}

#[derive(Default)]
struct Names {
    assigned: Vec<Ident>,
    bound: Vec<PatIdent>,
}

impl VisitMut for Names {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let target = match &*expr {
            Expr::Assign(assign) => Some(&assign.left),
            Expr::Binary(binary) if is_compound_assignment(&binary.op) => Some(&binary.left),
            Expr::Reference(borrow) if borrow.mutability.is_some() => Some(&borrow.expr),
            Expr::MethodCall(call) if is_mutator(call) || lends_mutably(&call.method) => {
                Some(&call.receiver)
            }
            _ => None,
        };
        if let Some(target) = target {
            self.assigned.extend(roots_of(target).into_iter().cloned());
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.bound.push(binding.clone());
        visit_mut::visit_pat_ident_mut(self, binding);
    }
}
