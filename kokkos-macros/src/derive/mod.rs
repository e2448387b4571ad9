//! `#[derive(Element)]` and `#[derive(Capture)]`.

mod capture;
mod element;
mod sum;

pub(crate) use capture::capture;
pub(crate) use element::element;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, parse_quote};

/// The tokens `impl<…> trait_path for Type<…> where …`. The `where` clause has the type's own
/// bounds, then `parameter_bound` on each type parameter, and then `more_bounds`.
fn impl_header(
    input: &DeriveInput,
    trait_path: &TokenStream,
    parameter_bound: &TokenStream,
    more_bounds: &[TokenStream],
) -> TokenStream {
    let mut generics = input.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    for parameter in input.generics.type_params() {
        let name = &parameter.ident;
        predicates.push(parse_quote!(#name: #parameter_bound));
    }
    for bound in more_bounds {
        predicates.push(parse_quote!(#bound));
    }

    let name = &input.ident;
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    quote!(impl #parameters #trait_path for #name #arguments #where_clause)
}
