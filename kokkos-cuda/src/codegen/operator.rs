//! Operators and casts.

use super::function::{Flow, Function, Value};
use super::literal::integer;
use super::module::Check;
use kokkos_ir::syntax::{Expr, Line, Operator};
use kokkos_ir::{Number, Type, Variant};

pub(super) const DIVIDE_BY_ZERO: &str = "attempt to divide by zero";
pub(super) const DIVIDE_OVERFLOW: &str = "attempt to divide with overflow";
pub(super) const REMAINDER_OF_ZERO: &str =
    "attempt to calculate the remainder with a divisor of zero";
pub(super) const REMAINDER_OVERFLOW: &str = "attempt to calculate the remainder with overflow";
pub(super) const ADD_OVERFLOW: &str = "attempt to add with overflow";
pub(super) const NEGATE_OVERFLOW: &str = "attempt to negate with overflow";

fn symbol(op: Operator) -> &'static str {
    match op {
        Operator::Add => "+",
        Operator::Sub => "-",
        Operator::Mul => "*",
        Operator::Div => "/",
        Operator::Rem => "%",
        Operator::BitAnd => "&",
        Operator::BitOr => "|",
        Operator::BitXor => "^",
        Operator::Shl => "<<",
        Operator::Shr => ">>",
        Operator::Eq => "==",
        Operator::Ne => "!=",
        Operator::Lt => "<",
        Operator::Le => "<=",
        Operator::Gt => ">",
        Operator::Ge => ">=",
        Operator::And => "&&",
        Operator::Or => "||",
    }
}

/// For an integer operator that can overflow: its wrapping form, its test, and Rust's message.
fn overflowing(op: Operator) -> Option<[&'static str; 3]> {
    Some(match op {
        Operator::Add => ["wrapping_add", "add_overflows", ADD_OVERFLOW],
        Operator::Sub => [
            "wrapping_sub",
            "sub_overflows",
            "attempt to subtract with overflow",
        ],
        Operator::Mul => [
            "wrapping_mul",
            "mul_overflows",
            "attempt to multiply with overflow",
        ],
        Operator::Shl => [
            "wrapping_shl",
            "shift_overflows",
            "attempt to shift left with overflow",
        ],
        Operator::Shr => [
            "wrapping_shr",
            "shift_overflows",
            "attempt to shift right with overflow",
        ],
        _ => return None,
    })
}

fn is_positive_literal(value: &Value) -> bool {
    value
        .code
        .trim_end_matches(['u', 'l'])
        .parse()
        .is_ok_and(|known: u64| known > 0)
}

/// Compares as `PartialOrd` does: by the first items that differ. An enum's unused fields are zero.
pub(super) fn compare(op: Operator, left: Value, right: Value) -> String {
    let (left, right) = (left.dereferenced(), right.dereferenced());
    let (Some(lefts), Some(rights)) = (left.items(), right.items()) else {
        return format!("({} {} {})", left.code, symbol(op), right.code);
    };
    let when_equal = matches!(op, Operator::Eq | Operator::Le | Operator::Ge).to_string();
    lefts
        .into_iter()
        .zip(rights)
        .rfold(when_equal, |rest, (left, right)| {
            format!(
                "({} ? {rest} : {})",
                compare(Operator::Eq, left.clone(), right.clone()),
                compare(op, left, right)
            )
        })
}

