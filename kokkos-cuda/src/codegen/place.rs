//! Fields, elements and assignment.

use super::expression::has_effects;
use super::function::{Flow, Function, Hoisting, Stop, Value, unsupported};
use super::module::{Check, member};
use kokkos_core::ir::syntax::{Expr, Line, Operator};
use kokkos_core::ir::{Number, Type};

impl Value {
    pub(super) fn pointee(self) -> Flow<Self> {
        match self.ty {
            Type::Ref(target) => Ok(Self::place(format!("(*{})", self.code), *target)),
            _ => unsupported("`*` on something that is no reference"),
        }
    }

    pub(super) fn field(self, name: &str) -> Flow<Self> {
        let base = self.dereferenced();
        let ty = match &base.ty {
            Type::Tuple(items) => name.parse().ok().and_then(|position: usize| items.get(position)),
            Type::Struct(_, fields) => fields.iter().find(|field| field.name == name).map(|field| &field.ty),
            _ => None,
        };
        let Some(ty) = ty.cloned() else { return unsupported(format!("the field `{name}`")) };
        Ok(Self { code: format!("{}.{}", base.code, member(name)), ty, ..base })
    }

    /// The items of a tuple, an array or a struct.
    pub(super) fn items(&self) -> Option<Vec<Self>> {
        let item = |suffix: String, ty: &Type| Self {
            code: format!("{}.{suffix}", self.code),
            ty: ty.clone(),
            ..*self
        };
        Some(match &self.ty {
            Type::Tuple(items) => items.iter().enumerate().map(|(k, ty)| item(format!("_{k}"), ty)).collect(),
            Type::Struct(_, fields) => {
                fields.iter().map(|field| item(member(field.name), &field.ty)).collect()
            }
            Type::Array(element, len) => (0..*len).map(|k| item(format!("at[{k}]"), element)).collect(),
            _ => return None,
        })
    }
}

impl Function<'_> {
    pub(super) fn index(&mut self, base: &Expr, index: &Expr, hoisted: u8, line: Line) -> Flow<Value> {
        let hoisting = match base {
            Expr::Name(name) => self.variable(name)?.hoisting.clone(),
            _ => None,
        };
        let mut container = self.expr(base)?.dereferenced();
        if has_effects(index) && hoisting.is_none() {
            // The index may change what the base's own subscripts read.
            let address = self.address_of(container);
            container = self.copy("base", &address).pointee()?;
        }
        match container.ty.clone() {
            Type::Span(element, _) => self.view_element(&container, *element, index, hoisting, hoisted, line),
            Type::Array(element, len) => {
                let at = self.expr(index)?;
                let at = self.repeatable(at).code;
                if at.trim_end_matches("ull").parse().is_ok_and(|known: usize| known < len) {
                    return Ok(Value {
                        code: format!("{}.at[{at}]", container.code),
                        ty: *element,
                        ..container
                    });
                }
                self.fault_if(&format!("{at} >= {len}"), line, Check::ArrayBounds { len }, &[&at]);
                if len == 0 {
                    self.emit("return {};");
                    return Err(Stop::Diverged);
                }
                Ok(Value { code: format!("{}.at[{at}]", container.code), ty: *element, ..container })
            }
            _ => unsupported("indexing something that is neither a view nor an array"),
        }
    }

    fn view_element(
        &mut self,
        view: &Value,
        element: Type,
        index: &Expr,
        hoisting: Option<Hoisting>,
        hoisted: u8,
        line: Line,
    ) -> Flow<Value> {
        let subscripts = match index {
            Expr::Array(items) | Expr::Tuple(items) => self.operands(*items)?,
            _ => {
                let index = self.expr(index)?;
                let index = if index.number().is_some() { index } else { self.repeatable(index) };
                index.items().unwrap_or_else(|| vec![index])
            }
        };
        if let (Some(Hoisting { staged: Some(register), own_index }), [only]) = (&hoisting, &subscripts[..])
            && only.code == self.variable(own_index)?.value.code
        {
            return Ok(Value::place(register.clone(), element));
        }
        let (span, rank) = (&view.code, subscripts.len());
        let mut terms = Vec::new();
        for (axis, mut at) in subscripts.into_iter().enumerate() {
            let is_signed = matches!(at.ty, Type::Number(Number::Signed(_)));
            let is_proven = hoisting.is_some() && hoisted >> axis & 1 != 0;
            if !is_proven {
                at = self.repeatable(at);
            }
            // A negative index becomes larger than any extent.
            let at = self.cast(at, &Type::USIZE).code;
            if !is_proven {
                let (extent, number) = (format!("{span}.axes[{axis}].extent"), format!("{span}.number"));
                let check = Check::ViewBounds { axis, is_signed };
                self.fault_if(&format!("{at} >= {extent}"), line, check, &[&at, &extent, &number]);
            }
            terms.push(if hoisting.is_some() && rank == 1 {
                at
            } else {
                format!("{at} * {span}.axes[{axis}].stride")
            });
        }
        let offset = if terms.is_empty() { "0".into() } else { terms.join(" + ") };
        Ok(Value::place(format!("{span}.data[{offset}]"), element))
    }

    /// The right side of an assignment, which Rust evaluates first.
    fn right_side(&mut self, target: &Expr, value: &Expr) -> Flow<Value> {
        let value = self.expr(value)?;
        let is_safe = !has_effects(target) && matches!(value.ty, Type::Bool | Type::Number(_));
        Ok(if is_safe { value } else { self.copy("t", &value) })
    }

    pub(super) fn assign(&mut self, target: &Expr, value: &Expr) -> Flow<Value> {
        let value = self.right_side(target, value)?;
        self.store(target, value).map(|()| Value::unit())
    }

    /// A tuple of targets takes `value` apart; an empty one is `_`.
    fn store(&mut self, target: &Expr, value: Value) -> Flow<()> {
        if let Expr::Tuple(targets) = target {
            let items = value.items().unwrap_or_default();
            return targets.iter().zip(items).try_for_each(|(target, item)| self.store(target, item));
        }
        let place = self.expr(target)?;
        let value = self.coerced(value, &place.ty);
        self.write(place, &value);
        Ok(())
    }

    fn write(&mut self, place: Value, value: &Value) {
        // Rust lets a temporary be assigned to, with no effect.
        if place.is_place {
            self.emit(format!("{} = {};", place.bare(), value.bare()));
        }
    }

    pub(super) fn compound(&mut self, op: Operator, target: &Expr, value: &Expr, line: Line) -> Flow<Value> {
        let value = self.right_side(target, value)?;
        let place = self.expr(target)?;
        let result = self.binary(op, place.clone(), value, line)?;
        self.write(place, &result);
        Ok(Value::unit())
    }
}
