//! Small pieces of code that several parts of the macros emit.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};

/// The path of the *runtime*: the hidden module of the `kokkos` crate that generated code calls.
///
/// Attributes and derives have no `$crate`, so this looks up what the user's manifest calls it.
pub(crate) fn runtime_path() -> TokenStream {
    let name = match crate_name("kokkos") {
        Ok(FoundCrate::Name(name)) => name,
        Ok(FoundCrate::Itself) | Err(_) => "kokkos".into(),
    };
    let name = Ident::new(&name, Span::call_site());
    quote!(::#name::__private::macros)
}

/// The variable `__kokkos_{name}`, which hygiene hides from the user's code.
pub(crate) fn generated_name(name: &str) -> Ident {
    Ident::new(&format!("__kokkos_{name}"), Span::mixed_site())
}

/// Attributes that silence every lint. They go on copies of a body, such as the probe, so that the
/// user sees each warning once.
pub(crate) fn allow_all_lints() -> TokenStream {
    quote! {
        #[allow(warnings, unused, overflowing_literals, arithmetic_overflow, unconditional_panic)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}

/// Puts `body` behind an endless loop. rustc checks the types of such code, but not its borrows.
pub(crate) fn never_run(body: impl ToTokens) -> TokenStream {
    quote!({
        loop {};
        #body
    })
}

/// An expression for the line of `span`, as a panic there would report it.
pub(crate) fn line_of(span: Span) -> TokenStream {
    quote_spanned!(span=> ::core::line!())
}

/// The expression `Some(value)` or `None`. By itself, `quote!` would write `value` or nothing.
pub(crate) fn option_tokens(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

/// The same `tokens`, but errors that involve them are reported `at` the user's code.
pub(crate) fn located_at(tokens: TokenStream, at: Span) -> TokenStream {
    let mut located = TokenStream::new();
    for mut token in tokens {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), located_at(group.stream(), at)).into();
        }
        token.set_span(token.span().located_at(at));
        located.extend([token]);
    }
    located
}

/// The name of the shadow of `method`. rustc quotes it where a method is not marked.
pub(crate) fn shadow_name(method: &Ident) -> Ident {
    format_ident!("{}_marked_kokkos_function", method, span = method.span())
}
