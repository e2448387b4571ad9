//! Recognises subscripts that follow the kernel's index.

use crate::inspect::{plain_name, strip_parens};
use syn::{BinOp, Expr, ExprLit, Ident, Lit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subscript {
    /// The index parameter at this position, and nothing else.
    Bare(usize),
    /// An index parameter plus a literal.
    Shifted(usize, i32),
    Other,
}

/// One subscript per axis of `index`. Index parameters cannot be shadowed, so their names suffice.
pub(crate) fn subscripts(index: &Expr, indices: &[Ident]) -> Vec<Subscript> {
    by_axis(index)
        .into_iter()
        .map(|expr| subscript(expr, indices).unwrap_or(Subscript::Other))
        .collect()
}

/// The expression on each axis of `index`.
pub(crate) fn by_axis(index: &Expr) -> Vec<&Expr> {
    match strip_parens(index) {
        Expr::Array(array) => array.elems.iter().collect(),
        Expr::Tuple(tuple) => tuple.elems.iter().collect(),
        single => vec![single],
    }
}

fn subscript(expr: &Expr, indices: &[Ident]) -> Option<Subscript> {
    let parameter = |expr: &Expr| {
        plain_name(expr).and_then(|name| indices.iter().position(|index| index == name))
    };
    let literal = |expr: &Expr| match strip_parens(expr) {
        Expr::Lit(ExprLit {
            lit: Lit::Int(value),
            ..
        }) => value.base10_parse::<i32>().ok(),
        _ => None,
    };
    let Expr::Binary(binary) = strip_parens(expr) else {
        return parameter(expr).map(Subscript::Bare);
    };
    let (left, right) = (&*binary.left, &*binary.right);
    let (index, offset) = match binary.op {
        BinOp::Add(_) => parameter(left)
            .zip(literal(right))
            .or_else(|| parameter(right).zip(literal(left)))?,
        BinOp::Sub(_) => (parameter(left)?, literal(right)?.checked_neg()?),
        _ => return None,
    };
    Some(Subscript::Shifted(index, offset))
}
