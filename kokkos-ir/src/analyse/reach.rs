//! Finds the box of each view that a launch can touch, so that ordering need not wait for the rest.
//!
//! For each subscript, the range analysis gives bounds in terms of the kernel's indices and the
//! integers among its captures. In `for r in 0..m { … x[i + r] … }`, those are `i` and `i + m − 1`.
//! A launch over `0..50` with `m` at 3 therefore reaches `0..52` of `x`.
//!
//! A launch inherits the poison of what it can touch. So unlike a fast box, this does not depend on
//! earlier launches, nor on the back end.

use super::Derivations;
use super::fast_box::{Condition, strictest};
use super::ranges::bound_subscripts;
use crate::Description;
use std::any::TypeId;
use std::ops::Range;

/// A lower bound of a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Bound {
    /// The least value that the sum of a [`Condition`] has in the launch.
    Sum(Condition),
    /// The number is at least each of these.
    All(Vec<Bound>),
    /// It is at least one of these.
    Any(Vec<Bound>),
}

/// What is known of all the subscripts on one axis of one view.
#[derive(Clone, Debug, Default)]
pub(super) struct AxisBounds {
    /// Each subscript is at least one of these, modulo 2⁶⁴.
    pub(super) below: Vec<Bound>,
    /// The same for their negatives.
    pub(super) above: Vec<Bound>,
    pub(super) is_unknown: bool,
}

/// Where one kernel's subscripts can lead.
#[derive(Debug)]
pub struct Reach {
    kernel: TypeId,
    /// For each capture and each of its axes. A capture that may be touched anywhere has none.
    views: Vec<Vec<AxisBounds>>,
    /// They say that no integer wraps around. The bounds hold only if these do.
    conditions: Vec<Condition>,
    /// Whether it may print, which is the only effect of a kernel beyond its views.
    pub may_print: bool,
}

impl Bound {
    fn value(&self, captures: &[u8], ranges: &[Range<usize>]) -> i128 {
        match self {
            Self::Sum(sum) => sum.least(captures, ranges),
            Self::All(bounds) => {
                let values = bounds.iter().map(|bound| bound.value(captures, ranges));
                values.fold(i128::MIN, i128::max)
            }
            Self::Any(bounds) => least_of(bounds, captures, ranges),
        }
    }

    /// Makes `bounds` also cover a number that is at least `self`.
    pub(super) fn add_to(self, bounds: &mut Vec<Self>) {
        for known in bounds.iter_mut() {
            if let (Self::Sum(known), Self::Sum(new)) = (&mut *known, &self)
                && known.has_terms_of(new)
            {
                known.constant = known.constant.min(new.constant);
                return;
            }
        }
        if !bounds.contains(&self) {
            bounds.push(self);
        }
    }
}

fn least_of(bounds: &[Bound], captures: &[u8], ranges: &[Range<usize>]) -> i128 {
    let values = bounds.iter().map(|bound| bound.value(captures, ranges));
    values.fold(i128::MAX, i128::min)
}

impl Derivations {
    /// That of the instance `kernel`, if it has been [found](Self::find_reach).
    pub fn reach(&self, kernel: TypeId) -> Option<&Reach> {
        self.reaches.iter().find(|known| known.kernel == kernel)
    }

    /// Analyses the instance `kernel`, and keeps the result.
    pub fn find_reach(&self, kernel: TypeId, description: &Description) -> &Reach {
        let program = crate::lower(description, None).ok();
        let found = program.as_ref().and_then(bound_subscripts);
        let (views, conditions) = found.unwrap_or_default();
        self.reaches.push(Reach {
            kernel,
            views,
            conditions: strictest(conditions),
            may_print: program.is_none_or(|program| program.prints()),
        })
    }
}

impl Reach {
    /// Whether anything is known of the subscripts on `axis` of a capture.
    pub fn knows(&self, capture: usize, axis: usize) -> bool {
        let bounds = self.views.get(capture).and_then(|axes| axes.get(axis));
        bounds.is_some_and(|bounds| !bounds.is_unknown)
    }

    /// Whether it is of use for a launch with these `captures` over `ranges`, none of which is empty.
    pub fn applies(&self, captures: &[u8], ranges: &[Range<usize>]) -> bool {
        let mut conditions = self.conditions.iter();
        conditions.all(|condition| condition.holds(captures, ranges))
    }

    /// The subscripts that a launch can use on an axis that it [`knows`](Self::knows), if it
    /// [`applies`](Self::applies) to that launch.
    pub fn on_axis(
        &self,
        capture: usize,
        axis: usize,
        captures: &[u8],
        ranges: &[Range<usize>],
    ) -> Range<usize> {
        let bounds = &self.views[capture][axis];
        if bounds.below.is_empty() {
            return 0..0;
        }
        let least = least_of(&bounds.below, captures, ranges);
        let greatest = -least_of(&bounds.above, captures, ranges);
        // A subscript just below zero wraps around to one that no view has. Further out, it could
        // land anywhere.
        let (Ok(least), Ok(greatest)) = (i64::try_from(least), i64::try_from(greatest)) else {
            return 0..usize::MAX;
        };
        if least > greatest || greatest < 0 {
            return 0..0;
        }
        least.max(0) as usize..greatest as usize + 1
    }
}
