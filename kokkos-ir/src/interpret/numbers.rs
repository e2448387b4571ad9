//! Operators, casts and hazards. Integers are computed as `i128`s and then wrapped.

use super::intrinsics::Codec;
use super::{Bytes, Outcome, Stop, bits_of};
use crate::intrinsics::Hazard;
use crate::program::{Arithmetic, Comparison};
use crate::{Number, Type};
use num_complex::Complex;
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Rem, Sub};

/// The value of an integer, or of a `bool` as 0 or 1.
pub(super) fn integer_of(bytes: &[u8], ty: &Type) -> i128 {
    let bits = i128::from(bits_of(bytes));
    ty.as_integer().map_or(bits, |number| number.wrap(bits))
}

/// The low `size` bytes of `value`.
pub(super) fn integer_bytes(value: i128, size: usize) -> Bytes {
    value.to_le_bytes()[..size].to_vec()
}

/// The value of a float. Every `f32` is an `f64` too.
fn float_of(bytes: &[u8]) -> f64 {
    if bytes.len() == 4 {
        f32::decode(bytes).into()
    } else {
        f64::decode(bytes)
    }
}

fn is_float(ty: &Type) -> bool {
    matches!(ty, Type::Number(Number::Float(_)))
}

pub(super) fn negate(bytes: &[u8], ty: &Type) -> Bytes {
    let (Type::Number(Number::Float(size)) | Type::Complex(Number::Float(size))) = *ty else {
        return integer_bytes(-integer_of(bytes, ty), bytes.len());
    };
    let mut negated = bytes.to_vec();
    for part in negated.chunks_mut(size) {
        part[size - 1] ^= 0x80;
    }
    negated
}

pub(super) fn binary(
    operator: Arithmetic,
    operands: [&[u8]; 2],
    types: [&Type; 2],
) -> Outcome<Bytes> {
    macro_rules! with_floats {
        ($float:ty) => {
            match types {
                [Type::Complex(_), Type::Complex(_)] => {
                    field_operation::<Complex<$float>, Complex<$float>, _>(operator, operands)
                }
                [Type::Complex(_), _] => {
                    field_operation::<Complex<$float>, $float, _>(operator, operands)
                }
                [_, Type::Complex(_)] => {
                    field_operation::<$float, Complex<$float>, _>(operator, operands)
                }
                _ => field_operation::<$float, $float, _>(operator, operands),
            }
        };
    }
    match types[0] {
        Type::Number(Number::Float(4)) | Type::Complex(Number::Float(4)) => Ok(with_floats!(f32)),
        Type::Number(Number::Float(_)) | Type::Complex(_) => Ok(with_floats!(f64)),
        _ => integer_operation(operator, operands, types),
    }
}

fn field_operation<A, B, R>(operator: Arithmetic, [left, right]: [&[u8]; 2]) -> Bytes
where
    A: Codec + Add<B, Output = R> + Sub<B, Output = R> + Mul<B, Output = R>,
    A: Div<B, Output = R> + Rem<B, Output = R>,
    B: Codec,
    R: Codec,
{
    let left = A::decode(left);
    let right = B::decode(right);
    let result = match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Sub => left - right,
        Arithmetic::Mul => left * right,
        Arithmetic::Div => left / right,
        Arithmetic::Rem => left % right,
        _ => unreachable!("floats have no other operator"),
    };
    result.encode()
}

fn integer_operation(
    operator: Arithmetic,
    operands: [&[u8]; 2],
    types: [&Type; 2],
) -> Outcome<Bytes> {
    let size = operands[0].len();
    let left = integer_of(operands[0], types[0]);
    let right = integer_of(operands[1], types[1]);
    if matches!(operator, Arithmetic::Div | Arithmetic::Rem) {
        let operands = operands.map(<[u8]>::to_vec);
        let hazards = [Hazard::DivisorIsZero, Hazard::DivOverflows];
        if hazards
            .into_iter()
            .any(|hazard| holds(hazard, &operands, &types))
        {
            return Err(Stop::Unsound("an unchecked division has no result"));
        }
    }
    let distance = right.rem_euclid(8 * size as i128);
    let result = match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Sub => left - right,
        Arithmetic::Mul => left.wrapping_mul(right),
        Arithmetic::Div => left / right,
        Arithmetic::Rem => left % right,
        Arithmetic::BitAnd => left & right,
        Arithmetic::BitOr => left | right,
        Arithmetic::BitXor => left ^ right,
        Arithmetic::Shl => left << distance,
        Arithmetic::Shr => left >> distance,
        Arithmetic::Min => left.min(right),
        Arithmetic::Max => left.max(right),
    };
    Ok(integer_bytes(result, size))
}

