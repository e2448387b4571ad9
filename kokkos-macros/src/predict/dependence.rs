//! What a value seems to depend on, as far as its syntax tells.

use crate::inspect::identifiers;
use quote::ToTokens;
use syn::{BinOp, Ident, Type};

const INTEGERS: [&str; 10] = [
    "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize",
];

/// The methods that the range analysis follows, besides `len`, `clamp` and those of ranges.
const FOLLOWED_METHODS: [&str; 12] = [
    "min",
    "max",
    "abs",
    "abs_diff",
    "rem_euclid",
    "saturating_sub",
    "wrapping_add",
    "wrapping_add_signed",
    "wrapping_sub",
    "wrapping_mul",
    "rev",
    "step_by",
];

/// A value made from several has the greatest of their dependences.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dependence {
    /// It is the same for a whole launch, as a captured number is.
    Uniform,
    /// It follows from indices and the counters of loops.
    Indices,
    /// It was loaded from a view, or is made in a way that the range analysis does not follow.
    Data,
    /// It is plainly a float, so it can be a subscript only after a cast.
    Float,
}

impl Dependence {
    pub(super) fn is_predictable(self) -> bool {
        self <= Self::Indices
    }

    pub(super) fn of_binary(operator: &BinOp, left: Self, right: Self) -> Self {
        let is_followed = match operator {
            // A product is linear only if one factor is the same for all indices.
            BinOp::Mul(_) | BinOp::MulAssign(_) => left.min(right) == Self::Uniform,
            BinOp::Shl(_) | BinOp::ShlAssign(_) | BinOp::Shr(_) | BinOp::ShrAssign(_) => {
                right == Self::Uniform
            }
            BinOp::BitOr(_) | BinOp::BitOrAssign(_) => false,
            BinOp::BitXor(_) | BinOp::BitXorAssign(_) => false,
            _ => true,
        };
        let least = if is_followed {
            Self::Uniform
        } else {
            Self::Data
        };
        left.max(right).max(least)
    }

    /// That of a value after it has been cast to `ty`, or declared with that type.
    pub(super) fn as_type(self, ty: &Type) -> Self {
        if mentions(ty, &["f32", "f64"]) {
            Self::Float
        } else if mentions(ty, &INTEGERS) {
            self.min(Self::Data)
        } else {
            self
        }
    }
}

pub(super) fn is_followed(method: &Ident) -> bool {
    FOLLOWED_METHODS.iter().any(|known| method == known)
}

/// Whether one of `names` is anywhere in `ty`.
pub(super) fn mentions(ty: &Type, names: &[&str]) -> bool {
    let found = identifiers(ty.to_token_stream());
    found
        .iter()
        .any(|name| names.iter().any(|known| name == known))
}
