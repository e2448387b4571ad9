//! Describes a marked function or a `device_fn!`.

use super::device::Translator;
use super::kernel::capture_list;
use super::{binding, cpu};
use crate::analyse::{self, BodyKind};
use crate::emit::generated_name;
use crate::emit::{allow_all_lints, line_of, never_run, option_tokens};
use crate::hygiene::{Twins, hygiene_checks};
use crate::parse::ClosureInput;
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, Pat, Result, Type};

pub(crate) struct Parameter {
    pub(crate) pattern: Pat,
    /// An expression for a slot that has its type.
    pub(crate) slot: TokenStream,
}

/// A closure of no size that returns the description of a function.
pub(crate) fn describer(
    runtime: &TokenStream,
    twins: &Twins,
    signature: &syn::Signature,
    parameters: Vec<Parameter>,
    output: &Type,
    mut body: Expr,
) -> Result<TokenStream> {
    let (mut patterns, slots): (Vec<Pat>, Vec<TokenStream>) =
        parameters.into_iter().map(|p| (p.pattern, p.slot)).unzip();
    analyse::normalise(BodyKind::Function, twins, &mut patterns, &mut body)?;
    let analysis = analyse::function(BodyKind::Function, &mut patterns, &mut body)?;
    let mut translator = Translator::new(runtime, &analysis.captures, &[]);
    let (mut syntaxes, mut lets) = (Vec::new(), Vec::new());
    for (pattern, initialiser) in patterns.iter_mut().zip(slots) {
        let (slot, (syntax, _)) = (
            translator.slot_from(pattern.span(), initialiser),
            translator.pattern(pattern, false)?,
        );
        let slot_name = Translator::slot_name(slot, pattern.span());
        syntaxes.push(quote!((#syntax, #slot)));
        lets.push(quote!(let #pattern = #slot_name.makes();));
    }
    let result = translator.new_slot(output.span());
    let result_name = Translator::slot_name(result, output.span());
    let body_syntax = translator.expr(&mut body)?;
    let probe = rename_self(never_run(
        quote!(#(#lets)* let _: #output = #result_name.makes(); #body),
    ));
    let facts = translator.facts(&quote!(let _ = || -> #output #probe;));
    let syntax = function_syntax(
        runtime,
        Some(signature),
        None,
        &syntaxes,
        result,
        &body_syntax,
    );
    let hygiene = hygiene_checks(runtime, &analysis.mentions);
    Ok(quote!(move || {
        #hygiene
        #runtime::ir::FunctionDescription { syntax: #syntax, captures: ::std::vec::Vec::new(), facts: { #facts } }
    }))
}

/// A probe is no method, so its `self` is an ordinary variable.
fn rename_self(tokens: TokenStream) -> TokenStream {
    let mut tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for position in 0..tokens.len() {
        let is_colon = |at: usize| matches!(tokens.get(at), Some(TokenTree::Punct(punct)) if punct.as_char() == ':');
        let starts_path = is_colon(position + 1) && is_colon(position + 2);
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

fn function_syntax(
    runtime: &TokenStream,
    signature: Option<&syn::Signature>,
    captures: Option<&[&String]>,
    parameters: &[TokenStream],
    output: usize,
    body: &TokenStream,
) -> TokenStream {
    let (name, at) = signature.map_or(("device_fn".into(), Span::call_site()), |signature| {
        (signature.ident.to_string(), signature.ident.span())
    });
    let receiver = signature.and_then(syn::Signature::receiver);
    let mutates_receiver = receiver.is_some_and(
        |receiver| !matches!(&*receiver.ty, Type::Reference(borrow) if borrow.mutability.is_none()),
    );
    let (line, captures) = (
        line_of(at),
        option_tokens(captures.map(|names| quote!(&[#(#names),*]))),
    );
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
            output: #output,
            body: &#body,
        };
        &SYNTAX
    })
}

/// A `device_fn!` is a function of two parameters: its captures, and the tuple of its arguments.
pub(crate) fn device_fn(input: ClosureInput, twins: &Twins) -> Result<TokenStream> {
    let ClosureInput {
        runtime,
        attributes,
        mut parameters,
        output,
        mut body,
    } = input;
    let runtime = &runtime;
    if let Some(attribute) = attributes.first() {
        return Err(Error::new_spanned(
            attribute,
            "put this attribute on the kernel that calls the function",
        ));
    }
    analyse::normalise(BodyKind::DeviceFn, twins, &mut parameters, &mut body)?;
    let analysis = analyse::function(BodyKind::DeviceFn, &mut parameters, &mut body)?;
    let (patterns, types): (Vec<Pat>, Vec<TokenStream>) = parameters
        .into_iter()
        .map(|parameter| match parameter {
            Pat::Type(typed) => (*typed.pat, typed.ty.into_token_stream()),
            untyped => (untyped, quote!(_)),
        })
        .unzip();
    let [captures, signature, run, describe, arguments] =
        ["captures", "signature", "run", "describe", "arguments"].map(generated_name);
    let (bindings, types) = (binding::pattern(&analysis.captures), quote!((#(#types,)*)));

    let (mut probe, mut tuple) = (body.clone(), syn::parse_quote!((#(#patterns,)*)));
    let mut translator = Translator::new(runtime, &analysis.captures, &[]);
    let (pattern_syntax, _) = translator.pattern(&mut tuple, false)?;
    let slots = [(); 2].map(|()| translator.new_slot(body.span()));
    let [arguments_slot, output_slot] = slots.map(|slot| Translator::slot_name(slot, body.span()));
    let body_syntax = translator.expr(&mut probe)?;
    binding::dereference_captures(&mut probe, &analysis.captures, false);
    let probe = never_run(quote! {
        let #tuple = #arguments_slot.sees(#arguments);
        #probe
    });
    let facts = translator.facts(&quote! {
        #signature.returns(#output_slot);
        let _ = #signature.body(|#bindings, #arguments| #output #probe);
    });
    let names: Vec<&String> = analysis
        .captures
        .iter()
        .map(|capture| &capture.name)
        .collect();
    let arguments_number = slots[0];
    let parameter = quote!((#pattern_syntax, #arguments_number));
    let syntax = function_syntax(
        runtime,
        None,
        Some(&names),
        &[parameter],
        slots[1],
        &body_syntax,
    );

    let (prologue, _) = cpu::prepare_kernel(
        &mut body,
        BodyKind::DeviceFn,
        runtime,
        &analysis.captures,
        &[],
        &generated_name("fast"),
        false,
    );
    cpu::restore_macros(&mut body);
    let (list, hygiene) = (
        capture_list(runtime, BodyKind::DeviceFn, &analysis.captures),
        hygiene_checks(runtime, &analysis.mentions),
    );
    let (allow_all_lints, allow_kernel_lints, constants) = (
        allow_all_lints(),
        cpu::allow_kernel_lints(),
        binding::constants(runtime, &analysis.captures),
    );
    Ok(quote!({
        #hygiene
        let #captures = #list;
        #constants
        let #signature = #captures.device_signature::<#types, _>();
        #allow_kernel_lints
        let #run = #signature.body(#[inline(always)] move |#bindings, (#(#patterns,)*)| #output {
            #prologue
            #body
        });
        #allow_all_lints
        let #describe = move || #runtime::ir::FunctionDescription { syntax: #syntax, captures: #signature.captures(), facts: { #facts } };
        // SAFETY: both come from one body, which writes no capture.
        unsafe { #signature.join(#captures, #run, #describe) }
    }))
}
