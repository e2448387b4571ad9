//! Translation of Rust into the runtime's syntax constants.
//!
//! Each method returns the constant for its argument, and edits that argument into the probe. Anything
//! that no method accepts is an error at its token, so a device compiler never sees it.

use crate::analyse::CaptureTable;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Attribute, Error, Expr, Ident, Result, parse_quote};

pub(super) struct Translator<'a> {
    runtime: &'a TokenStream,
    pub(super) captures: &'a CaptureTable,
    pub(super) indices: &'a [Ident],
    slots: usize,
    constants: Vec<Expr>,
}

fn generated(kind: &str, number: usize) -> Ident {
    Ident::new(&format!("__kokkos_{kind}{number}"), Span::mixed_site())
}

impl<'a> Translator<'a> {
    pub(super) fn new(runtime: &'a TokenStream, captures: &'a CaptureTable, indices: &'a [Ident]) -> Self {
        Self { runtime, captures, indices, slots: 0, constants: Vec::new() }
    }

    pub(super) fn new_slot(&mut self) -> usize {
        self.slots += 1;
        self.slots - 1
    }

    /// The variable that holds `slot`, located at the user's code for the sake of error messages.
    pub(super) fn slot_name(slot: usize, at: Span) -> Ident {
        let mut name = generated("slot", slot);
        name.set_span(name.span().located_at(at));
        name
    }

    /// Makes the probe record the type of `expr` in `slot`.
    pub(super) fn observe(expr: &mut Expr, slot: usize) {
        Self::wrap(expr, slot, "sees");
    }

    /// Makes the probe record `shadow`, a call, in `slot`.
    pub(super) fn observe_call(shadow: &mut Expr, slot: usize) {
        Self::wrap(shadow, slot, "calls");
    }

    fn wrap(expr: &mut Expr, slot: usize, method: &str) {
        let at = syn::spanned::Spanned::span(expr);
        let (name, method) = (Self::slot_name(slot, at), Ident::new(method, at));
        *expr = syn::parse_quote_spanned!(at=> #name.#method(#expr));
    }

    /// Evaluates `path` outside the probe, which still infers its type.
    pub(super) fn constant(&mut self, path: &mut Expr) -> usize {
        let name = generated("value", self.constants.len());
        self.constants.push(std::mem::replace(path, parse_quote!(#name)));
        self.constants.len() - 1
    }

    /// Statements that declare the slots, state `probe`, and evaluate to what it learned.
    pub(super) fn facts(&self, probe: &TokenStream) -> TokenStream {
        let (runtime, paths) = (self.runtime, &self.constants);
        let slots: Vec<Ident> = (0..self.slots).map(|slot| generated("slot", slot)).collect();
        let constants: Vec<Ident> = (0..paths.len()).map(|number| generated("value", number)).collect();
        quote! {
            use #runtime::methods::shadows::*;
            #(let #slots = #runtime::probe::Slot::EMPTY;)*
            #(let #constants = #paths;)*
            #probe
            #runtime::probe::facts(&[#(#slots.fact()),*], &[#(&#constants),*])
        }
    }
}

/// The line of `span`, as a panic there would report it.
pub(super) fn line(span: Span) -> TokenStream {
    quote_spanned!(span=> ::core::line!())
}

pub(super) fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

pub(super) fn unsupported<T>(at: impl ToTokens, what: &str, instead: &str) -> Result<T> {
    Err(Error::new_spanned(at, format!("a kernel cannot contain {what}; {instead}")))
}

/// Only lint levels are harmless: `cfg` could make the two translations differ.
pub(super) fn check_attributes(attributes: &[Attribute]) -> Result<()> {
    let is_lint = |attribute: &&Attribute| {
        ["allow", "warn", "deny", "doc"].iter().any(|name| attribute.path().is_ident(name))
    };
    match attributes.iter().find(|attribute| !is_lint(attribute)) {
        Some(attribute) => {
            unsupported(attribute, "this attribute", "choose between whole kernels outside it")
        }
        None => Ok(()),
    }
}
