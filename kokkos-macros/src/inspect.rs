//! Small questions about syntax.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Expr, Ident};

/// Looks through parentheses, and the invisible ones of `macro_rules!`.
pub(crate) fn strip_parens(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => strip_parens(&inner.expr),
        Expr::Group(inner) => strip_parens(&inner.expr),
        _ => expr,
    }
}

/// The name that `expr` is, if it is just a name.
pub(crate) fn plain_name(expr: &Expr) -> Option<&Ident> {
    match strip_parens(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// Whether Rust's conventions make this a constant, a variant or a type.
pub(crate) fn is_capitalised(name: &Ident) -> bool {
    name.to_string()
        .trim_start_matches('_')
        .starts_with(char::is_uppercase)
}

/// Every identifier in `tokens`, in order.
pub(crate) fn identifiers(tokens: TokenStream) -> Vec<Ident> {
    let each = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Group(group) => identifiers(group.stream()),
        TokenTree::Ident(name) => vec![name],
        _ => Vec::new(),
    });
    each.collect()
}

pub(crate) fn has_attribute(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => has_attribute(group.stream()),
        TokenTree::Punct(mark) => mark.as_char() == '#',
        _ => false,
    })
}

/// The last name in the path `callee`.
pub(crate) fn last_name(callee: &Expr) -> Option<&Ident> {
    if let Expr::Path(path) = strip_parens(callee) {
        path.path.segments.last().map(|last| &last.ident)
    } else {
        None
    }
}
