//! The standard ranges, as kernels hold them.

use super::{Capture, DeviceType, Encoder};
use crate::value::number::Scalar;
use kokkos_ir::{DeviceLayout, Type};
use std::ops::{Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive};
use std::ops::{RangeTo, RangeToInclusive};

/// Each row has the arguments of [`Type::range`], and the fields that those give the range.
macro_rules! ranges {
    ($(
        $range:ident: ($has_start:literal, $has_end:literal, $is_inclusive:literal),
        |$this:ident| -> $fields:ty { $values:expr };
    )*) => {$(
        // SAFETY: the row gives its description.
        unsafe impl<T: Scalar> DeviceType for $range<T> {
            type Owned = Self;

            fn describe() -> Type {
                let start = $has_start.then(T::describe);
                let end = $has_end.then(T::describe);
                Type::range(start, end, $is_inclusive)
            }
        }

        // SAFETY: it is only numbers, and a record is laid out as the tuple of its fields.
        unsafe impl<T: Scalar> Capture for $range<T> {
            const LAYOUT: DeviceLayout = <$fields>::LAYOUT;

            fn encode(&self, out: &mut Encoder) {
                let $this = self;
                $values.encode(out);
            }
        }
    )*};
}
ranges! {
    Range: (true, true, false), |range| -> (T, T) { (range.start, range.end) };
    RangeFrom: (true, false, false), |range| -> (T,) { (range.start,) };
    RangeTo: (false, true, false), |range| -> (T,) { (range.end,) };
    RangeToInclusive: (false, true, true), |range| -> (T,) { (range.end,) };
    RangeInclusive: (true, true, true), |range| -> (T, T, bool) {
        (*range.start(), *range.end(), is_exhausted(range))
    };
}

/// Whether iteration has used `range` up, which std shows only by excluding its end.
fn is_exhausted<T>(range: &RangeInclusive<T>) -> bool {
    matches!(range.end_bound(), Bound::Excluded(_))
}

// SAFETY: it has no bounds.
unsafe impl DeviceType for RangeFull {
    type Owned = Self;

    fn describe() -> Type {
        Type::range(None, None, false)
    }
}
