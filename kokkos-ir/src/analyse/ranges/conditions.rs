//! Conditions on a launch's numbers, which a proof may assume because each launch will test them.
//!
//! Nothing shows that `x[i + m]` is in bounds for all launches. It is for those in which
//! `n − i − m − 1 ≥ 0`, where `n` is the extent. That sum has only the kernel's index and *givens*:
//! the extents and integers among the captures. So the solver may stop there, and leave the rest to
//! the launch.
//!
//! A proof could often rest on several conditions, and some could never hold. One launch therefore
//! serves as a *sample*, and only what is true of that is assumed. This affects which launches the
//! proof is of use to, but never whether it is right.
//!
//! With no sample, it is only assumed that integers do not wrap around.
//!
//! A product such as `j * m` is no sum of symbols. It becomes one by *pinning* `m`: by assuming that
//! it has the value that it has in the sample.

use super::linear::{Linear, Symbol};
use crate::analyse::fast_box::{Condition, Given, Pin};
use std::ops::Range;

/// With larger numbers than these, a launch's test of a condition could overflow.
const MAX_FACTOR: i128 = 1 << 48;
const MAX_CONSTANT: i128 = 1 << 120;
/// Each launch tests all the conditions that were turned down, so only the first few are kept.
const MAX_MISSED: usize = 16;

/// One launch of a kernel.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    /// Its captures, in the device's layout.
    pub(crate) captures: &'a [u8],
    /// Its indices on each axis. No range is empty.
    pub(crate) ranges: &'a [Range<usize>],
}

/// What a proof is for, where that decides what it may assume.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// To pass a check, for which the fast box may shrink.
    Check,
    /// To show that a sum is in the range of its type.
    NoWrapping,
}

/// What the proofs about one program have assumed so far.
///
/// The givens are the first symbols, and the indices follow them. The solver removes the newest
/// symbols first, so these are the ones that it is left with.
pub(super) struct Assumptions {
    has_sample: bool,
    /// The sample's captures and ranges.
    captures: Vec<u8>,
    ranges: Vec<Range<usize>>,
    /// What the conditions so far leave of the sample's ranges.
    fast: Vec<Range<usize>>,
    givens: Vec<Given>,
    /// The givens that may not be pinned, since they change from launch to launch.
    changing: Vec<Given>,
    may_narrow: bool,
    is_about_wrapping: bool,
    pub(super) conditions: Vec<Condition>,
    pub(super) pins: Vec<Pin>,
    /// Conditions that would have proved a check, but are false in the sample.
    pub(super) missed: Vec<Condition>,
}

impl Assumptions {
    pub(super) fn new(sample: Sample<'_>, givens: Vec<Given>, changing: &[Given]) -> Self {
        Self {
            has_sample: true,
            captures: sample.captures.to_vec(),
            ranges: sample.ranges.to_vec(),
            fast: sample.ranges.to_vec(),
            givens,
            changing: changing.to_vec(),
            may_narrow: false,
            is_about_wrapping: false,
            conditions: Vec::new(),
            pins: Vec::new(),
            missed: Vec::new(),
        }
    }

    /// For a kernel with so many `axes`.
    pub(super) fn without_sample(axes: usize, givens: Vec<Given>) -> Self {
        let nothing = Sample {
            captures: &[],
            ranges: &vec![0..0; axes],
        };
        Self {
            has_sample: false,
            // With no values to give them, none can be pinned.
            ..Self::new(nothing, givens.clone(), &givens)
        }
    }

    pub(super) fn set_purpose(&mut self, purpose: Purpose, is_served: bool) {
        match purpose {
            Purpose::Check => self.may_narrow = is_served,
            Purpose::NoWrapping => self.is_about_wrapping = is_served,
        }
    }

    /// Whether `sum` is the same for all the indices of a launch.
    pub(super) fn is_uniform(&self, sum: &Linear) -> bool {
        let mut terms = sum.terms.iter();
        terms.all(|(symbol, _)| symbol.0 < self.givens.len())
    }

    /// Assumes that `goal` is not negative, if a launch can test that and the sample allows it.
    pub(super) fn assume(&mut self, goal: &Linear) -> bool {
        let Some(condition) = self.as_condition(goal) else {
            return false;
        };
        if !self.has_sample {
            if self.is_about_wrapping {
                self.conditions.push(condition);
            }
            return self.is_about_wrapping;
        }
        let captures = &self.captures;
        let ranges = &self.ranges;
        let is_allowed = if self.may_narrow {
            condition.is_affordable(captures, &self.fast, ranges)
        } else {
            condition.holds(captures, &self.fast)
        };
        if is_allowed {
            condition.narrow(captures, &mut self.fast);
            self.conditions.push(condition);
        } else if self.may_narrow
            && self.missed.len() < MAX_MISSED
            && !self.missed.contains(&condition)
        {
            self.missed.push(condition);
        }
        is_allowed
    }

    /// Takes back all the conditions but the first `count`, since their proof has failed.
    pub(super) fn keep_first(&mut self, count: usize) {
        if count == self.conditions.len() {
            return;
        }
        self.conditions.truncate(count);
        if self.may_narrow {
            self.fast.clone_from_slice(&self.ranges);
            for condition in &self.conditions {
                condition.narrow(&self.captures, &mut self.fast);
            }
        }
    }

    /// Forgets the missed conditions that the fast box has shrunk enough to meet. They would make
    /// the sample itself look like a reason to derive anew.
    pub(super) fn review_missed(&mut self) {
        let captures = &self.captures;
        let ranges = &self.ranges;
        let fast = &self.fast;
        self.missed
            .retain(|missed| !missed.is_affordable(captures, fast, ranges));
    }

    /// `goal` in the form that a launch evaluates, if it has only givens and indices.
    pub(super) fn as_condition(&self, goal: &Linear) -> Option<Condition> {
        if goal.constant.abs() > MAX_CONSTANT {
            return None;
        }
        let mut condition = Condition::new(goal.constant);
        for &(Symbol(number), factor) in goal.terms.iter().rev() {
            if factor.abs() > MAX_FACTOR {
                return None;
            }
            let factor = factor as i64;
            if let Some(&given) = self.givens.get(number) {
                condition.givens.push((given, factor));
                continue;
            }
            let axis = number - self.givens.len();
            if axis >= self.ranges.len() {
                return None;
            }
            condition.indices.push((axis, factor));
        }
        Some(condition)
    }

    /// Pins the givens of `sum`, if it has nothing else, and returns the value that it then has,
    /// modulo 2⁶⁴.
    pub(super) fn pin(&mut self, sum: &Linear) -> Option<i128> {
        let mut pins = Vec::new();
        let mut total = sum.constant;
        for &(Symbol(number), factor) in &sum.terms {
            let given = *self.givens.get(number)?;
            if self.changing.contains(&given) {
                return None;
            }
            let value = given.read(&self.captures);
            total = total.wrapping_add(factor.wrapping_mul(value));
            pins.push(Pin { given, value });
        }
        for pin in pins {
            if !self.pins.contains(&pin) {
                self.pins.push(pin);
            }
        }
        Some(total)
    }
}
