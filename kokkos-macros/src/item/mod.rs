//! `#[kokkos::function]` on functions, impl blocks and traits.
//!
//! Each function keeps its body for the CPU, and gains a *shadow*: a function with the same parameters,
//! which never runs, and whose result type describes the body.

mod implementation;
mod shadow;
mod traits;

use crate::parse::{identifiers, refuse_reserved_names, runtime_path};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use shadow::Marked;
use syn::{Error, Item, ItemFn, Result};

/// After an error the item is still emitted, so that its uses raise no more.
pub(crate) fn mark(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let runtime = runtime_path();
    let mut errors = Vec::new();
    if !arguments.is_empty() {
        errors.push(Error::new_spanned(arguments, "`#[kokkos::function]` takes no arguments"));
    }
    let expansion = refuse_reserved_names(item.clone()).and_then(|()| match syn::parse2(item.clone())? {
        Item::Fn(function) => mark_function(&runtime, function, &mut errors),
        Item::Impl(block) => implementation::mark(&runtime, block, &mut errors),
        Item::Trait(declaration) => traits::mark(&runtime, declaration, &mut errors),
        other => {
            Err(Error::new_spanned(other, "`#[kokkos::function]` goes on a function, an `impl` or a trait"))
        }
    });
    let expansion = expansion.unwrap_or_else(|error| {
        errors.push(error);
        item
    });
    expansion.into_iter().chain(errors.into_iter().flat_map(Error::into_compile_error)).collect()
}

fn mark_function(
    runtime: &TokenStream,
    mut function: ItemFn,
    errors: &mut Vec<Error>,
) -> Result<TokenStream> {
    let is_method = function.sig.receiver().is_some()
        || identifiers(function.to_token_stream()).iter().any(|name| name == "Self");
    let (name, visibility) = (function.sig.ident.clone(), function.vis.clone());
    let marked = Marked::new(runtime, &mut function.attrs, &function.sig, Some(&mut function.block), errors)?;
    if is_method {
        let companions = marked.companions(&visibility, &[]);
        return Ok(quote!(#function #companions));
    }
    let (shadow, conditions) =
        (marked.shadow(&visibility, &syn::parse_quote!(in_kernel), &[]), marked.conditions());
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
