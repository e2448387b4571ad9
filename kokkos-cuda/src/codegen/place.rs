//! Fields, elements and assignment.

use super::function::{Flow, Function, Group, Hoisting, Stop, Value, unsupported};
use super::module::{Check, member};
use super::sweep::MAX_DRAFTED_BYTES;
use kokkos_ir::syntax::{Expr, Line, Name, Operator};
use kokkos_ir::{Number, Type};

/// rustc calls it unseen, and it cannot be marked.
pub(super) const OWN_DEREF: &str = "a use of a type's own `Deref`; name the field instead";

/// One way to see a value as named fields.
pub(super) struct Variant {
    /// For an enum, its tag and the number that selects these fields.
    pub(super) tag: Option<(Value, usize)>,
    pub(super) members: Vec<(Name, Value)>,
}

impl Value {
    pub(super) fn pointee(self) -> Flow<Self> {
        match self.ty {
            Type::Ref(target) => Ok(Self::place(format!("(*{})", self.code), *target)),
            Type::Span(..) => Ok(self),
            _ => unsupported(OWN_DEREF),
        }
    }

    pub(super) fn field(self, name: &str) -> Flow<Self> {
        let base = self.dereferenced();
        let found = match name.parse::<usize>() {
            Ok(position) if matches!(base.ty, Type::Tuple(_)) => base
                .items()
                .and_then(|items| items.into_iter().nth(position)),
            _ => base
                .variant("")?
                .members
                .into_iter()
                .find(|(known, _)| *known == name)
                .map(|(_, member)| member),
        };
        found.map_or_else(
            || unsupported(format!("a field `{name}` that is reached through `Deref`")),
            Ok,
        )
    }

    /// The fields of a struct, or of an enum's variant `name`.
    pub(super) fn variant(&self, name: &str) -> Flow<Variant> {
        let items = self.items().unwrap_or_default();
        let record = match &self.ty {
            Type::Record(record) => record,
            Type::Complex(_) => {
                return Ok(Variant {
                    tag: None,
                    members: ["re", "im"].into_iter().zip(items).collect(),
                });
            }
            _ => return unsupported("fields of this type"),
        };
        let (tag, fields) = match record
            .variants
            .iter()
            .position(|variant| variant.name == name)
        {
            Some(number) => (
                Some((items[0].clone(), number)),
                record.variants[number].fields.clone(),
            ),
            None if record.variants.is_empty() => (None, 0..items.len()),
            None => {
                return unsupported(format!(
                    "`{name}` as another name for a variant of `{}`; use its own",
                    record.name
                ));
            }
        };
        Ok(Variant {
            tag,
            members: fields
                .map(|k| (record.fields[k].name, items[k].clone()))
                .collect(),
        })
    }

    /// Every part of a tuple, an array, a complex number or a record.
    pub(super) fn items(&self) -> Option<Vec<Self>> {
        let item = |suffix: String, ty: &Type| Self {
            code: format!("{}.{suffix}", self.code),
            ty: ty.clone(),
            ..*self
        };
        Some(match &self.ty {
            Type::Tuple(items) => items
                .iter()
                .enumerate()
                .map(|(k, ty)| item(format!("_{k}"), ty))
                .collect(),
            Type::Complex(part) => ["re_", "im_"]
                .map(|name| item(name.into(), &Type::Number(*part)))
                .into(),
            Type::Record(record) => record
                .fields
                .iter()
                .enumerate()
                .map(|(k, field)| item(member(record, k), &field.ty))
                .collect(),
            Type::Array(element, len) => (0..*len)
                .map(|k| item(format!("at[{k}]"), element))
                .collect(),
            _ => return None,
        })
    }
}

