//! Describes a marked function to a device. For `fn half(x: f64) -> f64 { x.abs() }`, the
//! *describer* is:
//!
//! ```text
//! move || {
//!     let () = { /* The hygiene checks. */ };
//!     FunctionDescription {
//!         syntax: /* A `&'static FunctionSyntax`, with the parameters and the body. */,
//!         captures: Vec::new(),
//!         facts: {
//!             let slot0 = parameter_0;
//!             let slot1 = Slot::EMPTY;
//!             let slot2 = Slot::EMPTY;
//!             let _ = || -> f64 {
//!                 loop {};
//!                 let x = slot0.makes();
//!                 let _: f64 = slot1.makes();
//!                 { slot2.calls(x.abs_marked_kokkos_function()) }
//!             };
//!             facts(&[slot0.fact(), slot1.fact(), slot2.fact()], &[])
//!         },
//!     }
//! }
//! ```

use super::device::{Reading, Translator};
use crate::analyse::{self, BodyKind};
use crate::emit::{line_of, never_run, option_tokens};
use crate::hygiene::{Twins, hygiene_checks};
use crate::item::Passing;
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::quote;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Ident, Pat, Result, Signature, Type};

pub(crate) struct Parameter {
    pub(crate) pattern: Pat,
    /// An expression for a slot that has the parameter's type.
    pub(crate) slot: TokenStream,
    /// How it is passed, if it is a closure or an iterator.
    pub(crate) valueless: Option<Passing>,
}

/// A closure of no size that returns the description of a function.
pub(crate) fn describer(
    runtime: &TokenStream,
    twins: &Twins,
    signature: &Signature,
    attributes: &[Attribute],
    parameters: Vec<Parameter>,
    output: &Type,
    mut body: Expr,
) -> Result<TokenStream> {
    let mut patterns = Vec::new();
    for parameter in &parameters {
        patterns.push(parameter.pattern.clone());
    }
    analyse::normalise(BodyKind::Function, twins, &mut patterns, &mut body)?;
    let analysis = analyse::function(BodyKind::Function, &mut patterns, &mut body)?;

    // The probe is a closure with no parameters. It binds each with a `let`, from that one's slot.
    let mut translator = Translator::new(runtime, &analysis.captures);
    let mut parameter_syntaxes = Vec::new();
    let mut bind_parameters = Vec::new();
    for (pattern, parameter) in patterns.iter_mut().zip(parameters) {
        let slot = translator.new_slot_from(pattern.span(), parameter.slot);
        if let Some(passing) = parameter.valueless {
            translator.set_reading(slot, Reading::Valueless(passing));
        }
        let pattern_syntax = translator.irrefutable_pattern(pattern)?;
        let slot_name = Translator::slot_name(slot, pattern.span());
        parameter_syntaxes.push(quote!((#pattern_syntax, #slot)));
        bind_parameters.push(quote!(let #pattern = #slot_name.makes();));
    }
    let output_slot = translator.new_slot(output.span());
    let output_slot_name = Translator::slot_name(output_slot, output.span());
    let body_syntax = translator.expr(&mut body)?;
    let probe = rename_self(never_run(quote! {
        #(#bind_parameters)*
        let _: #output = #output_slot_name.makes();
        #body
    }));
    let facts = translator.facts(&quote!(let _ = || -> #output #probe;));

    let syntax = FunctionSyntax {
        name: signature.ident.to_string(),
        span: signature.ident.span(),
        captures: None,
        parameters: parameter_syntaxes,
        mutates_receiver: mutates_receiver(signature),
        tracks_caller: attributes
            .iter()
            .any(|attribute| attribute.path().is_ident("track_caller")),
        output_slot,
        body: body_syntax,
    };
    let syntax = syntax.to_static(runtime);
    let hygiene_checks = hygiene_checks(runtime, &analysis.mentions);
    Ok(quote! {
        move || {
            #hygiene_checks
            #runtime::ir::FunctionDescription {
                syntax: #syntax,
                captures: ::std::vec::Vec::new(),
                facts: { #facts }
            }
        }
    })
}

/// Whether the function is a method whose receiver is anything but a shared reference.
fn mutates_receiver(signature: &Signature) -> bool {
    let Some(receiver) = signature.receiver() else {
        return false;
    };
    match &*receiver.ty {
        Type::Reference(reference) => reference.mutability.is_some(),
        _ => true,
    }
}

/// Renames the variable `self`, since a probe binds it with `let`, which that keyword does not
/// allow. The `self` of a path such as `self::helper` stays.
fn rename_self(tokens: TokenStream) -> TokenStream {
    let mut tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for position in 0..tokens.len() {
        let starts_path = starts_with_path_separator(&tokens[position + 1..]);
        match &mut tokens[position] {
            TokenTree::Ident(name) if name == "self" && !starts_path => {
                *name = Ident::new("__kokkos_self", Span::mixed_site().located_at(name.span()));
            }
            TokenTree::Group(group) => {
                let span = group.span();
                *group = Group::new(group.delimiter(), rename_self(group.stream()));
                group.set_span(span);
            }
            _ => {}
        }
    }
    tokens.into_iter().collect()
}

fn starts_with_path_separator(tokens: &[TokenTree]) -> bool {
    match tokens {
        [TokenTree::Punct(first), TokenTree::Punct(second), ..] => {
            first.as_char() == ':' && second.as_char() == ':'
        }
        _ => false,
    }
}

/// The parts of the runtime's `FunctionSyntax`, for a marked function or a `device_fn!`.
pub(super) struct FunctionSyntax {
    pub(super) name: String,
    /// Where the function is declared.
    pub(super) span: Span,
    /// The names of the captures of a `device_fn!`, as a slice.
    pub(super) captures: Option<TokenStream>,
    /// A pair of a pattern and a slot for each parameter.
    pub(super) parameters: Vec<TokenStream>,
    pub(super) mutates_receiver: bool,
    pub(super) tracks_caller: bool,
    pub(super) output_slot: usize,
    pub(super) body: TokenStream,
}

impl FunctionSyntax {
    /// A block that evaluates to the `&'static FunctionSyntax`.
    pub(super) fn to_static(&self, runtime: &TokenStream) -> TokenStream {
        let Self {
            name,
            span,
            captures,
            parameters,
            mutates_receiver,
            tracks_caller,
            output_slot,
            body,
        } = self;
        let line = line_of(*span);
        let captures = option_tokens(captures.as_ref());
        quote!({
            use #runtime::syntax::*;
            static SYNTAX: FunctionSyntax = FunctionSyntax {
                name: #name,
                file: ::core::file!(),
                line: #line,
                checks_overflow: ::core::cfg!(debug_assertions),
                captures: #captures,
                parameters: &[#(#parameters),*],
                mutates_receiver: #mutates_receiver,
                tracks_caller: #tracks_caller,
                output: #output_slot,
                body: &#body,
            };
            &SYNTAX
        })
    }
}
