//! What every macro does before and after its own work, so that it reads its input as rustc would.
//!
//! Most input is expanded at once. Input in which one spelling may name two variables takes two
//! steps: the macro expands to a question for rustc, and that expands to a call of [`resume`] with
//! the answers. The module [`hygiene`](crate::hygiene) explains the question.

use crate::analyse::BodyKind;
use crate::emit::runtime_path;
use crate::grouping::Parenthesise;
use crate::hygiene::{Twins, compile_error};
use crate::parse::normalise_raw_names;
use crate::{generate, item};
use proc_macro2::{Group, Ident, Span, TokenStream};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{DeriveInput, Error, Result};

/// Expands one of the macros that take a closure, such as `kernel!`.
pub(crate) fn closure(macro_name: &str, input: TokenStream) -> TokenStream {
    let input = normalise_raw_names(input);
    let twins = Twins::suspected_in(input.clone());
    if twins.is_empty() {
        return expand(macro_name, input, &twins);
    }

    // The wrapper in the `kokkos` crate passes its `$crate` as the first token.
    let root = input.clone().into_iter().next();
    let resume = quote!(#root::__private::macros::resume);
    let macro_name = Ident::new(macro_name, Span::call_site());
    let question = twins.question(&resume, quote!(#macro_name { #input }));
    // The question declares a macro, so it needs a block to stand as an expression.
    quote!({ #question })
}

/// Expands `#[kokkos::function]`.
pub(crate) fn function(arguments: TokenStream, input: TokenStream) -> TokenStream {
    let input = normalise_raw_names(input);
    let twins = Twins::suspected_in(input.clone());
    // The question declares a macro, which Rust does not allow among methods. So a method that is
    // marked by itself is expanded as if it had no twins, and the hygiene checks refuse any.
    let mut output = if twins.is_empty() || item::is_method(input.clone()) {
        expand("function", input, &Twins::default())
    } else {
        let runtime = runtime_path();
        twins.question(&quote!(#runtime::resume), quote!(function { #input }))
    };
    if !arguments.is_empty() {
        let error = Error::new_spanned(arguments, "`#[kokkos::function]` takes no arguments");
        output.extend(compile_error(error));
    }
    output
}

/// The input of `resume!`, which has the form `[answers] { macro_name { input } }`.
struct ResumeInput {
    answers: TokenStream,
    macro_name: Ident,
    input: TokenStream,
}

impl Parse for ResumeInput {
    fn parse(tokens: ParseStream<'_>) -> Result<Self> {
        let answers: Group = tokens.parse()?;
        let call;
        syn::braced!(call in tokens);
        let macro_name: Ident = call.parse()?;
        let input: Group = call.parse()?;
        Ok(Self {
            answers: answers.stream(),
            macro_name,
            input: input.stream(),
        })
    }
}

/// Expands a macro that has asked rustc about its twins.
pub(crate) fn resume(tokens: TokenStream) -> TokenStream {
    let resumed: ResumeInput = match syn::parse2(tokens) {
        Ok(resumed) => resumed,
        Err(error) => return compile_error(error),
    };
    // A macro keeps no state between calls, so the twins are found again, in the same order.
    let twins = Twins::suspected_in(resumed.input.clone()).answered(resumed.answers);
    expand(&resumed.macro_name.to_string(), resumed.input, &twins)
}

fn expand(macro_name: &str, input: TokenStream, twins: &Twins) -> TokenStream {
    match generate_code(macro_name, input, twins) {
        Ok(output) => twins.restore(output),
        Err(error) => compile_error(error),
    }
}

fn generate_code(macro_name: &str, input: TokenStream, twins: &Twins) -> Result<TokenStream> {
    match macro_name {
        "kernel" => generate::kernel(BodyKind::Kernel, syn::parse2(input)?, twins),
        "team_kernel" => generate::kernel(BodyKind::TeamKernel, syn::parse2(input)?, twins),
        "host_kernel" => generate::kernel(BodyKind::HostKernel, syn::parse2(input)?, twins),
        "device_fn" => generate::device_fn(syn::parse2(input)?, twins),
        _ => Ok(item::mark(input, twins)),
    }
}

/// Expands a derive, whose own work is `expand`.
pub(crate) fn derive(
    input: TokenStream,
    expand: fn(&DeriveInput) -> Result<TokenStream>,
) -> TokenStream {
    let mut input: DeriveInput = match syn::parse2(input) {
        Ok(input) => input,
        Err(error) => return compile_error(error),
    };
    // A field's type can hold an expression, as the length of an array.
    Parenthesise.visit_derive_input_mut(&mut input);
    expand(&input).unwrap_or_else(compile_error)
}
