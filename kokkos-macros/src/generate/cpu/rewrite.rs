//! The pass that makes the changes for the CPU, other than those to captures and macros.
//!
//! ```text
//! x[i + 1]               becomes    x[Hoisted::new(fast & is_view_0, 0b1, i + 1)]
//! x[column[i]]           becomes    x[Hoisted::checked(…)]
//! x[k], in a function    becomes    x[Hoisted::predicted(0b1, k)]
//! t.powi(3)              becomes    t.kokkos_powi(3)
//! TEAM.for_each(…)       becomes    team::for_each(…)
//! y[i], on the host      becomes    y[unshadowed(own_0, i)]
//! ```

use super::counting::CountedLoop;
use super::{fast_flag, is_view_flag, own_index};
use crate::analyse::{BodyKind, Capture, CaptureTable, follows_an_index, may_be_range};
use crate::generate::device::{associated_function, infer_standard_trait};
use crate::generate::team;
use crate::inspect::plain_name;
use crate::predict::take_prediction;
use crate::standard::is_renamed;
use crate::std_macros::visit_arguments;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Expr, ExprForLoop, ExprIndex, ExprMethodCall, Ident, Item, Macro, parse_quote,
    parse_quote_spanned,
};

pub(super) struct Rewriter<'a> {
    runtime: &'a TokenStream,
    kind: BodyKind,
    captures: &'a CaptureTable,
    indices: &'a [Ident],
    /// The loop around the present expression, if it takes over the checks of its variable.
    counted_loop: Option<CountedLoop>,
}

