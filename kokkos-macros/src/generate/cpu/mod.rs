//! The copy of a body that the CPU runs: the user's own code, with a few small changes.
//!
//! The main change is to subscripts. A bounds check in a loop keeps the optimiser from vectorising
//! it, so a check is *hoisted* out of the loop in two cases:
//!
//! | The subscript | What checks it instead | Where |
//! |---|---|---|
//! | One that is [predicted](crate::predict) not to depend on data | The launch, when it finds its fast box | [`rewrite`] |
//! | The `k` of an innermost `for k in a..b` whose bounds do | That loop, before it starts | [`counting`] |
//!
//! The body takes a flag `fast`, which the launch sets only where its own checks have passed. Each
//! subscript is wrapped with a mask of the axes that need no check if that flag is set. So the body
//! of `kernel!(|i| y[i] = x[[i, 2]])` becomes:
//!
//! ```text
//! let is_view_0 = Bounded::is_view(&capture_0);
//! let is_view_1 = Bounded::is_view(&capture_1);
//! capture_0[Hoisted::new(fast & is_view_0, 0b01, i)] =
//!     capture_1[Hoisted::new(fast & is_view_1, 0b11, [i, 2])]
//! ```
//!
//! A marked function has no such flag. It finds one in each view that the kernel *lends* it.
//!
//! A host kernel keeps all its checks, since it may index types that do not take a `Hoisted`.

mod chains;
mod counting;
mod growth;
mod inlining;
mod lockstep;
mod loops;
mod remainders;
mod rewrite;
mod splitting;

pub(crate) use growth::may_force_inline;
pub(crate) use inlining::force_inline;
pub(super) use splitting::may_split_flag;

use super::binding;
use crate::analyse::{BodyKind, Capture, CaptureTable, mark_ranges};
use crate::emit::generated_name;
use crate::inspect::plain_name;
use crate::std_macros::{self, MessageMacro};
use proc_macro2::TokenStream;
use quote::quote;
use rewrite::Rewriter;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, Result, parse_quote, parse_quote_spanned};

/// The CPU's copy of the body of a kernel or of a `device_fn!`.
pub(super) struct ClosureBody {
    /// The statements that must come before the body.
    pub(super) prologue: TokenStream,
    pub(super) body: Expr,
}

impl ClosureBody {
    /// Has the fast loop lend the captures with these numbers to the functions that it calls.
    pub(super) fn lend(&mut self, runtime: &TokenStream, captures: &CaptureTable, lent: &[usize]) {
        let fast = fast_flag();
        for capture in captures.iter() {
            if lent.contains(&capture.number) {
                let name = capture.binding();
                self.prologue.extend(quote! {
                    // SAFETY: the kernel's syntax is made from the same list.
                    let #name = unsafe { #runtime::lending::Lend::lend(#name, #fast) };
                });
            }
        }
    }
}

/// Makes the CPU's copy of the `analysed` body of a closure. A `device_fn!` has no `indices`.
pub(super) fn prepare_closure(
    runtime: &TokenStream,
    kind: BodyKind,
    captures: &CaptureTable,
    indices: &[Ident],
    analysed: &Expr,
) -> ClosureBody {
    let mut body = analysed.clone();
    if matches!(kind, BodyKind::Kernel | BodyKind::TeamKernel) {
        chains::write_out(runtime, captures, &[], &mut body);
    }
    if kind == BodyKind::TeamKernel {
        lockstep::in_team_loops(runtime, captures, &mut body);
    }
    if matches!(kind, BodyKind::Kernel | BodyKind::TeamKernel) {
        splitting::split_loops(runtime, captures, &mut body);
        remainders::shorten(runtime, captures, indices, &mut body);
    }
    let mut rewriter = Rewriter::new(runtime, kind, captures, indices);
    rewriter.visit_expr_mut(&mut body);
    binding::dereference_for_cpu(&mut body, captures);
    if kind != BodyKind::HostKernel {
        inlining::inline_closures(runtime, &mut body);
    }
    restore_macros(&mut body);
    ClosureBody {
        prologue: prologue(runtime, kind, captures, indices),
        body,
    }
}

