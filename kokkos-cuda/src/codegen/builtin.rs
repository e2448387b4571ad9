//! The methods of numbers, arrays and views. The device library has a function for each by its name.

use super::function::{Flow, Function, Value, unsupported};
use super::module::Check;
use super::operator::{ADD_OVERFLOW, DIVIDE_BY_ZERO, DIVIDE_OVERFLOW, NEGATE_OVERFLOW};
use super::operator::{REMAINDER_OF_ZERO, REMAINDER_OVERFLOW};
use super::place::OWN_DEREF;
use kokkos_ir::syntax::{Line, Nodes};
use kokkos_ir::{Number, Type};

/// When a method panics: the library's test of its arguments, and the message.
enum Panic {
    Always(&'static str, &'static str),
    OnOverflow(&'static str, &'static str),
}

fn panics(method: &str, is_float: bool) -> &'static [Panic] {
    use Panic::{Always, OnOverflow};
    const DIVIDES: Panic = Always("divisor_is_zero", DIVIDE_BY_ZERO);
    const TAKES_REMAINDER: Panic = Always("divisor_is_zero", REMAINDER_OF_ZERO);
    match method {
        "clamp" => &[Always(
            "bounds_are_reversed",
            "min > max, or either was NaN",
        )],
        _ if is_float => &[],
        "div_euclid" => &[DIVIDES, Always("div_overflows", DIVIDE_OVERFLOW)],
        "rem_euclid" => &[TAKES_REMAINDER, Always("div_overflows", REMAINDER_OVERFLOW)],
        "div_ceil" | "wrapping_div" => &[DIVIDES],
        "wrapping_rem" => &[TAKES_REMAINDER],
        "next_multiple_of" => &[
            TAKES_REMAINDER,
            OnOverflow("next_multiple_overflows", ADD_OVERFLOW),
        ],
        "next_power_of_two" => &[OnOverflow("next_power_overflows", ADD_OVERFLOW)],
        "abs" => &[OnOverflow("neg_overflows", NEGATE_OVERFLOW)],
        "pow" => &[OnOverflow(
            "pow_overflows",
            "attempt to multiply with overflow",
        )],
        "ilog2" => &[Always(
            "is_not_positive",
            "argument of integer logarithm must be positive",
        )],
        "isqrt" => &[Always(
            "is_negative",
            "argument of integer square root cannot be negative",
        )],
        _ => &[],
    }
}

/// The only record with built-in methods is `Option`, so any other `receiver` reaches them through its `Deref`.
pub(super) fn refuse_deref(receiver: &Value) -> Flow<()> {
    match &receiver.ty {
        Type::Record(record) if record.name != "Option" => unsupported(OWN_DEREF),
        _ => Ok(()),
    }
}

pub(super) fn list(values: &[Value]) -> String {
    values
        .iter()
        .map(Value::bare)
        .collect::<Vec<_>>()
        .join(", ")
}

