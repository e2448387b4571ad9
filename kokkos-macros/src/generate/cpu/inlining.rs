//! Has a body's closures inlined into it.
//!
//! A kernel's loop can be vectorised only if it has no calls left. What is not inlined also runs
//! with the baseline's instructions, and not with those that the loop was compiled for. The
//! optimiser gives up on a closure of a few dozen operations, so it is not asked but told:
//!
//! ```text
//! let near = |d| …;      becomes    let near = { #[inline(always)] |d| … };
//! from_fn(|k| …)         becomes    inlined::from_fn(#[inline(always)] |k| …)
//! state.map(|x| …)       becomes    state.kokkos_map(#[inline(always)] |x| …)
//! ```
//!
//! The standard library's `from_fn` and `map` are replaced, because they would stay calls.

use super::growth::{MAX_GROWTH, Weigher};
use crate::generate::device::standard_module;
use crate::inspect::{plain_name, strip_parens};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, ExprCall, ExprMethodCall, ExprPath, Item, Local, Pat};
use syn::{Token, parse_quote, parse_quote_spanned};

/// The attribute that forces inlining. A debug build is left alone: it gains nothing, and would
/// give the variables of each inlined copy their own room on the stack.
pub(crate) fn force_inline() -> Attribute {
    parse_quote!(#[cfg_attr(not(debug_assertions), inline(always))])
}

pub(super) fn inline_closures(runtime: &TokenStream, body: &mut Expr) {
    let mut inliner = Inliner {
        runtime,
        weigher: Weigher::default(),
    };
    inliner.visit_expr_mut(body);
}

struct Inliner<'a> {
    runtime: &'a TokenStream,
    /// Knows the closures that have been bound so far.
    weigher: Weigher,
}

impl Inliner<'_> {
    /// Whether `argument` is a function. A marked `map` that takes one has an alias.
    fn is_function(&self, argument: &Expr) -> bool {
        match plain_name(argument) {
            Some(name) => self.weigher.is_closure(name),
            None => matches!(strip_parens(argument), Expr::Closure(_) | Expr::Path(_)),
        }
    }

    fn replace_map(&self, call: &mut ExprMethodCall) {
        if call.method == "map" && call.args.len() == 1 && self.is_function(&call.args[0]) {
            call.method = format_ident!("kokkos_map", span = call.method.span());
        }
    }

    /// The probe has rustc confirm that a function of this name is the standard one.
    fn replace_from_fn(&self, call: &mut ExprCall) {
        let Ok(path) = syn::parse2::<ExprPath>(strip_parens(&call.func).to_token_stream()) else {
            return;
        };
        if standard_module(&path) != Some("array") || call.args.len() != 1 {
            return;
        }
        let last = path.path.segments.last().expect("a path has a segment");
        let runtime = self.runtime;
        *call.func = parse_quote_spanned!(last.ident.span()=> #runtime::inlined::#last);
    }

    fn inline_arguments(&mut self, arguments: &mut Punctuated<Expr, Token![,]>) {
        for argument in arguments {
            // The closure of a team loop has its attribute already.
            if let Expr::Closure(closure) = strip_parens(argument)
                && closure.attrs.is_empty()
                && self.weigher.expressions_of(closure) <= MAX_GROWTH
            {
                let mut closure = closure.clone();
                closure.attrs.push(force_inline());
                *argument = Expr::Closure(closure);
            }
        }
    }
}

impl VisitMut for Inliner<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        match expr {
            Expr::MethodCall(call) => {
                self.replace_map(call);
                self.inline_arguments(&mut call.args);
            }
            Expr::Call(call) => {
                self.replace_from_fn(call);
                self.inline_arguments(&mut call.args);
            }
            _ => {}
        }
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        visit_mut::visit_local_mut(self, local);
        let (Pat::Ident(binding), Some(init)) = (&local.pat, &mut local.init) else {
            return;
        };
        let Expr::Closure(closure) = strip_parens(&init.expr) else {
            return;
        };
        if self.weigher.bind_closure(&binding.ident, closure) <= MAX_GROWTH {
            // Rust allows an attribute on the value of a block, but not on that of a `let`.
            let attribute = force_inline();
            *init.expr = parse_quote!({ #attribute #closure });
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
