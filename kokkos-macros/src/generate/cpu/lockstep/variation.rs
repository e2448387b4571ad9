//! How a value differs from one lane to the next. In a kernel `|j, i|`:
//!
//! | The expression | Its variation |
//! |---|---|
//! | `3`, `n / 2`, `j + 1`, `start[j]` | `Uniform` |
//! | `i`, `j * n + i - 1` | `Consecutive` |
//! | `2 * i`, `x[i]`, `f(j)`, any mutable variable | `Varying` |
//!
//! The first two are also free of effects, so the form may compute them as often as it likes. A
//! user's operator could print, but the launch then keeps the kernel out of the fast loop.

use super::contents::bindings;
use crate::analyse::{CaptureTable, Write};
use crate::inspect::{is_compound_assignment, strip_parens};
use crate::predict::without_prediction;
use kokkos_ir::analyse::REPEATED_METHODS;
use syn::{BinOp, Expr, Ident, Local, Pat, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variation {
    /// All lanes have the same value.
    Uniform,
    /// Each lane has one more than the lane before.
    Consecutive,
    Varying,
}

use Variation::{Consecutive, Uniform, Varying};

/// The variation of the variables at one point of a body.
#[derive(Clone)]
pub(super) struct Variations<'a> {
    pub(super) captures: &'a CaptureTable,
    /// The variables in the order of their declarations. All other names are from outside the body,
    /// and so are uniform.
    variables: Vec<(Ident, Variation)>,
}

impl<'a> Variations<'a> {
    /// Those at the start of a body whose lanes lie along `lane_index`.
    pub(super) fn new(captures: &'a CaptureTable, lane_index: &Ident) -> Self {
        Self {
            captures,
            variables: vec![(lane_index.clone(), Consecutive)],
        }
    }

    /// Declares the variables of `pattern`. Returns whether none of them is varying.
    pub(super) fn bind(&mut self, pattern: &Pat, variation: Variation) -> bool {
        let bindings = bindings(pattern);
        let may_change = bindings
            .iter()
            .any(|binding| binding.mutability.is_some() || binding.by_ref.is_some());
        let variation = if may_change { Varying } else { variation };
        for binding in bindings {
            self.variables.push((binding.ident, variation));
        }
        variation != Varying
    }

    /// As [`bind`](Self::bind), for a `let`.
    pub(super) fn declare(&mut self, local: &Local) -> bool {
        let variation = match &local.init {
            Some(init) if init.diverge.is_none() => self.of(&init.expr),
            _ => Varying,
        };
        self.bind(&local.pat, variation)
    }

    pub(super) fn of(&self, expr: &Expr) -> Variation {
        match strip_parens(without_prediction(expr)) {
            Expr::Lit(_) => Uniform,
            Expr::Path(path) => match path.path.get_ident() {
                Some(name) => self.of_name(name),
                None => Uniform,
            },
            Expr::Binary(binary) if !is_compound_assignment(&binary.op) => {
                match (self.of(&binary.left), binary.op, self.of(&binary.right)) {
                    (Uniform, _, Uniform) => Uniform,
                    (Consecutive, BinOp::Add(_) | BinOp::Sub(_), Uniform) => Consecutive,
                    (Uniform, BinOp::Add(_), Consecutive) => Consecutive,
                    _ => Varying,
                }
            }
            Expr::Cast(cast) if is_integer(&cast.ty) => self.of(&cast.expr),
            Expr::Cast(cast) => self.uniform_if([&*cast.expr]),
            Expr::Unary(unary) => self.uniform_if([&*unary.expr]),
            Expr::Field(field) => self.uniform_if([&*field.base]),
            Expr::Range(range) => self.uniform_if(
                range
                    .start
                    .as_deref()
                    .into_iter()
                    .chain(range.end.as_deref()),
            ),
            // These count as the least regular of their items.
            Expr::Array(array) => self.of_all(&array.elems),
            Expr::Tuple(tuple) => self.of_all(&tuple.elems),
            Expr::Index(site) => match self.captures.named_by(&site.expr) {
                Some(view) if view.write() == Write::Never => self.uniform_if([&*site.index]),
                _ => Varying,
            },
            Expr::MethodCall(call) if REPEATED_METHODS.iter().any(|name| call.method == name) => {
                self.uniform_if(std::iter::once(&*call.receiver).chain(&call.args))
            }
            _ => Varying,
        }
    }

    fn of_name(&self, name: &Ident) -> Variation {
        let variable = self.variables.iter().rfind(|(known, _)| known == name);
        variable.map_or(Uniform, |&(_, variation)| variation)
    }

    fn of_all<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Variation {
        let variations = exprs.into_iter().map(|expr| self.of(expr));
        variations.max().unwrap_or(Uniform)
    }

    fn uniform_if<'e>(&self, operands: impl IntoIterator<Item = &'e Expr>) -> Variation {
        match self.of_all(operands) {
            Uniform => Uniform,
            Consecutive | Varying => Varying,
        }
    }
}

fn is_integer(ty: &Type) -> bool {
    let Type::Path(path) = ty else {
        return false;
    };
    let name = path.path.get_ident();
    name.is_some_and(|name| name.to_string().starts_with(['i', 'u']))
}
