//! Small pieces of code that several parts of the macros emit.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// The plumbing's module, for attributes and derives, which have no `$crate`.
pub(crate) fn runtime_path() -> TokenStream {
    let name = if let Ok(FoundCrate::Name(name)) = crate_name("kokkos") {
        name
    } else {
        "kokkos".into()
    };
    let name = Ident::new(&name, Span::call_site());
    quote!(::#name::__private::macros)
}

pub(crate) fn generated_name(name: &str) -> Ident {
    Ident::new(&format!("__kokkos_{name}"), Span::mixed_site())
}

/// Silences lints on a probe, since the real body has had them.
pub(crate) fn allow_all_lints() -> TokenStream {
    quote! {
        #[allow(warnings, unused, overflowing_literals, arithmetic_overflow, unconditional_panic)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}

/// `body` where rustc checks its types but not its borrows.
pub(crate) fn never_run(body: impl ToTokens) -> TokenStream {
    quote!({ loop {}; #body })
}

/// The line of `span`, as a panic there would report it.
pub(crate) fn line_of(span: Span) -> TokenStream {
    quote_spanned!(span=> ::core::line!())
}

pub(crate) fn option_tokens(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}
