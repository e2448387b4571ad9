//! Writes the simplest iterators out as loops, so that lockstep and splitting apply to them too.
//!
//! ```text
//! y[i] = (0..n).map(|k| a[[k, i]]).sum();    becomes    let mut total = empty_sum();
//!                                                       for k in 0..n {
//!                                                           let item = a[[k, i]];
//!                                                           total = sum_with(total, item);
//!                                                       }
//!                                                       y[i] = total;
//! ```
//!
//! That takes one expression that starts with a range, goes on with `map` and `filter`, and ends with
//! `sum`, `product`, `fold` or `for_each`. Any other iterator is left to the optimiser.
//!
//! Lockstep looks only at loops that are statements. So a chain moves ahead of its statement if that
//! changes no order of evaluation, and else becomes a block in its place.

mod unfold;

use crate::analyse::{CaptureTable, Subscript, subscripts};
use crate::emit::generated_name;
use crate::inspect::{is_arithmetic, is_compound_assignment, plain_name};
use crate::predict::without_prediction;
use proc_macro2::TokenStream;
use std::mem;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprBinary, Ident, Item, Stmt, parse_quote};

/// Does that in an analysed `body`. If it runs only in the fast box, `fast_indices` are the kernel's.
pub(super) fn write_out(
    runtime: &TokenStream,
    captures: &CaptureTable,
    fast_indices: &[Ident],
    body: &mut Expr,
) {
    let mut writer = Writer {
        runtime,
        captures,
        fast_indices,
        names_made: 0,
    };
    writer.visit_body(body);
}

struct Writer<'a> {
    runtime: &'a TokenStream,
    captures: &'a CaptureTable,
    fast_indices: &'a [Ident],
    names_made: usize,
}

impl Writer<'_> {
    fn new_name(&mut self, stem: &str) -> Ident {
        self.names_made += 1;
        generated_name(&format!("{stem}_{}", self.names_made))
    }

    /// Visits an expression that can be made a block with no effect on any temporary.
    fn visit_body(&mut self, body: &mut Expr) {
        if let Some(statements) = self.take_first_chain(body) {
            *body = parse_quote!({ #(#statements)* #body });
        }
        self.visit_expr_mut(body);
    }

    /// If a chain is the first thing that `expr` evaluates, apart from operands that can be evaluated
    /// before it, this takes those out and returns their statements.
    fn take_first_chain(&mut self, expr: &mut Expr) -> Option<Vec<Stmt>> {
        if let Some(statements) = self.unfold(expr) {
            return Some(statements);
        }
        match expr {
            Expr::Paren(inner) => self.take_first_chain(&mut inner.expr),
            Expr::Cast(cast) => self.take_first_chain(&mut cast.expr),
            Expr::Unary(unary) => self.take_first_chain(&mut unary.expr),
            Expr::MethodCall(call) => self.take_first_chain(&mut call.receiver),
            // Rust evaluates the right side of an assignment first.
            Expr::Assign(assign) => self.take_first_chain(&mut assign.right),
            Expr::Binary(binary) => self.take_from_operands(binary),
            _ => None,
        }
    }

    fn take_from_operands(&mut self, binary: &mut ExprBinary) -> Option<Vec<Stmt>> {
        if is_compound_assignment(&binary.op) {
            // Which side comes first depends on their types, so finding the left one must do nothing.
            let is_inert = plain_name(&binary.left).is_some() || self.is_proved(&binary.left);
            return is_inert.then(|| self.take_first_chain(&mut binary.right))?;
        }
        if let Some(statements) = self.take_first_chain(&mut binary.left) {
            return Some(statements);
        }
        if !is_arithmetic(&binary.op) {
            return None;
        }
        let mut statements = self.take_first_chain(&mut binary.right)?;
        let name = self.new_name("left");
        let left = mem::replace(&mut *binary.left, parse_quote!(#name));
        statements.insert(0, parse_quote!(let #name = #left;));
        Some(statements)
    }

    /// Whether `place` is an element of a written view at the kernel's own indices, in the fast box.
    fn is_proved(&self, place: &Expr) -> bool {
        let Expr::Index(site) = place else {
            return false;
        };
        let subscripts = subscripts(without_prediction(&site.index), self.fast_indices);
        let is_bare = |subscript: &Subscript| matches!(subscript, Subscript::Bare(_));
        self.captures.named_by(&site.expr).is_some() && subscripts.iter().all(is_bare)
    }
}

impl VisitMut for Writer<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        for mut statement in mem::take(&mut block.stmts) {
            let value = match &mut statement {
                Stmt::Local(local) => local.init.as_mut().map(|init| &mut *init.expr),
                Stmt::Expr(expr, _) => Some(expr),
                Stmt::Item(_) | Stmt::Macro(_) => None,
            };
            let ahead = value.and_then(|value| self.take_first_chain(value));
            block.stmts.extend(ahead.into_iter().flatten());
            block.stmts.push(statement);
        }
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(statements) = self.unfold(expr) {
            *expr = parse_quote!(({ #(#statements)* #expr }));
        }
        match expr {
            Expr::Closure(closure) => self.visit_body(&mut closure.body),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
