//! The dispatch over expressions.

use super::binding::{CLOSURE_AS_VALUE, ITERATOR_AS_VALUE, Meaning};
use super::body::Body;
use super::term::{Access, Term};
use super::{Flow, unsupported};
use crate::program::{Operation, Value};
use crate::syntax::{Expr, Nodes};
use crate::{Number, Type};

impl Body<'_> {
    /// Lowers `expr` as far as finding what it stands for.
    pub(super) fn term(&mut self, expr: &Expr) -> Flow<Term> {
        self.place(expr, Access::Shared)
    }

    /// The same, where it is known what it is for. That chooses between `Index` and `IndexMut`.
    pub(super) fn place(&mut self, expr: &Expr, access: Access) -> Flow<Term> {
        match *expr {
            Expr::Name(name) => self.variable(name),
            Expr::Constant(number) => Ok(self.named_constant(number)),
            Expr::Field(base, name) => {
                let base = self.place(base, access)?;
                self.field(base, name)
            }
            Expr::Index {
                base,
                index,
                callee,
                line,
            } => self.index([base, index], callee, access, line),
            Expr::Deref(reference) => {
                let reference = self.term(reference)?;
                self.pointee(reference)
            }
            _ => {
                let value = self.value(expr)?;
                Ok(self.temporary(value))
            }
        }
    }

    /// As [`term`](Self::term), where `expr` may also be a closure or an iterator.
    pub(super) fn meaning(&mut self, expr: &Expr) -> Flow<Meaning> {
        match *expr {
            Expr::Name(name) => return Ok(self.lookup(name)?.meaning.clone()),
            Expr::Closure {
                parameters,
                moved,
                body,
            } => return Ok(Meaning::Closure(self.new_closure(parameters, moved, body))),
            Expr::Call {
                name,
                arguments,
                callee,
                line,
                ..
            } if self.slot_type(callee).is_valueless() => {
                return Ok(Meaning::Iterator(self.adaptor(name, arguments, line)?));
            }
            Expr::Invoke(name, arguments) if self.is_valueless(expr) => {
                let closure = self.closure(&Expr::Name(name))?;
                let arguments = self.values(arguments)?;
                return self.invoke_for_meaning(&closure, &arguments);
            }
            Expr::Borrow { place: inner, .. } | Expr::Deref(inner) if self.is_valueless(inner) => {
                return Ok(match self.meaning(inner)? {
                    Meaning::Iterator(chain) => Meaning::Iterator(chain.borrowed()),
                    closure => closure,
                });
            }
            Expr::Block {
                label: None,
                statements,
                tail: Some(tail),
            } => {
                return self.scoped(|this| {
                    for statement in statements {
                        this.statement(statement)?;
                    }
                    match this.meaning(tail)? {
                        Meaning::Variable(term) => {
                            let value = this.load(term);
                            Ok(Meaning::Variable(this.temporary(value)))
                        }
                        valueless => Ok(valueless),
                    }
                });
            }
            _ => {}
        }
        Ok(Meaning::Variable(self.term(expr)?))
    }

    /// Whether `expr` is evidently a closure or an iterator.
    fn is_valueless(&self, expr: &Expr) -> bool {
        match *expr {
            Expr::Name(name) => {
                let binding = self.lookup(name);
                binding.is_ok_and(|binding| !matches!(binding.meaning, Meaning::Variable(_)))
            }
            Expr::Closure { .. } => true,
            Expr::Invoke(name, _) => self.lookup(name).is_ok_and(|binding| {
                matches!(&binding.meaning, Meaning::Closure(closure) if closure.gives_iterator())
            }),
            Expr::Call { callee, .. } => self.slot_type(callee).is_valueless(),
            Expr::Borrow { place: inner, .. } | Expr::Deref(inner) => self.is_valueless(inner),
            _ => false,
        }
    }

    /// Lowers `expr`, and gives the value that it has now.
    pub(super) fn value(&mut self, expr: &Expr) -> Flow<Value> {
        match expr {
            Expr::Assign(..)
            | Expr::Compound(..)
            | Expr::Call { .. }
            | Expr::Invoke(..)
            | Expr::Binary(..) => self.ending_loans(expr, |this| this.evaluate(expr)),
            _ => self.evaluate(expr),
        }
    }

    /// Lowers `exprs` from left to right.
    pub(super) fn values(&mut self, exprs: &[Expr]) -> Flow<Vec<Value>> {
        let mut values = Vec::new();
        for expr in exprs {
            values.push(self.value(expr)?);
        }
        Ok(values)
    }

    /// The value of `expr` if there is one, and else `()`.
    pub(super) fn value_or_unit(&mut self, expr: Option<&Expr>) -> Flow<Value> {
        match expr {
            Some(expr) => self.value(expr),
            None => Ok(self.unit()),
        }
    }

    /// The value of an operand of a built-in operator, which looks through references.
    pub(super) fn operand(&mut self, expr: &Expr) -> Flow<Value> {
        let term = self.term(expr)?;
        Ok(self.load_dereferenced(term))
    }

    fn evaluate(&mut self, expr: &Expr) -> Flow<Value> {
        match *expr {
            Expr::Name(_)
            | Expr::Constant(_)
            | Expr::Field(..)
            | Expr::Index { .. }
            | Expr::Deref(_) => {
                let term = self.term(expr)?;
                Ok(self.load(term))
            }
            Expr::Bool(truth) => Ok(self.boolean(truth)),
            Expr::Int { value, ty } => {
                // In `1 as f64` the slot is that of the cast, and the literal has its default type.
                let number = self.slot_type(ty).as_integer().unwrap_or(Number::Signed(4));
                Ok(self.integer(value, number))
            }
            Expr::Float { digits, ty } => self.float(digits, &self.slot_type(ty)),
            Expr::Tuple(items) => {
                let items = self.values(items)?;
                Ok(self.tuple(items))
            }
            Expr::Array(items) => self.array(items),
            Expr::EmptyArray(ty) => Ok(self.define(self.slot_type(ty), Operation::Zero)),
            Expr::Repeat { element, ty } => {
                let item = self.value(element)?;
                Ok(self.define(self.slot_type(ty), Operation::Repeat(item)))
            }
            Expr::Construct {
                name,
                fields,
                rest,
                ty,
            } => self.construct(&self.slot_type(ty), name, fields, rest),
            Expr::Borrow { place, mutable } => {
                if mutable {
                    let term = self.place(place, Access::Mutable)?;
                    self.refuse_items_shared_by_team(&term)?;
                    Ok(self.address_of(term, Access::Mutable))
                } else {
                    let term = self.term(place)?;
                    Ok(self.borrow(term, Access::Shared))
                }
            }
            Expr::Range {
                start,
                end,
                inclusive,
            } => self.range_value(start, end, inclusive),
            Expr::Text(_) => unsupported("text here"),
            Expr::Call { callee, .. } if self.slot_type(callee).is_valueless() => {
                unsupported(ITERATOR_AS_VALUE)
            }
            Expr::Not(operand, slot) => self.not(operand, slot),
            Expr::Negate(operand, slot, line) => self.negate(operand, slot, line),
            Expr::Binary(operator, left, right, slot, line) => {
                self.binary(operator, [left, right], slot, line)
            }
            Expr::Logical(operator, left, right) => self.short_circuit(operator, left, right),
            Expr::Assign(target, value) => self.assign(target, value),
            Expr::Compound(operator, target, value, slot, line) => {
                self.compound(operator, [target, value], slot, line)
            }
            Expr::Cast(operand, ty) => {
                let value = self.value(operand)?;
                self.cast(value, &self.slot_type(ty))
            }
            Expr::Call {
                name,
                is_free,
                arguments,
                callee,
                line,
            } => match self.named_call(callee, &Vec::from_iter(arguments), is_free, line)? {
                Some(result) => Ok(result),
                None => self.builtin(name, arguments, callee, line),
            },
            // The macro took a method for a view's by its name. That method may do anything with
            // subscripts that need no check.
            Expr::Predicted { index, .. } => {
                self.function.doubts.are_unbounded = true;
                self.value(index)
            }
            Expr::Closure { .. } => unsupported(CLOSURE_AS_VALUE),
            Expr::Invoke(name, arguments) => {
                let closure = self.closure(&Expr::Name(name))?;
                let arguments = self.values(arguments)?;
                self.invoke(&closure, &arguments)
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
            Expr::Break(label, value) => self.break_to(label, value),
            Expr::Continue(label) => self.continue_to(label),
            Expr::Return(value) => self.return_value(value),
            Expr::Try(option) => self.question_mark(option),
            Expr::Scratch {
                number,
                extents,
                init,
                ty,
                line,
            } => self.scratch(number, [extents, init], &self.slot_type(ty), line),
            Expr::TeamLoop {
                ranges,
                body,
                nests,
                action,
                line,
            } => self.team_loop(ranges, body, nests, action, line),
        }
    }

    /// Rounds `digits` once, to `ty`. Under a cast to an integer, the literal is an `f64`.
    pub(super) fn float(&mut self, digits: &str, ty: &Type) -> Flow<Value> {
        let is_single = *ty == Type::Number(Number::Float(4));
        let parsed = if is_single {
            digits.parse::<f32>().map(|value| value.to_bits().into())
        } else {
            digits.parse::<f64>().map(f64::to_bits)
        };
        let Ok(bits) = parsed else {
            return unsupported(format!("the literal `{digits}`"));
        };
        let number = Number::Float(if is_single { 4 } else { 8 });
        Ok(self.define(Type::Number(number), Operation::Literal(bits)))
    }

    pub(super) fn tuple(&mut self, items: Vec<Value>) -> Value {
        if items.is_empty() {
            return self.unit();
        }
        let types = items.iter().map(|&item| self.type_of(item)).collect();
        self.define(Type::Tuple(types), Operation::Aggregate(items))
    }

    fn array(&mut self, items: Nodes) -> Flow<Value> {
        let mut items = self.values(items)?;
        let item_type = self.type_of(items[0]);
        for item in &mut items {
            *item = self.coerce_value(*item, &item_type)?;
        }
        let ty = Type::Array(Box::new(item_type), items.len());
        Ok(self.define(ty, Operation::Aggregate(items)))
    }
}
