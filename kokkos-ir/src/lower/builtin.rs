//! Calls of intrinsics. The table says how each is lowered, and this file does it.

use super::body::Body;
use super::subscript::without_prediction;
use super::term::Term;
use super::{Flow, OWN_DEREF, unsupported};
use crate::intrinsics::{Hazard, Intrinsic, Lowering};
use crate::program::{Arithmetic, Atomic, Comparison, Operation, Value};
use crate::syntax::{Expr, Line, Slot};
use crate::{Number, Type};

/// A call whose intrinsic has been found.
struct Call<'a> {
    intrinsic: &'static Intrinsic,
    /// The receiver, behind any references.
    receiver: Option<Term>,
    /// The other arguments, which have not been lowered.
    arguments: &'a [Expr],
    result: &'a Type,
    line: Line,
}

impl Body<'_> {
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &[Expr],
        slot: Slot,
        line: Line,
    ) -> Flow<Value> {
        let result = &self.slot_type(slot);
        if let [receiver, Expr::Text(message)] = arguments {
            return self.expect(receiver, message, slot, line);
        }
        if let Some(value) = self.hidden_function(name, arguments, result)? {
            return Ok(value);
        }
        if let Some(conversion) = self.conversion(name, arguments, result)? {
            return Ok(conversion);
        }
        if let Some(intrinsic) = Intrinsic::find(name, None, result) {
            return self.lower_call(Call {
                intrinsic,
                receiver: None,
                arguments,
                result,
                line,
            });
        }
        let Some((receiver, arguments)) = arguments.split_first() else {
            return unsupported(format!("the function `{name}`"));
        };
        let as_written = self.term(receiver)?;
        let receiver = self.dereference(as_written.clone());
        let Some(intrinsic) = Intrinsic::find(name, Some(&receiver.ty), result) else {
            // rustc has found the method, so a record that lacks it reaches it through `Deref`.
            if matches!(receiver.ty, Type::Record(_)) {
                return unsupported(OWN_DEREF);
            }
            return unsupported(format!("the method `{name}`"));
        };
        let value = self.lower_call(Call {
            intrinsic,
            receiver: Some(receiver),
            arguments,
            result,
            line,
        })?;
        self.doubt_builtin(intrinsic.lowering, &as_written, value);
        Ok(value)
    }

    fn lower_call(&mut self, call: Call<'_>) -> Flow<Value> {
        let Call {
            intrinsic,
            receiver,
            arguments,
            result,
            line,
        } = call;
        // These need their receiver as a place, or an argument as syntax.
        match (intrinsic.lowering, &receiver) {
            (Lowering::Map, _) => return self.map(receiver, &arguments[0], result),
            (Lowering::Len, Some(receiver)) => return Ok(self.len(receiver)),
            (Lowering::IsEmpty, Some(receiver)) => {
                let len = self.len(receiver);
                let zero = self.usize(0);
                return Ok(self.compare_primitives(Comparison::Eq, len, zero));
            }
            (Lowering::Atomic(operation), Some(view)) => {
                let view = self.load(view.clone());
                return self.atomic(operation, view, arguments, result, line);
            }
            _ => {}
        }
        let mut operands = Vec::new();
        if let Some(receiver) = receiver {
            operands.push(self.load(receiver));
        }
        operands.extend(self.values(arguments)?);
        self.check_panics(intrinsic.panics, &operands, line);
        self.apply(intrinsic, operands, result, line)
    }

    /// The call itself, once its checks have passed.
    fn apply(
        &mut self,
        intrinsic: &'static Intrinsic,
        operands: Vec<Value>,
        result: &Type,
        line: Line,
    ) -> Flow<Value> {
        match intrinsic.lowering {
            Lowering::Device | Lowering::Approximate => {
                Ok(self.define(result.clone(), Operation::Intrinsic(intrinsic, operands)))
            }
            Lowering::Operator(operator) => Ok(self.arithmetic(operator, operands[0], operands[1])),
            Lowering::Clamp => {
                let raised = self.arithmetic(Arithmetic::Max, operands[0], operands[1]);
                Ok(self.arithmetic(Arithmetic::Min, raised, operands[2]))
            }
            Lowering::Cast => self.cast(operands[0], result),
            Lowering::Subview => self.subview(operands[0], operands[1], line),
            Lowering::Checked(name, hazards) => self.checked(name, hazards, operands, result, line),
            Lowering::FromParts => Ok(self.define(result.clone(), Operation::Aggregate(operands))),
            Lowering::ImaginaryUnit => {
                let part = result.part(0).expect("a complex number has parts");
                let parts = vec![self.float("0", &part)?, self.float("1", &part)?];
                Ok(self.define(result.clone(), Operation::Aggregate(parts)))
            }
            Lowering::FloatConstant(single, double) => {
                let is_single = *result == Type::Number(Number::Float(4));
                let bits = if is_single { single.into() } else { double };
                Ok(self.define(result.clone(), Operation::Literal(bits)))
            }
            Lowering::IsZero => {
                let zero = self.float("0", &self.type_of(operands[0]))?;
                Ok(self.compare_primitives(Comparison::Eq, operands[0], zero))
            }
            Lowering::Receiver => Ok(operands[0]),
            Lowering::Extents => Ok(self.extents(operands[0])),
            Lowering::Extent => self.extent(operands[0], operands[1], line),
            Lowering::Swap => self.swap(operands[0], operands[1]),
            Lowering::ThenSome => self.some_if(operands[0], result, |_| Ok(operands[1])),
            Lowering::IsSome
            | Lowering::IsNone
            | Lowering::Unwrap
            | Lowering::UnwrapOr
            | Lowering::Or => self.option_method(intrinsic.lowering, &operands, result, line),
            Lowering::Map | Lowering::Len | Lowering::IsEmpty | Lowering::Atomic(_) => {
                unreachable!("`lower_call` does these itself")
            }
        }
    }

    /// `checked_add` and its kin: `Some` of the intrinsic `name`, unless one of `hazards` holds.
    fn checked(
        &mut self,
        name: &str,
        hazards: &[Hazard],
        operands: Vec<Value>,
        result: &Type,
        line: Line,
    ) -> Flow<Value> {
        let ty = self.type_of(operands[0]);
        let wrapping = Intrinsic::find(name, Some(&ty), &ty).expect("the table names a row");
        let mut fails = self.boolean(false);
        for &hazard in hazards {
            let holds = self.define(Type::Bool, Operation::Test(hazard, operands.clone()));
            fails = self.arithmetic(Arithmetic::BitOr, fails, holds);
        }
        let succeeds = self.inverted(fails);
        self.some_if(succeeds, result, |this| {
            this.apply(wrapping, operands, &ty, line)
        })
    }

    /// `arguments` are the index and the operands. All are evaluated before the index is checked.
    fn atomic(
        &mut self,
        operation: Atomic,
        view: Value,
        arguments: &[Expr],
        result: &Type,
        line: Line,
    ) -> Flow<Value> {
        let (predicted, index) = without_prediction(&arguments[0]);
        let subscripts = self.subscripts(index)?;
        let mut operands = self.values(&arguments[1..])?;
        if matches!(self.type_of(view), Type::Span(element, _) if element.is_fixed_sum()) {
            operands[0] = self.fixed_term(view, operands[0], line)?;
        }
        let element = self.element(view, subscripts, predicted, line)?;
        Ok(self.define(
            result.clone(),
            Operation::Atomic(operation, element.place, operands),
        ))
    }

    fn swap(&mut self, first: Value, second: Value) -> Flow<Value> {
        let first = self.pointee(self.temporary(first))?;
        let second = self.pointee(self.temporary(second))?;
        let first_value = self.load(first.clone());
        let second_value = self.load(second.clone());
        self.store(first, second_value);
        self.store(second, first_value);
        Ok(self.unit())
    }

    /// The length of an array or a slice, or the number of a view's elements.
    fn len(&mut self, container: &Term) -> Value {
        if let Type::Array(_, len) = container.ty {
            return self.usize(len);
        }
        if container.ty.is_rows() {
            return self.row_count(container);
        }
        if container.ty.slice_item().is_some() {
            return self.open_slice(container).len;
        }
        let view = self.load(container.clone());
        let extents = self.each_extent(view).into_iter();
        let product = extents.reduce(|left, right| self.arithmetic(Arithmetic::Mul, left, right));
        // A view of rank 0 has one element.
        product.unwrap_or_else(|| self.usize(1))
    }

    fn each_extent(&mut self, view: Value) -> Vec<Value> {
        let Type::Span(_, rank) = self.type_of(view) else {
            unreachable!("only views have extents")
        };
        (0..rank)
            .map(|axis| self.define(Type::USIZE, Operation::Extent(view, axis)))
            .collect()
    }

    fn extents(&mut self, view: Value) -> Value {
        let extents = self.each_extent(view);
        let ty = Type::Array(Box::new(Type::USIZE), extents.len());
        self.define(ty, Operation::Aggregate(extents))
    }

    /// `view.extent(axis)` is `view.extents()[axis]`.
    fn extent(&mut self, view: Value, axis: Value, line: Line) -> Flow<Value> {
        if let (Some(axis), Type::Span(_, rank)) = (self.known_integer(axis), self.type_of(view))
            && axis < rank as i128
        {
            return Ok(self.define(Type::USIZE, Operation::Extent(view, axis as usize)));
        }
        let extents = self.extents(view);
        let extent = self.item(&self.temporary(extents), axis, line)?;
        Ok(self.load(extent))
    }
}
