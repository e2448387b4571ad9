//! Comparisons. The IR has them only for numbers and `bool`s.

use super::Flow;
use super::body::Body;
use super::control::TargetKind;
use super::term::Term;
use crate::Type;
use crate::intrinsics::Family;
use crate::program::{Arithmetic, Comparison, Operation, Statement, Value};
use crate::syntax::Expr;

impl Body<'_> {
    pub(super) fn compare_primitives(
        &mut self,
        comparison: Comparison,
        left: Value,
        right: Value,
    ) -> Value {
        self.define(Type::Bool, Operation::Compare(comparison, left, right))
    }

    /// Compares as a derived `PartialOrd` does: by the first parts that differ.
    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        left: Term,
        right: Term,
    ) -> Flow<Value> {
        let left = self.dereference(left);
        let right = self.dereference(right);
        if left.ty.is_primitive() {
            let left = self.load(left);
            let right = self.load(right);
            return Ok(self.compare_primitives(comparison, left, right));
        }
        self.scope(TargetKind::Hidden, |this, end| {
            this.leave_at_difference(comparison, left, right, end)?;
            let allows_equal =
                matches!(comparison, Comparison::Eq | Comparison::Le | Comparison::Ge);
            Ok(this.boolean(allows_equal))
        })
    }

    /// If `left` and `right` differ, jumps to the target `end` with the result of the comparison.
    fn leave_at_difference(
        &mut self,
        comparison: Comparison,
        left: Term,
        right: Term,
        end: usize,
    ) -> Flow<()> {
        let left = self.dereference(left);
        let right = self.dereference(right);
        if left.ty.is_primitive() {
            let left = self.load(left);
            let right = self.load(right);
            let differ = self.compare_primitives(Comparison::Ne, left, right);
            return self.only_if(differ, |this| {
                let result = this.compare_primitives(comparison, left, right);
                this.jump(end, result)
            });
        }
        if Family::Option.contains(&left.ty) {
            // The value of a `None` is zero, so a reference in it must not be followed.
            self.leave_at_difference(comparison, left.part(0), right.part(0), end)?;
            let (is_some, payload) = self.open_option(&left);
            return self.only_if(is_some, |this| {
                this.leave_at_difference(comparison, payload, right.part(1), end)
            });
        }
        // The fields of an enum's other variants are zero on both sides.
        for (left, right) in left.parts().into_iter().zip(right.parts()) {
            self.leave_at_difference(comparison, left, right, end)?;
        }
        Ok(())
    }

    /// Runs what `inside` lowers if `condition` holds.
    pub(super) fn only_if(
        &mut self,
        condition: Value,
        inside: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let then = self.block_of(inside)?;
        self.emit(Statement::If {
            condition,
            then,
            otherwise: Vec::new(),
        });
        Ok(())
    }

    /// `==` on two values of an enum with no fields, which holds for these `pairs` of tags.
    pub(super) fn variants_are_equal(
        &mut self,
        operands: &[&Expr],
        pairs: &[[usize; 2]],
    ) -> Flow<Value> {
        let left = self.operand(operands[0])?;
        let left = self.temporary(left);
        let right = self.operand(operands[1])?;
        let right = self.temporary(right);
        let variants = match &left.ty {
            Type::Record(record) => record.variants.len(),
            _ => 0,
        };
        let is_derived = pairs
            .iter()
            .copied()
            .eq((0..variants).map(|tag| [tag, tag]));
        if is_derived {
            let left = self.tag_of(&left);
            let right = self.tag_of(&right);
            return Ok(self.compare_primitives(Comparison::Eq, left, right));
        }
        let mut are_equal = self.boolean(false);
        for &[left_tag, right_tag] in pairs {
            let left_fits = self.has_tag(&left, left_tag);
            let right_fits = self.has_tag(&right, right_tag);
            let both_fit = self.arithmetic(Arithmetic::BitAnd, left_fits, right_fits);
            are_equal = self.arithmetic(Arithmetic::BitOr, are_equal, both_fit);
        }
        Ok(are_equal)
    }
}
