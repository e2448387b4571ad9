//! Finds the subscripts that may be ranges, and puts them, and no others, in parentheses.
//!
//! A subscript that can only be an integer lets rustc infer more: in `let f = |k| &table[k]`, it
//! makes `k` a `usize`. One that may be a range leaves rustc several `Index`es to choose from, so
//! its type must be known by then. A slice has no size, so it can only be borrowed:
//!
//! ```text
//! x[a..b]              becomes    x[(a..b)]
//! &x[row(i)]           becomes    &x[(row(i))]
//! x[near].iter()       becomes    x[(near)].iter()
//! 2.0 * x[row(i)]      stays, since a slice cannot stand there
//! x[i + 1].norm()      stays, since a sum is no range
//! ```
//!
//! The other passes look through parentheses.

use crate::inspect::{identifiers, last_name, plain_name, strip_parens};
use crate::predict::{subscripts_mut, without_prediction};
use quote::ToTokens;
use std::mem;
use syn::spanned::Spanned;
use syn::token::Paren;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprIndex, ExprParen, Ident, Item, Local, Pat, Stmt, UnOp};

/// Does that for `body`. Its `parameters` are integers unless they have a type.
pub(crate) fn mark_ranges(parameters: &[Pat], body: &mut Expr) {
    let mut marker = Marker::default();
    for parameter in parameters {
        marker.note_integer(parameter);
    }
    marker.visit_expr_mut(body);
}

/// Whether the subscript of `site` may be a range.
pub(crate) fn may_be_range(site: &ExprIndex) -> bool {
    let subscripts = without_prediction(&site.index);
    matches!(subscripts, Expr::Paren(_))
}

/// Scopes are ignored. A wrong guess makes a body fail to compile, and can do no other harm.
#[derive(Default)]
struct Marker {
    /// The variables that are no ranges, or whose types may be inferred from their subscripts.
    integers: Vec<Ident>,
}

impl Marker {
    fn note_integer(&mut self, pattern: &Pat) {
        if !matches!(pattern, Pat::Type(_)) {
            self.integers.extend(identifiers(pattern.to_token_stream()));
        }
    }

    fn could_give_range(&self, expr: &Expr) -> bool {
        match strip_parens(expr) {
            Expr::Lit(_) | Expr::Binary(_) | Expr::Cast(_) => false,
            Expr::Array(_) | Expr::Tuple(_) | Expr::Index(_) => false,
            Expr::Unary(unary) => {
                matches!(unary.op, UnOp::Deref(_)) && self.could_give_range(&unary.expr)
            }
            Expr::Block(block) => self.could_end_with_range(&block.block),
            Expr::If(choice) => self.could_end_with_range(&choice.then_branch),
            other => plain_name(other).is_none_or(|name| !self.integers.contains(name)),
        }
    }

    fn could_end_with_range(&self, block: &Block) -> bool {
        matches!(block.stmts.last(), Some(Stmt::Expr(tail, None)) if self.could_give_range(tail))
    }

    /// Notes the parameters of `function`, if that is a closure to which nothing gives a signature.
    fn note_parameters(&mut self, function: &Expr) {
        if let Expr::Closure(closure) = strip_parens(function) {
            for parameter in &closure.inputs {
                self.note_integer(parameter);
            }
        }
    }

    /// Visits an expression that Rust borrows, or looks into.
    fn visit_borrowed(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Paren(inner) => self.visit_borrowed(&mut inner.expr),
            Expr::Index(site) => self.visit_site(site, true),
            _ => self.visit_expr_mut(expr),
        }
    }

    fn visit_site(&mut self, site: &mut ExprIndex, is_borrowed: bool) {
        self.visit_borrowed(&mut site.expr);
        let subscripts = subscripts_mut(&mut site.index);
        *subscripts = strip_parens(subscripts).clone();
        self.visit_expr_mut(subscripts);
        let is_range = matches!(subscripts, Expr::Range(_));
        if is_range || (is_borrowed && self.could_give_range(subscripts)) {
            *subscripts = Expr::Paren(ExprParen {
                attrs: Vec::new(),
                paren_token: Paren(subscripts.span()),
                expr: Box::new(mem::replace(subscripts, Expr::PLACEHOLDER)),
            });
        }
    }
}

impl VisitMut for Marker {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Index(site) => self.visit_site(site, false),
            Expr::Reference(borrow) => self.visit_borrowed(&mut borrow.expr),
            Expr::MethodCall(call) => {
                self.visit_borrowed(&mut call.receiver);
                for argument in &mut call.args {
                    self.visit_expr_mut(argument);
                }
            }
            Expr::Call(call) if last_name(&call.func).is_some_and(|name| name == "from_fn") => {
                for argument in &call.args {
                    self.note_parameters(argument);
                }
                visit_mut::visit_expr_mut(self, expr);
            }
            Expr::ForLoop(for_loop) if matches!(strip_parens(&for_loop.expr), Expr::Range(_)) => {
                self.note_integer(&for_loop.pat);
                visit_mut::visit_expr_mut(self, expr);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        let value = local.init.as_ref().map(|init| strip_parens(&init.expr));
        if let Some(value) = value {
            self.note_parameters(value);
        }
        let is_integer = value.is_none_or(|value| !self.could_give_range(value));
        visit_mut::visit_local_mut(self, local);
        if is_integer {
            self.note_integer(&local.pat);
        } else if let Pat::Ident(binding) = &local.pat {
            self.integers.retain(|name| *name != binding.ident);
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
