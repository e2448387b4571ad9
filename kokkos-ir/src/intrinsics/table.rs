//! Every built-in that a kernel may call. Lowering, the shadows and the interpreter all read it.

use super::{Family, Intrinsic, Lowering};
use crate::program::Atomic;

/// Hands the methods of numbers to the macro `$then`.
///
/// Three things are made from these rows: the [`Intrinsic`]s that lowering looks up, the shadows
/// through which rustc checks a kernel's calls, and the interpreter's meaning of each, which is to
/// call the method that the CPU does.
///
/// A row is a signature and a cost, roughly in machine operations. It starts with `self.` if the
/// method takes its receiver by value, `ref.` if by reference, and `Self.` if it has none. Two
/// parts may follow: the ways in which it `panics`, and after `=>` its [`Lowering`]. Without one,
/// each back end has a function of the row's name.
#[macro_export]
macro_rules! with_numeric_intrinsics {
    ($then:ident) => {
        $then! {
            Scalar {
                Self.lit(f64) -> Self, 1 => Cast;
                self.as_f64() -> f64, 1 => Cast;
            }
            Float {
                self.to_bits() -> Self::Bits, 1;
                Self.from_bits(Self::Bits) -> Self, 1;
                self.is_nan() -> bool, 1;
                self.is_finite() -> bool, 1;
                self.is_infinite() -> bool, 1;
                self.is_normal() -> bool, 1;
                self.is_sign_negative() -> bool, 1;
                self.is_sign_positive() -> bool, 1;
                self.abs() -> Self, 1;
                self.signum() -> Self, 1;
                self.copysign(Self) -> Self, 1;
                self.min(Self) -> Self, 1;
                self.max(Self) -> Self, 1;
                self.clamp(Self, Self) -> Self, 1, panics [REVERSED_BOUNDS];
                self.mul_add(Self, Self) -> Self, 1;
                self.to_degrees() -> Self, 1;
                self.to_radians() -> Self, 1;
                self.recip() -> Self, 8;
                self.floor() -> Self, 8;
                self.ceil() -> Self, 8;
                self.round() -> Self, 8;
                self.round_ties_even() -> Self, 8;
                self.trunc() -> Self, 8;
                self.fract() -> Self, 8;
                self.div_euclid(Self) -> Self, 8;
                self.rem_euclid(Self) -> Self, 8;
                self.sqrt() -> Self, 8;
                self.powi(i32) -> Self, 8;
                self.cbrt() -> Self, 100 => Approximate;
                self.hypot(Self) -> Self, 100 => Approximate;
                self.powf(Self) -> Self, 100 => Approximate;
                self.exp() -> Self, 100 => Approximate;
                self.exp2() -> Self, 100 => Approximate;
                self.exp_m1() -> Self, 100 => Approximate;
                self.ln() -> Self, 100 => Approximate;
                self.ln_1p() -> Self, 100 => Approximate;
                self.log(Self) -> Self, 200 => Approximate;
                self.log2() -> Self, 100 => Approximate;
                self.log10() -> Self, 100 => Approximate;
                self.sin() -> Self, 100 => Approximate;
                self.cos() -> Self, 100 => Approximate;
                self.sin_cos() -> (Self, Self), 200 => Approximate;
                self.tan() -> Self, 100 => Approximate;
                self.asin() -> Self, 100 => Approximate;
                self.acos() -> Self, 100 => Approximate;
                self.atan() -> Self, 100 => Approximate;
                self.atan2(Self) -> Self, 100 => Approximate;
                self.sinh() -> Self, 100 => Approximate;
                self.cosh() -> Self, 100 => Approximate;
                self.tanh() -> Self, 100 => Approximate;
                self.asinh() -> Self, 100 => Approximate;
                self.acosh() -> Self, 100 => Approximate;
                self.atanh() -> Self, 100 => Approximate;
                self.erf() -> Self, 100 => Approximate;
                self.erfc() -> Self, 100 => Approximate;
                self.gamma() -> Self, 200 => Approximate;
            }
            Integer {
                self.min(Self) -> Self, 1 => Operator(Arithmetic::Min);
                self.max(Self) -> Self, 1 => Operator(Arithmetic::Max);
                self.clamp(Self, Self) -> Self, 1, panics [REVERSED_BOUNDS] => Clamp;
                self.abs_diff(Self) -> Self::Unsigned, 1;
                self.div_euclid(Self) -> Self, 8, panics [DIVIDE_BY_ZERO, DIVIDE_OVERFLOW];
                self.rem_euclid(Self) -> Self, 8, panics [REMAINDER_OF_ZERO, REMAINDER_OVERFLOW];
                self.pow(u32) -> Self, 8, panics [POWER_OVERFLOW];
                self.isqrt() -> Self, 8, panics [ROOT_OF_NEGATIVE];
                self.ilog2() -> u32, 1, panics [LOGARITHM_OF_NOT_POSITIVE];
                self.wrapping_add(Self) -> Self, 1 => Operator(Arithmetic::Add);
                self.wrapping_sub(Self) -> Self, 1 => Operator(Arithmetic::Sub);
                self.wrapping_mul(Self) -> Self, 1 => Operator(Arithmetic::Mul);
                self.wrapping_shl(u32) -> Self, 1 => Operator(Arithmetic::Shl);
                self.wrapping_shr(u32) -> Self, 1 => Operator(Arithmetic::Shr);
                self.wrapping_neg() -> Self, 1;
                self.wrapping_div(Self) -> Self, 1, panics [DIVIDE_BY_ZERO];
                self.wrapping_rem(Self) -> Self, 1, panics [REMAINDER_OF_ZERO];
                self.wrapping_pow(u32) -> Self, 8;
                self.saturating_add(Self) -> Self, 1;
                self.saturating_sub(Self) -> Self, 1;
                self.saturating_mul(Self) -> Self, 1;
                self.overflowing_add(Self) -> (Self, bool), 1;
                self.overflowing_sub(Self) -> (Self, bool), 1;
                self.overflowing_mul(Self) -> (Self, bool), 1;
                self.checked_add(Self) -> Option<Self>, 1
                    => Checked("wrapping_add", &[Hazard::AddOverflows]);
                self.checked_sub(Self) -> Option<Self>, 1
                    => Checked("wrapping_sub", &[Hazard::SubOverflows]);
                self.checked_mul(Self) -> Option<Self>, 1
                    => Checked("wrapping_mul", &[Hazard::MulOverflows]);
                self.checked_div(Self) -> Option<Self>, 1
                    => Checked("wrapping_div", &[Hazard::DivisorIsZero, Hazard::DivOverflows]);
                self.checked_rem(Self) -> Option<Self>, 1
                    => Checked("wrapping_rem", &[Hazard::DivisorIsZero, Hazard::DivOverflows]);
                self.checked_shl(u32) -> Option<Self>, 1
                    => Checked("wrapping_shl", &[Hazard::ShiftOverflows]);
                self.checked_shr(u32) -> Option<Self>, 1
                    => Checked("wrapping_shr", &[Hazard::ShiftOverflows]);
                self.checked_neg() -> Option<Self>, 1
                    => Checked("wrapping_neg", &[Hazard::NegOverflows]);
                self.checked_pow(u32) -> Option<Self>, 8
                    => Checked("wrapping_pow", &[Hazard::PowOverflows]);
                self.rotate_left(u32) -> Self, 1;
                self.rotate_right(u32) -> Self, 1;
                self.swap_bytes() -> Self, 1;
                self.reverse_bits() -> Self, 1;
                self.count_ones() -> u32, 1;
                self.count_zeros() -> u32, 1;
                self.leading_zeros() -> u32, 1;
                self.trailing_zeros() -> u32, 1;
                self.leading_ones() -> u32, 1;
                self.trailing_ones() -> u32, 1;
            }
            Signed {
                self.abs() -> Self, 1, panics [NEGATE_OVERFLOW];
                self.wrapping_abs() -> Self, 1;
                self.unsigned_abs() -> Self::Unsigned, 1;
                self.cast_unsigned() -> Self::Unsigned, 1 => Cast;
                self.signum() -> Self, 1;
                self.is_negative() -> bool, 1;
                self.is_positive() -> bool, 1;
            }
            Unsigned {
                self.cast_signed() -> Self::Signed, 1 => Cast;
                self.wrapping_add_signed(Self::Signed) -> Self, 1;
                self.div_ceil(Self) -> Self, 8, panics [DIVIDE_BY_ZERO];
                self.is_multiple_of(Self) -> bool, 8;
                self.next_multiple_of(Self) -> Self, 8,
                    panics [REMAINDER_OF_ZERO, NEXT_MULTIPLE_OVERFLOW];
                self.is_power_of_two() -> bool, 1;
                self.next_power_of_two() -> Self, 1, panics [NEXT_POWER_OVERFLOW];
            }
            Complex {
                Self.new(Self::Part, Self::Part) -> Self, 1 => FromParts;
                Self.i() -> Self, 1 => ImaginaryUnit;
                self.is_nan() -> bool, 1;
                self.is_finite() -> bool, 1;
                ref.conj() -> Self, 1;
                ref.scale(Self::Part) -> Self, 2;
                ref.norm_sqr() -> Self::Part, 3;
                ref.l1_norm() -> Self::Part, 3;
                ref.unscale(Self::Part) -> Self, 8;
                ref.inv() -> Self, 8;
                ref.powu(u32) -> Self, 32;
                ref.powi(i32) -> Self, 32;
                self.norm() -> Self::Part, 100 => Approximate;
                self.arg() -> Self::Part, 100 => Approximate;
                self.to_polar() -> (Self::Part, Self::Part), 200 => Approximate;
                Self.from_polar(Self::Part, Self::Part) -> Self, 200 => Approximate;
                Self.cis(Self::Part) -> Self, 200 => Approximate;
                self.finv() -> Self, 100 => Approximate;
                self.fdiv(Self) -> Self, 100 => Approximate;
                self.exp() -> Self, 300 => Approximate;
                self.ln() -> Self, 300 => Approximate;
                self.sqrt() -> Self, 400 => Approximate;
                self.sin() -> Self, 400 => Approximate;
                self.cos() -> Self, 400 => Approximate;
            }
        }
    };
}

