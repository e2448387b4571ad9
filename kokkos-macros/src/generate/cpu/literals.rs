//! Subscripts with a known bound: literals, and the variables of loops between literals.
//!
//! The launch checks them once. Left in a CPU loop after a store, their checks would keep it
//! scalar.
//!
//! ```text
//! x[[i, 2]]                       Needs an extent of 3 on axis 1.
//! for k in 0..4 { x[[k, i]] }     Needs an extent of 4 on axis 0.
//! x[[i, 200]], x[[i, N]]          Keep their checks.
//! ```

use super::loops::stable_variable;
use crate::analyse::MAX_AXES;
use crate::inspect::{plain_name, strip_parens};
use std::collections::BTreeMap;
use syn::{Expr, ExprForLoop, ExprLit, Ident, Lit, RangeLimits};

/// The extents that a body's views must have, for its literal subscripts to be in bounds.
#[derive(Default)]
pub(crate) struct LiteralBounds {
    /// The loops between literals that enclose the present expression.
    loops: Vec<LiteralLoop>,
    /// For the number of a capture, the extent that each of its first axes needs.
    least_extents: BTreeMap<usize, Vec<usize>>,
}

struct LiteralLoop {
    variable: Ident,
    /// One more than the variable's last value.
    end: usize,
}

impl LiteralLoop {
    fn of(for_loop: &mut ExprForLoop) -> Option<Self> {
        let Expr::Range(range) = strip_parens(&for_loop.expr) else {
            return None;
        };
        // The start must be a literal too, which shows that it is not negative.
        small_literal(range.start.as_ref()?)?;
        let mut end = small_literal(range.end.as_ref()?)?;
        if matches!(range.limits, RangeLimits::Closed(_)) {
            end += 1;
        }
        let variable = stable_variable(for_loop)?;
        Some(Self { variable, end })
    }
}

/// The value of `expr`, if it is a literal that fits in every integer type. The macro does not know
/// the type, and a larger literal might overflow it and so be negative.
fn small_literal(expr: &Expr) -> Option<usize> {
    let Expr::Lit(ExprLit {
        lit: Lit::Int(literal),
        ..
    }) = strip_parens(expr)
    else {
        return None;
    };
    let value: i8 = literal.base10_parse().ok()?;
    usize::try_from(value).ok()
}

impl LiteralBounds {
    /// Starts the body of `for_loop`, and returns what [`Self::leave_loop`] takes at its end.
    pub(super) fn enter_loop(&mut self, for_loop: &mut ExprForLoop) -> usize {
        let depth = self.loops.len();
        if let Some(literal_loop) = LiteralLoop::of(for_loop) {
            self.loops.push(literal_loop);
        }
        depth
    }

    pub(super) fn leave_loop(&mut self, depth: usize) {
        self.loops.truncate(depth);
    }

    /// Has the launch take over the checks of those `subscripts` that have a known bound, on the
    /// capture with this number. It returns the mask of their axes.
    pub(super) fn take_over(&mut self, capture: usize, subscripts: &[&Expr]) -> u8 {
        let mut mask = 0;
        for (axis, subscript) in subscripts.iter().enumerate().take(MAX_AXES) {
            let Some(needed) = self.extent_needed_by(subscript) else {
                continue;
            };
            let extents = self.least_extents.entry(capture).or_default();
            if extents.len() <= axis {
                extents.resize(axis + 1, 0);
            }
            extents[axis] = extents[axis].max(needed);
            mask |= 1 << axis;
        }
        mask
    }

    fn extent_needed_by(&self, subscript: &Expr) -> Option<usize> {
        if let Some(value) = small_literal(subscript) {
            return Some(value + 1);
        }
        let name = plain_name(subscript)?;
        let literal_loop = self.loops.iter().find(|around| around.variable == *name)?;
        Some(literal_loop.end)
    }

    /// The extent that each of the first axes of the capture with this number needs.
    pub(crate) fn least_extents(&self, capture: usize) -> &[usize] {
        self.least_extents.get(&capture).map_or(&[], Vec::as_slice)
    }
}
