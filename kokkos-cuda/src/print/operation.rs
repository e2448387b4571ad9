//! The definitions of values.
//!
//! Where C++'s operator does not mean what Rust's does, as on signed overflow, the line calls a
//! function of `integers.cu`, `floats.cu`, `divide.cu` or `complex.cu`.

use super::function::FunctionPrinter;
use super::types::{part_suffix, primitive_fields};
use super::{literal, names};
use kokkos_ir::intrinsics::{Family, Hazard};
use kokkos_ir::program::{Arithmetic, Atomic, Comparison, Operation, Place, Root, Value};
use kokkos_ir::{Number, Type};

impl FunctionPrinter<'_> {
    pub(super) fn definition(&mut self, value: Value, operation: &Operation) {
        let ty = self.function.type_of(value);
        let expression = match operation {
            Operation::Literal(bits) => {
                self.literals.insert(value, literal::literal(*bits, ty));
                return;
            }
            Operation::Zero if *ty == Type::UNIT => {
                self.literals.insert(value, "Unit{}".into());
                return;
            }
            Operation::Aggregate(parts) => return self.aggregate(value, parts),
            Operation::Repeat(item) => return self.repeat(value, *item),
            Operation::Scratch {
                number,
                extents,
                initial,
                site,
            } => {
                return self.scratch(value, *number, extents, *initial, *site);
            }
            Operation::Team(team) => return self.team_loop(value, team),
            Operation::Call(callee, arguments) => {
                let mut all = vec!["faults".to_owned()];
                all.extend(arguments.iter().map(|&argument| self.value(argument)));
                let name = names::function(self.program, *callee);
                self.define(value, &format!("{name}({})", all.join(", ")));
                if self.effects[callee.0].fails {
                    self.pass_failure_on();
                }
                return;
            }
            Operation::Zero => "{}".into(),
            Operation::Load(place) => {
                let expression = self.place(place);
                self.define(value, &expression);
                return self.restate_view(value, place);
            }
            Operation::LoadOrFlag(place) => self.load_or_flag(place),
            // The cast drops the `const` of captures and tables, which are never written.
            Operation::Address { place, .. } => {
                format!("({})&{}", self.types.name(ty), self.place(place))
            }
            Operation::Negate(operand) if ty.as_integer().is_some() => {
                format!("rust::wrapping_neg({})", self.value(*operand))
            }
            Operation::Negate(operand) => format!("-{}", self.value(*operand)),
            Operation::Not(operand) if *ty == Type::Bool => format!("!{}", self.value(*operand)),
            Operation::Not(operand) => format!("~{}", self.value(*operand)),
            Operation::Binary(operator, left, right) => self.binary(*operator, *left, *right, ty),
            Operation::Compare(comparison, left, right) => self.compare(*comparison, *left, *right),
            Operation::Cast(operand) => self.cast(*operand, ty),
            Operation::Select {
                condition,
                then,
                otherwise,
            } => {
                format!(
                    "{} ? {} : {}",
                    self.value(*condition),
                    self.value(*then),
                    self.value(*otherwise)
                )
            }
            Operation::Test(hazard, operands) => {
                format!("rust::{}({})", test_name(*hazard), self.list(operands))
            }
            Operation::Intrinsic(intrinsic, operands) => {
                format!(
                    "{}::{}({})",
                    namespace(intrinsic.family),
                    intrinsic.name,
                    self.list(operands)
                )
            }
            Operation::Extent(view, axis) => self.extent(*view, *axis),
            Operation::Stride(view, axis) => self.stride(*view, *axis),
            Operation::Subview { view, starts, kept } => self.subview(*view, starts, kept),
            Operation::Data(view) => format!("{}.data", self.value(*view)),
            Operation::Offset(reference, count) => {
                let target = self.types.name(ty);
                format!(
                    "({target}){} + {}",
                    self.value(*reference),
                    self.value(*count)
                )
            }
            Operation::Atomic(atomic, place, operands) => self.atomic(*atomic, place, operands, ty),
        };
        self.define(value, &expression);
    }

    /// The declaration also undoes C++'s promotion of small types to `int`.
    pub(super) fn define(&mut self, value: Value, expression: &str) {
        let declaration = self.declaration(value);
        self.code.line(format!("{declaration} = {expression};"));
    }

    fn aggregate(&mut self, value: Value, parts: &[Value]) {
        let ty = self.function.type_of(value);
        match ty {
            // A record may have members for its padding, so its fields are named one by one.
            Type::Record(_) => {
                self.define(value, "{}");
                for (position, &part) in parts.iter().enumerate() {
                    let field = self.value(value) + &part_suffix(ty, position);
                    self.code.line(format!("{field} = {};", self.value(part)));
                }
            }
            Type::Array(_, 1..) => self.define(value, &format!("{{{{{}}}}}", self.list(parts))),
            _ => self.define(value, &format!("{{{}}}", self.list(parts))),
        }
    }

    fn repeat(&mut self, array: Value, item: Value) {
        let declaration = self.declaration(array);
        self.code.line(format!("{declaration};"));
        if let Type::Array(_, len @ 1..) = self.function.type_of(array) {
            let array = self.value(array);
            self.code.line(format!(
                "for (u64 k = 0; k < {len}; ++k) {array}.at[k] = {};",
                self.value(item)
            ));
        }
    }

    fn stride(&self, view: Value, axis: usize) -> String {
        format!("{}.axes[{axis}].stride", self.value(view))
    }

    fn subview(&self, view: Value, starts: &[Value], kept: &[(usize, Value)]) -> String {
        let mut members = vec![
            format!("&{}", self.element(view, starts)),
            format!("{}.number", self.value(view)),
        ];
        let mut axes = Vec::new();
        for &(axis, extent) in kept {
            axes.push(format!(
                "{{{}, {}}}",
                self.value(extent),
                self.stride(view, axis)
            ));
        }
        if !axes.is_empty() {
            members.push(format!("{{{}}}", axes.join(", ")));
        }
        format!("{{{}}}", members.join(", "))
    }

    fn load_or_flag(&mut self, place: &Place) -> String {
        let mut misses = vec!["false".to_owned()];
        if let Root::Element { view, subscripts } = &place.root {
            for (axis, &subscript) in subscripts.iter().enumerate() {
                misses.push(format!(
                    "({} >= {})",
                    self.value(subscript),
                    self.extent(*view, axis)
                ));
            }
        }
        format!(
            "load_or_flag(faults, {}, &{})",
            misses.join(" | "),
            self.place(place)
        )
    }

    fn binary(&self, operator: Arithmetic, left: Value, right: Value, ty: &Type) -> String {
        let is_float = matches!(ty, Type::Number(Number::Float(_)));
        // C++ wraps only the unsigned types that it does not promote.
        let wraps_by_itself = matches!(ty, Type::Number(Number::Unsigned(4..)));
        let needs_wrapping = ty.as_integer().is_some() && !wraps_by_itself;
        let function = match operator {
            Arithmetic::Add if needs_wrapping => "wrapping_add",
            Arithmetic::Sub if needs_wrapping => "wrapping_sub",
            Arithmetic::Mul if needs_wrapping => "wrapping_mul",
            Arithmetic::Div if self.is_general_division(left, right, ty) => "real::divide",
            Arithmetic::Rem if is_float => "real::rem",
            Arithmetic::Shl => "wrapping_shl",
            Arithmetic::Shr => "wrapping_shr",
            Arithmetic::Min => "min",
            Arithmetic::Max => "max",
            _ => {
                let symbol = operator.symbol().expect("the others have symbols");
                return format!("{} {symbol} {}", self.value(left), self.value(right));
            }
        };
        format!("rust::{function}({})", self.list(&[left, right]))
    }

    /// Whether a division is one for `divide.cu`. The compiler has shorter ways with some constants,
    /// as in `x / 2.0` and `1.0 / x`, which it finds only in the operator.
    fn is_general_division(&self, dividend: Value, divisor: Value, ty: &Type) -> bool {
        let is_f64 = matches!(ty, Type::Number(Number::Float(8)));
        is_f64 && self.unknown_values.contains(&dividend) && self.unknown_values.contains(&divisor)
    }

    fn compare(&self, comparison: Comparison, left: Value, right: Value) -> String {
        let is_unsigned = matches!(
            self.function.type_of(left),
            Type::Number(Number::Unsigned(_))
        );
        let is_order = !matches!(comparison, Comparison::Eq | Comparison::Ne);
        let has_literal = self.literals.contains_key(&left) || self.literals.contains_key(&right);
        let mut right = self.value(right);
        // This works around a fault of the compiler, as its definition says.
        if is_unsigned && is_order && !has_literal {
            right = format!("rust::opaque({right})");
        }
        format!("{} {} {right}", self.value(left), comparison.symbol())
    }

    fn cast(&self, operand: Value, to: &Type) -> String {
        let is_from_float = matches!(
            self.function.type_of(operand),
            Type::Number(Number::Float(_))
        );
        let operand = self.value(operand);
        match to {
            _ if is_from_float && to.as_integer().is_some() => {
                format!("rust::real::to_integer<{to}>({operand})")
            }
            // Both of these work around faults of the compiler, as their definitions say.
            Type::Number(Number::Float(4)) if !is_from_float => {
                format!("rust::real::from_integer({operand})")
            }
            Type::Number(Number::Signed(2) | Number::Unsigned(2)) => {
                format!("rust::narrow<{to}>({operand})")
            }
            _ => format!("{to}({operand})"),
        }
    }

    /// See `atomics.cu`. Where a team's threads act as one, only one of them does it.
    fn atomic(&mut self, atomic: Atomic, place: &Place, operands: &[Value], ty: &Type) -> String {
        let element = place
            .ty(self.program, self.function)
            .expect("it has been validated");
        let address = format!("&{}", self.place(place));
        let operands = match atomic {
            Atomic::Load => format!("{}{{}}", self.types.name(&element)),
            _ => self.list(operands),
        };
        let call = match atomic {
            Atomic::CompareExchange => format!("compare_exchange({address}, {operands})"),
            Atomic::Add | Atomic::Sub if *ty == Type::UNIT => format!(
                "accumulate<Atomic::{atomic:?}>({}, {address}, {operands})",
                primitive_fields(&element)
            ),
            _ => format!(
                "update<Atomic::{atomic:?}>({}, {address}, {operands})",
                primitive_fields(&element)
            ),
        };
        match atomic {
            Atomic::Store => format!("faults.once([&] {{ {call}; return Unit{{}}; }})"),
            _ => format!("faults.once([&] {{ return {call}; }})"),
        }
    }
}

fn namespace(family: Family) -> &'static str {
    match family {
        Family::Float => "rust::real",
        Family::Complex => "rust::complex",
        _ => "rust",
    }
}

/// The function of `integers.cu` that tests for `hazard`.
fn test_name(hazard: Hazard) -> &'static str {
    match hazard {
        Hazard::AddOverflows => "add_overflows",
        Hazard::SubOverflows => "sub_overflows",
        Hazard::MulOverflows => "mul_overflows",
        Hazard::NegOverflows => "neg_overflows",
        Hazard::DivOverflows => "div_overflows",
        Hazard::ShiftOverflows => "shift_overflows",
        Hazard::PowOverflows => "pow_overflows",
        Hazard::NextMultipleOverflows => "next_multiple_overflows",
        Hazard::NextPowerOverflows => "next_power_overflows",
        Hazard::DivisorIsZero => "divisor_is_zero",
        Hazard::BoundsAreReversed => "bounds_are_reversed",
        Hazard::IsNegative => "is_negative",
        Hazard::IsNotPositive => "is_not_positive",
    }
}
