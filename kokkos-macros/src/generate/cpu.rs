//! The copy of the body that the CPU runs: the user's own code, with three small changes.

use super::binding;
use super::expression::hoisted_axes;
use crate::analyse::CaptureTable;
use proc_macro2::TokenStream;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprCall, ExprIndex, ExprMethodCall, Ident, parse_quote};

/// Reaches captures through their bindings, lets `fast` skip hoisted checks, and swaps in our `powi`.
pub(super) fn prepare(
    body: &mut Expr,
    runtime: &TokenStream,
    captures: &CaptureTable,
    indices: &[Ident],
    fast: &Ident,
) {
    Rewriter { runtime, captures, indices, fast }.visit_expr_mut(body);
    binding::dereference_captures(body, captures, true);
}

struct Rewriter<'a> {
    runtime: &'a TokenStream,
    captures: &'a CaptureTable,
    indices: &'a [Ident],
    fast: &'a Ident,
}

fn rename_powi(name: &mut Ident) {
    if name == "powi" {
        *name = Ident::new("kokkos_powi", name.span());
    }
}

impl VisitMut for Rewriter<'_> {
    fn visit_expr_index_mut(&mut self, site: &mut ExprIndex) {
        let axes = hoisted_axes(site, self.captures, self.indices);
        visit_mut::visit_expr_index_mut(self, site);
        if axes != 0 {
            let (runtime, fast, index) = (self.runtime, self.fast, &site.index);
            // The `match` keeps the user's code out of the `unsafe` block.
            site.index = parse_quote!(match #index {
                // SAFETY: the launch sets `fast` only where these axes are in bounds.
                __kokkos_at => unsafe { #runtime::Hoisted::new(#fast, #axes, __kokkos_at) },
            });
        }
    }

    fn visit_expr_method_call_mut(&mut self, call: &mut ExprMethodCall) {
        rename_powi(&mut call.method);
        visit_mut::visit_expr_method_call_mut(self, call);
    }

    fn visit_expr_call_mut(&mut self, call: &mut ExprCall) {
        if let Some(name) = super::call::associated_function(&mut call.func) {
            rename_powi(name);
        }
        visit_mut::visit_expr_call_mut(self, call);
    }
}
