//! Subviews.
//!
//! The rank of a subview is the number of ranges in the argument of `slice`. Stable Rust cannot do
//! arithmetic on const generics, so traits count them, from the last axis to the first. For
//! `(.., 3, 1..4)`, the count starts at `Rank<0>`. The range `1..4` makes it `Rank<1>`, the index
//! `3` leaves it so, and `..` makes it `Rank<2>`.

use super::{SubView, SubViewMut, ViewRef, Window};
use crate::base::{Error, Result};
use crate::value::number::Element;
use std::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

mod sealed {
    use std::ops::Bound;

    /// A rank as a type, so that it can be computed.
    pub struct Rank<const N: usize>;

    /// Adds one to a [`Rank`].
    pub trait Increment {
        type Next;
    }

    /// What to take from one axis.
    #[derive(Clone, Copy)]
    pub enum Cut {
        /// One index, which drops the axis.
        At(usize),
        /// A range, which keeps the axis.
        Between(Bound<usize>, Bound<usize>),
    }

    /// An index, which drops its axis, or a range, which adds one to the rank `Rest` of the later
    /// axes.
    pub trait AxisArg<Rest> {
        /// The rank that this axis and the later ones leave.
        type Out;

        /// What it takes from its axis.
        fn cut(&self) -> Cut;
    }
}
pub(super) use sealed::Cut;
pub(crate) use sealed::Rank;
use sealed::{AxisArg, Increment};

/// What [`ViewRef::slice`] takes: a range of the first axis, a tuple with a range or an index for
/// every axis, or an array of ranges as `md_range` takes. An index drops its axis.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot slice a view of rank {N}",
    note = "give a range of the first axis, or a tuple with a range or an index for every axis"
)]
pub trait SliceArg<const N: usize> {
    /// The rank of the subview.
    #[doc(hidden)]
    type Out;

    /// What it takes from each axis.
    #[doc(hidden)]
    fn cuts(&self) -> [Cut; N];
}

impl<Rest> AxisArg<Rest> for usize {
    type Out = Rest;

    fn cut(&self) -> Cut {
        Cut::At(*self)
    }
}