fn order(left: &[u8], right: &[u8], ty: &Type) -> Option<Ordering> {
    if is_float(ty) {
        float_of(left).partial_cmp(&float_of(right))
    } else {
        Some(integer_of(left, ty).cmp(&integer_of(right, ty)))
    }
}

pub(super) fn compare(comparison: Comparison, [left, right]: &[Bytes; 2], ty: &Type) -> bool {
    let order = order(left, right, ty);
    match comparison {
        Comparison::Eq => order.is_some_and(Ordering::is_eq),
        Comparison::Ne => order.is_none_or(Ordering::is_ne),
        Comparison::Lt => order.is_some_and(Ordering::is_lt),
        Comparison::Le => order.is_some_and(Ordering::is_le),
        Comparison::Gt => order.is_some_and(Ordering::is_gt),
        Comparison::Ge => order.is_some_and(Ordering::is_ge),
    }
}

/// Whether `challenger` replaces `holder` as a minimum or a maximum. A NaN beats every number, and
/// −0 is below +0.
pub(super) fn beats(challenger: &[u8], holder: &[u8], ty: &Type, is_maximum: bool) -> bool {
    let wanted = if is_maximum {
        Ordering::Greater
    } else {
        Ordering::Less
    };
    if !is_float(ty) {
        return order(challenger, holder, ty) == Some(wanted);
    }
    let challenger = float_of(challenger);
    let holder = float_of(holder);
    !holder.is_nan() && (challenger.is_nan() || challenger.total_cmp(&holder) == wanted)
}

pub(super) fn cast(bytes: &[u8], from: &Type, to: &Type) -> Bytes {
    let Type::Number(number) = *to else {
        unreachable!("validation has found a number")
    };
    if is_float(from) {
        let value = float_of(bytes);
        return match number {
            Number::Float(4) => (value as f32).encode(),
            Number::Float(_) => value.encode(),
            _ => {
                let range = number.range();
                integer_bytes(
                    (value as i128).clamp(*range.start(), *range.end()),
                    number.bytes(),
                )
            }
        };
    }
    let value = integer_of(bytes, from);
    match number {
        Number::Float(4) => (value as f32).encode(),
        Number::Float(_) => (value as f64).encode(),
        _ => integer_bytes(value, number.bytes()),
    }
}

pub(super) fn holds(hazard: Hazard, operands: &[Bytes], types: &[&Type]) -> bool {
    let Some(number) = types[0].as_integer() else {
        // The only hazard of floats is that of `clamp`.
        return order(&operands[1], &operands[2], types[1]).is_none_or(Ordering::is_gt);
    };
    let operand = |position: usize| integer_of(&operands[position], types[position]);
    let first = operand(0);
    let overflows =
        |result: Option<i128>| result.is_none_or(|value| !number.range().contains(&value));
    match hazard {
        Hazard::AddOverflows => overflows(Some(first + operand(1))),
        Hazard::SubOverflows => overflows(Some(first - operand(1))),
        Hazard::MulOverflows => overflows(first.checked_mul(operand(1))),
        Hazard::NegOverflows => overflows(Some(-first)),
        Hazard::DivOverflows => operand(1) == -1 && overflows(Some(-first)),
        Hazard::ShiftOverflows => !(0..number.bits().into()).contains(&operand(1)),
        Hazard::PowOverflows => overflows(first.checked_pow(operand(1) as u32)),
        Hazard::NextMultipleOverflows => overflows(Some(next_multiple(first, operand(1)))),
        Hazard::NextPowerOverflows => overflows(Some(next_power(first))),
        Hazard::DivisorIsZero => operand(1) == 0,
        Hazard::BoundsAreReversed => operand(1) > operand(2),
        Hazard::IsNegative => first < 0,
        Hazard::IsNotPositive => first <= 0,
    }
}

pub(super) fn next_multiple(value: i128, step: i128) -> i128 {
    value
        .cast_unsigned()
        .next_multiple_of(step.cast_unsigned())
        .cast_signed()
}

pub(super) fn next_power(value: i128) -> i128 {
    value.cast_unsigned().next_power_of_two().cast_signed()
}
