//! Operators and assignment.

use super::Flow;
use super::body::Body;
use super::control::Join;
use super::term::Access;
use crate::Type;
use crate::intrinsics::{Panic, panics};
use crate::program::{Arithmetic, Comparison, Operation, Statement, Value};
use crate::syntax::{Expr, Line, Operator, Slot};

/// The two kinds of operator that evaluate both their operands.
enum Kind {
    Arithmetic(Arithmetic),
    Comparison(Comparison),
}

fn kind_of(operator: Operator) -> Kind {
    match operator {
        Operator::Add => Kind::Arithmetic(Arithmetic::Add),
        Operator::Sub => Kind::Arithmetic(Arithmetic::Sub),
        Operator::Mul => Kind::Arithmetic(Arithmetic::Mul),
        Operator::Div => Kind::Arithmetic(Arithmetic::Div),
        Operator::Rem => Kind::Arithmetic(Arithmetic::Rem),
        Operator::BitAnd => Kind::Arithmetic(Arithmetic::BitAnd),
        Operator::BitOr => Kind::Arithmetic(Arithmetic::BitOr),
        Operator::BitXor => Kind::Arithmetic(Arithmetic::BitXor),
        Operator::Shl => Kind::Arithmetic(Arithmetic::Shl),
        Operator::Shr => Kind::Arithmetic(Arithmetic::Shr),
        Operator::Eq => Kind::Comparison(Comparison::Eq),
        Operator::Ne => Kind::Comparison(Comparison::Ne),
        Operator::Lt => Kind::Comparison(Comparison::Lt),
        Operator::Le => Kind::Comparison(Comparison::Le),
        Operator::Gt => Kind::Comparison(Comparison::Gt),
        Operator::Ge => Kind::Comparison(Comparison::Ge),
        Operator::And | Operator::Or => unreachable!("these are `Expr::Logical`"),
    }
}

/// How `operator` panics on integers.
fn integer_panics(operator: Arithmetic) -> &'static [Panic] {
    match operator {
        Arithmetic::Add => &[panics::ADD_OVERFLOW],
        Arithmetic::Sub => &[panics::SUBTRACT_OVERFLOW],
        Arithmetic::Mul => &[panics::MULTIPLY_OVERFLOW],
        Arithmetic::Div => &[panics::DIVIDE_BY_ZERO, panics::DIVIDE_OVERFLOW],
        Arithmetic::Rem => &[panics::REMAINDER_OF_ZERO, panics::REMAINDER_OVERFLOW],
        Arithmetic::Shl => &[panics::SHIFT_LEFT_OVERFLOW],
        Arithmetic::Shr => &[panics::SHIFT_RIGHT_OVERFLOW],
        _ => &[],
    }
}

