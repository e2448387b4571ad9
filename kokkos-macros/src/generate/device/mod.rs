//! Translation of Rust into the runtime's syntax constants.
//!
//! Each method returns the constant for its argument, and edits that argument into the probe. Anything
//! that no method accepts is an error at its token, so a device compiler never sees it.

mod call;
mod control;
mod expression;
mod operator;
mod pattern;

pub(super) use call::associated_function;
pub(super) use expression::hoisted_axes;
pub(crate) use operator::operator_code;

use crate::analyse::CaptureTable;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, Result, parse_quote};

pub(super) struct Translator<'a> {
    pub(super) runtime: &'a TokenStream,
    pub(super) captures: &'a CaptureTable,
    pub(super) indices: &'a [Ident],
    /// Where each slot was needed, and the expression that makes it.
    slots: Vec<(Span, TokenStream)>,
    constants: Vec<Expr>,
    /// How many closures enclose the present expression.
    pub(super) closures: usize,
}

fn generated(kind: &str, number: usize) -> Ident {
    Ident::new(&format!("__kokkos_{kind}{number}"), Span::mixed_site())
}

fn located(mut name: Ident, at: Span) -> Ident {
    name.set_span(name.span().located_at(at));
    name
}

impl<'a> Translator<'a> {
    pub(super) fn new(
        runtime: &'a TokenStream,
        captures: &'a CaptureTable,
        indices: &'a [Ident],
    ) -> Self {
        Self {
            runtime,
            captures,
            indices,
            slots: Vec::new(),
            constants: Vec::new(),
            closures: 0,
        }
    }

    /// A slot whose errors are reported `at` the user's code.
    pub(super) fn new_slot(&mut self, at: Span) -> usize {
        let runtime = self.runtime;
        self.slot_from(at, quote!(#runtime::probe::Slot::EMPTY))
    }

    pub(super) fn slot_from(&mut self, at: Span, initialiser: TokenStream) -> usize {
        self.slots.push((at, initialiser));
        self.slots.len() - 1
    }

    /// The variable that holds `slot`, located at the user's code for the sake of error messages.
    pub(super) fn slot_name(slot: usize, at: Span) -> Ident {
        located(generated("slot", slot), at)
    }

    /// Makes the probe record the type of `expr` in `slot`.
    pub(super) fn observe(expr: &mut Expr, slot: usize) {
        Self::wrap(expr, slot, "sees");
    }

    /// Makes the probe record `shadow`, a call, in `slot`.
    pub(super) fn observe_call(shadow: &mut Expr, slot: usize) {
        Self::wrap(shadow, slot, "calls");
    }

    pub(super) fn wrap(expr: &mut Expr, slot: usize, method: &str) {
        let at = expr.span();
        let (name, method) = (Self::slot_name(slot, at), Ident::new(method, at));
        *expr = syn::parse_quote_spanned!(at=> #name.#method(#expr));
    }

    /// Evaluates `path` outside the probe, which still infers its type.
    pub(super) fn constant(&mut self, path: &mut Expr) -> usize {
        let name = located(generated("value", self.constants.len()), path.span());
        self.constants
            .push(std::mem::replace(path, parse_quote!(#name)));
        self.constants.len() - 1
    }

    /// Statements that declare the slots, state `probe`, and evaluate to what it learned.
    pub(super) fn facts(&self, probe: &TokenStream) -> TokenStream {
        let (runtime, paths) = (self.runtime, &self.constants);
        let slots = (0..self.slots.len()).map(|slot| generated("slot", slot));
        let initialisers = self.slots.iter().map(|(_, initialiser)| initialiser);
        let constants = (0..paths.len()).map(|number| generated("value", number));
        let facts = self.slots.iter().enumerate().map(|(slot, &(at, _))| {
            let name = Self::slot_name(slot, at);
            quote_spanned!(at=> #name.fact())
        });
        let values = paths.iter().enumerate().map(|(number, path)| {
            let name = located(generated("value", number), path.span());
            quote_spanned!(path.span()=> #runtime::probe::constant(&#name))
        });
        quote! {
            use #runtime::methods::shadows::*;
            #(let #slots = #initialisers;)*
            #(let #constants = #paths;)*
            #probe
            #runtime::probe::facts(&[#(#facts),*], &[#(#values),*])
        }
    }
}

pub(super) fn unsupported<T>(at: impl ToTokens, what: &str, instead: &str) -> Result<T> {
    Err(Error::new_spanned(
        at,
        format!("a kernel cannot contain {what}; {instead}"),
    ))
}
