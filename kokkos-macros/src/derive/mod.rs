//! `#[derive(Element)]` and `#[derive(Capture)]`.

mod capture;
mod element;

pub(crate) use capture::capture;
pub(crate) use element::element;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, WherePredicate, parse_quote};

/// `impl<…> trait_path for Type<…> where …`, with `bound` on each type parameter, and `more` bounds.
fn impl_header(
    input: &DeriveInput,
    trait_path: &TokenStream,
    bound: &TokenStream,
    more: &[TokenStream],
) -> TokenStream {
    let mut generics = input.generics.clone();
    let on_parameters = input
        .generics
        .type_params()
        .map(|parameter| &parameter.ident)
        .map(|name| quote!(#name: #bound));
    let predicates = on_parameters
        .chain(more.iter().cloned())
        .map(|predicate| -> WherePredicate { parse_quote!(#predicate) });
    generics.make_where_clause().predicates.extend(predicates);
    let (name, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    quote!(impl #parameters #trait_path for #name #arguments #bounds)
}