/// Lets each kind of range cut one axis in a tuple, or by itself cut the first axis of any view.
macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl<Rest: Increment> AxisArg<Rest> for $range {
            type Out = Rest::Next;

            fn cut(&self) -> Cut {
                Cut::Between(self.start_bound().cloned(), self.end_bound().cloned())
            }
        }

        impl<const N: usize> SliceArg<N> for $range {
            type Out = Rank<N>;

            fn cuts(&self) -> [Cut; N] {
                const { assert!(N > 0, "a view of rank 0 has no axis to slice") };
                let whole_axis = Cut::Between(Bound::Unbounded, Bound::Unbounded);
                let mut cuts = [whole_axis; N];
                cuts[0] = AxisArg::<Rank<0>>::cut(self);
                cuts
            }
        }
    )*};
}
ranges!(
    Range<usize>,
    RangeInclusive<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

impl<const N: usize> SliceArg<N> for [Range<usize>; N] {
    type Out = Rank<N>;

    fn cuts(&self) -> [Cut; N] {
        self.each_ref()
            .map(|range| Cut::Between(Bound::Included(range.start), Bound::Excluded(range.end)))
    }
}

impl SliceArg<0> for () {
    type Out = Rank<0>;

    fn cuts(&self) -> [Cut; 0] {
        []
    }
}

/// Implements [`SliceArg`] for each tuple in terms of the tuple without its first item. A row has
/// the rank, the rank less one, and a type parameter and a position for each item after the first.
macro_rules! tuples {
    ($($rank:literal $less:literal: $($rest:ident $position:tt)*;)*) => {$(
        impl Increment for Rank<$less> {
            type Next = Rank<$rank>;
        }

        impl<First, $($rest: AxisArg<Rank<0>>),*> SliceArg<$rank> for (First, $($rest,)*)
        where
            ($($rest,)*): SliceArg<$less>,
            First: AxisArg<<($($rest,)*) as SliceArg<$less>>::Out>,
        {
            type Out = First::Out;

            fn cuts(&self) -> [Cut; $rank] {
                [self.0.cut(), $(self.$position.cut()),*]
            }
        }
    )*};
}
tuples! {
    1 0: ;
    2 1: B 1;
    3 2: B 1 C 2;
    4 3: B 1 C 2 D 3;
    5 4: B 1 C 2 D 3 E 4;
    6 5: B 1 C 2 D 3 E 4 F 5;
    7 6: B 1 C 2 D 3 E 4 F 5 G 6;
    8 7: B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}

impl Cut {
    /// The indices that it takes from an axis of this extent, or else why it cannot.
    fn within(self, extent: usize) -> Result<Range<usize>, String> {
        let (start, end) = match self {
            Self::At(index) if index < extent => return Ok(index..index + 1),
            Self::At(index) => return Err(format!("index {index} is out of bounds")),
            Self::Between(start, end) => (start, end),
        };
        let start = match start {
            Bound::Included(start) => start,
            // None of the range types excludes its start.
            Bound::Excluded(_) | Bound::Unbounded => 0,
        };
        let end = match end {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(end) => end,
            // A start beyond the extent is then reported as out of bounds, and not as reversed.
            Bound::Unbounded => extent.max(start),
        };
        if start > end {
            Err(format!("the range {start}..{end} is reversed"))
        } else if end > extent {
            Err(format!("the range {start}..{end} is out of bounds"))
        } else {
            Ok(start..end)
        }
    }
}

impl<T: Element, const N: usize> ViewRef<T, N> {
    /// Borrows a part: `x.slice(1..n)`, or column 3 of a matrix with `a.slice((.., 3))`.
    pub fn slice<S, const M: usize>(&self, part: S) -> Result<SubView<'_, T, M>>
    where
        S: SliceArg<N, Out = Rank<M>>,
    {
        let window = self.cut(part.cuts())?;
        // SAFETY: the window is part of this view, which stays borrowed.
        Ok(unsafe { SubView::new(window) })
    }

    /// As [`slice`](Self::slice), for writing.
    pub fn slice_mut<S, const M: usize>(&mut self, part: S) -> Result<SubViewMut<'_, T, M>>
    where
        S: SliceArg<N, Out = Rank<M>>,
    {
        let window = self.cut(part.cuts())?;
        // SAFETY: the window is part of this view, which stays borrowed exclusively.
        Ok(unsafe { SubViewMut::new(window) })
    }

    /// Borrows several parts for writing, after checking that they share no element:
    /// `let [left, right] = a.slices_mut([(.., 0), (.., 1)])?`.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// let mut x = View::from_slice(&space, "x", [4], &[1, 2, 3, 4])?;
    /// let [head, mut tail] = x.slices_mut([0..2, 2..4])?;
    /// deep_copy(&space, &mut tail, &head)?;
    /// assert_eq!(x.to_vec()?, [1, 2, 1, 2]);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub fn slices_mut<S, const M: usize, const K: usize>(
        &mut self,
        parts: [S; K],
    ) -> Result<[SubViewMut<'_, T, M>; K]>
    where
        S: SliceArg<N, Out = Rank<M>>,
    {
        let boxes = parts
            .iter()
            .map(|part| self.ranges(part.cuts()))
            .collect::<Result<Vec<_>>>()?;
        for (position, later) in boxes.iter().enumerate() {
            for earlier in &boxes[..position] {
                if overlap(earlier, later) {
                    return Err(Error::invalid(format!(
                        "cannot slice {self:?} for writing: the parts {earlier:?} and {later:?} \
                         overlap; make them disjoint"
                    )));
                }
            }
        }
        Ok(std::array::from_fn(|k| {
            let window = self.part(parts[k].cuts(), &boxes[k]);
            // SAFETY: the windows are disjoint parts of this view, which stays borrowed
            // exclusively.
            unsafe { SubViewMut::new(window) }
        }))
    }

    /// Borrows the indices below `mid` on `axis`, and the rest, for writing.
    pub fn split_at_mut(
        &mut self,
        axis: usize,
        mid: usize,
    ) -> Result<(SubViewMut<'_, T, N>, SubViewMut<'_, T, N>)> {
        let extents = self.extents();
        if axis >= N || mid > extents[axis] {
            return Err(Error::invalid(format!(
                "cannot split {self:?} at {mid} on axis {axis}, which is beyond its extents"
            )));
        }
        let front = self.window.narrowed(axis, 0..mid);
        let back = self.window.narrowed(axis, mid..extents[axis]);
        // SAFETY: the windows are disjoint parts of this view, which stays borrowed exclusively.
        Ok(unsafe { (SubViewMut::new(front), SubViewMut::new(back)) })
    }

    /// Whether two parts share an element.
    pub(crate) fn parts_overlap(
        &self,
        first: &impl SliceArg<N>,
        second: &impl SliceArg<N>,
    ) -> Result<bool> {
        let first = self.ranges(first.cuts())?;
        let second = self.ranges(second.cuts())?;
        Ok(overlap(&first, &second))
    }

    /// Checks `cuts`, and gives the window that they select.
    fn cut<const M: usize>(&self, cuts: [Cut; N]) -> Result<Window<T, M>> {
        let ranges = self.ranges(cuts)?;
        Ok(self.part(cuts, &ranges))
    }

    /// Checks `cuts` against the extents, and gives the indices that they take from each axis.
    fn ranges(&self, cuts: [Cut; N]) -> Result<[Range<usize>; N]> {
        let mut ranges = [const { 0..0 }; N];
        for (axis, cut) in cuts.into_iter().enumerate() {
            let range = cut.within(self.extents()[axis]);
            ranges[axis] = range.map_err(|why| {
                Error::invalid(format!("cannot slice {self:?}: on axis {axis}, {why}"))
            })?;
        }
        Ok(ranges)
    }

    /// The window of `ranges`, which came from `cuts`, without the axes that were cut at an index.
    fn part<const M: usize>(&self, cuts: [Cut; N], ranges: &[Range<usize>; N]) -> Window<T, M> {
        let mut window = self.window;
        for (axis, range) in ranges.iter().enumerate() {
            window = window.narrowed(axis, range.clone());
        }
        let mut ranged_axes = (0..N).filter(|&axis| matches!(cuts[axis], Cut::Between(..)));
        let kept = std::array::from_fn(|_| ranged_axes.next().expect("the type counts the ranges"));
        window.with_axes(kept)
    }
}

/// Whether two boxes share an index, which they do if their ranges meet on every axis.
fn overlap<const N: usize>(first: &[Range<usize>; N], second: &[Range<usize>; N]) -> bool {
    first
        .iter()
        .zip(second)
        .all(|(a, b)| a.start.max(b.start) < a.end.min(b.end))
}