impl Body<'_> {
    pub(super) fn not(&mut self, operand: &Expr, slot: Slot) -> Flow<Value> {
        if let Some(result) = self.user_call(slot, &[operand], self.function.line)? {
            return Ok(result);
        }
        let value = self.operand(operand)?;
        Ok(self.inverted(value))
    }

    pub(super) fn inverted(&mut self, value: Value) -> Value {
        self.define(self.type_of(value), Operation::Not(value))
    }

    pub(super) fn negate(&mut self, operand: &Expr, slot: Slot, line: Line) -> Flow<Value> {
        if let Some(result) = self.user_call(slot, &[operand], line)? {
            return Ok(result);
        }
        let value = self.operand(operand)?;
        let ty = self.type_of(value);
        if ty.as_integer().is_some() {
            self.check_panics(&[panics::NEGATE_OVERFLOW], &[value], line);
        }
        Ok(self.define(ty, Operation::Negate(value)))
    }

    pub(super) fn binary(
        &mut self,
        operator: Operator,
        operands: [&Expr; 2],
        slot: Slot,
        line: Line,
    ) -> Flow<Value> {
        if let Some(result) = self.user_call(slot, &operands, line)? {
            // The callee of `!=` is `eq`.
            return Ok(if operator == Operator::Ne {
                self.inverted(result)
            } else {
                result
            });
        }
        let left = self.operand(operands[0])?;
        let right = self.operand(operands[1])?;
        match kind_of(operator) {
            Kind::Arithmetic(operator) => Ok(self.checked_arithmetic(operator, left, right, line)),
            Kind::Comparison(comparison) => {
                self.compare(comparison, self.temporary(left), self.temporary(right))
            }
        }
    }

    fn checked_arithmetic(
        &mut self,
        operator: Arithmetic,
        left: Value,
        right: Value,
        line: Line,
    ) -> Value {
        if self.function.type_of(left).as_integer().is_some() {
            self.check_panics(integer_panics(operator), &[left, right], line);
        }
        self.arithmetic(operator, left, right)
    }

    /// The operation itself, with no check.
    pub(super) fn arithmetic(&mut self, operator: Arithmetic, left: Value, right: Value) -> Value {
        let ty = match self.type_of(right) {
            complex @ Type::Complex(_) => complex,
            _ => self.type_of(left),
        };
        self.define(ty, Operation::Binary(operator, left, right))
    }

    /// As [`arithmetic`](Self::arithmetic), for the integers that lowering makes up itself. It
    /// works out what it can, so that a loop over an array still has literal bounds.
    pub(super) fn folded(&mut self, operator: Arithmetic, left: Value, right: Value) -> Value {
        let number = self.type_of(left).as_integer().expect("they are integers");
        // This gives `x[i..i + 5]` a literal length. It holds even if the sum wrapped around.
        if operator == Arithmetic::Sub
            && let Some(&[first, second]) = self.sums.get(&left)
            && first == right
        {
            return second;
        }
        let known = match (
            operator,
            self.known_integer(left),
            self.known_integer(right),
        ) {
            (Arithmetic::Add | Arithmetic::Sub, _, Some(0))
            | (Arithmetic::Mul | Arithmetic::Div, _, Some(1)) => return left,
            (Arithmetic::Add, Some(0), _) => return right,
            (Arithmetic::Add, Some(left), Some(right)) => left + right,
            (Arithmetic::Sub, Some(left), Some(right)) => left - right,
            (Arithmetic::Mul, Some(left), Some(right)) => left.wrapping_mul(right),
            (Arithmetic::Div, Some(left), Some(right @ 1..)) => left / right,
            (Arithmetic::Min, Some(left), Some(right)) => left.min(right),
            (Arithmetic::Max, Some(left), Some(right)) => left.max(right),
            _ => return self.arithmetic(operator, left, right),
        };
        self.integer(known, number)
    }

    /// One of two values, with no test if `condition` is a literal.
    pub(super) fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        match self.spelt_out.get(&condition) {
            Some(Operation::Literal(0)) => otherwise,
            Some(Operation::Literal(_)) => then,
            _ => {
                let select = Operation::Select {
                    condition,
                    then,
                    otherwise,
                };
                self.define(self.type_of(then), select)
            }
        }
    }

    /// `a && b` is `if a { b } else { false }`, and `a || b` is `if a { true } else { b }`.
    pub(super) fn short_circuit(
        &mut self,
        operator: Operator,
        left: &Expr,
        right: &Expr,
    ) -> Flow<Value> {
        let is_or = operator == Operator::Or;
        let condition = self.value(left)?;
        let mut join = Join::default();
        let decided = self.block_of(|this| {
            let result = this.boolean(is_or);
            this.arrive(&mut join, result)
        })?;
        let undecided = self.block_of(|this| {
            let result = this.value(right)?;
            this.arrive(&mut join, result)
        })?;
        let [then, otherwise] = if is_or {
            [decided, undecided]
        } else {
            [undecided, decided]
        };
        self.close(
            join,
            Statement::If {
                condition,
                then,
                otherwise,
            },
        )
    }

    /// Rust evaluates the right side first.
    pub(super) fn assign(&mut self, target: &Expr, value: &Expr) -> Flow<Value> {
        let value = self.value(value)?;
        self.assign_value(target, value)?;
        Ok(self.unit())
    }

    /// A tuple of targets takes `value` apart, and the empty one is `_`.
    fn assign_value(&mut self, target: &Expr, value: Value) -> Flow<()> {
        let whole = self.temporary(value);
        if let Expr::Tuple(targets) = target {
            for (position, target) in targets.iter().enumerate() {
                let part = self.load(whole.part(position));
                self.assign_value(target, part)?;
            }
            return Ok(());
        }
        let target = self.place(target, Access::Mutable)?;
        let value = self.coerce(whole, &target.ty, Access::Either)?;
        self.store(target, value);
        Ok(())
    }

    /// `target += value` and its kin. On built-in types, Rust evaluates the right side first.
    pub(super) fn compound(
        &mut self,
        operator: Operator,
        [target, value]: [&Expr; 2],
        slot: Slot,
        line: Line,
    ) -> Flow<Value> {
        if let Some(result) = self.user_call(slot, &[target, value], line)? {
            return Ok(result);
        }
        let Kind::Arithmetic(operator) = kind_of(operator) else {
            unreachable!("no comparison assigns")
        };
        let right = self.operand(value)?;
        let target = self.place(target, Access::Mutable)?;
        let left = self.load(target.clone());
        let result = self.checked_arithmetic(operator, left, right, line);
        self.store(target, result);
        Ok(self.unit())
    }
}
