//! Which expressions can change a variable or an element, and so fix the order of those around them.

use super::function::Function;
use kokkos_ir::Callee;
use kokkos_ir::syntax::{Expr, Sequence, Slot, Statement};

impl Function<'_> {
    pub(super) fn has_effects(&self, expr: &Expr) -> bool {
        let any = |exprs: &[&Expr]| exprs.iter().any(|expr| self.has_effects(expr));
        let all_of = |exprs: &[Expr]| exprs.iter().any(|expr| self.has_effects(expr));
        let maybe = |expr: Option<&Expr>| expr.is_some_and(|expr| self.has_effects(expr));
        let is_users =
            |slot: Slot| matches!(self.facts.slots[slot].callee, Some(Callee::Function(..)));
        match *expr {
            Expr::Assign(..) | Expr::Compound(..) | Expr::Invoke(..) => true,
            Expr::Scratch { .. } | Expr::TeamLoop { .. } => true,
            Expr::Call {
                name: "swap" | "map" | "from_fn",
                ..
            } => true,
            Expr::Bool(_)
            | Expr::Int { .. }
            | Expr::Float { .. }
            | Expr::Constant(_)
            | Expr::Name(_) => false,
            Expr::Continue(_) | Expr::Closure { .. } | Expr::EmptyArray(_) => false,
            Expr::Tuple(items) | Expr::Array(items) => all_of(items),
            Expr::Print { arguments, .. } | Expr::Panic { arguments, .. } => all_of(arguments),
            Expr::Call {
                arguments, callee, ..
            } => is_users(callee) || all_of(arguments),
            Expr::Not(operand, slot) | Expr::Negate(operand, slot, _) => {
                is_users(slot) || any(&[operand])
            }
            Expr::Binary(_, left, right, slot, _) => is_users(slot) || any(&[left, right]),
            Expr::Construct { fields, rest, .. } => {
                maybe(rest) || fields.iter().any(|(_, value)| any(&[value]))
            }
            Expr::Repeat { element: inner, .. }
            | Expr::Field(inner, _)
            | Expr::Borrow { place: inner, .. }
            | Expr::Deref(inner)
            | Expr::Cast(inner, _)
            | Expr::Let(_, inner)
            | Expr::Try(inner)
            | Expr::Loop { body: inner, .. } => any(&[inner]),
            Expr::Index {
                base: first,
                index: second,
                ..
            }
            | Expr::Logical(_, first, second)
            | Expr::While {
                condition: first,
                body: second,
                ..
            } => any(&[first, second]),
            Expr::For { over, body, .. } => self.sequence_has_effects(over) || any(&[body]),
            Expr::If {
                condition,
                then,
                otherwise,
            } => any(&[condition, then]) || maybe(otherwise),
            Expr::Match(scrutinee, arms) => {
                any(&[scrutinee]) || arms.iter().any(|arm| maybe(arm.guard) || any(&[arm.body]))
            }
            Expr::Break(_, value) | Expr::Return(value) => maybe(value),
            Expr::Block {
                statements, tail, ..
            } => {
                maybe(tail)
                    || statements.iter().any(|statement| match statement {
                        Statement::Let {
                            value, otherwise, ..
                        } => any(&[value]) || maybe(*otherwise),
                        Statement::Run(expr, _) => any(&[expr]),
                        Statement::Declare(..) => false,
                    })
            }
        }
    }

    fn sequence_has_effects(&self, sequence: &Sequence) -> bool {
        match *sequence {
            Sequence::Range { start, end, .. } => self.has_effects(start) || self.has_effects(end),
            Sequence::Reversed(inner) => self.sequence_has_effects(inner),
            Sequence::Stepped(inner, step, _) => {
                self.sequence_has_effects(inner) || self.has_effects(step)
            }
            Sequence::Array(array) => self.has_effects(array),
        }
    }
}
