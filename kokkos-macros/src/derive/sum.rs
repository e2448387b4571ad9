//! `#[element(sum)]`, which lets the reducer `Sum` add a struct field by field.

use super::impl_header;
use crate::emit::runtime_path;
use crate::hygiene::Twins;
use crate::item;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Fields, Result, parse_quote};

/// Whether `input` has the attribute.
pub(super) fn is_asked_for(input: &DeriveInput) -> Result<bool> {
    let mut is_asked = false;
    for attribute in &input.attrs {
        if attribute.path().is_ident("element") {
            attribute.parse_nested_meta(|option| {
                is_asked = true;
                if option.path.is_ident("sum") {
                    return Ok(());
                }
                Err(option.error("the only option of an element is `#[element(sum)]`"))
            })?;
        }
    }
    Ok(is_asked)
}

/// The impls of `FieldSum` and of `Reducer`.
pub(super) fn impls(input: &DeriveInput, fields: &Fields) -> TokenStream {
    let runtime = runtime_path();
    let field_sum = quote!(#runtime::FieldSum);
    let header = impl_header(input, &field_sum, &field_sum, &[]);
    let members = Vec::from_iter(fields.members());
    let types = Vec::from_iter(fields.iter().map(|field| &field.ty));

    let name = &input.ident;
    let (_, arguments, _) = input.generics.split_for_impl();
    let own = quote!(#name #arguments);
    let mut generics = input.generics.clone();
    generics
        .params
        .push(parse_quote!(__KokkosIndex: #runtime::Position));
    for parameter in input.generics.type_params() {
        let parameter = &parameter.ident;
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(#parameter: #field_sum));
    }
    let (parameters, _, where_clause) = generics.split_for_impl();
    let reducer = quote! {
        impl #parameters #runtime::Reducer<#own, __KokkosIndex> for #runtime::Sum #where_clause {
            type Partial = #own;
            type Output = #own;

            fn identity(&self) -> #own {
                <#own as #field_sum>::NO_TERMS
            }

            fn lift(&self, __value: #own, _: __KokkosIndex) -> #own {
                __value
            }

            fn join(&self, __left: #own, __right: #own) -> #own {
                <#own as #field_sum>::kokkos_plus(__left, __right)
            }

            fn finish(&self, __total: #own) -> #own {
                __total
            }
        }
    };
    let reducer = item::mark(reducer, &Twins::default());
    quote! {
        #header {
            const NO_TERMS: Self = Self { #(#members: <#types as #field_sum>::NO_TERMS),* };

            #[inline(always)]
            fn kokkos_plus(self, other: Self) -> Self {
                Self { #(#members: <#types as #field_sum>::kokkos_plus(self.#members, other.#members)),* }
            }
        }

        #reducer
    }
}
