//! The methods of ranges, other than those that they have as iterators.

use crate::{Integer, Scalar};
use kokkos_macros::standard_methods;
use std::ops::{Range, RangeInclusive};

#[standard_methods]
impl<T: Scalar> RangeMethods<T> for Range<T> {
    fn contains(&self, value: &T) -> bool {
        self.start <= *value && *value < self.end
    }

    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }

    fn len(&self) -> usize
    where
        T: Integer,
    {
        if self.start < self.end {
            (self.end.kokkos_bits() as usize).wrapping_sub(self.start.kokkos_bits() as usize)
        } else {
            0
        }
    }
}

#[standard_methods]
impl<T: Scalar> InclusiveRangeMethods<T> for RangeInclusive<T> {
    fn contains(&self, value: &T) -> bool {
        let (start, end, is_exhausted) = self.kokkos_fields();
        start <= *value && (*value < end || (*value == end && !is_exhausted))
    }

    fn is_empty(&self) -> bool {
        let (start, end, is_exhausted) = self.kokkos_fields();
        is_exhausted || !(start <= end)
    }
}
