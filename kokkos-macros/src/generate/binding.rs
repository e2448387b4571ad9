//! How a body reaches its captures.
//!
//! Each capture arrives behind a pointer, so that a large one is not copied. The analysis has left
//! its generated name in the body, and this module adds the dereferences:
//!
//! | The user wrote | The CPU runs |
//! |---|---|
//! | `a` | `*capture_0` |
//! | `x[k]` | `capture_1[k]` |
//! | `x.len()` | `(&*capture_1).len()` |
//! | `DT` | `*folded_2.or(&capture_2)` |
//!
//! The last of these reads `DT` itself if it is a constant, which the optimiser can then fold. If
//! it is only a variable with such a name, it reads the capture.

use crate::analyse::{Capture, CaptureTable, Write, is_shape_query, is_shared_access};
use crate::emit::generated_name;
use crate::inspect::plain_name;
use crate::std_macros::visit_arguments;
use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, Ident, Macro, parse_quote, parse_quote_spanned};

/// The closure parameter that binds every capture. They come as nested pairs, as in
/// `(((), mut capture_0), capture_1)`.
pub(super) fn captures_parameter(captures: &CaptureTable) -> TokenStream {
    let mut pattern = quote!(());
    for capture in captures.iter() {
        let name = capture.binding();
        pattern = match capture.write() {
            Write::Sometimes | Write::Always | Write::Blind => quote!((#pattern, mut #name)),
            Write::Never if capture.is_changed_if_rows => quote!((#pattern, mut #name)),
            Write::Never | Write::Shared | Write::Adds => quote!((#pattern, #name)),
        };
    }
    pattern
}

/// Statements that declare `folded_k` for each capture that may be a constant. They stand outside
/// the CPU's closure, which would otherwise capture the user's variable a second time.
pub(super) fn folded_constants(runtime: &TokenStream, captures: &CaptureTable) -> TokenStream {
    let mut statements = TokenStream::new();
    for capture in captures.iter().filter(|capture| is_folded(capture)) {
        let name = folded_name(capture);
        let root = &capture.path.root;
        statements.extend(quote!(let #name = #runtime::Folded::new(|| &#root);));
    }
    statements
}

fn is_folded(capture: &Capture) -> bool {
    capture.may_fold && capture.write() == Write::Never
}

fn folded_name(capture: &Capture) -> Ident {
    generated_name(&format!("folded_{}", capture.number))
}

/// Statements that note the types of the variables which a host kernel's own macros could hide.
pub(super) fn stand_ins(runtime: &TokenStream, captures: &CaptureTable) -> TokenStream {
    let mut statements = TokenStream::new();
    for capture in captures.iter().filter(|capture| capture.needs_stand_in) {
        let name = capture.stand_in();
        let root = &capture.path.root;
        statements.extend(quote!(let #name = #runtime::StandIn::of(&#root);));
    }
    statements
}

/// The callee of the marker that [`as_pointer`] makes. It never reaches the output.
const AS_POINTER: &str = "__kokkos_as_pointer";

/// Stands for the capture `name` as it arrives. [`dereference_for_cpu`] turns this into the bare
/// name, and not into the place that it points at.
pub(super) fn as_pointer(name: &Ident) -> Expr {
    let marker = Ident::new(AS_POINTER, name.span());
    parse_quote!(#marker(#name))
}

/// Turns the name of each capture into the place that it points at. The result needs the
/// [`folded_constants`] in scope.
pub(super) fn dereference_for_cpu(body: &mut Expr, captures: &CaptureTable) {
    let mut dereferencer = Dereferencer {
        captures,
        is_for_cpu: true,
    };
    dereferencer.visit_expr_mut(body);
}

/// Does the same for a probe, in which only the types matter.
pub(super) fn dereference_for_probe(body: &mut Expr, captures: &CaptureTable) {
    let mut dereferencer = Dereferencer {
        captures,
        is_for_cpu: false,
    };
    dereferencer.visit_expr_mut(body);
}

/// New tokens take the user's span, so that a panic reports the user's line and not the macro's.
struct Dereferencer<'a> {
    captures: &'a CaptureTable,
    is_for_cpu: bool,
}

impl Dereferencer<'_> {
    /// The place that `name` points at, if it stands for a capture.
    fn place_of(&self, name: &Ident) -> Option<Expr> {
        let capture = self.captures.lookup(name)?;
        let span = name.span();
        let binding = capture.binding_at(span);
        if self.is_for_cpu && capture.is_constant_marker(name) && is_folded(capture) {
            let folded = folded_name(capture);
            return Some(parse_quote_spanned!(span=> *#folded.or(&#binding)));
        }
        Some(parse_quote_spanned!(span=> *#binding))
    }

    /// Puts the receiver of `call`, which is `capture`, in the parentheses that its `*` will need.
    fn parenthesise_receiver(&self, call: &mut ExprMethodCall, capture: &Capture) {
        let is_shared = matches!(capture.write(), Write::Shared | Write::Adds);
        let is_view_method =
            is_shape_query(&call.method) || (is_shared && is_shared_access(&call.method));
        let receiver = &call.receiver;
        let span = call.method.span();
        // The analysis knows a view's methods by name, so the view's own must be the ones that run.
        // They take a reference. Without the `&`, a trait of the user's that took the view by value
        // would be tried first.
        call.receiver = if self.is_for_cpu && is_view_method {
            parse_quote_spanned!(span=> (&#receiver))
        } else {
            parse_quote_spanned!(span=> (#receiver))
        };
    }
}

impl VisitMut for Dereferencer<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Path(path) => {
                if let Some(name) = path.path.get_ident()
                    && let Some(place) = self.place_of(name)
                {
                    *expr = place;
                }
            }
            Expr::Call(call) if plain_name(&call.func).is_some_and(|name| name == AS_POINTER) => {
                *expr = call.args[0].clone();
            }
            // Indexing dereferences its base by itself.
            Expr::Index(site) if self.captures.named_by(&site.expr).is_some() => {
                self.visit_expr_mut(&mut site.index);
            }
            Expr::MethodCall(call) => {
                if let Some(capture) = self.captures.named_by(&call.receiver) {
                    self.parenthesise_receiver(call, capture);
                }
                visit_mut::visit_expr_method_call_mut(self, call);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        visit_arguments(call, |argument| self.visit_expr_mut(argument));
    }
}
