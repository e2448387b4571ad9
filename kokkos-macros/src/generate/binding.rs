//! How a body reaches its captures. Each arrives behind a pointer, so that a large one is not copied.

use crate::analyse::{Capture, CaptureTable, Write, is_shape_query, is_shared_access};
use crate::inspect::plain_name;
use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, parse_quote, parse_quote_spanned};

/// The closure parameter that names every capture.
pub(super) fn pattern(captures: &CaptureTable) -> TokenStream {
    captures
        .iter()
        .fold(quote!(()), |earlier, capture: &Capture| {
            let name = capture.binding();
            let mutability = matches!(
                capture.write(),
                Write::Sometimes | Write::Always | Write::Blind
            )
            .then(|| quote!(mut));
            quote!((#earlier, #mutability #name))
        })
}

/// Turns each capture's name into the place that it points at. The copy that runs on the CPU also
/// needs the [`constants`].
pub(super) fn dereference_captures(body: &mut Expr, captures: &CaptureTable, is_for_cpu: bool) {
    Dereferencer {
        captures,
        is_for_cpu,
    }
    .visit_expr_mut(body);
}

fn folds(capture: &Capture) -> bool {
    capture.may_fold && capture.write() == Write::Never
}

fn folded(capture: &Capture) -> Ident {
    crate::emit::generated_name(&format!("folded_{}", capture.number))
}

/// Statements for outside the CPU's closure, which must not capture the names itself.
pub(super) fn constants(runtime: &TokenStream, captures: &CaptureTable) -> TokenStream {
    let each = captures
        .iter()
        .filter(|capture| folds(capture))
        .map(|capture| {
            let (name, root) = (folded(capture), &capture.path.root);
            quote!(let #name = #runtime::Folded::new(|| &#root);)
        });
    each.collect()
}

/// Statements that note the types of the variables which a host kernel's own macros could hide.
pub(super) fn stand_ins(runtime: &TokenStream, captures: &CaptureTable) -> TokenStream {
    let each = captures
        .iter()
        .filter(|capture| capture.needs_stand_in)
        .map(|capture| {
            let name = capture.stand_in();
            let root = &capture.path.root;
            quote!(let #name = #runtime::StandIn::of(&#root);)
        });
    each.collect()
}

const AS_POINTER: &str = "__kokkos_as_pointer";

/// Stands for the capture `name` as it arrives, and not for the place that it points at.
pub(super) fn as_pointer(name: &Ident) -> Expr {
    let marker = Ident::new(AS_POINTER, name.span());
    parse_quote!(#marker(#name))
}

struct Dereferencer<'a> {
    captures: &'a CaptureTable,
    is_for_cpu: bool,
}

impl Dereferencer<'_> {
    fn is_capture(&self, expr: &Expr) -> bool {
        plain_name(expr).is_some_and(|name| self.captures.lookup(name).is_some())
    }

    /// Whether `expr` is a view that takes stores or atomics.
    fn is_shared(&self, expr: &Expr) -> bool {
        let capture = plain_name(expr).and_then(|name| self.captures.lookup(name));
        capture.is_some_and(|capture| matches!(capture.write(), Write::Shared | Write::Adds))
    }
}

// New tokens take the user's span, so that a panic reports the user's line and not the macro's.
impl VisitMut for Dereferencer<'_> {
    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        crate::std_macros::visit_arguments(call, |argument| self.visit_expr_mut(argument));
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Path(path) => {
                let Some(name) = path.path.get_ident() else {
                    return;
                };
                let Some(capture) = self.captures.lookup(name) else {
                    return;
                };
                let is_constant = capture.is_constant_marker(name);
                let span = name.span();
                let name = capture.binding_at(span);
                *expr = if is_constant && self.is_for_cpu && folds(capture) {
                    let folded = folded(capture);
                    parse_quote_spanned!(span=> *#folded.or(&#name))
                } else {
                    parse_quote_spanned!(span=> *#name)
                };
            }
            Expr::Call(call) if plain_name(&call.func).is_some_and(|name| name == AS_POINTER) => {
                *expr = call.args[0].clone()
            }
            // Indexing dereferences by itself.
            Expr::Index(index) if self.is_capture(&index.expr) => {
                self.visit_expr_mut(&mut index.index)
            }
            Expr::MethodCall(call) if self.is_capture(&call.receiver) => {
                let (receiver, span) = (&call.receiver, call.method.span());
                // The analysis knows these methods by name, so a view's own must be the ones that run. They
                // take a reference, and a trait of the user's that took the view by value would come first.
                let is_views_own = is_shape_query(&call.method)
                    || self.is_shared(receiver) && is_shared_access(&call.method);
                call.receiver = match self.is_for_cpu && is_views_own {
                    true => parse_quote_spanned!(span=> (&#receiver)),
                    false => parse_quote_spanned!(span=> (#receiver)),
                };
                visit_mut::visit_expr_method_call_mut(self, call);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}
