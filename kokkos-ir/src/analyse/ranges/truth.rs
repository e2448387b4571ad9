//! What a `bool` says about integers.

use super::linear::Linear;
use super::solver::{Facts, Solver};
use crate::Number;
use crate::program::Comparison;
use std::rc::Rc;

/// A condition that is nested deeper than this tells nothing. That also bounds the work on one
/// that uses the same part many times.
const MAX_DEPTH: usize = 10;

pub(super) enum Truth {
    Unknown,
    Constant(bool),
    /// None of these sums is negative.
    AllHold(Vec<Linear>),
    /// A comparison of two integers of one type. It is turned into sums only when it is used, since
    /// by then more may be known about whether they have wrapped around.
    Compare(Comparison, [Linear; 2], Number),
    Not(Rc<Truth>),
    Both(Rc<Truth>, Rc<Truth>),
    /// It came by one of these paths, on each of which some more facts hold.
    OneOf(Vec<(Rc<Truth>, Facts)>),
}

impl Truth {
    pub(super) fn negated(self) -> Self {
        Self::Not(Rc::new(self))
    }

    pub(super) fn either(first: Rc<Self>, second: Rc<Self>) -> Self {
        Self::Both(Rc::new(Self::Not(first)), Rc::new(Self::Not(second))).negated()
    }

    /// What is left of `allowed` after counting its parts, or `None` if it has more than that.
    pub(super) fn spare_parts(&self, allowed: usize) -> Option<usize> {
        let mut spare = allowed.checked_sub(1)?;
        match self {
            Self::Unknown | Self::Constant(_) | Self::AllHold(_) | Self::Compare(..) => {}
            Self::Not(inner) => spare = inner.spare_parts(spare)?,
            Self::Both(first, second) => {
                spare = first.spare_parts(spare)?;
                spare = second.spare_parts(spare)?;
            }
            Self::OneOf(cases) => {
                for (truth, _) in cases {
                    spare = truth.spare_parts(spare)?;
                }
            }
        }
        Some(spare)
    }

    /// Whether `facts` show that it is `wanted`.
    pub(super) fn is_surely(&self, wanted: bool, facts: &Facts, solver: &mut Solver) -> bool {
        self.follows(wanted, facts, solver, MAX_DEPTH)
    }

    /// Adds to `facts` what follows if it is `outcome`.
    pub(super) fn assume(&self, outcome: bool, facts: &mut Facts, solver: &mut Solver) {
        self.add_facts(outcome, facts, solver, MAX_DEPTH);
    }

    fn follows(&self, wanted: bool, facts: &Facts, solver: &mut Solver, depth: usize) -> bool {
        let Some(depth) = depth.checked_sub(1) else {
            return false;
        };
        match self {
            Self::Unknown | Self::OneOf(_) => false,
            Self::Constant(truth) => *truth == wanted,
            Self::AllHold(sums) if wanted => sums.iter().all(|sum| solver.proves(sum, facts)),
            Self::AllHold(sums) => sums.iter().any(|sum| solver.proves(&sum.opposite(), facts)),
            Self::Compare(comparison, sides, number) => {
                let sums = as_sums(*comparison, sides, *number, facts, solver);
                sums.follows(wanted, facts, solver, MAX_DEPTH)
            }
            Self::Not(inner) => inner.follows(!wanted, facts, solver, depth),
            Self::Both(first, second) if wanted => {
                first.follows(true, facts, solver, depth)
                    && second.follows(true, facts, solver, depth)
            }
            Self::Both(first, second) => {
                first.follows(false, facts, solver, depth)
                    || second.follows(false, facts, solver, depth)
            }
        }
    }

    fn add_facts(&self, outcome: bool, facts: &mut Facts, solver: &mut Solver, depth: usize) {
        let Some(depth) = depth.checked_sub(1) else {
            return;
        };
        match self {
            Self::Unknown | Self::Constant(_) => {}
            Self::AllHold(sums) if outcome => {
                for sum in sums {
                    facts.add(sum.clone());
                }
            }
            Self::AllHold(sums) => {
                // One of them is negative. If only one could be, it is that one. This is how
                // `i != 0` gives `i ≥ 1` for an unsigned `i`.
                let suspects: Vec<&Linear> = sums
                    .iter()
                    .filter(|sum| !solver.proves(sum, facts))
                    .collect();
                if let [only] = suspects[..] {
                    facts.add(only.opposite());
                }
            }
            Self::Compare(comparison, sides, number) => {
                let sums = as_sums(*comparison, sides, *number, facts, solver);
                sums.add_facts(outcome, facts, solver, MAX_DEPTH);
            }
            Self::Not(inner) => inner.add_facts(!outcome, facts, solver, depth),
            Self::Both(first, second) if outcome => {
                first.add_facts(true, facts, solver, depth);
                second.add_facts(true, facts, solver, depth);
            }
            Self::Both(..) => {}
            Self::OneOf(cases) => {
                // `a && b` is `b` by one path and `false` by the other, so if it is true, it has
                // come by the first.
                let mut possible = Vec::new();
                for (truth, on_path) in cases {
                    let is_ruled_out = matches!(**truth, Self::Constant(found) if found != outcome);
                    if !is_ruled_out {
                        possible.push((truth, on_path));
                    }
                }
                if let [(truth, on_path)] = possible[..] {
                    facts.extend(on_path);
                    truth.add_facts(outcome, facts, solver, depth);
                }
            }
        }
    }
}

fn as_sums(
    comparison: Comparison,
    [left, right]: &[Linear; 2],
    number: Number,
    facts: &Facts,
    solver: &mut Solver,
) -> Truth {
    let left = solver.exact(left, number, facts);
    let right = solver.exact(right, number, facts);
    let at_least = left.minus(&right);
    let at_most = right.minus(&left);
    match comparison {
        Comparison::Ge => Truth::AllHold(vec![at_least]),
        Comparison::Le => Truth::AllHold(vec![at_most]),
        Comparison::Gt => Truth::AllHold(vec![at_most.opposite()]),
        Comparison::Lt => Truth::AllHold(vec![at_least.opposite()]),
        Comparison::Eq => Truth::AllHold(vec![at_least, at_most]),
        Comparison::Ne => Truth::AllHold(vec![at_least, at_most]).negated(),
    }
}
