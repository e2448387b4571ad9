//! The copy of a body that the CPU runs: the user's own code, with a few small changes.

mod counting;
mod literals;
pub(super) mod lockstep;

use super::device::associated_function;
use super::device::hoisted_axes;
use super::{binding, team};
use crate::analyse::{BodyKind, Capture, CaptureTable, by_axis};
use crate::emit::generated_name;
use crate::inspect::plain_name;
use crate::std_macros::{MessageMacro, visit_arguments};
use counting::CountedLoop;
use literals::LiteralBounds;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprIndex, Ident, Item, Macro, parse_quote, parse_quote_spanned};

/// Methods that marked code calls as `kokkos_…`, so that floats get our versions and not std's.
pub(crate) const RENAMED_METHODS: [&str; 6] = ["powi", "erf", "erfc", "gamma", "acosh", "atanh"];

/// Allows the lints that generated code trips, and those that ask for what kernels lack.
pub(super) fn allow_kernel_lints() -> TokenStream {
    quote! {
        #[allow(unused_parens, unused_braces, clippy::borrow_deref_ref, clippy::explicit_auto_deref)]
        #[allow(clippy::needless_range_loop, clippy::manual_memcpy, clippy::manual_range_contains)]
        #[allow(clippy::manual_swap, clippy::deref_addrof, clippy::needless_borrow, clippy::explicit_counter_loop)]
        #[allow(non_shorthand_field_patterns, clippy::redundant_field_names)]
    }
}

