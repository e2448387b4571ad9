//! Small questions about syntax.

use proc_macro2::{TokenStream, TokenTree};
use syn::{BinOp, Expr, Ident};

/// Looks through parentheses, and through the invisible ones of `macro_rules!`.
pub(crate) fn strip_parens(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => strip_parens(&inner.expr),
        Expr::Group(inner) => strip_parens(&inner.expr),
        _ => expr,
    }
}

/// The name in `expr`, if it is only a name. That holds for `x` and `(x)`, but not for `a::x`.
pub(crate) fn plain_name(expr: &Expr) -> Option<&Ident> {
    match strip_parens(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The last name in `expr`, if that is a path. For `f64::sqrt` it is `sqrt`.
pub(crate) fn last_name(expr: &Expr) -> Option<&Ident> {
    let Expr::Path(path) = strip_parens(expr) else {
        return None;
    };
    let last = path.path.segments.last()?;
    Some(&last.ident)
}

/// Whether Rust's conventions make this a constant, a variant or a type.
pub(crate) fn is_capitalised(name: &Ident) -> bool {
    name.to_string()
        .trim_start_matches('_')
        .starts_with(char::is_uppercase)
}

/// Every identifier in `tokens`, in order.
pub(crate) fn identifiers(tokens: TokenStream) -> Vec<Ident> {
    let mut names = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Group(group) => names.extend(identifiers(group.stream())),
            TokenTree::Ident(name) => names.push(name),
            TokenTree::Punct(_) | TokenTree::Literal(_) => {}
        }
    }
    names
}

/// Whether there is an attribute anywhere in `tokens`.
pub(crate) fn has_attribute(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => has_attribute(group.stream()),
        TokenTree::Punct(punct) => punct.as_char() == '#',
        _ => false,
    })
}

/// Whether `op` also assigns to its left side, as `+=` does.
pub(crate) fn is_compound_assignment(op: &BinOp) -> bool {
    matches!(
        op,
        BinOp::AddAssign(_)
            | BinOp::SubAssign(_)
            | BinOp::MulAssign(_)
            | BinOp::DivAssign(_)
            | BinOp::RemAssign(_)
            | BinOp::BitAndAssign(_)
            | BinOp::BitOrAssign(_)
            | BinOp::BitXorAssign(_)
            | BinOp::ShlAssign(_)
            | BinOp::ShrAssign(_)
    )
}

/// Whether `op` is `+`, `-`, `*` or `/`.
pub(crate) fn is_arithmetic(op: &BinOp) -> bool {
    matches!(
        op,
        BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_)
    )
}