/// The closure that runs several indices of a kernel in [`lockstep`], if its `analysed` body has
/// the right shape. It needs the same `prologue` as the ordinary closure.
pub(super) fn lockstep_closure(
    runtime: &TokenStream,
    captures: &CaptureTable,
    indices: &[Ident],
    prologue: &TokenStream,
    analysed: &Expr,
) -> Option<TokenStream> {
    let mut body = analysed.clone();
    chains::write_out(runtime, captures, indices, &mut body);
    let mut form = lockstep::of_kernel(runtime, captures, indices, &body)?;
    Rewriter::new(runtime, BodyKind::Kernel, captures, indices).visit_expr_mut(&mut form);
    binding::dereference_for_cpu(&mut form, captures);
    inlining::inline_closures(runtime, &mut form);
    restore_macros(&mut form);

    let bindings = binding::captures_parameter(captures);
    let first = lockstep::first();
    let values = lockstep::values();
    let fast = fast_flag();
    Some(quote! {
        #[inline(always)]
        move |#bindings, #first, #values| {
            // The launch calls this closure only inside its fast box.
            let #fast = true;
            #prologue
            #form
        }
    })
}

/// Edits the body of a marked function, and returns the attributes that the function then needs.
pub(crate) fn prepare_function(block: &mut Block, runtime: &TokenStream) -> Result<TokenStream> {
    let mut body: Expr = parse_quote!(#block);
    std_macros::expand(&mut body)?;
    mark_ranges(&[], &mut body);
    let no_captures = CaptureTable::default();
    Rewriter::new(runtime, BodyKind::Function, &no_captures, &[]).visit_expr_mut(&mut body);
    inlining::inline_closures(runtime, &mut body);
    restore_macros(&mut body);
    if let Expr::Block(rewritten) = body {
        *block = rewritten.block;
    }
    block.stmts.insert(0, syn::parse2(imports(runtime))?);
    Ok(allow_kernel_lints())
}

/// Attributes for the CPU's copy. They allow the lints that generated code trips, and those that
/// ask for another style. The user still gets all other warnings.
pub(super) fn allow_kernel_lints() -> TokenStream {
    quote! {
        #[allow(
            unused_parens,
            unused_braces,
            clippy::let_and_return,
            clippy::let_unit_value,
            clippy::multi_assignments,
            clippy::borrow_deref_ref,
            clippy::explicit_auto_deref
        )]
        #[allow(clippy::needless_range_loop, clippy::manual_memcpy, clippy::manual_range_contains)]
        #[allow(
            clippy::manual_swap,
            clippy::deref_addrof,
            clippy::needless_borrow,
            clippy::explicit_counter_loop
        )]
        #[allow(non_shorthand_field_patterns, clippy::redundant_field_names)]
        // The body of a team loop has to be a closure.
        #[allow(clippy::redundant_closure, clippy::inline_always)]
    }
}

/// The parameter that says whether the launch has done the hoisted checks for this index.
pub(super) fn fast_flag() -> Ident {
    generated_name("fast")
}

/// The variable that says whether `capture` is a view. The launch checks no other kind of capture.
fn is_view_flag(capture: &Capture) -> Ident {
    generated_name(&format!("is_view_{}", capture.number))
}

/// A copy of a host kernel's index, under a name that no macro of the user's can shadow.
fn own_index(position: usize) -> Ident {
    generated_name(&format!("own_{position}"))
}

/// Imports the traits that marked code needs.
fn imports(runtime: &TokenStream) -> TokenStream {
    quote! {
        #[allow(unused_imports)]
        use #runtime::for_cpu::*;
    }
}

/// The statements that declare what the [`Rewriter`] refers to.
fn prologue(
    runtime: &TokenStream,
    kind: BodyKind,
    captures: &CaptureTable,
    indices: &[Ident],
) -> TokenStream {
    let mut statements = imports(runtime);
    match kind {
        BodyKind::Kernel | BodyKind::TeamKernel => {
            for capture in captures.iter().filter(|capture| !capture.sites.is_empty()) {
                let is_view = is_view_flag(capture);
                let pointer = capture.binding();
                statements.extend(quote! {
                    let #is_view = #runtime::counting::Bounded::is_view(&#pointer);
                });
            }
        }
        BodyKind::HostKernel => {
            for (position, index) in indices.iter().enumerate() {
                let own = own_index(position);
                statements.extend(quote!(let #own = #index;));
            }
        }
        BodyKind::DeviceFn | BodyKind::Function => {}
    }
    statements
}

/// Turns each call that stands for a [`MessageMacro`] back into that macro. This must be the last
/// step, since no visitor can see the arguments after it.
fn restore_macros(body: &mut Expr) {
    MacroRestorer.visit_expr_mut(body);
}

struct MacroRestorer;

impl VisitMut for MacroRestorer {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Call(call) = expr
            && let Some(callee) = plain_name(&call.func)
            && let Some(message_macro) = MessageMacro::named(callee)
        {
            // With the user's span, a panic reports the user's line.
            let span = callee.span();
            let name = Ident::new(message_macro.name(), span);
            let arguments = &call.args;
            *expr = parse_quote_spanned!(span=> ::std::#name!(#arguments));
        }
    }
}
