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
            arguments.push(if arguments.is_empty() {
                self.first_argument(expr, ty, signature.mutates_receiver, is_certain)?
            } else {
                self.later_argument(expr, ty)?
            });
        }
        self.refuse_loans_kept_in(&signature.parameters, earlier_loans)?;
        Ok(arguments)
    }

    /// The argument for a first parameter of type `ty`, which may be a method's receiver.
    pub(super) fn first_argument(
        &mut self,
        expr: &Expr,
        ty: &Type,
        is_mutated: bool,
        is_certain: bool,
    ) -> Flow<Value> {
        let access = Access::of_argument(is_mutated, ty);
        let term = self.place(expr, access)?;
        if !is_certain {
            self.doubt_receiver(&term);
        }
        self.coerce(term, ty, access)
    }

    /// The argument for any other parameter.
    pub(super) fn later_argument(&mut self, expr: &Expr, ty: &Type) -> Flow<Value> {
        let term = self.term(expr)?;
        self.coerce(term, ty, Access::Shared)
    }

    /// Refuses the loans after the `earlier` ones, if a callee could store a lent reference behind
    /// one of its `parameters`.
    pub(super) fn refuse_loans_kept_in(&mut self, parameters: &[Type], earlier: usize) -> Flow<()> {
        let can_keep = |ty: &Type| matches!(ty, Type::Ref(target) if target.holds_reference());
        if parameters.iter().any(can_keep) {
            self.refuse_open_loans(earlier)?;
        }
        Ok(())
    }

    pub(super) fn call(&mut self, signature: Signature, arguments: Vec<Value>) -> Value {
        self.define(signature.output, Operation::Call(signature.id, arguments))
    }
}
