//! Bounds checks that a `for` over a range does once, for the subscripts that are its variable.
//!
//! The macro turns `for k in start..end { sum += x[k] }` into roughly this:
//!
//! ```text
//! for (k, fits) in within(start..end, fast, [x.bound(0)]) {
//!     sum += x[k, unchecked if fits];
//! }
//! ```
//!
//! `fits` is the same on every pass, so the optimiser makes two copies of the loop, and can
//! vectorise the one with no checks. If the range does not fit, every check stays, and the fault
//! happens at the same subscript as it would have.

use super::ByValue;
use crate::view::{Coordinate, OwnRows, OwnSpan, SharedSpan, Span};
use std::ops::Range;

/// A capture as a body holds it. The macro cannot tell which are views, so every kind has this
/// trait.
pub trait Bounded {
    /// Whether it is a view, whose extents the launch knows. Another kind of capture may lead
    /// through `Deref` to a span, but the launch has checked nothing about that one.
    #[inline(always)]
    fn is_view(&self) -> bool {
        false
    }

    /// The extent of `_axis` if it is a view. For anything else it is 0, so no index fits and the
    /// checks stay.
    #[inline(always)]
    fn bound(&self, _axis: usize) -> usize {
        0
    }
}

impl<T: ?Sized> Bounded for &T {}
impl<T: ?Sized> Bounded for ByValue<&T> {}
impl<T> Bounded for ByValue<OwnRows<'_, T>> {}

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

/// Whether the values of `range` can skip their checks. They can if this is the `fast` copy of the
/// kernel's loop, and none of them is negative or reaches any of `bounds`.
#[inline(always)]
pub fn fits<I: Coordinate, const K: usize>(
    range: &Range<I>,
    fast: bool,
    bounds: [usize; K],
) -> bool {
    let least = bounds.into_iter().fold(usize::MAX, usize::min);
    fast && range.start.widen() >= 0 && range.end.widen() <= least as i128
}

/// Pairs each value of `range` with whether that [`fits`].
#[inline(always)]
pub fn within<I: Coordinate, const K: usize>(
    range: Range<I>,
    fast: bool,
    bounds: [usize; K],
) -> impl Iterator<Item = (I, bool)>
where
    Range<I>: Iterator<Item = I>,
{
    let fits = fits(&range, fast, bounds);
    range.map(move |value| (value, fits))
}
