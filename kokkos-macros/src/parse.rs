//! The input of `kernel!` and its kin.

use crate::grouping::Parenthesise;
use crate::inspect::{identifiers, strip_parens};
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Error, Expr, Ident, Pat, Result, ReturnType, Token, Type};

pub(crate) struct ClosureInput {
    /// The module of the `kokkos` crate that holds the plumbing.
    pub(crate) runtime: TokenStream,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) parameters: Vec<Pat>,
    pub(crate) output: ReturnType,
    pub(crate) body: Expr,
}

impl Parse for ClosureInput {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let root: TokenTree = input.parse()?;
        input.parse::<Token![,]>()?;
        refuse_reserved_names(input.cursor().token_stream())?;
        let expected = "expected a closure, as in `kernel!(|i| …)`";
        if input.is_empty() {
            return Err(Error::new(Span::call_site(), expected));
        }
        let mut written: Expr = input.parse()?;
        Parenthesise.visit_expr_mut(&mut written);
        input.parse::<Option<Token![,]>>()?;
        match strip_parens(&written).clone() {
            Expr::Closure(closure) if closure.asyncness.is_none() => Ok(Self {
                runtime: quote!(#root::__private::macros),
                attributes: closure.attrs,
                parameters: closure.inputs.into_iter().collect(),
                output: closure.output,
                body: *closure.body,
            }),
            _ => Err(Error::new_spanned(written, expected)),
        }
    }
}

/// Gives each name one spelling, as the analysis compares them as text: `r#i` is `i`.
pub(crate) fn normalise_raw_names(tokens: TokenStream) -> TokenStream {
    let respelled = |name: &Ident| match name.to_string().as_str() {
        "gen" => Some(ident_or_raw("gen", name.span())),
        text => text
            .strip_prefix("r#")
            .map(|plain| ident_or_raw(plain, name.span())),
    };
    // A group that is made again loses the spans of its delimiters.
    let changes = |group: &Group| {
        identifiers(group.stream())
            .iter()
            .any(|name| respelled(name).is_some())
    };
    let each = tokens.into_iter().map(|token| match token {
        TokenTree::Ident(name) => respelled(&name).unwrap_or(name).into(),
        TokenTree::Group(group) if changes(&group) => {
            let mut changed = Group::new(group.delimiter(), normalise_raw_names(group.stream()));
            changed.set_span(group.span());
            changed.into()
        }
        other => other,
    });
    each.collect()
}

/// The name `text`, with `r#` only if it is a keyword. `gen` is one in some editions.
pub(crate) fn ident_or_raw(text: &str, span: Span) -> Ident {
    let is_keyword = text == "gen" || syn::parse_str::<Ident>(text).is_err();
    if is_keyword {
        Ident::new_raw(text, span)
    } else {
        Ident::new(text, span)
    }
}

/// Such a name could stand in for a generated one.
pub(crate) fn refuse_reserved_names(tokens: TokenStream) -> Result<()> {
    tokens.into_iter().try_for_each(|token| match token {
        TokenTree::Group(group) => refuse_reserved_names(group.stream()),
        TokenTree::Ident(name)
            if name
                .to_string()
                .trim_start_matches("r#")
                .starts_with("__kokkos") =>
        {
            Err(Error::new(
                name.span(),
                "names that start with `__kokkos` are reserved",
            ))
        }
        _ => Ok(()),
    })
}

/// The name of a kernel's index parameter, and its type if it has one.
pub(crate) fn index_parameter(
    (position, pattern): (usize, &Pat),
) -> Result<(Ident, Option<&Type>)> {
    let name = match pattern {
        Pat::Type(typed) => {
            return Ok((index_parameter((position, &typed.pat))?.0, Some(&typed.ty)));
        }
        Pat::Wild(_) => Ident::new(&format!("__kokkos_index_{position}"), Span::mixed_site()),
        Pat::Ident(binding) if binding.mutability.is_some() => {
            let name = &binding.ident;
            let message =
                format!("a kernel's index cannot be `mut`; copy it with `let mut k = {name};`");
            return Err(Error::new_spanned(pattern, message));
        }
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => {
            binding.ident.clone()
        }
        _ => {
            return Err(Error::new_spanned(
                pattern,
                "a kernel's index is a plain name: `|i|`",
            ));
        }
    };
    Ok((name, None))
}