impl Function<'_> {
    /// Fails with `message` if the library's function `test` holds for `operands`.
    pub(super) fn guard(&mut self, test: &str, operands: &str, message: &'static str, line: Line) {
        self.fault_if(
            &format!("rust::{test}({operands})"),
            line,
            Check::Message(message),
            &[],
        );
    }

    /// Undoes C++'s promotion of small types to `int`.
    fn narrowed(&mut self, code: String, ty: Type) -> Value {
        let is_small = !matches!(ty, Type::Number(number) if number.bytes() >= 4);
        Value::new(
            format!(
                "{}({code})",
                if is_small {
                    self.module.type_name(&ty)
                } else {
                    String::new()
                }
            ),
            ty,
        )
    }

    pub(super) fn binary(
        &mut self,
        op: Operator,
        left: Value,
        right: Value,
        line: Line,
    ) -> Flow<Value> {
        use Operator::{Div, Eq, Ge, Gt, Le, Lt, Ne, Rem, Shl, Shr};
        let (mut left, mut right) = (left.dereferenced(), right.dereferenced());
        let is_integer = matches!(
            left.ty,
            Type::Number(Number::Signed(_) | Number::Unsigned(_))
        );
        let divides = is_integer && matches!(op, Div | Rem) && !is_positive_literal(&right);
        let overflowing = overflowing(op).filter(|_| is_integer);
        if divides || (overflowing.is_some() && self.checks_overflow) || left.items().is_some() {
            (left, right) = (self.repeatable(left), self.repeatable(right));
        }
        if matches!(op, Eq | Ne | Lt | Le | Gt | Ge) {
            return Ok(Value::new(compare(op, left, right), Type::Bool));
        }
        if let Some(ty) = [&left.ty, &right.ty]
            .into_iter()
            .find(|ty| matches!(ty, Type::Complex(_)))
        {
            return Ok(Value::new(
                format!("({} {} {})", left.code, symbol(op), right.code),
                ty.clone(),
            ));
        }
        let operands = format!("{}, {}", left.bare(), right.bare());
        if divides {
            self.guard(
                "divisor_is_zero",
                &operands,
                if op == Div {
                    DIVIDE_BY_ZERO
                } else {
                    REMAINDER_OF_ZERO
                },
                line,
            );
            if matches!(left.ty, Type::Number(Number::Signed(_))) {
                self.guard(
                    "div_overflows",
                    &operands,
                    if op == Div {
                        DIVIDE_OVERFLOW
                    } else {
                        REMAINDER_OVERFLOW
                    },
                    line,
                );
            }
        }
        if let Some([wrapping, test, message]) = overflowing {
            if self.checks_overflow {
                self.guard(test, &operands, message, line);
            }
            if matches!(op, Shl | Shr) || !matches!(left.ty, Type::Number(Number::Unsigned(4..))) {
                return Ok(Value::new(format!("rust::{wrapping}({operands})"), left.ty));
            }
        }
        if op == Rem && !is_integer {
            return Ok(Value::new(format!("rust::real::rem({operands})"), left.ty));
        }
        Ok(self.narrowed(
            format!("{} {} {}", left.code, symbol(op), right.code),
            left.ty,
        ))
    }

    /// `==` on two values of an enum with no fields, which holds for these `pairs` of tags.
    pub(super) fn variants_are_equal<'e>(
        &mut self,
        operands: impl IntoIterator<Item = &'e Expr>,
        pairs: &[[usize; 2]],
    ) -> Flow<Value> {
        let operands = self.operands(operands)?;
        let left = self.repeatable(operands[0].clone().dereferenced());
        let right = self.repeatable(operands[1].clone().dereferenced()).code;
        let variants = if let Type::Record(record) = &left.ty {
            record.variants.len()
        } else {
            0
        };
        let left = left.code;
        let is_derived = pairs
            .iter()
            .copied()
            .eq((0..variants).map(|tag| [tag, tag]));
        if is_derived {
            return Ok(Value::new(
                format!("({left}.tag_ == {right}.tag_)"),
                Type::Bool,
            ));
        }
        let cases = pairs
            .iter()
            .map(|[a, b]| format!(" || ({left}.tag_ == {a} && {right}.tag_ == {b})"));
        Ok(Value::new(
            format!("(false{})", String::from_iter(cases)),
            Type::Bool,
        ))
    }

    pub(super) fn short_circuit(&mut self, op: Operator, left: &Expr, right: &Expr) -> Flow<Value> {
        let left = self.expr(left)?;
        let result = self.copy("holds", &left);
        let head = format!(
            "if ({}{})",
            if op == Operator::Or { "!" } else { "" },
            result.code
        );
        self.braced(&head, |this| {
            this.expr(right)
                .map(|right| this.emit(format!("{} = {};", result.code, right.bare())))
        })?;
        Ok(result)
    }

    pub(super) fn not(&mut self, operand: &Expr) -> Flow<Value> {
        let value = self.expr(operand)?.dereferenced();
        Ok(match value.ty {
            Type::Bool => Value::new(format!("(!{})", value.code), Type::Bool),
            _ => self.narrowed(format!("~{}", value.code), value.ty),
        })
    }

    pub(super) fn negate(&mut self, operand: &Expr, line: Line) -> Flow<Value> {
        let mut value = self.expr(operand)?.dereferenced();
        if matches!(value.ty, Type::Number(Number::Float(_)) | Type::Complex(_)) {
            return Ok(Value::new(format!("(-{})", value.code), value.ty));
        }
        if self.checks_overflow {
            value = self.repeatable(value);
            self.guard("neg_overflows", &value.code, NEGATE_OVERFLOW, line);
        }
        Ok(Value::new(
            format!("rust::wrapping_neg({})", value.bare()),
            value.ty,
        ))
    }

    pub(super) fn cast(&mut self, value: Value, to: &Type) -> Value {
        let name = self.module.type_name(to);
        if let (Type::Record(record), Type::Number(number)) = (&value.ty.clone(), to) {
            let tag = self.repeatable(value).code;
            let case = |(position, variant): (usize, &Variant)| {
                format!(
                    "{tag}.tag_ == {position} ? {} : ",
                    integer(variant.discriminant, *number)
                )
            };
            let cases: String = record.variants.iter().enumerate().map(case).collect();
            return Value::new(format!("{name}({cases}0)"), to.clone());
        }
        let code = match (value.number(), to) {
            _ if value.ty == *to => value.code,
            (Some(Number::Float(_)), Type::Number(Number::Signed(_) | Number::Unsigned(_))) => {
                format!("rust::real::to_integer<{name}>({})", value.bare())
            }
            _ if value
                .code
                .trim_end_matches(['u', 'l'])
                .parse::<u64>()
                .is_ok() =>
            {
                format!("{name}({})", value.code)
            }
            (
                None | Some(Number::Signed(_) | Number::Unsigned(_)),
                Type::Number(Number::Float(4)),
            ) => {
                format!("rust::real::from_integer({})", value.bare())
            }
            (_, Type::Number(Number::Signed(2) | Number::Unsigned(2))) => {
                format!("rust::narrow<{name}>({})", value.bare())
            }
            (_, Type::Number(_)) => format!("{name}({})", value.bare()),
            _ => self.coerced(value, to).code,
        };
        Value::new(code, to.clone())
    }
}
