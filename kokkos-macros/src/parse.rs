//! Reads the input of the macros that take a closure, and checks the names in any input.

use crate::emit::generated_name;
use crate::grouping::Parenthesise;
use crate::inspect::{identifiers, strip_parens};
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Error, Expr, Ident, Pat, Result, ReturnType, Token, Type};

/// The input `$crate, #[attributes] |parameters| -> output body`.
pub(crate) struct ClosureInput {
    /// The path of the hidden module of the `kokkos` crate that generated code calls.
    pub(crate) runtime: TokenStream,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) parameters: Vec<Pat>,
    pub(crate) output: ReturnType,
    pub(crate) body: Expr,
}

impl Parse for ClosureInput {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        const EXPECTED: &str = "expected a closure, as in `kernel!(|i| …)`";

        let root: TokenTree = input.parse()?;
        input.parse::<Token![,]>()?;
        refuse_reserved_names(input.cursor().token_stream())?;
        if input.is_empty() {
            return Err(Error::new(Span::call_site(), EXPECTED));
        }
        let mut argument: Expr = input.parse()?;
        Parenthesise.visit_expr_mut(&mut argument);
        input.parse::<Option<Token![,]>>()?;

        match strip_parens(&argument).clone() {
            Expr::Closure(closure) if closure.asyncness.is_none() => Ok(Self {
                runtime: quote!(#root::__private::macros),
                attributes: closure.attrs,
                parameters: closure.inputs.into_iter().collect(),
                output: closure.output,
                body: *closure.body,
            }),
            _ => Err(Error::new_spanned(argument, EXPECTED)),
        }
    }
}

/// The name of the index parameter at `position`, and its type if it has one.
///
/// It accepts `i`, `i: usize` and `_`. The write rule needs an index that keeps its value under one
/// name, so it refuses `mut i`, `ref i` and `(i, j)`.
pub(crate) fn index_parameter(position: usize, pattern: &Pat) -> Result<(Ident, Option<&Type>)> {
    match pattern {
        Pat::Type(typed) => {
            let (name, _) = index_parameter(position, &typed.pat)?;
            Ok((name, Some(&typed.ty)))
        }
        Pat::Wild(_) => Ok((generated_name(&format!("index_{position}")), None)),
        Pat::Ident(binding) if binding.mutability.is_some() => {
            let name = &binding.ident;
            let message =
                format!("a kernel's index cannot be `mut`; copy it with `let mut k = {name};`");
            Err(Error::new_spanned(pattern, message))
        }
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => {
            Ok((binding.ident.clone(), None))
        }
        _ => {
            let message = "a kernel's index is a plain name: `|i|`";
            Err(Error::new_spanned(pattern, message))
        }
    }
}

/// Refuses names that start with `__kokkos`, since the later steps would take them for their own.
pub(crate) fn refuse_reserved_names(tokens: TokenStream) -> Result<()> {
    for name in identifiers(tokens) {
        let text = name.to_string();
        if text.trim_start_matches("r#").starts_with("__kokkos") {
            let message = "names that start with `__kokkos` are reserved";
            return Err(Error::new(name.span(), message));
        }
    }
    Ok(())
}

/// Gives each name one spelling, because the analysis compares names as text. For example, `r#i`
/// becomes `i`, while `r#type` keeps its prefix.
pub(crate) fn normalise_raw_names(tokens: TokenStream) -> TokenStream {
    let mut normalised: Vec<TokenTree> = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Ident(name) => normalised.push(respelled(&name).unwrap_or(name).into()),
            // A rebuilt group loses the spans of its two delimiters, so most groups are left alone.
            TokenTree::Group(group) if needs_respelling(&group) => {
                let mut rebuilt =
                    Group::new(group.delimiter(), normalise_raw_names(group.stream()));
                rebuilt.set_span(group.span());
                normalised.push(rebuilt.into());
            }
            other => normalised.push(other),
        }
    }
    normalised.into_iter().collect()
}

fn needs_respelling(group: &Group) -> bool {
    let names = identifiers(group.stream());
    names.iter().any(|name| respelled(name).is_some())
}

/// The normal spelling of `name`, or `None` if it is sure to have that already.
fn respelled(name: &Ident) -> Option<Ident> {
    let text = name.to_string();
    if text == "gen" {
        return Some(ident_or_raw(&text, name.span()));
    }
    let without_prefix = text.strip_prefix("r#")?;
    Some(ident_or_raw(without_prefix, name.span()))
}

/// The name `text`, with `r#` only if it is a keyword.
pub(crate) fn ident_or_raw(text: &str, span: Span) -> Ident {
    // `gen` is a keyword only in some editions, and `r#gen` is right in all of them.
    let is_keyword = text == "gen" || syn::parse_str::<Ident>(text).is_err();
    if is_keyword {
        Ident::new_raw(text, span)
    } else {
        Ident::new(text, span)
    }
}
