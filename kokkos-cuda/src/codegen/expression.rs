//! The dispatch over expressions, and the order in which operands are evaluated.

use super::function::{Flow, Function, Value, unsupported};
use super::literal;
use super::place::{OWN_DEREF, Variant};
use kokkos_ir::syntax::{Expr, Name, Node, Operator};
use kokkos_ir::{Number, Type};

impl Function<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Flow<Value> {
        let is_part_of_place = matches!(expr, Expr::Field(..) | Expr::Index { .. });
        self.is_lending = self.is_lending && is_part_of_place
            || matches!(expr, Expr::Borrow { mutable: true, .. });
        match expr {
            Expr::Assign(..)
            | Expr::Compound(..)
            | Expr::Call { .. }
            | Expr::Invoke(..)
            | Expr::Binary(..) => self.writing_back(expr),
            _ => self.evaluate(expr),
        }
    }

    pub(super) fn evaluate(&mut self, expr: &Expr) -> Flow<Value> {
        let slot_type = |slot: usize| &self.facts.slots[slot].ty;
        match *expr {
            Expr::Bool(value) => Ok(Value::new(value.to_string(), Type::Bool)),
            // Under a cast to the other kind of number, a literal has its default type.
            Expr::Int { value, ty } => {
                let number = match *slot_type(ty) {
                    Type::Number(number @ (Number::Signed(_) | Number::Unsigned(_))) => number,
                    _ => Number::Signed(4),
                };
                Ok(Value::new(
                    literal::integer(value, number),
                    Type::Number(number),
                ))
            }
            Expr::Float { digits, ty } => literal::parsed_float(
                digits,
                if *slot_type(ty) == Type::Number(Number::Float(4)) {
                    4
                } else {
                    8
                },
            ),
            Expr::Constant(number) => Ok(self
                .module
                .constant("constant", &self.facts.constants[number])),
            Expr::Name(name) => Ok(self.variable(name)?.value.clone()),
            Expr::Tuple(items) => {
                let items = self.operands(items)?;
                Ok(self.aggregate(
                    Type::Tuple(items.iter().map(|item| item.ty.clone()).collect()),
                    &items,
                ))
            }
            Expr::Array(items) => {
                let items = self.operands(items)?;
                Ok(self.aggregate(
                    Type::Array(Box::new(items[0].ty.clone()), items.len()),
                    &items,
                ))
            }
            Expr::EmptyArray(ty) => Ok(self.aggregate(self.facts.slots[ty].ty.clone(), &[])),
            Expr::Repeat { element, ty } => self.repeat(element, &self.facts.slots[ty].ty),
            Expr::Field(base, name) => self.expr(base)?.field(name),
            Expr::Index {
                base,
                index,
                hoisted,
                line,
            } => self.index(base, index, hoisted, line),
            Expr::Construct {
                name,
                fields,
                rest,
                ty,
            } => self.construct(name, fields, rest, &self.facts.slots[ty].ty),
            Expr::Borrow {
                place,
                mutable: true,
            } => self.expr(place).map(|place| self.address_of(place)),
            Expr::Borrow {
                place,
                mutable: false,
            } => self.expr(place).map(|place| self.borrow(place)),
            Expr::Deref(pointer) => self.expr(pointer)?.pointee(),
            Expr::Not(operand, slot) => self
                .user_call(slot, [operand])?
                .map_or_else(|| self.not(operand), Ok),
            Expr::Negate(operand, slot, line) => self
                .user_call(slot, [operand])?
                .map_or_else(|| self.negate(operand, line), Ok),
            Expr::Logical(op, left, right) => self.short_circuit(op, left, right),
            Expr::Binary(op, left, right, slot, line) => {
                match self.user_call(slot, [left, right])? {
                    Some(equal) if op == Operator::Ne => {
                        Ok(Value::new(format!("(!{})", equal.code), Type::Bool))
                    }
                    Some(result) => Ok(result),
                    None => {
                        let operands = self.operands([left, right])?;
                        self.binary(op, operands[0].clone(), operands[1].clone(), line)
                    }
                }
            }
            Expr::Assign(target, value) => self.assign(target, value),
            Expr::Compound(op, target, value, slot, line) => self
                .user_call(slot, [target, value])?
                .map_or_else(|| self.compound(op, target, value, line), Ok),
            Expr::Cast(operand, ty) => self
                .expr(operand)
                .map(|value| self.cast(value, &self.facts.slots[ty].ty)),
            Expr::Call {
                name,
                arguments,
                callee,
                line,
            } => self.user_call(callee, arguments)?.map_or_else(
                || self.builtin(name, arguments, &self.facts.slots[callee].ty, line),
                Ok,
            ),
            Expr::Closure { .. } => {
                unsupported("a closure here; give it to `map` on an array or an `Option`")
            }
            Expr::Invoke(name, arguments) => {
                let (closure, arguments) =
                    (self.closure(&Expr::Name(name))?, self.operands(arguments)?);
                self.invoke(&closure, arguments)
            }
            Expr::Print {
                arguments,
                format,
                to_stderr,
            } => self.print(arguments, format, to_stderr),
            Expr::Panic {
                arguments,
                format,
                template,
                line,
            } => self.panic(arguments, format, template, line),
            Expr::Block {
                label,
                statements,
                tail,
            } => self.block(label, statements, tail),
            Expr::If {
                condition,
                then,
                otherwise,
            } => self.choose(condition, then, otherwise),
            Expr::Let(..) => unsupported("`let` outside a condition"),
            Expr::Match(scrutinee, arms) => self.match_arms(scrutinee, arms),
            Expr::Loop { label, body } => self.repeat_while(label, None, body),
            Expr::While {
                label,
                condition,
                body,
            } => self.repeat_while(label, Some(condition), body),
            Expr::For {
                label,
                pattern,
                over,
                body,
            } => self.for_each(label, pattern, over, body),
            Expr::Break(label, value) => self.leave(label, value),
            Expr::Continue(label) => self.skip(label),
            Expr::Return(value) => self.return_value(value),
            Expr::Scratch {
                number,
                extents,
                init,
                ty,
                line,
            } => self.scratch(number, [extents, init], &self.facts.slots[ty].ty, line),
            Expr::TeamLoop {
                ranges,
                body,
                nests,
                action,
                line,
            } => self.team_loop(ranges, body, nests, action, line),
            Expr::Try(option) => {
                let (is_some, value) = self
                    .expr(option)
                    .and_then(|option| self.open_option(option))?;
                // `None` is all zeros.
                self.emit(format!("if (!{is_some}) return {{}};"));
                Ok(value)
            }
        }
    }

    pub(super) fn operands<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Flow<Vec<Value>> {
        self.operands_as(exprs, &[])
    }

    /// Evaluates from left to right, coercing to the types that are `expected`. An operand is copied if a
    /// later one could change what it reads.
    pub(super) fn operands_as<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
        expected: &[Type],
    ) -> Flow<Vec<Value>> {
        let exprs: Vec<&Expr> = exprs.into_iter().collect();
        let last_effect = exprs
            .iter()
            .rposition(|expr| self.has_effects(expr))
            .unwrap_or(0);
        let evaluate = |(position, expr): (usize, &Expr)| {
            let mut value = self.expr(expr)?;
            if let Some(ty) = expected.get(position) {
                value = self.coerced(value, ty);
                // No other coercion takes a record to another type.
                if value.ty != *ty && matches!(value.clone().dereferenced().ty, Type::Record(_)) {
                    return unsupported(OWN_DEREF);
                }
            }
            Ok(if position < last_effect {
                self.copy("t", &value)
            } else {
                value
            })
        };
        exprs.into_iter().enumerate().map(evaluate).collect()
    }

    fn construct(
        &mut self,
        name: Name,
        fields: &[(Name, Expr)],
        rest: Option<Node>,
        ty: &Type,
    ) -> Flow<Value> {
        let mut values = self.operands(fields.iter().map(|(_, value)| value).chain(rest))?;
        let rest = rest.and_then(|_| values.pop());
        self.record(
            ty,
            name,
            fields.iter().map(|(name, _)| *name).zip(values).collect(),
            rest,
        )
    }

    /// A struct, or the variant `name` of an enum, whose other fields are those of `rest` or else zero.
    pub(super) fn record(
        &mut self,
        ty: &Type,
        name: Name,
        fields: Vec<(Name, Value)>,
        rest: Option<Value>,
    ) -> Flow<Value> {
        let zero = Value::new("{}".into(), ty.clone());
        let record = self.copy("record", &rest.unwrap_or(zero));
        let Variant { tag, members } = record.variant(name)?;
        if let Some((member, number)) = tag {
            self.emit(format!("{} = {number};", member.code));
        }
        for (name, value) in fields {
            let Some((_, member)) = members.iter().find(|(known, _)| *known == name) else {
                return unsupported(format!("the field `{name}`"));
            };
            let value = self.coerced(value, &member.ty);
            self.emit(format!("{} = {};", member.code, value.bare()));
        }
        Ok(record)
    }

    pub(super) fn aggregate(&mut self, ty: Type, items: &[Value]) -> Value {
        let items = super::builtin::list(items);
        let name = self.module.type_name(&ty);
        let is_array = matches!(ty, Type::Array(_, 1..));
        Value::new(
            if is_array {
                format!("{name}{{{{{items}}}}}")
            } else {
                format!("{name}{{{items}}}")
            },
            ty,
        )
    }

    fn repeat(&mut self, element: &Expr, ty: &Type) -> Flow<Value> {
        let element = self.expr(element)?;
        let element = self.repeatable(element);
        let (name, array) = (self.module.type_name(ty), self.module.fresh("array"));
        self.emit(format!("{name} {array};"));
        if let Type::Array(_, len @ 1..) = ty {
            self.emit(format!(
                "for (u64 k = 0; k < {len}; ++k) {array}.at[k] = {};",
                element.code
            ));
        }
        Ok(Value::new(array, ty.clone()))
    }
}
