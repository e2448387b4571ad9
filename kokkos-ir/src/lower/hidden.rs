//! The functions that only our own library calls, for what generic Rust cannot say.

use super::Flow;
use super::body::Body;
use super::term::Term;
use crate::Type;
use crate::program::{Arithmetic, Operation, Value};
use crate::syntax::Expr;

impl Body<'_> {
    /// Lowers a call of `name`, if it is one of them.
    pub(super) fn hidden_function(
        &mut self,
        name: &str,
        arguments: &[Expr],
        result: &Type,
    ) -> Flow<Option<Value>> {
        let Some(name) = name.strip_prefix("kokkos_") else {
            return Ok(None);
        };
        let operand = self.operand(&arguments[0])?;
        let value = match name {
            "owned" => operand,
            "bits" | "from_bits" => self.cast(operand, result)?,
            // A record becomes the tuple of its fields, or the reverse.
            "fields" | "from_fields" => self.with_same_parts(operand, result),
            "plus" => {
                let other = self.operand(&arguments[1])?;
                self.sum_of_numbers(self.temporary(operand), self.temporary(other))
            }
            _ => unreachable!("no other such name has a built-in shadow"),
        };
        Ok(Some(value))
    }

    /// Adds two values number by number. Integers wrap around.
    fn sum_of_numbers(&mut self, left: Term, right: Term) -> Value {
        if left.ty.is_primitive() {
            let left = self.load(left);
            let right = self.load(right);
            return self.arithmetic(Arithmetic::Add, left, right);
        }
        let mut sums = Vec::new();
        for (left, right) in left.parts().into_iter().zip(right.parts()) {
            sums.push(self.sum_of_numbers(left, right));
        }
        self.define(left.ty, Operation::Aggregate(sums))
    }
}
