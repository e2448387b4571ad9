//! The standard conversions that are built in, and `expect`.

use super::body::Body;
use super::{Flow, Stop, unsupported};
use crate::intrinsics::Family;
use crate::program::{Arithmetic, Comparison, Format, MAX_PANIC_BYTES, Operation, Report};
use crate::program::{Requirement, Statement, Value};
use crate::syntax::{Expr, Line, Slot};
use crate::{Callee, Number, Type};

/// The parts of a `Result` are its tag, its value and its error.
const OK_TAG: usize = 0;
const VALUE_POSITION: usize = 1;
const ERROR_POSITION: usize = 2;

const UNMARKED_TRY_FROM: &str =
    "a `TryFrom` that is not marked; give its `impl` `#[kokkos::function]`";

impl Body<'_> {
    /// Lowers a call of `name`, if that is `from`, `into` or one of their kin that may fail.
    pub(super) fn conversion(
        &mut self,
        name: &str,
        arguments: &[Expr],
        result: &Type,
    ) -> Flow<Option<Value>> {
        let may_fail = match name {
            "from" | "into" | "to_f32" | "to_f64" => false,
            "try_from" | "try_into" => true,
            _ => return Ok(None),
        };
        let source = match name {
            // These take a reference.
            "to_f32" | "to_f64" => self.operand(&arguments[0])?,
            _ => self.value(&arguments[0])?,
        };
        let from = self.type_of(source);
        let converted = if may_fail {
            self.narrowed(source, result)?
        } else {
            self.widened(source, result)?
        };
        // Any other type may have a method of that name which is not marked.
        if !from.is_primitive() {
            self.function.doubts.are_unbounded |= matches!(from.dereferenced(), Type::Span(..));
            self.function.doubts.results.push(converted);
        }
        Ok(Some(converted))
    }

    fn widened(&mut self, source: Value, result: &Type) -> Flow<Value> {
        let from = self.type_of(source);
        if from == *result {
            return Ok(source);
        }
        match result {
            Type::Number(_) if from.is_primitive() => self.cast(source, result),
            Type::Complex(part) if from == Type::Number(*part) => {
                let zero = self.float("0", &from)?;
                Ok(self.define(result.clone(), Operation::Aggregate(vec![source, zero])))
            }
            // This is `Some(x)`, or for a `Real`, the `from` of `num_traits::NumCast`.
            _ if Family::Option.contains(result) => {
                let payload = result.part(VALUE_POSITION).expect("an option has a value");
                let value = self.widened(source, &payload)?;
                self.record(result, "Some", &[("0", value)], None)
            }
            // Arrays and tuples of the same items convert into each other.
            Type::Array(..) | Type::Tuple(_)
                if matches!(from, Type::Array(..) | Type::Tuple(_)) =>
            {
                Ok(self.with_same_parts(source, result))
            }
            _ => unsupported("a `From` that is not marked; give its `impl` `#[kokkos::function]`"),
        }
    }

    /// A value of type `result` that has the parts of `source`, in their order.
    pub(super) fn with_same_parts(&mut self, source: Value, result: &Type) -> Value {
        let parts = self.temporary(source).parts().into_iter();
        let parts = parts.map(|part| self.load(part)).collect();
        self.define(result.clone(), Operation::Aggregate(parts))
    }

    /// `try_from` of an integer, or of a slice into an array.
    fn narrowed(&mut self, source: Value, result: &Type) -> Flow<Value> {
        let from = self.type_of(source);
        let to = result.part(VALUE_POSITION).expect("a result has a value");
        if let (Type::Array(_, len), Some(_)) = (to.dereferenced(), from.slice_item()) {
            let slice = self.open_slice(&self.temporary(source));
            let len = self.usize(*len);
            let fits = self.compare_primitives(Comparison::Eq, slice.len, len);
            return self.ok_if(fits, result, |this| {
                let zero = this.usize(0);
                let reference = Type::Ref(Box::new(to.dereferenced().clone()));
                let array = this.define(reference, Operation::Offset(slice.data, zero));
                this.coerce_value(array, &to)
            });
        }
        let Some(wide) = from.as_integer() else {
            return unsupported(UNMARKED_TRY_FROM);
        };
        let Some(narrow) = to.as_integer() else {
            return unsupported(UNMARKED_TRY_FROM);
        };
        let fits = self.is_in_range_of(source, wide, narrow);
        self.ok_if(fits, result, |this| this.cast(source, &to))
    }

    /// Whether `value`, of type `own`, is also a value of `other`.
    fn is_in_range_of(&mut self, value: Value, own: Number, other: Number) -> Value {
        let least = self.integer(*own.range().start().max(other.range().start()), own);
        let greatest = self.integer(*own.range().end().min(other.range().end()), own);
        let is_high_enough = self.compare_primitives(Comparison::Ge, value, least);
        let is_low_enough = self.compare_primitives(Comparison::Le, value, greatest);
        self.arithmetic(Arithmetic::BitAnd, is_high_enough, is_low_enough)
    }

    /// A result of type `ty`, whose error has no fields.
    fn ok_if(
        &mut self,
        condition: Value,
        ty: &Type,
        value: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let ok = |this: &mut Self| {
            let value = value(this)?;
            this.record(ty, "Ok", &[("0", value)], None)
        };
        self.either(condition, ok, |this| this.record(ty, "Err", &[], None))
    }

    /// `receiver.expect(message)`. For a `Result`, the callee at `slot` formats the error.
    pub(super) fn expect(
        &mut self,
        receiver: &Expr,
        message: &'static str,
        slot: Slot,
        line: Line,
    ) -> Flow<Value> {
        let whole = self.operand(receiver)?;
        let whole = self.temporary(whole);
        let Some(Callee::Format(text)) = self.callee(slot) else {
            let (is_some, payload) = self.open_option(&whole);
            let is_none = self.inverted(is_some);
            self.check(Requirement::Not(is_none), line, Report::Message(message));
            return Ok(self.load(payload));
        };
        let is_ok = self.has_tag(&whole, OK_TAG);
        let is_error = self.inverted(is_ok);
        self.only_if(is_error, |this| {
            let mut error = this.load(whole.part(ERROR_POSITION));
            let bytes = this.type_of(error).layout().size;
            let mut report = Report::Panic(Format {
                bytes,
                prefix: message,
                text,
            });
            if bytes > MAX_PANIC_BYTES {
                error = this.unit();
                report = Report::Message(message);
            }
            let site = this.new_site(line, report);
            this.emit(Statement::Panic(site, error));
            Err(Stop::Diverged)
        })?;
        Ok(self.load(whole.part(VALUE_POSITION)))
    }
}
