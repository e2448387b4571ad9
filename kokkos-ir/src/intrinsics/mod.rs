//! The methods and functions that kernels have built in. `table.rs` lists them all.

pub(crate) mod panics;
mod table;

pub use panics::{Hazard, Panic};

use crate::program::{Arithmetic, Atomic};
use crate::{Number, Type};

/// One built-in method or function, for one family of types.
#[derive(Debug, PartialEq, Eq)]
pub struct Intrinsic {
    /// Its name in Rust.
    pub name: &'static str,
    /// The types that have it: those of its receiver, or if it has none, of its result.
    pub family: Family,
    /// Whether its first argument is `self`.
    pub has_receiver: bool,
    /// Roughly how many machine operations it takes.
    pub cost: u32,
    /// The checks of its arguments, in the order in which Rust makes them.
    pub panics: &'static [Panic],
    /// What it becomes once they have passed.
    pub lowering: Lowering,
}

/// Types that share their methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // The rest are named after their types.
pub enum Family {
    /// Integers and floats.
    Scalar,
    Float,
    Integer,
    Signed,
    Unsigned,
    Complex,
    Bool,
    Option,
    Array,
    Slice,
    Range,
    Rows,
    View,
    Unit,
}

/// What a call of an intrinsic becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // The rest are named after the one method that each serves.
pub enum Lowering {
    /// It stays a call, of a pure function that each back end has under the intrinsic's name.
    Device,
    /// The same, of a function of the crate `kokkos-maths`.
    Approximate,
    /// One of the IR's own operations, which the analyses understand.
    Operator(Arithmetic),
    /// A conversion to the result's type, as by `as`.
    Cast,
    /// `None` if one of the hazards holds, and else `Some` of the intrinsic of this name.
    Checked(&'static str, &'static [Hazard]),
    /// A value whose parts are the arguments.
    FromParts,
    /// The receiver itself.
    Receiver,
    /// An access to an element that other indices may be using too.
    Atomic(Atomic),
    /// Calls of its last argument, which is a closure.
    Map,
    /// A float that has these bits as an `f32`, and as an `f64`.
    FloatConstant(u32, u64),
    IsZero,
    Clamp,
    ImaginaryUnit,
    IsSome,
    IsNone,
    Unwrap,
    UnwrapOr,
    Or,
    ThenSome,
    Len,
    IsEmpty,
    Extent,
    Extents,
    Swap,
    Subview,
}

impl Family {
    /// Whether `ty` belongs to it.
    pub fn contains(self, ty: &Type) -> bool {
        match self {
            Self::Scalar => matches!(ty, Type::Number(_)),
            Self::Float => matches!(ty, Type::Number(Number::Float(_))),
            Self::Integer => ty.as_integer().is_some(),
            Self::Signed => matches!(ty, Type::Number(Number::Signed(_))),
            Self::Unsigned => matches!(ty, Type::Number(Number::Unsigned(_))),
            Self::Complex => matches!(ty, Type::Complex(_)),
            Self::Bool => *ty == Type::Bool,
            Self::Option => matches!(ty, Type::Record(record) if record.name == "Option"),
            Self::Array => matches!(ty, Type::Array(..)),
            Self::Slice => ty.slice_item().is_some(),
            Self::Range => ty.is_range(),
            Self::Rows => ty.is_rows(),
            Self::View => matches!(ty, Type::Span(..)),
            Self::Unit => *ty == Type::UNIT,
        }
    }
}

impl Intrinsic {
    /// The whole table.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        table::NUMERIC.iter().chain(table::STRUCTURAL)
    }

    /// The one that a call of `name` means. `first` is the type of the call's first argument behind
    /// any references, if it has one.
    pub fn find(name: &str, first: Option<&Type>, result: &Type) -> Option<&'static Self> {
        Self::all().find(|intrinsic| {
            let owner = if intrinsic.has_receiver {
                first
            } else {
                Some(result)
            };
            intrinsic.name == name && owner.is_some_and(|owner| intrinsic.family.contains(owner))
        })
    }

    /// Whether a call changes nothing but its result, and runs none of the user's code.
    pub fn is_pure(&self) -> bool {
        !matches!(
            self.lowering,
            Lowering::Atomic(_) | Lowering::Map | Lowering::Swap
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_type_has_two_intrinsics_of_one_name() {
        let numbers = [Number::Signed(4), Number::Unsigned(4), Number::Float(4)];
        for ty in numbers.map(Type::Number) {
            let mut names: Vec<_> = Intrinsic::all()
                .filter(|intrinsic| intrinsic.family.contains(&ty))
                .map(|intrinsic| intrinsic.name)
                .collect();
            names.sort();
            let repeated = names.windows(2).find(|pair| pair[0] == pair[1]);
            assert_eq!(repeated, None, "of {ty:?}");
        }
    }

    #[test]
    fn a_function_belongs_to_the_type_of_its_result() {
        let float = Type::Number(Number::Float(8));
        let found = Intrinsic::find("from_bits", Some(&Type::USIZE), &float).unwrap();
        assert_eq!(found.family, Family::Float);
        assert_eq!(Intrinsic::find("sqrt", Some(&Type::USIZE), &float), None);
    }
}
