//! The methods that give an `Ordering`, and those of `Ordering` itself.

use crate::Real;
use kokkos_core::device_data::DeviceType;
use kokkos_core::probe::BuiltinOperand;
use kokkos_macros::standard_methods;
use std::cmp::Ordering;

#[standard_methods]
impl<T: Ord + BuiltinOperand + DeviceType> CmpMethod for T {
    fn cmp(&self, other: &Self) -> Ordering {
        if *self < *other {
            Ordering::Less
        } else if *self == *other {
            Ordering::Equal
        } else {
            Ordering::Greater
        }
    }
}

#[standard_methods]
impl<T: PartialOrd + BuiltinOperand + DeviceType> PartialCmpMethod for T {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if *self < *other {
            Some(Ordering::Less)
        } else if *self > *other {
            Some(Ordering::Greater)
        } else {
            (*self == *other).then_some(Ordering::Equal)
        }
    }
}

#[standard_methods]
impl<T: Real> TotalCmpMethod for T {
    fn total_cmp(&self, other: &Self) -> Ordering {
        // The bits of positive numbers are in their order. Those of negative ones are greater than
        // all of these, and in reverse.
        let by_bits = (*self).to_bits().cmp(&(*other).to_bits());
        if (*self).is_sign_negative() || (*other).is_sign_negative() {
            by_bits.reverse()
        } else {
            by_bits
        }
    }
}

/// `total_cmp` for the CPU's copy, where a generic `Real` has it too.
pub trait TotalCmp: Real {
    #[inline(always)]
    fn kokkos_total_cmp(&self, other: &Self) -> Ordering {
        // Rust 1.95 crashes where it vectorises std's own method for AVX2, on `f32`s that were just
        // narrowed from `f64`s. So this compares as a device does.
        let by_bits = self.bits().cmp(&other.bits());
        if self.is_sign_negative() || other.is_sign_negative() {
            by_bits.reverse()
        } else {
            by_bits
        }
    }
}

impl<T: Real> TotalCmp for T {}

#[standard_methods]
impl OrderingMethods for Ordering {
    fn is_eq(self) -> bool {
        matches!(self, Ordering::Equal)
    }

    fn is_ne(self) -> bool {
        !matches!(self, Ordering::Equal)
    }

    fn is_lt(self) -> bool {
        matches!(self, Ordering::Less)
    }

    fn is_gt(self) -> bool {
        matches!(self, Ordering::Greater)
    }

    fn is_le(self) -> bool {
        !matches!(self, Ordering::Greater)
    }

    fn is_ge(self) -> bool {
        !matches!(self, Ordering::Less)
    }

    fn reverse(self) -> Ordering {
        match self {
            Ordering::Less => Ordering::Greater,
            Ordering::Equal => Ordering::Equal,
            Ordering::Greater => Ordering::Less,
        }
    }

    fn then(self, next: Ordering) -> Ordering {
        if self.is_eq() { next } else { self }
    }

    fn then_with<F: FnOnce() -> Ordering>(self, next: F) -> Ordering {
        if self.is_eq() { next() } else { self }
    }
}