/// Makes an [`Intrinsic`] of each row.
macro_rules! numeric_rows {
    (@has_receiver Self) => { false };
    (@has_receiver $receiver:ident) => { true };
    (@lowering) => { Device };
    (@lowering $lowering:expr) => { $lowering };
    ($($family:ident {$(
        $receiver:ident . $name:ident ($($parameter:ty),*) -> $output:ty, $cost:literal
        $(, panics [$($panic:ident),*])? $(=> $lowering:expr)?;
    )*})*) => {
        &[$($(Intrinsic {
            name: stringify!($name),
            family: Family::$family,
            has_receiver: numeric_rows!(@has_receiver $receiver),
            cost: $cost,
            panics: &[$($(super::panics::$panic),*)?],
            lowering: numeric_rows!(@lowering $($lowering)?),
        },)*)*]
    };
}

pub(super) const NUMERIC: &[Intrinsic] = {
    use super::Hazard;
    use crate::program::Arithmetic;
    use Lowering::{Approximate, Cast, Checked, Clamp, Device, FromParts, ImaginaryUnit, Operator};
    with_numeric_intrinsics!(numeric_rows)
};

/// The rest: what options, arrays and views can do, and std's free functions. Their signatures are
/// generic in ways that a row cannot say, so their shadows in `kokkos-core` are written out.
pub(super) const STRUCTURAL: &[Intrinsic] = &[
    method(Family::Option, "is_some", Lowering::IsSome),
    method(Family::Option, "is_none", Lowering::IsNone),
    method(Family::Option, "unwrap", Lowering::Unwrap),
    method(Family::Option, "unwrap_or", Lowering::UnwrapOr),
    method(Family::Option, "or", Lowering::Or),
    method(Family::Option, "map", Lowering::Map),
    method(Family::Bool, "then_some", Lowering::ThenSome),
    method(Family::Array, "len", Lowering::Len),
    method(Family::Array, "is_empty", Lowering::IsEmpty),
    method(Family::Array, "map", Lowering::Map),
    method(Family::Slice, "len", Lowering::Len),
    method(Family::Slice, "is_empty", Lowering::IsEmpty),
    method(Family::Rows, "len", Lowering::Len),
    method(Family::Rows, "is_empty", Lowering::IsEmpty),
    method(Family::Range, "clone", Lowering::Receiver),
    method(Family::View, "slice", Lowering::Subview),
    method(Family::View, "slice_mut", Lowering::Subview),
    method(Family::View, "len", Lowering::Len),
    method(Family::View, "is_empty", Lowering::IsEmpty),
    method(Family::View, "extent", Lowering::Extent),
    method(Family::View, "extents", Lowering::Extents),
    method(Family::View, "shared", Lowering::Receiver),
    // Only lowering calls these three, for the terms of a `ScatterSum`.
    method(Family::View, "view_number", Lowering::Device),
    method(Family::View, "largest_term", Lowering::Device),
    Intrinsic {
        cost: 12,
        ..method(Family::View, "fixed_term", Lowering::Device)
    },
    atomic("load", Atomic::Load),
    atomic("store", Atomic::Store),
    atomic("atomic_add", Atomic::Add),
    atomic("atomic_sub", Atomic::Sub),
    atomic("atomic_min", Atomic::Min),
    atomic("atomic_max", Atomic::Max),
    atomic("atomic_and", Atomic::And),
    atomic("atomic_or", Atomic::Or),
    atomic("atomic_xor", Atomic::Xor),
    atomic("atomic_exchange", Atomic::Exchange),
    atomic("atomic_compare_exchange", Atomic::CompareExchange),
    method(Family::Float, "is_zero", Lowering::IsZero),
    float("zero", 0.0, 0.0),
    float("neg_zero", -0.0, -0.0),
    float("one", 1.0, 1.0),
    float("epsilon", f32::EPSILON, f64::EPSILON),
    float("infinity", f32::INFINITY, f64::INFINITY),
    float("neg_infinity", f32::NEG_INFINITY, f64::NEG_INFINITY),
    float("nan", f32::NAN, f64::NAN),
    float("min_value", f32::MIN, f64::MIN),
    float("max_value", f32::MAX, f64::MAX),
    float("min_positive_value", f32::MIN_POSITIVE, f64::MIN_POSITIVE),
    function(Family::Array, "from_fn", Lowering::Map),
    function(Family::Unit, "swap", Lowering::Swap),
];

const fn method(family: Family, name: &'static str, lowering: Lowering) -> Intrinsic {
    Intrinsic {
        name,
        family,
        has_receiver: true,
        cost: 1,
        panics: &[],
        lowering,
    }
}

const fn function(family: Family, name: &'static str, lowering: Lowering) -> Intrinsic {
    Intrinsic {
        has_receiver: false,
        ..method(family, name, lowering)
    }
}

const fn atomic(name: &'static str, operation: Atomic) -> Intrinsic {
    Intrinsic {
        cost: 2,
        ..method(Family::View, name, Lowering::Atomic(operation))
    }
}

/// One of the constants that `num_traits::Float` has as functions.
const fn float(name: &'static str, single: f32, double: f64) -> Intrinsic {
    let lowering = Lowering::FloatConstant(single.to_bits(), double.to_bits());
    function(Family::Float, name, lowering)
}
