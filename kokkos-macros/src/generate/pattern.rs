//! Patterns.

use super::translate::{optional, unsupported};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, Pat, Result};

/// Translates `source`, and pushes the names that it binds.
pub(super) fn pattern(source: &Pat, names: &mut Vec<Ident>) -> Result<TokenStream> {
    Ok(match source {
        Pat::Wild(_) => quote!(Pattern::Ignore),
        Pat::Paren(inner) => pattern(&inner.pat, names)?,
        Pat::Type(typed) => pattern(&typed.pat, names)?,
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => {
            names.push(binding.ident.clone());
            let name = binding.ident.to_string();
            quote!(Pattern::Bind(#name))
        }
        Pat::Reference(reference) => {
            let inner = pattern(&reference.pat, names)?;
            quote!(Pattern::Deref(&#inner))
        }
        Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }) => {
            let is_rest = |item: &Pat| matches!(item, Pat::Rest(_));
            let rest = optional(elems.iter().position(is_rest));
            let items = elems.iter().filter(|item| !is_rest(item)).map(|item| pattern(item, names));
            let items = items.collect::<Result<Vec<_>>>()?;
            quote!(Pattern::Sequence { items: &[#(#items),*], rest: #rest })
        }
        _ => return unsupported(source, "this pattern", "bind a name, a tuple or an array"),
    })
}
