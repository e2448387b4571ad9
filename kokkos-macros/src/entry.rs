//! What every macro does before and after its own work, so that it reads its input as rustc would.

use crate::analyse::BodyKind;
use crate::emit::runtime_path;
use crate::grouping::Parenthesise;
use crate::hygiene::{Twins, compile_error};
use crate::parse::normalise_raw_names;
use crate::{generate, item};
use proc_macro2::{Group, Ident, Span, TokenStream};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{DeriveInput, Error, Result};

/// Expands `kernel!` or one of its kin, whose name is `kind`.
pub(crate) fn closure(kind: &str, input: TokenStream) -> TokenStream {
    let input = normalise_raw_names(input);
    let twins = Twins::suspected_in(input.clone());
    if twins.is_empty() {
        return expand(kind, input, &twins);
    }
    let root = input.clone().into_iter().next();
    let kind = Ident::new(kind, Span::call_site());
    let question = twins.question(
        &quote!(#root::__private::macros::resume),
        quote!(#kind { #input }),
    );
    quote!({ #question })
}

/// Expands `#[kokkos::function]`.
pub(crate) fn function(arguments: TokenStream, input: TokenStream) -> TokenStream {
    let input = normalise_raw_names(input);
    let twins = Twins::suspected_in(input.clone());
    // No macro can be declared among methods, so the twins of a method that is marked by itself are refused.
    let mut output = if twins.is_empty() || item::is_method(input.clone()) {
        expand("function", input, &Twins::default())
    } else {
        let runtime = runtime_path();
        twins.question(&quote!(#runtime::resume), quote!(function { #input }))
    };
    if !arguments.is_empty() {
        output.extend(compile_error(Error::new_spanned(
            arguments,
            "`#[kokkos::function]` takes no arguments",
        )));
    }
    output
}

/// Takes `[answers] { kind { input } }`.
pub(crate) fn resume(tokens: TokenStream) -> TokenStream {
    let parts = |tokens: ParseStream<'_>| {
        let answers: Group = tokens.parse()?;
        let call;
        syn::braced!(call in tokens);
        let kind: Ident = call.parse()?;
        let input: Group = call.parse()?;
        Ok((answers.stream(), kind.to_string(), input.stream()))
    };
    match parts.parse2(tokens) {
        Ok((answers, kind, input)) => {
            let twins = Twins::suspected_in(input.clone()).answered(answers);
            expand(&kind, input, &twins)
        }
        Err(error) => compile_error(error),
    }
}

fn expand(kind: &str, input: TokenStream, twins: &Twins) -> TokenStream {
    let kernel = |owner: BodyKind| generate::kernel(owner, syn::parse2(input.clone())?, twins);
    let expansion = match kind {
        "kernel" => kernel(BodyKind::Kernel),
        "team_kernel" => kernel(BodyKind::TeamKernel),
        "host_kernel" => kernel(BodyKind::HostKernel),
        "device_fn" => syn::parse2(input).and_then(|input| generate::device_fn(input, twins)),
        _ => Ok(item::mark(input, twins)),
    };
    expansion.map_or_else(compile_error, |output| twins.restore(output))
}

/// Expands a derive.
pub(crate) fn derive(
    input: TokenStream,
    expand: fn(&DeriveInput) -> Result<TokenStream>,
) -> TokenStream {
    let expansion = syn::parse2(input).and_then(|mut input: DeriveInput| {
        Parenthesise.visit_derive_input_mut(&mut input);
        expand(&input)
    });
    expansion.unwrap_or_else(compile_error)
}