/// Whether a body of this `kind` hoists the checks of its captures. A function has none, and a host
/// kernel is arbitrary Rust, with its own `Index` types and macros.
fn hoists_checks(kind: BodyKind) -> bool {
    matches!(kind, BodyKind::Kernel | BodyKind::TeamKernel)
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(
        runtime: &'a TokenStream,
        kind: BodyKind,
        captures: &'a CaptureTable,
        indices: &'a [Ident],
    ) -> Self {
        Self {
            runtime,
            kind,
            captures,
            indices,
            counted_loop: None,
        }
    }

    /// Rewrites a `site` on a capture, in a body that hoists checks.
    fn hoist_checks(&mut self, site: &mut ExprIndex, capture: &Capture) {
        // The masks have a bit for each axis. The loop's is worked out from the subscripts as the
        // user wrote them, before any site inside those is rewritten.
        let launch_axes = take_prediction(&mut site.index);
        let loop_axes = match &mut self.counted_loop {
            Some(counted_loop) => counted_loop.take_over(capture, &site.index, launch_axes),
            None => 0,
        };
        if launch_axes == 0 && loop_axes == 0 {
            self.keep_checks(site);
            return;
        }
        visit_mut::visit_expr_index_mut(self, site);

        let launch_has_checked = if launch_axes == 0 {
            quote!(false)
        } else {
            let fast = fast_flag();
            let is_view = is_view_flag(capture);
            quote!(#fast & #is_view)
        };
        let runtime = self.runtime;
        let mut hoisted =
            quote!(#runtime::Hoisted::new(#launch_has_checked, #launch_axes, __kokkos_at));
        if loop_axes != 0 {
            let fits = CountedLoop::fits_flag();
            hoisted.extend(quote!(.and(#fits, #loop_axes)));
        }
        wrap(&mut site.index, &hoisted);
    }

    /// Rewrites a `site` in a marked function.
    fn hoist_if_lent(&mut self, site: &mut ExprIndex) {
        let axes = take_prediction(&mut site.index);
        if axes == 0 {
            return self.keep_checks(site);
        }
        visit_mut::visit_expr_index_mut(self, site);
        let runtime = self.runtime;
        let hoisted = quote!(#runtime::Hoisted::predicted(#axes, __kokkos_at));
        wrap(&mut site.index, &hoisted);
    }

    /// Rewrites the subscripts of a load, a store or an atomic, if `call` is one that has
    /// predicted ones.
    fn hoist_shared_access(&mut self, call: &mut ExprMethodCall) {
        let Some(index) = call.args.first_mut() else {
            return;
        };
        let axes = take_prediction(index);
        if axes == 0 {
            return;
        }
        let runtime = self.runtime;
        let fast = fast_flag();
        let hoisted = if self.kind == BodyKind::Function {
            quote!(#runtime::Hoisted::predicted(#axes, __kokkos_at))
        } else {
            // Only a view can be captured for stores.
            quote!(#runtime::Hoisted::new(#fast, #axes, __kokkos_at))
        };
        wrap(index, &hoisted);
    }

    /// Rewrites a `site` none of whose checks are hoisted. It still gets a wrapper, because a
    /// `ViewRef` can be indexed only with one. That keeps code which is not marked from doing so.
    fn keep_checks(&mut self, site: &mut ExprIndex) {
        visit_mut::visit_expr_index_mut(self, site);
        let runtime = self.runtime;
        let index = &site.index;
        site.index = parse_quote!(#runtime::Hoisted::checked(#index));
    }

    /// Rewrites a `site` in a host kernel. The write rule took a subscript `i` for the index, but a
    /// macro of the user's may have bound another `i`. So the two are compared when it runs.
    fn guard_indices(&mut self, site: &mut ExprIndex) {
        let is_capture = self.captures.named_by(&site.expr).is_some();
        let is_guarded = is_capture && follows_an_index(&site.index, self.indices);
        visit_mut::visit_expr_index_mut(self, site);
        if is_guarded {
            let mut guard = IndexGuard {
                runtime: self.runtime,
                indices: self.indices,
            };
            guard.visit_expr_mut(&mut site.index);
        }
    }

    /// What the CPU runs in place of `call`, which is one of a team's methods.
    fn team_call(&mut self, call: &mut ExprMethodCall) -> Expr {
        // Inside a counted `for`, the flag of that loop is in use.
        let counted_loop = CountedLoop::of_team_loop(call).filter(|_| self.counted_loop.is_none());
        if counted_loop.is_none() {
            visit_mut::visit_expr_method_call_mut(self, call);
            return team::for_cpu(self.runtime, call);
        }
        // Only the last argument is inside the loop.
        let mut closure = call.args.pop().expect("a loop has a body").into_value();
        visit_mut::visit_expr_method_call_mut(self, call);
        self.counted_loop = counted_loop;
        self.visit_expr_mut(&mut closure);
        call.args.push(closure);
        let counted_loop = self.counted_loop.take().expect("it has no loop inside it");
        counted_loop.team_loop(call, self.runtime)
    }

    fn rename_method(&self, name: &mut Ident) {
        // A host kernel may call a method of that name on any type.
        if self.kind == BodyKind::HostKernel {
            return;
        }
        if is_renamed(name) {
            *name = format_ident!("kokkos_{name}", span = name.span());
        }
    }
}

/// Replaces `index` with the unsafe expression `hoisted`, in which it is named `__kokkos_at`.
fn wrap(index: &mut Expr, hoisted: &TokenStream) {
    // The `match` keeps the user's code out of the `unsafe` block.
    *index = parse_quote! {
        match #index {
            // SAFETY: a launch proves the predicted axes before it sets `fast` or lends a view. A
            // loop sets `fits` only where the axes of its mask are in bounds.
            __kokkos_at => unsafe { #hoisted },
        }
    };
}

impl VisitMut for Rewriter<'_> {
    fn visit_expr_index_mut(&mut self, site: &mut ExprIndex) {
        if self.kind == BodyKind::HostKernel {
            return self.guard_indices(site);
        }
        let may_be_range = may_be_range(site);
        if hoists_checks(self.kind)
            && let Some(capture) = self.captures.named_by(&site.expr)
        {
            self.hoist_checks(site, capture);
        } else if self.kind == BodyKind::Function {
            self.hoist_if_lent(site);
        } else {
            self.keep_checks(site);
        }
        // An error about the subscript points at its brackets, as the same one in the probe does.
        let at = Span::call_site().located_at(site.bracket_token.span.join());
        let hoisted = &site.index;
        site.index = if may_be_range {
            parse_quote_spanned!(at=> { #hoisted }.or_range())
        } else {
            parse_quote_spanned!(at=> { #hoisted })
        };
    }

    fn visit_expr_for_loop_mut(&mut self, for_loop: &mut ExprForLoop) {
        let mut counted_loop = None;
        if hoists_checks(self.kind) {
            counted_loop = CountedLoop::of(for_loop);
        }
        // The range is outside the loop, so the loop checks nothing in it.
        self.visit_expr_mut(&mut for_loop.expr);

        // A counted loop has no other inside it, so there is no outer one to come back to.
        self.counted_loop = counted_loop;
        self.visit_block_mut(&mut for_loop.body);
        if let Some(counted_loop) = self.counted_loop.take() {
            counted_loop.add_checks(for_loop, self.runtime);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::MethodCall(call) = expr {
            if team::is_team_call(call) {
                *expr = self.team_call(call);
                return;
            }
            self.rename_method(&mut call.method);
            self.hoist_shared_access(call);
        } else if self.kind != BodyKind::HostKernel {
            infer_standard_trait(expr);
            if let Some(name) = associated_function(expr) {
                self.rename_method(name);
            }
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        visit_arguments(call, |argument| self.visit_expr_mut(argument));
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// Replaces each index `i` with `unshadowed(own_0, i)`, which panics unless the two are equal.
struct IndexGuard<'a> {
    runtime: &'a TokenStream,
    indices: &'a [Ident],
}

impl VisitMut for IndexGuard<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(name) = plain_name(expr)
            && let Some(position) = self.indices.iter().position(|index| index == name)
        {
            let runtime = self.runtime;
            let own = own_index(position);
            *expr = parse_quote!(#runtime::unshadowed(#own, #expr));
        } else {
            visit_mut::visit_expr_mut(self, expr);
        }
    }
}
