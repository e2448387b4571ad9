//! Bounds each subscript by sums that a launch can evaluate, for [`Reach`](crate::analyse::Reach).

use super::known::{Known, Origin};
use super::linear::Linear;
use super::solver::{Facts, Solver, replaced};
use super::walker::Frame;
use crate::analyse::reach::Bound;
use crate::program::{Requirement, Value};

/// The most sums that are tried for one bound.
const STEPS_PER_BOUND: usize = 32;
/// An axis with more bounds than these would slow each launch down.
const MAX_BOUNDS: usize = 8;
/// A symbol that has no narrower range than this was loaded from a view, and bounds nothing.
const MAX_RANGE: i128 = 1 << 12;

impl Frame<'_, '_> {
    /// Notes that anything on `axis` of `view` may be reached, with no check that names the view.
    pub(super) fn unbound_axis(&mut self, view: Value, axis: usize) {
        let known = self.get(view);
        let Some(views) = &mut self.walker.bounds else {
            return;
        };
        match known {
            Known::View(_, Origin::Capture(capture)) if !self.walker.is_in_doubted_call => {
                views[capture][axis].is_unknown = true;
            }
            Known::View(_, Origin::Other) => {}
            _ => self.walker.gave_up = true,
        }
    }

    /// Notes where an access leads, by the check that comes before it.
    pub(super) fn bound_subscript(&mut self, requirement: Requirement, facts: &Facts) {
        let Requirement::Subscript { view, axis, index } = requirement else {
            return;
        };
        let capture = match self.get(view) {
            Known::View(_, Origin::Capture(capture)) => capture,
            Known::View(_, Origin::Other) => return,
            _ => {
                self.walker.gave_up = true;
                return;
            }
        };
        let subscript = self.integer(index).sum;
        let solver = &self.walker.solver;
        let below = solver.lower_bound(&subscript, facts, &mut { STEPS_PER_BOUND });
        let above = solver.lower_bound(&subscript.negated(), facts, &mut { STEPS_PER_BOUND });
        let views = self.walker.bounds.as_mut().expect("the caller has looked");
        let bounds = &mut views[capture][axis];
        let (Some(below), Some(above)) = (below, above) else {
            bounds.is_unknown = true;
            return;
        };
        below.add_to(&mut bounds.below);
        above.add_to(&mut bounds.above);
        bounds.is_unknown |= bounds.below.len().max(bounds.above.len()) > MAX_BOUNDS;
    }
}

impl Solver {
    /// It removes the newest symbol, as a proof does, until only those are left that a launch knows.
    fn lower_bound(&self, sum: &Linear, facts: &Facts, steps: &mut usize) -> Option<Bound> {
        if let Some(sum) = self.assumptions.as_ref()?.borrow().as_condition(sum) {
            return Some(Bound::Sum(sum));
        }
        *steps = steps.checked_sub(1)?;
        let (symbol, factor) = sum.newest()?;
        let cases = self.cases_of(symbol);
        if !cases.is_empty() {
            let mut each = Vec::new();
            for case in cases {
                let in_case = replaced(sum, &case.value)?;
                each.extend(self.lower_bound(&in_case, facts, steps));
            }
            if each.len() == cases.len() {
                return Some(Bound::Any(each));
            }
        }

        let mut all = Vec::new();
        for fact in facts.iter() {
            // Taking away a multiple of what is not negative leaves a lower bound.
            if fact.newest() == Some((symbol, factor.signum()))
                && let Some(rest) = sum.combined(1, fact, -factor.checked_abs()?)
            {
                all.extend(self.lower_bound(&rest, facts, steps));
            }
        }
        let range = self.range_of(symbol);
        let worst = if factor > 0 {
            range.start()
        } else {
            range.end()
        };
        if all.is_empty() && worst.abs() <= MAX_RANGE {
            let rest = replaced(sum, &Linear::constant(*worst))?;
            all.extend(self.lower_bound(&rest, facts, steps));
        }
        match all.len() {
            0 | 1 => all.pop(),
            _ => Some(Bound::All(all)),
        }
    }
}
