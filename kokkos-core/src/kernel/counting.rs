//! Bounds checks that a `for` over a range does once, for the subscripts that are its variable.

use super::ByValue;
use crate::view::{Integer, OwnSpan, SharedSpan, Span};
use std::ops::Range;

/// A capture as a body holds it.
pub trait Bounded {
    /// Whether the launch knows its extents. Another capture may lead, through `Deref`, to a span that it does not.
    #[inline(always)]
    fn is_view(&self) -> bool {
        false
    }

    /// The extent of `axis` if it is a view. Anything else keeps its own checks.
    #[inline(always)]
    fn bound(&self, _axis: usize) -> usize {
        0
    }
}

impl<T: ?Sized> Bounded for &T {}
impl<T: ?Sized> Bounded for ByValue<&T> {}

macro_rules! views {
    ($($span:ident)*) => {$(
        impl<T, const N: usize> Bounded for ByValue<$span<'_, T, N>> {
            #[inline(always)]
            fn is_view(&self) -> bool {
                true
            }

            #[inline(always)]
            fn bound(&self, axis: usize) -> usize {
                self.0.extents().get(axis).map_or(0, |&extent| extent)
            }
        }
    )*};
}
views!(Span OwnSpan SharedSpan);

/// Pairs each value of `range` with whether this is the fast loop, and all are indices below every bound.
#[inline(always)]
pub fn within<I: Integer, const K: usize>(
    range: Range<I>,
    fast: bool,
    bounds: [usize; K],
) -> impl Iterator<Item = (I, bool)>
where
    Range<I>: Iterator<Item = I>,
{
    let least = bounds.into_iter().fold(usize::MAX, usize::min);
    let fits = fast && range.start.widen() >= 0 && range.end.widen() <= least as i128;
    range.map(move |value| (value, fits))
}
