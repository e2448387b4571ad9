//! The methods of numbers, arrays and views. The device library has a function for each by its name.

use super::function::{Flow, Function, Value, unsupported};
use super::module::Check;
use super::operator::{ADD_OVERFLOW, DIVIDE_BY_ZERO, DIVIDE_OVERFLOW, NEGATE_OVERFLOW};
use super::operator::{REMAINDER_OF_ZERO, REMAINDER_OVERFLOW};
use kokkos_core::ir::syntax::Line;
use kokkos_core::ir::{Number, Type};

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
        "clamp" => &[Always("bounds_are_reversed", "min > max, or either was NaN")],
        _ if is_float => &[],
        "div_euclid" => &[DIVIDES, Always("div_overflows", DIVIDE_OVERFLOW)],
        "rem_euclid" => &[TAKES_REMAINDER, Always("div_overflows", REMAINDER_OVERFLOW)],
        "div_ceil" | "wrapping_div" => &[DIVIDES],
        "wrapping_rem" => &[TAKES_REMAINDER],
        "next_multiple_of" => &[TAKES_REMAINDER, OnOverflow("next_multiple_overflows", ADD_OVERFLOW)],
        "next_power_of_two" => &[OnOverflow("next_power_overflows", ADD_OVERFLOW)],
        "abs" => &[OnOverflow("neg_overflows", NEGATE_OVERFLOW)],
        "pow" => &[OnOverflow("pow_overflows", "attempt to multiply with overflow")],
        "ilog2" => &[Always("is_not_positive", "argument of integer logarithm must be positive")],
        "isqrt" => &[Always("is_negative", "argument of integer square root cannot be negative")],
        _ => &[],
    }
}

impl Function<'_> {
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: Vec<Value>,
        result: &Type,
        line: Line,
    ) -> Flow<Value> {
        let mut arguments: Vec<Value> = arguments.into_iter().map(Value::dereferenced).collect();
        if matches!(name, "from" | "lit" | "as_f64") {
            return Ok(self.cast(arguments.remove(0), result));
        }
        let Some(receiver) = arguments[0].number() else {
            return self.shape(name, arguments, result, line);
        };
        let is_float = matches!(receiver, Number::Float(_)) || name == "from_bits";
        let checks_overflow = self.checks_overflow;
        let guards = panics(name, is_float).iter().filter_map(|panic| match *panic {
            Panic::Always(test, message) => Some((test, message)),
            Panic::OnOverflow(test, message) => checks_overflow.then_some((test, message)),
        });
        if guards.clone().next().is_some() {
            arguments = arguments.into_iter().map(|argument| self.repeatable(argument)).collect();
        }
        let arguments = arguments.iter().map(Value::bare).collect::<Vec<_>>().join(", ");
        guards.for_each(|(test, message)| self.guard(test, &arguments, message, line));
        Ok(Value::new(
            format!("rust::{}{name}({arguments})", if is_float { "real::" } else { "" }),
            result.clone(),
        ))
    }

    /// The methods that ask a view or an array for its size.
    fn shape(&mut self, name: &str, mut arguments: Vec<Value>, result: &Type, line: Line) -> Flow<Value> {
        let extents: Vec<String> = match arguments[0].ty {
            Type::Span(_, rank) => {
                (0..rank).map(|axis| format!("{}.axes[{axis}].extent", arguments[0].code)).collect()
            }
            Type::Array(_, len) => vec![format!("{len}ull")],
            // An empty array literal.
            _ => vec!["0ull".into()],
        };
        let len = if extents.is_empty() { "1ull".into() } else { format!("({})", extents.join(" * ")) };
        let code = match name {
            "len" => len,
            "is_empty" => format!("({len} == 0)"),
            "extents" => {
                let extents: Vec<Value> =
                    extents.into_iter().map(|extent| Value::new(extent, Type::USIZE)).collect();
                return Ok(self.aggregate(result.clone(), &extents));
            }
            "extent" => {
                let (axis, len) = (self.repeatable(arguments.remove(1)).code, extents.len());
                self.fault_if(&format!("{axis} >= {len}"), line, Check::ArrayBounds { len }, &[&axis]);
                if len == 0 { "0ull".into() } else { format!("{}.axes[{axis}].extent", arguments[0].code) }
            }
            _ => return unsupported(format!("the method `{name}`")),
        };
        Ok(Value::new(code, result.clone()))
    }
}
