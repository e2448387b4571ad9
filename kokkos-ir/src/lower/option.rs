//! `Option`, which is an enum like any other: a tag, and a value that is zero in a `None`.

use super::Flow;
use super::body::Body;
use super::term::Term;
use crate::Type;
use crate::intrinsics::Lowering;
use crate::program::{Operation, Report, Requirement, Value};
use crate::syntax::{Expr, Line};

const SOME_TAG: usize = 1;
const PAYLOAD_POSITION: usize = 1;

impl Body<'_> {
    /// Whether `option` is `Some`, and the value in it.
    pub(super) fn open_option(&mut self, option: &Term) -> (Value, Term) {
        (
            self.has_tag(option, SOME_TAG),
            option.part(PAYLOAD_POSITION),
        )
    }

    /// An option of type `ty`, whose `payload` is evaluated only if `condition` holds.
    pub(super) fn some_if(
        &mut self,
        condition: Value,
        ty: &Type,
        payload: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let some = |this: &mut Self| {
            let payload = payload(this)?;
            this.record(ty, "Some", &[("0", payload)], None)
        };
        let none = |this: &mut Self| Ok(this.define(ty.clone(), Operation::Zero));
        self.either(condition, some, none)
    }

    /// `option?`. The macro allows it only outside closures.
    pub(super) fn question_mark(&mut self, option: &Expr) -> Flow<Value> {
        let option = self.term(option)?;
        let (is_some, payload) = self.open_option(&option);
        let is_none = self.inverted(is_some);
        self.only_if(is_none, |this| {
            let none = this.define(this.output().clone(), Operation::Zero);
            this.return_with(none)
        })?;
        Ok(self.load(payload))
    }

    /// The first of `operands` is the option.
    pub(super) fn option_method(
        &mut self,
        method: Lowering,
        operands: &[Value],
        result: &Type,
        line: Line,
    ) -> Flow<Value> {
        let (is_some, payload) = self.open_option(&self.temporary(operands[0]));
        let if_some = match method {
            Lowering::IsSome => return Ok(is_some),
            Lowering::IsNone => return Ok(self.inverted(is_some)),
            Lowering::Unwrap => {
                let is_none = self.inverted(is_some);
                let report = Report::Message("called `Option::unwrap()` on a `None` value");
                self.check(Requirement::Not(is_none), line, report);
                return Ok(self.load(payload));
            }
            Lowering::UnwrapOr => self.load(payload),
            _ => operands[0],
        };
        let select = Operation::Select {
            condition: is_some,
            then: if_some,
            otherwise: self.coerce_value(operands[1], result)?,
        };
        Ok(self.define(result.clone(), select))
    }
}
