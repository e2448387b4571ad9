//! `#[kokkos::function]` on functions, impl blocks and traits.
//!
//! Each function keeps its body for the CPU, and gains a *shadow*: a function with the same parameters,
//! which never runs, and whose result type describes the body.

mod implementation;
mod shadow;
mod traits;

use crate::emit::runtime_path;
use crate::grouping::Parenthesise;
use crate::hygiene::{Twins, compile_error};
use crate::inspect::identifiers;
use crate::parse::refuse_reserved_names;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use shadow::MarkedFunction;
use syn::visit_mut::VisitMut;
use syn::{Error, Item, ItemFn, Result};

/// What the functions of one marked item share.
struct Marking<'a> {
    twins: &'a Twins,
    /// The errors that leave the rest of the item usable.
    errors: Vec<Error>,
}

/// After an error the item is still emitted, so that its uses raise no more.
pub(crate) fn mark(item: TokenStream, twins: &Twins) -> TokenStream {
    let mut marking = Marking {
        twins,
        errors: Vec::new(),
    };
    let mut output = mark_item(item.clone(), &mut marking).unwrap_or_else(|error| {
        marking.errors.push(error);
        item
    });
    output.extend(marking.errors.into_iter().map(compile_error));
    output
}

fn mark_item(tokens: TokenStream, marking: &mut Marking<'_>) -> Result<TokenStream> {
    refuse_reserved_names(tokens.clone())?;
    let runtime = runtime_path();
    let mut item = syn::parse2(tokens)?;
    Parenthesise.visit_item_mut(&mut item);
    match item {
        Item::Fn(function) => mark_function(&runtime, function, marking),
        Item::Impl(block) => implementation::mark(&runtime, block, marking),
        Item::Trait(declaration) => traits::mark(&runtime, declaration, marking),
        other => Err(Error::new_spanned(
            other,
            "`#[kokkos::function]` goes on a function, an `impl` or a trait",
        )),
    }
}

/// Whether `item` is a function that can only stand inside an `impl`.
pub(crate) fn is_method(item: TokenStream) -> bool {
    let Ok(function) = syn::parse2::<ItemFn>(item.clone()) else {
        return false;
    };
    function.sig.receiver().is_some() || identifiers(item).iter().any(|name| name == "Self")
}

fn mark_function(
    runtime: &TokenStream,
    mut function: ItemFn,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    let is_method = is_method(function.to_token_stream());
    let (name, visibility) = (function.sig.ident.clone(), function.vis.clone());
    let marked = MarkedFunction::new(
        runtime,
        &mut function.attrs,
        &function.sig,
        Some(&mut function.block),
        marking,
    )?;
    if is_method {
        let companions = marked.companions(&visibility, &[]);
        return Ok(quote!(#function #companions));
    }
    let (shadow, conditions) = (marked.free_shadow(&visibility), marked.conditions());
    Ok(quote! {
        #function
        #conditions
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code, missing_debug_implementations, missing_copy_implementations)]
        #visibility enum #name {}
        #conditions
        impl #name { #shadow }
    })
}