fn imports(runtime: &TokenStream) -> TokenStream {
    quote!(#[allow(unused_imports)] use #runtime::{Powi as _, Special as _};)
}

/// The name of what tells whether `capture` is a view. The launch checks nothing else.
fn is_view(capture: &Capture) -> Ident {
    generated_name(&format!("is_view_{}", capture.number))
}

/// Edits the analysed `body` of a closure macro, and returns the statements that must precede it, and
/// the literal subscripts that the launch must check. If it `counts`, loops do their checks [once](counting).
///
/// The body still needs [`restore_macros`].
pub(super) fn prepare_kernel(
    body: &mut Expr,
    owner: BodyKind,
    runtime: &TokenStream,
    captures: &CaptureTable,
    indices: &[Ident],
    fast: &Ident,
    counts: bool,
) -> (TokenStream, LiteralBounds) {
    let is_host = owner == BodyKind::HostKernel;
    let (counts, literals) = (counts && !is_host, LiteralBounds::default());
    let mut rewriter = Rewriter {
        runtime,
        captures,
        indices,
        fast,
        is_host,
        counts,
        counter: None,
        literals,
    };
    rewriter.visit_expr_mut(body);
    binding::dereference_captures(body, captures, true);
    let own = indices
        .iter()
        .enumerate()
        .map(|(position, index)| (own_index(position), index));
    let own = own
        .filter(|_| is_host)
        .map(|(own, index)| quote!(let #own = #index;));
    let imports = imports(runtime);
    let indexed = captures
        .iter()
        .filter(|capture| !is_host && !indices.is_empty() && !capture.sites.is_empty());
    let kinds = indexed.map(|capture| {
        let (name, pointer) = (is_view(capture), capture.binding());
        quote!(let #name = #runtime::counting::Bounded::is_view(&#pointer);)
    });
    (quote!(#imports #(#own)* #(#kinds)*), rewriter.literals)
}

/// Edits the body of a marked function, and returns the attributes that the function needs.
pub(crate) fn prepare_function(
    block: &mut Block,
    runtime: &TokenStream,
) -> syn::Result<TokenStream> {
    let mut body: Expr = parse_quote!(#block);
    crate::std_macros::expand(&mut body)?;
    let (captures, fast) = (&CaptureTable::default(), &own_index(0));
    Rewriter {
        runtime,
        captures,
        indices: &[],
        fast,
        is_host: false,
        counts: false,
        counter: None,
        literals: LiteralBounds::default(),
    }
    .visit_expr_mut(&mut body);
    restore_macros(&mut body);
    if let Expr::Block(rewritten) = body {
        *block = rewritten.block;
    }
    block.stmts.insert(0, syn::parse2(imports(runtime))?);
    Ok(allow_kernel_lints())
}

/// A copy of an index parameter that no macro of the user's can shadow.
fn own_index(position: usize) -> Ident {
    format_ident!("__kokkos_own_{position}", span = Span::mixed_site())
}

struct Rewriter<'a> {
    runtime: &'a TokenStream,
    captures: &'a CaptureTable,
    indices: &'a [Ident],
    fast: &'a Ident,
    /// A host kernel is arbitrary Rust, with its own `Index` types, methods and macros.
    is_host: bool,
    counts: bool,
    counter: Option<CountedLoop>,
    literals: LiteralBounds,
}

impl Rewriter<'_> {
    fn rename(&self, name: &mut Ident) {
        if !self.is_host && RENAMED_METHODS.iter().any(|renamed| name == renamed) {
            *name = format_ident!("kokkos_{name}", span = name.span());
        }
    }
}

impl VisitMut for Rewriter<'_> {
    fn visit_expr_index_mut(&mut self, site: &mut ExprIndex) {
        let viewed = plain_name(&site.expr).and_then(|name| self.captures.lookup(name));
        let viewed = viewed.filter(|capture| !capture.is_scratch);
        let mut axes = hoisted_axes(site, self.captures, self.indices);
        if let Some(capture) = viewed.filter(|_| !self.is_host && !self.indices.is_empty()) {
            axes |= self.literals.axes(capture.number, &by_axis(&site.index));
        }
        let counted = self
            .counter
            .as_mut()
            .map_or(0, |counter| counter.axes(site, self.captures));
        visit_mut::visit_expr_index_mut(self, site);
        let in_loop = (counted != 0)
            .then(CountedLoop::fits)
            .map(|fits| quote!(.and(#fits, #counted)));
        let (runtime, fast, index) = (self.runtime, self.fast, &mut site.index);
        match (self.is_host, axes) {
            (true, 0) => {}
            (true, _) => OwnIndices(self.indices, runtime).visit_expr_mut(index),
            (false, 0) if counted == 0 => {
                **index = parse_quote!(#runtime::Hoisted::checked(#index))
            }
            // The `match` keeps the user's code out of the `unsafe` block.
            (false, _) => {
                let viewed = viewed.filter(|_| axes != 0).map(is_view);
                let fast = viewed.map_or(quote!(false), |is_view| quote!(#fast & #is_view));
                **index = parse_quote!(match #index {
                    // SAFETY: the launch sets `fast` only where its axes are in bounds, and so does a loop.
                    __kokkos_at => unsafe { #runtime::Hoisted::new(#fast, #axes, __kokkos_at) #in_loop },
                });
            }
        }
    }

    fn visit_expr_for_loop_mut(&mut self, each: &mut syn::ExprForLoop) {
        let counter = CountedLoop::of(each).filter(|_| self.counts);
        self.visit_expr_mut(&mut each.expr);
        self.counter = counter;
        let depth = self.literals.enter(each);
        self.visit_block_mut(&mut each.body);
        self.literals.leave(depth);
        if let Some(counter) = self.counter.take() {
            counter.finish(each, self.runtime, self.fast);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::MethodCall(call) = expr {
            self.rename(&mut call.method);
        } else if let Some(name) = associated_function(expr) {
            self.rename(name);
        }
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::MethodCall(call) = expr
            && team::is_team_call(call)
        {
            *expr = team::for_cpu(self.runtime, call);
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        visit_arguments(call, |argument| self.visit_expr_mut(argument));
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

struct OwnIndices<'a>(&'a [Ident], &'a TokenStream);

impl VisitMut for OwnIndices<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match plain_name(expr)
            .and_then(|name| self.0.iter().position(|index| index == name))
            .map(own_index)
        {
            Some(own) => {
                let runtime = self.1;
                *expr = parse_quote!(#runtime::unshadowed(#own, #expr));
            }
            None => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

/// Turns those calls back into std's macros. This comes last, since it hides their arguments from any analysis.
pub(super) fn restore_macros(body: &mut Expr) {
    Restorer.visit_expr_mut(body);
}

struct Restorer;

impl VisitMut for Restorer {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Call(call) = expr
            && let Some(name) = plain_name(&call.func)
            && let Some(message_macro) = MessageMacro::named(name)
        {
            // The user's span makes a panic report the user's line.
            let (span, arguments) = (name.span(), &call.args);
            let name = Ident::new(message_macro.name(), span);
            *expr = parse_quote_spanned!(span=> ::std::#name!(#arguments));
        }
    }
}
