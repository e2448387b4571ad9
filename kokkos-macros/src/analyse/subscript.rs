//! Recognises the subscripts that follow an index. In a kernel `|i, j|`:
//!
//! | The subscript | Its class |
//! |---|---|
//! | `i`, `(i)` | `Bare(0)` |
//! | `j + 2`, `2 + j` | `Shifted(1, 2)` |
//! | `i - 1` | `Shifted(0, -1)` |
//! | `i + k`, `1 - i`, `i + 1 + 1`, `i as usize`, `3` | `Other` |
//!
//! The write rule needs bare subscripts. Ordering works out what a launch reaches from the bare and
//! the shifted ones.

use crate::inspect::{plain_name, strip_parens};
use syn::{BinOp, Expr, ExprLit, Ident, Lit};

/// The most axes that a view can have. A set of axes therefore fits in a `u8`, with a bit for each.
pub(crate) const MAX_AXES: usize = u8::BITS as usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subscript {
    /// The index parameter at this position, and nothing else.
    Bare(usize),
    /// The index parameter at this position, plus this literal.
    Shifted(usize, i32),
    Other,
}

/// Classifies each axis of `index`, which is what stands between the brackets of `x[…]`.
///
/// The walk refuses a body that shadows one of its `indices`, so comparing names is enough.
pub(crate) fn subscripts(index: &Expr, indices: &[Ident]) -> Vec<Subscript> {
    by_axis(index)
        .into_iter()
        .map(|expr| classify(expr, indices).unwrap_or(Subscript::Other))
        .collect()
}

/// Whether a subscript of `index` is one of `indices`, perhaps with a literal added.
pub(crate) fn follows_an_index(index: &Expr, indices: &[Ident]) -> bool {
    let classes = subscripts(index, indices);
    classes.iter().any(|class| *class != Subscript::Other)
}

/// Whether a subscript of `index` has a product with one of `indices`, as `2 * i + 1` does.
pub(super) fn scales_an_index(index: &Expr, indices: &[Ident]) -> bool {
    by_axis(index).into_iter().any(|subscript| {
        let Expr::Binary(binary) = strip_parens(subscript) else {
            return false;
        };
        let is_product = matches!(binary.op, BinOp::Mul(_));
        [&binary.left, &binary.right].into_iter().any(|operand| {
            let is_index = index_position(operand, indices).is_some();
            (is_product && is_index) || scales_an_index(operand, indices)
        })
    })
}

/// The expression on each axis of `index`, which has the form `[a, b]`, `(a, b)` or `a`.
pub(crate) fn by_axis(index: &Expr) -> Vec<&Expr> {
    match strip_parens(index) {
        Expr::Array(array) => array.elems.iter().collect(),
        Expr::Tuple(tuple) => tuple.elems.iter().collect(),
        single => vec![single],
    }
}

fn classify(expr: &Expr, indices: &[Ident]) -> Option<Subscript> {
    let Expr::Binary(binary) = strip_parens(expr) else {
        return index_position(expr, indices).map(Subscript::Bare);
    };
    if let Some(position) = index_position(&binary.left, indices) {
        let literal = integer_literal(&binary.right)?;
        return match binary.op {
            BinOp::Add(_) => Some(Subscript::Shifted(position, literal)),
            BinOp::Sub(_) => Some(Subscript::Shifted(position, literal.checked_neg()?)),
            _ => None,
        };
    }
    // Only in a sum may the index come second.
    let position = index_position(&binary.right, indices)?;
    let literal = integer_literal(&binary.left)?;
    match binary.op {
        BinOp::Add(_) => Some(Subscript::Shifted(position, literal)),
        _ => None,
    }
}

/// Which of `indices` the expression is, if it is one of them.
fn index_position(expr: &Expr, indices: &[Ident]) -> Option<usize> {
    let name = plain_name(expr)?;
    indices.iter().position(|index| index == name)
}

fn integer_literal(expr: &Expr) -> Option<i32> {
    match strip_parens(expr) {
        Expr::Lit(ExprLit {
            lit: Lit::Int(value),
            ..
        }) => value.base10_parse().ok(),
        _ => None,
    }
}
