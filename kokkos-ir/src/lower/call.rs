//! Calls of the user's own functions and operators.

use super::body::Body;
use super::module::Signature;
use super::term::Access;
use super::{Flow, unsupported};
use crate::program::{Operation, Value};
use crate::syntax::{Expr, Line, Slot};
use crate::{Callee, Type};

impl Body<'_> {
    /// Applies the operator at `slot`. If that is built in, this lowers nothing and gives `None`.
    pub(super) fn user_call(
        &mut self,
        slot: Slot,
        arguments: &[&Expr],
        line: Line,
    ) -> Flow<Option<Value>> {
        self.named_call(slot, arguments, true, line)
    }

    /// The same for any call. The probe has made sure which function an operator or a free function
    /// means, so those are certain.
    pub(super) fn named_call(
        &mut self,
        slot: Slot,
        arguments: &[&Expr],
        is_certain: bool,
        line: Line,
    ) -> Flow<Option<Value>> {
        let result = match self.callee(slot) {
            Some(Callee::Function(key, describe)) => {
                let marked = self.module.marked(key, describe);
                if marked.is_inlined() {
                    return self
                        .inlined_call(&marked, arguments, is_certain, line)
                        .map(Some);
                }
                let signature = self.module.function(&marked)?;
                let arguments = self.arguments(&signature, arguments, is_certain)?;
                let result = self.call(signature, arguments);
                if !is_certain {
                    self.function.doubts.results.push(result);
                }
                result
            }
            Some(Callee::Equality(pairs)) => {
                // The user's `eq` has been asked once, and might answer differently the next time.
                let result = self.variants_are_equal(arguments, &pairs())?;
                self.function.doubts.results.push(result);
                result
            }
            Some(Callee::Constant(evaluate)) => {
                let constant = self.constant(&evaluate());
                self.load(constant)
            }
            Some(Callee::Unmarked(path)) => {
                return unsupported(format!(
                    "a call of `{path}`, which hides a marked function; mark it too, or rename it"
                ));
            }
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    fn arguments(
        &mut self,
        signature: &Signature,
        exprs: &[&Expr],
        is_certain: bool,
    ) -> Flow<Vec<Value>> {
        let earlier_loans = self.loans.len();
        let mut arguments = Vec::new();
        for (expr, ty) in exprs.iter().zip(&signature.parameters) {
            let is_receiver = arguments.is_empty();
            let access = Access::of_argument(is_receiver && signature.mutates_receiver, ty);
            let term = self.place(expr, access)?;
            if is_receiver && !is_certain {
                self.doubt_receiver(&term);
            }
            arguments.push(self.coerce(term, ty, access)?);
        }
        // The callee could store a lent reference behind such a parameter.
        let can_keep = |ty: &Type| matches!(ty, Type::Ref(target) if target.holds_reference());
        if signature.parameters.iter().any(can_keep) {
            self.refuse_open_loans(earlier_loans)?;
        }
        Ok(arguments)
    }

    pub(super) fn call(&mut self, signature: Signature, arguments: Vec<Value>) -> Value {
        self.define(signature.output, Operation::Call(signature.id, arguments))
    }
}
