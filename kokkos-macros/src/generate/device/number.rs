//! The values of numeric literals, in expressions and in patterns.

use syn::{Lit, Result};

/// Whether a minus stands before a literal.
#[derive(Clone, Copy)]
pub(super) enum Sign {
    Positive,
    Negative,
}

pub(super) enum Number {
    Int(i128),
    /// A float keeps its digits, since how they are rounded depends on its type.
    Float(String),
}

impl Number {
    /// The value of `literal` with this `sign`, or `None` if it is not a number or a byte.
    pub(super) fn of(literal: &Lit, sign: Sign) -> Result<Option<Self>> {
        let magnitude = match literal {
            Lit::Float(float) => Self::Float(float.base10_digits().into()),
            // A literal such as `1f64` is a float, although it is parsed as an integer.
            Lit::Int(int) if int.suffix().starts_with('f') => {
                Self::Float(int.base10_digits().into())
            }
            Lit::Int(int) => Self::Int(int.base10_parse()?),
            Lit::Byte(byte) => Self::Int(byte.value().into()),
            _ => return Ok(None),
        };
        match sign {
            Sign::Positive => Ok(Some(magnitude)),
            Sign::Negative => Ok(Some(magnitude.negated())),
        }
    }

    fn negated(self) -> Self {
        match self {
            Self::Int(value) => Self::Int(-value),
            Self::Float(digits) => Self::Float(format!("-{digits}")),
        }
    }
}
