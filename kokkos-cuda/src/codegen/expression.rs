//! The dispatch over expressions, and the order in which operands are evaluated.

use super::function::{Flow, Function, Value, unsupported};
use super::literal;
use kokkos_core::ir::syntax::{Expr, Operator, Statement};
use kokkos_core::ir::{Number, Type};

/// Whether evaluating `expr` can change a variable or an element.
pub(super) fn has_effects(expr: &Expr) -> bool {
    let any = |exprs: &[&Expr]| exprs.iter().any(|expr| has_effects(expr));
    match *expr {
        Expr::Assign(..) | Expr::Compound(..) => true,
        Expr::Bool(_) | Expr::Int { .. } | Expr::Float { .. } | Expr::Constant(_) | Expr::Name(_) => false,
        Expr::Continue(_) => false,
        Expr::Tuple(items) | Expr::Array(items) | Expr::Call { arguments: items, .. } => {
            items.iter().any(has_effects)
        }
        Expr::Repeat { element: inner, .. }
        | Expr::Field(inner, _)
        | Expr::Borrow(inner)
        | Expr::Deref(inner)
        | Expr::Not(inner)
        | Expr::Negate(inner, _)
        | Expr::Cast(inner, _)
        | Expr::Loop { body: inner, .. } => has_effects(inner),
        Expr::Index { base: first, index: second, .. }
        | Expr::Binary(_, first, second, _)
        | Expr::While { condition: first, body: second, .. } => any(&[first, second]),
        Expr::For { start, end, body, .. } => any(&[start, end, body]),
        Expr::If { condition, then, otherwise } => {
            any(&[condition, then]) || otherwise.is_some_and(has_effects)
        }
        Expr::Break(_, value) | Expr::Return(value) => value.is_some_and(has_effects),
        Expr::Block { statements, tail, .. } => {
            tail.is_some_and(has_effects)
                || statements.iter().any(|statement| match statement {
                    Statement::Let(_, expr, _) | Statement::Run(expr, _) => has_effects(expr),
                    Statement::Declare(..) => false,
                })
        }
    }
}

impl Function<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Flow<Value> {
        let slot_type = |slot: usize| &self.facts.slots[slot].ty;
        match *expr {
            Expr::Bool(value) => Ok(Value::new(value.to_string(), Type::Bool)),
            // Under a cast to the other kind of number, a literal has its default type.
            Expr::Int { value, ty } => {
                let number = match *slot_type(ty) {
                    Type::Number(number @ (Number::Signed(_) | Number::Unsigned(_))) => number,
                    _ => Number::Signed(4),
                };
                Ok(Value::new(literal::integer(value, number), Type::Number(number)))
            }
            Expr::Float { digits, ty } => {
                let (value, bytes) = match slot_type(ty) {
                    Type::Number(Number::Float(4)) => {
                        (digits.parse().map(|value: f32| value.to_bits().into()), 4)
                    }
                    _ => (digits.parse().map(f64::to_bits), 8),
                };
                let Ok(value) = value else { return unsupported(format!("the literal `{digits}`")) };
                Ok(Value::new(literal::float(value, bytes), Type::Number(Number::Float(bytes))))
            }
            Expr::Constant(number) => Ok(self.module.constant("constant", &self.facts.constants[number])),
            Expr::Name(name) => Ok(self.variable(name)?.value.clone()),
            Expr::Tuple(items) => {
                let items = self.operands(items)?;
                Ok(self.aggregate(Type::Tuple(items.iter().map(|item| item.ty.clone()).collect()), &items))
            }
            Expr::Array(items) => {
                let items = self.operands(items)?;
                Ok(self.aggregate(Type::Array(Box::new(items[0].ty.clone()), items.len()), &items))
            }
            Expr::Repeat { element, ty } => self.repeat(element, &self.facts.slots[ty].ty),
            Expr::Field(base, name) => self.expr(base)?.field(name),
            Expr::Index { base, index, hoisted, line } => self.index(base, index, hoisted, line),
            Expr::Borrow(place) => self.expr(place).map(|place| self.address_of(place)),
            Expr::Deref(pointer) => self.expr(pointer)?.pointee(),
            Expr::Not(operand) => self.not(operand),
            Expr::Negate(operand, line) => self.negate(operand, line),
            Expr::Binary(op @ (Operator::And | Operator::Or), left, right, _) => {
                self.short_circuit(op, left, right)
            }
            Expr::Binary(op, left, right, line) => {
                // Through a reference, the left operand is read only when the operator runs.
                let operands = self.operands([left, right])?;
                self.binary(op, operands[0].clone(), operands[1].clone(), line)
            }
            Expr::Assign(target, value) => self.assign(target, value),
            Expr::Compound(op, target, value, line) => self.compound(op, target, value, line),
            Expr::Cast(operand, ty) => {
                self.expr(operand).map(|value| self.cast(value, &self.facts.slots[ty].ty))
            }
            Expr::Call { name, arguments, callee, line } => {
                let arguments = self.operands(arguments)?;
                self.builtin(name, arguments, &self.facts.slots[callee].ty, line)
            }
            Expr::Block { label, statements, tail } => self.block(label, statements, tail),
            Expr::If { condition, then, otherwise } => self.choose(condition, then, otherwise),
            Expr::Loop { label, body } => self.repeat_while(label, None, body),
            Expr::While { label, condition, body } => self.repeat_while(label, Some(condition), body),
            Expr::For { label, pattern, start, end, inclusive, body } => {
                self.count(label, pattern, [start, end], inclusive, body)
            }
            Expr::Break(label, value) => self.leave(label, value),
            Expr::Continue(label) => self.skip(label),
            Expr::Return(value) => self.return_value(value),
        }
    }

    /// Evaluates from left to right. An operand is copied if a later one could change what it reads.
    pub(super) fn operands<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Flow<Vec<Value>> {
        let exprs: Vec<&Expr> = exprs.into_iter().collect();
        let last_effect = exprs.iter().rposition(|expr| has_effects(expr)).unwrap_or(0);
        let evaluate = |(position, expr): (usize, &Expr)| {
            self.expr(expr).map(|value| if position < last_effect { self.copy("t", &value) } else { value })
        };
        exprs.into_iter().enumerate().map(evaluate).collect()
    }

    pub(super) fn aggregate(&mut self, ty: Type, items: &[Value]) -> Value {
        let items = items.iter().map(Value::bare).collect::<Vec<_>>().join(", ");
        let name = self.module.type_name(&ty);
        let is_array = matches!(ty, Type::Array(_, 1..));
        Value::new(if is_array { format!("{name}{{{{{items}}}}}") } else { format!("{name}{{{items}}}") }, ty)
    }

    fn repeat(&mut self, element: &Expr, ty: &Type) -> Flow<Value> {
        let element = self.expr(element)?;
        let element = self.repeatable(element);
        let (name, array) = (self.module.type_name(ty), self.module.fresh("array"));
        self.emit(format!("{name} {array};"));
        if let Type::Array(_, len @ 1..) = ty {
            self.emit(format!("for (u64 k = 0; k < {len}; ++k) {array}.at[k] = {};", element.code));
        }
        Ok(Value::new(array, ty.clone()))
    }
}