impl Function<'_> {
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: Nodes,
        result: &Type,
        line: Line,
    ) -> Flow<Value> {
        if matches!(name, "map" | "from_fn") {
            return self.map(arguments, result);
        }
        let mut arguments = self.operands(arguments)?;
        if name == "swap" {
            let [first, second] = [0, 1].map(|k| self.copy("swapped", &arguments[k]).pointee());
            let (first, second) = (first?, second?);
            let kept = self.copy("t", &first).code;
            self.emit(format!("{0} = {1}, {1} = {kept};", first.code, second.code));
            return Ok(Value::unit());
        }
        if name == "from" && matches!(arguments[0].clone().dereferenced().ty, Type::Record(_)) {
            return unsupported("a type's own `From`; write a method in a marked `impl`");
        }
        if let Some(receiver) = arguments.first_mut() {
            *receiver = receiver.clone().dereferenced();
            refuse_deref(receiver)?;
        }
        match (name, arguments.first().map(|receiver| &receiver.ty), result) {
            ("from" | "lit" | "as_f64", ..) => Ok(self.cast(arguments.remove(0), result)),
            ("new", ..) => Ok(self.aggregate(result.clone(), &arguments)),
            ("i", ..) => Ok(Value::new(
                format!("{}{{0, 1}}", self.module.type_name(result)),
                result.clone(),
            )),
            ("shared", ..) => Ok(Value {
                is_place: false,
                ..arguments.remove(0)
            }),
            ("load" | "store", ..) => self.atomic(name, arguments, line),
            _ if name.starts_with("atomic_") => {
                self.atomic(&name["atomic_".len()..], arguments, line)
            }
            (_, Some(Type::Record(_) | Type::Bool), _) => {
                self.option_method(name, arguments, result, line)
            }
            (_, Some(Type::Complex(_)), _) | (_, _, Type::Complex(_)) => Ok(Value::new(
                format!("rust::complex::{name}({})", list(&arguments)),
                result.clone(),
            )),
            (_, Some(&Type::Number(receiver)), _) => match name.strip_prefix("checked_") {
                Some(operation) => self.checked(operation, arguments, result),
                None => self.number_method(name, receiver, arguments, result, line),
            },
            _ => self.shape(name, arguments, result, line),
        }
    }

    fn checked(&mut self, operation: &str, arguments: Vec<Value>, result: &Type) -> Flow<Value> {
        let arguments: Vec<Value> = arguments
            .into_iter()
            .map(|argument| self.repeatable(argument))
            .collect();
        let operands = list(&arguments);
        let fails = match operation {
            "div" | "rem" => {
                format!("rust::divisor_is_zero({operands}) || rust::div_overflows({operands})")
            }
            "shl" | "shr" => format!("rust::shift_overflows({operands})"),
            _ => format!("rust::{operation}_overflows({operands})"),
        };
        let value = Value::new(
            format!("rust::wrapping_{operation}({operands})"),
            arguments[0].ty.clone(),
        );
        self.some_if(&format!("!({fails})"), result, |_| Ok(value))
    }

    fn number_method(
        &mut self,
        name: &str,
        receiver: Number,
        mut arguments: Vec<Value>,
        result: &Type,
        line: Line,
    ) -> Flow<Value> {
        let is_float = matches!(receiver, Number::Float(_)) || name == "from_bits";
        let checks_overflow = self.checks_overflow;
        let guards = panics(name, is_float)
            .iter()
            .filter_map(|panic| match *panic {
                Panic::Always(test, message) => Some((test, message)),
                Panic::OnOverflow(test, message) => checks_overflow.then_some((test, message)),
            });
        if guards.clone().next().is_some() {
            arguments = arguments
                .into_iter()
                .map(|argument| self.repeatable(argument))
                .collect();
        }
        let arguments = list(&arguments);
        guards.for_each(|(test, message)| self.guard(test, &arguments, message, line));
        Ok(Value::new(
            format!(
                "rust::{}{name}({arguments})",
                if is_float { "real::" } else { "" }
            ),
            result.clone(),
        ))
    }

    /// The methods that ask a view or an array for its size.
    fn shape(
        &mut self,
        name: &str,
        mut arguments: Vec<Value>,
        result: &Type,
        line: Line,
    ) -> Flow<Value> {
        let extents: Vec<String> = match arguments[0].ty {
            Type::Span(_, rank) => (0..rank)
                .map(|axis| format!("{}.axes[{axis}].extent", arguments[0].code))
                .collect(),
            Type::Array(_, len) => vec![format!("{len}ull")],
            _ => return unsupported(format!("the method `{name}`")),
        };
        let len = if extents.is_empty() {
            "1ull".into()
        } else {
            format!("({})", extents.join(" * "))
        };
        let code = match name {
            "len" => len,
            "is_empty" => format!("({len} == 0)"),
            "extents" => {
                let extents: Vec<Value> = extents
                    .into_iter()
                    .map(|extent| Value::new(extent, Type::USIZE))
                    .collect();
                return Ok(self.aggregate(result.clone(), &extents));
            }
            "extent" => {
                let (axis, len) = (self.repeatable(arguments.remove(1)).code, extents.len());
                self.fault_if(
                    &format!("{axis} >= {len}"),
                    line,
                    Check::ArrayBounds { len },
                    &[&axis],
                );
                if len == 0 {
                    "0ull".into()
                } else {
                    format!("{}.axes[{axis}].extent", arguments[0].code)
                }
            }
            _ => return unsupported(format!("the method `{name}`")),
        };
        Ok(Value::new(code, result.clone()))
    }
}