impl Function<'_> {
    pub(super) fn index(
        &mut self,
        base: &Expr,
        index: &Expr,
        hoisted: u8,
        line: Line,
    ) -> Flow<Value> {
        let variable = if let Expr::Name(name) = base {
            Some(self.variable(name)?)
        } else {
            None
        };
        let hoisting = variable.and_then(|variable| variable.hoisting.clone());
        let is_shared_by_group =
            variable.is_some_and(|variable| variable.is_written) && self.group != Group::Solo;
        if let Some(view) = variable
            .filter(|variable| variable.is_fixed)
            .map(|view| view.value.clone())
            && let Some(sweep) = &mut self.sweep
        {
            sweep.note(view, index);
        }
        let is_lending = self.is_lending;
        let mut container = self.expr(base)?.dereferenced();
        if self.has_effects(index) && hoisting.is_none() {
            // The index may change what the base's own subscripts read.
            let address = self.address_of(container);
            container = self.copy("base", &address).pointee()?;
        }
        match container.ty.clone() {
            Type::Span(element, _) => {
                let subscripts = match index {
                    Expr::Array(items) | Expr::Tuple(items) => self.operands(*items)?,
                    _ => self.expr(index).map(|index| self.subscripts(index))?,
                };
                let element =
                    self.view_element(&container, *element, subscripts, hoisting, hoisted, line)?;
                Ok(if is_shared_by_group && is_lending {
                    self.lend(element)
                } else {
                    element
                })
            }
            Type::Array(element, len) => {
                let at = self.expr(index)?;
                let at = self.repeatable(at).code;
                if at
                    .trim_end_matches("ull")
                    .parse()
                    .is_ok_and(|known: usize| known < len)
                {
                    return Ok(Value {
                        code: format!("{}.at[{at}]", container.code),
                        ty: *element,
                        ..container
                    });
                }
                self.fault_if(
                    &format!("{at} >= {len}"),
                    line,
                    Check::ArrayBounds { len },
                    &[&at],
                );
                if len == 0 {
                    self.emit("return {};");
                    return Err(Stop::Diverged);
                }
                Ok(Value {
                    code: format!("{}.at[{at}]", container.code),
                    ty: *element,
                    ..container
                })
            }
            _ => unsupported(OWN_DEREF),
        }
    }

    /// One value for each axis of `index`.
    pub(super) fn subscripts(&mut self, index: Value) -> Vec<Value> {
        let index = if index.number().is_some() {
            index
        } else {
            self.repeatable(index)
        };
        index.items().unwrap_or_else(|| vec![index])
    }

    pub(super) fn view_element(
        &mut self,
        view: &Value,
        element: Type,
        subscripts: Vec<Value>,
        hoisting: Option<Hoisting>,
        hoisted: u8,
        line: Line,
    ) -> Flow<Value> {
        if let (
            Some(Hoisting {
                staged: Some(register),
                own_index,
            }),
            [only],
        ) = (&hoisting, &subscripts[..])
            && only.code == self.variable(own_index)?.value.code
        {
            return Ok(Value::place(register.clone(), element));
        }
        let (span, mut terms, mut misses) = (&view.code, Vec::new(), Vec::new());
        for (axis, mut at) in subscripts.into_iter().enumerate() {
            let is_signed = matches!(at.ty, Type::Number(Number::Signed(_)));
            let (extent, number) = (
                format!("{span}.axes[{axis}].extent"),
                format!("{span}.number"),
            );
            let is_proven = hoisting.is_some() && hoisted >> axis & 1 != 0
                || self
                    .counter
                    .as_mut()
                    .is_some_and(|counter| counter.covers(&at.code, span, &extent));
            if !is_proven {
                at = self.repeatable(at);
            }
            // A negative index becomes larger than any extent.
            let at = self.cast(at, &Type::USIZE).code;
            if !is_proven && self.is_drafting && element.layout().size <= MAX_DRAFTED_BYTES {
                misses.push(format!("({at} >= {extent})"));
            } else if !is_proven {
                let check = Check::ViewBounds { axis, is_signed };
                self.fault_if(
                    &format!("{at} >= {extent}"),
                    line,
                    check,
                    &[&at, &extent, &number],
                );
            }
            terms.push(format!("{at} * {span}.axes[{axis}].stride"));
        }
        let offset = if terms.is_empty() {
            "0".into()
        } else {
            terms.join(" + ")
        };
        if !misses.is_empty() {
            let read = format!(
                "read_or_flag(faults, {}, {span}.data, {offset})",
                misses.join(" | ")
            );
            return Ok(self.copy("read", &Value::new(read, element)));
        }
        Ok(Value::place(format!("{span}.data[{offset}]"), element))
    }

    /// The right side of an assignment, which Rust evaluates first.
    fn right_side(&mut self, target: &Expr, value: &Expr) -> Flow<Value> {
        let value = self.expr(value)?;
        let is_safe = !self.has_effects(target) && matches!(value.ty, Type::Bool | Type::Number(_));
        Ok(if is_safe {
            value
        } else {
            self.copy("t", &value)
        })
    }

    pub(super) fn assign(&mut self, target: &Expr, value: &Expr) -> Flow<Value> {
        let value = self.right_side(target, value)?;
        self.store(target, value).map(|()| Value::unit())
    }

    /// A tuple of targets takes `value` apart; an empty one is `_`.
    fn store(&mut self, target: &Expr, value: Value) -> Flow<()> {
        if let Expr::Tuple(targets) = target {
            let items = value.items().unwrap_or_default();
            return targets
                .iter()
                .zip(items)
                .try_for_each(|(target, item)| self.store(target, item));
        }
        let (lent, place) = (self.lent.len(), self.target_place(target)?);
        let value = self.coerced(value, &place.ty);
        self.write(place, &value);
        self.write_back(lent);
        Ok(())
    }

    fn target_place(&mut self, target: &Expr) -> Flow<Value> {
        self.is_lending = true;
        self.expr(target)
    }

    fn write(&mut self, place: Value, value: &Value) {
        // Rust lets a temporary be assigned to, with no effect.
        if place.is_place {
            self.emit(format!("{} = {};", place.bare(), value.bare()));
        }
    }

    pub(super) fn compound(
        &mut self,
        op: Operator,
        target: &Expr,
        value: &Expr,
        line: Line,
    ) -> Flow<Value> {
        let value = self.right_side(target, value)?;
        let place = self.target_place(target)?;
        let result = self.binary(op, place.clone(), value, line)?;
        self.write(place, &result);
        Ok(Value::unit())
    }
}
