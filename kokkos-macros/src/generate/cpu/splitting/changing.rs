//! Which names may stand for something that changes while a loop runs.
//!
//! Those are the written views, the mutable variables, and any variable that gets its value from one
//! of them, since that value could be a reference. Scopes are ignored, which can only add names.

use crate::analyse::{CaptureTable, TEAM, Write};
use crate::generate::cpu::lockstep::bindings;
use crate::inspect::{identifiers, strip_parens};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Local, Pat, PatIdent};

pub(super) struct Changing<'a> {
    captures: &'a CaptureTable,
    variables: Vec<Ident>,
}

impl<'a> Changing<'a> {
    pub(super) fn of(captures: &'a CaptureTable, body: &Expr) -> Self {
        let mut changing = Self {
            captures,
            variables: Vec::new(),
        };
        // A variable comes after those that it gets its value from, so one visit finds them all.
        changing.visit_expr_mut(&mut body.clone());
        changing
    }

    /// Whether `code` names anything that may change, or makes something mutable of its own.
    pub(super) fn is_in(&self, code: impl ToTokens) -> bool {
        identifiers(code.into_token_stream()).iter().any(|name| {
            let capture = self.captures.lookup(name);
            let is_written = capture.is_some_and(|capture| capture.write() != Write::Never);
            is_written || name == "mut" || name == TEAM || self.variables.contains(name)
        })
    }

    fn add(&mut self, pattern: &Pat) {
        let bindings = bindings(pattern).into_iter();
        self.variables.extend(bindings.map(|binding| binding.ident));
    }

    fn bind(&mut self, pattern: &Pat, value: &Expr) {
        let may_change = match strip_parens(value) {
            // The items of a range are integers.
            Expr::Range(_) => false,
            // An element is plain data, and is copied.
            Expr::Index(site) if self.captures.named_by(&site.expr).is_some() => false,
            // A closure may hide subscripts.
            Expr::Closure(_) => true,
            other => self.is_in(other),
        };
        let borrows = bindings(pattern)
            .iter()
            .any(|binding| binding.by_ref.is_some());
        if may_change || borrows {
            self.add(pattern);
        }
    }
}

impl VisitMut for Changing<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match &*expr {
            Expr::Let(test) => self.bind(&test.pat, &test.expr),
            Expr::ForLoop(for_loop) => self.bind(&for_loop.pat, &for_loop.expr),
            Expr::Match(choice) => {
                for arm in &choice.arms {
                    self.bind(&arm.pat, &choice.expr);
                }
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        visit_mut::visit_local_mut(self, local);
        match &local.init {
            Some(init) => self.bind(&local.pat, &init.expr),
            None => self.add(&local.pat),
        }
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        if binding.mutability.is_some() {
            self.variables.push(binding.ident.clone());
        }
        visit_mut::visit_pat_ident_mut(self, binding);
    }
}
