//! Subscripts with a known bound: literals, and the variables of loops between literals.
//!
//! The launch checks them once. Left in a CPU loop after a store, their checks would keep it scalar.

use super::counting::{Obstacles, plain_variable};
use crate::inspect::{plain_name, strip_parens};
use std::collections::BTreeMap;
use syn::{Expr, ExprForLoop, ExprLit, Ident, Lit, RangeLimits};

#[derive(Default)]
pub(crate) struct LiteralBounds {
    /// The variable of each enclosing loop, and its end.
    loops: Vec<(Ident, usize)>,
    /// By capture and axis, the extent that its subscripts need.
    needs: BTreeMap<(usize, usize), usize>,
}

/// A larger literal might overflow its type, and so be negative.
fn small(expr: &Expr) -> Option<usize> {
    let Expr::Lit(ExprLit {
        lit: Lit::Int(value),
        ..
    }) = strip_parens(expr)
    else {
        return None;
    };
    usize::try_from(value.base10_parse::<i8>().ok()?).ok()
}

fn variable_and_end(each: &mut ExprForLoop) -> Option<(Ident, usize)> {
    let Expr::Range(range) = strip_parens(&each.expr) else {
        return None;
    };
    small(range.start.as_ref()?)?;
    let end =
        small(range.end.as_ref()?)? + usize::from(matches!(range.limits, RangeLimits::Closed(_)));
    let variable = plain_variable(&each.pat)?;
    (!Obstacles::to(variable, &mut each.body).shadows).then(|| (variable.clone(), end))
}

impl LiteralBounds {
    /// Starts the body of `each`, and returns what [`leave`](Self::leave) takes.
    pub(super) fn enter(&mut self, each: &mut ExprForLoop) -> usize {
        let depth = self.loops.len();
        self.loops.extend(variable_and_end(each));
        depth
    }

    pub(super) fn leave(&mut self, depth: usize) {
        self.loops.truncate(depth);
    }

    /// The mask of the axes of `subscripts` that the launch will check on capture number `capture`.
    pub(super) fn axes(&mut self, capture: usize, subscripts: &[&Expr]) -> u8 {
        let mut mask = 0;
        for (subscript, axis) in subscripts.iter().zip(0..u8::BITS as usize) {
            let counted = self
                .loops
                .iter()
                .find(|(variable, _)| plain_name(subscript) == Some(variable));
            if let Some(end) = small(subscript)
                .map(|at| at + 1)
                .or(counted.map(|(_, end)| *end))
            {
                let need = self.needs.entry((capture, axis)).or_default();
                (*need, mask) = (end.max(*need), mask | 1 << axis);
            }
        }
        mask
    }

    /// The extent that each of the first axes of a capture needs.
    pub(crate) fn least_extents(&self, capture: usize) -> Vec<usize> {
        let mut extents = Vec::new();
        for (&(_, axis), &need) in self.needs.range((capture, 0)..(capture + 1, 0)) {
            extents.resize(axis, 0);
            extents.push(need);
        }
        extents
    }
}
