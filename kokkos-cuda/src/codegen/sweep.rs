//! What lets the loads of a `team.reduce` overlap, which a branch at each bounds check would prevent.
//!
//! Vectors that it reads at its own index are prefetched. And if its closure is a plain formula, that is printed
//! once more as a *draft*: a read out of bounds gives zero and sets a flag. Only then does the real one run.

use super::function::{Function, Value};
use kokkos_ir::Type;
use kokkos_ir::syntax::{Expr, Name, Pattern, Statement};

/// A draft copies each element that it reads, so a larger one keeps its branch.
pub(super) const MAX_DRAFTED_BYTES: usize = 32;
const PURE_METHODS: [&str; 8] = [
    "abs", "min", "max", "sqrt", "mul_add", "powi", "conj", "norm_sqr",
];

/// A loop's index, and the captured vectors that it is a subscript of.
pub(super) struct Sweep {
    index: Name,
    pub(super) views: Vec<String>,
}

impl Sweep {
    pub(super) fn of(closure: &Expr) -> Option<Self> {
        let Expr::Closure {
            parameters: [Pattern::Bind { name, .. }],
            ..
        } = closure
        else {
            return None;
        };
        Some(Self {
            index: name,
            views: Vec::new(),
        })
    }

    pub(super) fn note(&mut self, view: Value, subscript: &Expr) {
        let is_captured_vector =
            matches!(view.ty, Type::Span(_, 1)) && view.code.starts_with("bound.");
        let follows = matches!(subscript, Expr::Name(name) if *name == self.index);
        if is_captured_vector && follows && !self.views.contains(&view.code) {
            self.views.push(view.code);
        }
    }
}

/// Whether `expr` has no loop, borrow or atomic, so that it gives the same when it runs again.
fn is_formula(expr: &Expr) -> bool {
    match *expr {
        Expr::Bool(_)
        | Expr::Int { .. }
        | Expr::Float { .. }
        | Expr::Constant(_)
        | Expr::Name(_) => true,
        Expr::Tuple(items) | Expr::Array(items) => items.iter().all(is_formula),
        Expr::Call {
            name, arguments, ..
        } => PURE_METHODS.contains(&name) && arguments.iter().all(is_formula),
        Expr::Field(inner, _)
        | Expr::Cast(inner, _)
        | Expr::Not(inner, _)
        | Expr::Negate(inner, ..) => is_formula(inner),
        Expr::Index {
            base: left,
            index: right,
            ..
        }
        | Expr::Binary(_, left, right, ..) => is_formula(left) && is_formula(right),
        Expr::Block {
            statements,
            tail: Some(tail),
            ..
        } => {
            let is_let = |statement: &Statement| matches!(statement, Statement::Let { value, otherwise: None, .. } if is_formula(value));
            statements.iter().all(is_let) && is_formula(tail)
        }
        _ => false,
    }
}

impl Function<'_> {
    pub(super) fn can_draft(&self, closure: &Expr) -> bool {
        matches!(closure, Expr::Closure { body, .. } if is_formula(body) && !self.has_effects(body))
    }
}
