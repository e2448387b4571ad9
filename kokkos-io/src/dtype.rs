//! The types of the numbers in files, and their names in Zarr and NumPy.

use crate::failure::invalid;
use half::{bf16, f16};
use kokkos::{Error, Result};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    Complex,
    /// `bf16`. NumPy has no such type, so it is saved as its bits.
    BrainFloat,
}

/// A number or a `bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dtype {
    pub(crate) kind: Kind,
    /// Its size in bytes.
    pub(crate) size: usize,
}

/// NumPy's sign for this machine's byte order.
const NATIVE_ORDER: char = if cfg!(target_endian = "big") {
    '>'
} else {
    '<'
};

impl Dtype {
    pub(crate) const F32: Self = Self {
        kind: Kind::Float,
        size: 4,
    };

    /// The type that NumPy calls `name`, such as `<f8`, and whether its bytes are in the other order
    /// than this machine's.
    pub(crate) fn from_numpy(name: &str) -> Option<(Self, bool)> {
        let mut characters = name.chars();
        let order = characters.next()?;
        let letter = characters.next()?;
        let size = characters.as_str().parse().ok()?;
        let kind = match (letter, size) {
            ('b', 1) => Kind::Bool,
            ('i', 1 | 2 | 4 | 8) => Kind::Signed,
            ('u', 1 | 2 | 4 | 8) => Kind::Unsigned,
            ('f', 2 | 4 | 8) => Kind::Float,
            ('c', 8 | 16) => Kind::Complex,
            _ => return None,
        };
        let is_swapped = size > 1 && matches!(order, '<' | '>') && order != NATIVE_ORDER;
        Some((Self { kind, size }, is_swapped))
    }

    /// NumPy's name for it, in this machine's byte order.
    pub(crate) fn numpy_name(self) -> String {
        let letter = match self.kind {
            Kind::Bool => 'b',
            Kind::Signed => 'i',
            Kind::Unsigned | Kind::BrainFloat => 'u',
            Kind::Float => 'f',
            Kind::Complex => 'c',
        };
        let order = if self.size == 1 { '|' } else { NATIVE_ORDER };
        format!("{order}{letter}{}", self.size)
    }

    /// How many real numbers it is made of.
    pub(crate) fn parts(self) -> usize {
        if self.kind == Kind::Complex { 2 } else { 1 }
    }

    /// How a stored number, whose type Zarr calls `stored`, becomes this one. It is an error if
    /// that would lose anything.
    pub(crate) fn reading(self, stored: &str) -> Result<Reading> {
        let is_f32 = self == Self::F32;
        match stored {
            "float16" if is_f32 => Ok(Reading::Widened(|bits| f16::from_bits(bits).to_f32())),
            "bfloat16" if is_f32 => Ok(Reading::Widened(|bits| bf16::from_bits(bits).to_f32())),
            "bfloat16" if self.kind == Kind::BrainFloat => Ok(Reading::AsItIs),
            _ if stored == self.to_string() => Ok(Reading::AsItIs),
            _ => Err(self.mismatch(stored)),
        }
    }

    /// The error for an array of the type `stored`, and a view of this one.
    pub(crate) fn mismatch(self, stored: &str) -> Error {
        invalid(format!(
            "the array holds {stored}, but the view holds {self}; use a view of its type, \
             and convert in a kernel"
        ))
    }
}

/// This gives Zarr's name, such as `float64`.
impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let family = match self.kind {
            Kind::Bool => return f.write_str("bool"),
            Kind::Signed => "int",
            Kind::Unsigned | Kind::BrainFloat => "uint",
            Kind::Float => "float",
            Kind::Complex => "complex",
        };
        write!(f, "{family}{}", 8 * self.size)
    }
}

/// What is done to stored numbers on their way into a view.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    AsItIs,
    /// They have 16 bits, and this makes an `f32` of each.
    Widened(fn(u16) -> f32),
}

impl Reading {
    pub(crate) fn apply(self, stored: Vec<u8>) -> Vec<u8> {
        let Self::Widened(widen) = self else {
            return stored;
        };
        let (numbers, _) = stored.as_chunks();
        numbers
            .iter()
            .flat_map(|&bytes| widen(u16::from_ne_bytes(bytes)).to_ne_bytes())
            .collect()
    }
}
