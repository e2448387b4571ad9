//! Takes the subscripts of captures out of a head, so that the first stage can test them.
//!
//! ```text
//! let d = x[i] - x[list[k]].at;    becomes    let d = x[i] - load_2;
//! ```
//!
//! Here the first stage tests `x[i]`, which is the same in every pass and so stays where it is. It
//! then tests and loads `load_1 = list[k]` and `load_2 = x[load_1].at`.

use crate::analyse::{CaptureTable, may_be_range};
use crate::emit::generated_name;
use crate::generate::cpu::lockstep::declared_names;
use crate::inspect::{identifiers, plain_name, strip_parens};
use crate::predict::take_prediction;
use crate::standard::gives_iterator;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, Ident, Member, Stmt, parse_quote};

/// One subscript of a capture.
#[derive(Clone)]
pub(super) struct Load {
    pub(super) capture: Ident,
    pub(super) index: Expr,
    /// The fields that are taken of the element, from the outside in.
    pub(super) fields: Vec<Member>,
    /// The variable that has taken its place, unless it has stayed there.
    pub(super) name: Option<Ident>,
    /// Whether a pass might not reach it.
    pub(super) is_conditional: bool,
}

/// Goes through the expressions of one head, in order.
#[derive(Clone)]
pub(super) struct Extractor<'a> {
    captures: &'a CaptureTable,
    /// The names whose values differ from pass to pass.
    pub(super) per_pass: Vec<Ident>,
    /// Whether some element's subscripts depend on data.
    pub(super) has_unpredicted: bool,
    /// Whether they even depend on another element of the same pass.
    pub(super) has_gather: bool,
    /// The names that depend on such an element.
    loaded: Vec<Ident>,
    names_made: usize,

    // The rest concerns the present expression.
    loads: Vec<Load>,
    /// The variables that are declared inside it.
    inner_names: Vec<Ident>,
    is_conditional: bool,
    has_failed: bool,
}

impl<'a> Extractor<'a> {
    pub(super) fn new(captures: &'a CaptureTable, loop_variables: Vec<Ident>) -> Self {
        Self {
            captures,
            per_pass: loop_variables,
            has_unpredicted: false,
            has_gather: false,
            loaded: Vec::new(),
            names_made: 0,
            loads: Vec::new(),
            inner_names: Vec::new(),
            is_conditional: false,
            has_failed: false,
        }
    }

    /// Takes the loads out of `expr`, which gives the variables `declared` their values. If one of
    /// them cannot be moved, it changes nothing and returns `None`.
    pub(super) fn extract(&mut self, expr: &mut Expr, declared: &[Ident]) -> Option<Vec<Load>> {
        let mut attempt = self.clone();
        let mut rest = expr.clone();
        attempt.inner_names = declared_names(&[Stmt::Expr(rest.clone(), None)]);
        attempt.visit_expr_mut(&mut rest);
        if attempt.has_failed {
            return None;
        }
        if names_any(&rest, &attempt.loaded) {
            attempt.loaded.extend_from_slice(declared);
        }
        attempt.per_pass.extend_from_slice(declared);
        *self = attempt;
        *expr = rest;
        Some(std::mem::take(&mut self.loads))
    }

    /// If `place` is an element of a capture or a field of one, this notes the load and says so.
    fn take_load(&mut self, place: &mut Expr) -> bool {
        let mut fields = Vec::new();
        let mut element = strip_parens(place);
        while let Expr::Field(field) = element {
            fields.insert(0, field.member.clone());
            element = strip_parens(&field.base);
        }
        let Expr::Index(site) = element else {
            return false;
        };
        if self.captures.named_by(&site.expr).is_none() {
            return false;
        }
        self.has_failed |= may_be_range(site);
        let capture = plain_name(&site.expr).expect("it names a capture").clone();
        let mut index = Expr::clone(&site.index);
        let is_predicted = take_prediction(&mut index) != 0;

        // The loads inside the subscripts come first.
        self.visit_expr_mut(&mut index);
        // The first stage evaluates the subscripts in every pass, and outside the expression.
        self.has_failed |= names_any(&index, &self.inner_names);
        self.has_failed |= self.is_conditional && !is_trivial(&index);

        let mut name = None;
        if self.is_conditional || names_any(&index, &self.per_pass) {
            self.names_made += 1;
            let load = generated_name(&format!("load_{}", self.names_made));
            self.has_gather |= names_any(&index, &self.loaded);
            self.has_unpredicted |= !is_predicted;
            self.per_pass.push(load.clone());
            self.loaded.push(load.clone());
            *place = parse_quote!(#load);
            name = Some(load);
        }
        self.loads.push(Load {
            capture,
            index,
            fields,
            name,
            is_conditional: self.is_conditional,
        });
        true
    }

    fn visit_conditionally(&mut self, visit: impl FnOnce(&mut Self)) {
        let was_conditional = std::mem::replace(&mut self.is_conditional, true);
        visit(self);
        self.is_conditional = was_conditional;
    }
}

impl VisitMut for Extractor<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if self.take_load(expr) {
            return;
        }
        match expr {
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.visit_expr_mut(&mut binary.left);
                self.visit_conditionally(|this| this.visit_expr_mut(&mut binary.right));
            }
            Expr::MethodCall(call) if gives_iterator(&call.method) && call.method != "map" => {
                self.has_failed = true;
            }
            // These always evaluate all their parts.
            Expr::Array(_)
            | Expr::Binary(_)
            | Expr::Call(_)
            | Expr::Cast(_)
            | Expr::Field(_)
            | Expr::Group(_)
            | Expr::Index(_)
            | Expr::MethodCall(_)
            | Expr::Paren(_)
            | Expr::Reference(_)
            | Expr::Struct(_)
            | Expr::Tuple(_)
            | Expr::Unary(_) => visit_mut::visit_expr_mut(self, expr),
            Expr::Break(_) | Expr::Continue(_) => self.has_failed = true,
            // A buffer holds only what can be copied, which a range or an iterator cannot.
            Expr::Range(_) => self.has_failed = true,
            _ => self.visit_conditionally(|this| visit_mut::visit_expr_mut(this, expr)),
        }
    }
}

pub(super) fn names_any(code: impl ToTokens, names: &[Ident]) -> bool {
    let found = identifiers(code.into_token_stream());
    found.iter().any(|name| names.contains(name))
}

/// Whether `index` cannot fail, whatever the values of its variables.
fn is_trivial(index: &Expr) -> bool {
    match strip_parens(index) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Cast(cast) => is_trivial(&cast.expr),
        Expr::Array(array) => array.elems.iter().all(is_trivial),
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_trivial),
        _ => false,
    }
}
