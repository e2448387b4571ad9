//! Which checks can never fail. This is the only analysis that may be the reason to drop one.
//!
//! It runs through a body once, in order, and into every call. In place of each integer it has a
//! [`Linear`] sum of *symbols*, which stand for what is unknown: an index, an extent, a captured
//! integer, a loop's counter, a number loaded from a view. Along the way it collects *facts*, each
//! of which says that some sum is not negative. They come from the conditions of branches, from
//! the bounds of loops, and from checks that have passed.
//!
//! Take `x[i - 1]` under `if i > 0 && i < x.len()`. The facts are `i − 1 ≥ 0` and `n − i − 1 ≥ 0`,
//! where `n` is the extent. The first shows that the subtraction does not wrap around, so that the
//! subscript is `i − 1` exactly. The check needs `n − (i − 1) − 1 ≥ 0`, which is the second plus 1.
//!
//! [`proven_checks`] finds what holds in every launch. [`prove_for`] may also assume conditions that
//! a launch can test, and so finds what holds in a fast box.
//!
//! Whatever it does not understand becomes a new symbol of which nothing is known, so it errs only
//! by keeping a check.
//!
//! | File | Job |
//! |---|---|
//! | `linear.rs` | Sums of symbols |
//! | `solver.rs` | Whether facts imply a goal |
//! | `conditions.rs` | What may be assumed of a launch |
//! | `known.rs` | What is known of a value of any type, and where paths meet |
//! | `truth.rs` | What a condition says |
//! | `integers.rs` | What operators do to sums |
//! | `values.rs` | Operations and places |
//! | `walker.rs` | Statements and calls |
//! | `bounds.rs` | How far subscripts can go |
//! | `rustc.rs` | What is different for the CPU |

mod bounds;
mod conditions;
mod integers;
mod known;
mod linear;
mod rustc;
mod solver;
mod truth;
mod values;
mod walker;

pub(super) use conditions::Sample;
pub use rustc::REPEATED_METHODS;

use super::fast_box::{Condition, Executor, Given, Pin};
use super::reach::AxisBounds;
use crate::Type;
use crate::program::{FunctionId, Program};
use conditions::Assumptions;
use known::Known;
use solver::Facts;
use std::cell::RefCell;
use walker::{Verdict, Walker};

/// What holds for the indices of a launch that meet some conditions.
pub(super) struct Findings {
    /// For each site, whether it is a check that passes there.
    pub(super) is_proven: Vec<bool>,
    /// For each site, whether a proof was tried and not found.
    pub(super) may_fail: Vec<bool>,
    /// Whether that is enough for the executor.
    pub(super) is_usable: bool,
    pub(super) conditions: Vec<Condition>,
    pub(super) pins: Vec<Pin>,
    /// Conditions that would have proved more, but are false in the sample.
    pub(super) missed: Vec<Condition>,
}

/// For each of the program's sites, whether it is a check that passes whenever it is reached.
///
/// A check in a function counts only if that is so for all its calls.
pub fn proven_checks(program: &Program) -> Vec<bool> {
    let (mut walker, _) = Walker::new(program);
    enter_body(&mut walker, program.body);
    if let Some(fast_body) = program.fast_body {
        enter_body(&mut walker, fast_body);
    }
    enter_reducers(&mut walker);
    passing(&walker)
}

/// Proves what it can of a program that no pass has changed, under conditions that are true of most
/// of `sample`. It pins none of the givens that are `changing`.
pub(super) fn prove_for(
    program: &Program,
    executor: Executor,
    sample: Sample<'_>,
    changing: &[Given],
) -> Findings {
    let (mut walker, givens) = Walker::new(program);
    walker.is_for_cpu = executor == Executor::Cpu;
    walker.solver.assumptions = Some(RefCell::new(Assumptions::new(sample, givens, changing)));
    enter_body(&mut walker, program.body);
    enter_reducers(&mut walker);

    let mut is_proven = passing(&walker);
    let verdicts = walker.verdicts.iter();
    let may_fail: Vec<bool> = verdicts
        .map(|verdict| *verdict == Verdict::MayFail)
        .collect();
    let has_failed = walker.gave_up || may_fail.contains(&true);
    let is_usable =
        executor == Executor::Device || !(has_failed || rustc::may_repeat_a_print(program));
    if !is_usable {
        is_proven.fill(false);
    }
    let assumptions = walker.solver.assumptions.expect("they were set above");
    let mut assumptions = assumptions.into_inner();
    assumptions.review_missed();
    Findings {
        is_proven,
        may_fail,
        is_usable,
        conditions: assumptions.conditions,
        pins: assumptions.pins,
        missed: assumptions.missed,
    }
}

/// The bounds of the subscripts on each axis of each capture, and the conditions that they rest on.
/// They hold for the CPU too.
pub(super) fn bound_subscripts(
    program: &Program,
) -> Option<(Vec<Vec<AxisBounds>>, Vec<Condition>)> {
    let mut views = Vec::new();
    for capture in &program.captures {
        views.push(match capture.ty {
            Type::Span(_, rank) => vec![AxisBounds::default(); rank],
            _ => Vec::new(),
        });
    }
    let (mut walker, givens) = Walker::new(program);
    let assumptions = Assumptions::without_sample(program.syntax.indices.len(), givens);
    walker.is_for_cpu = true;
    walker.bounds = Some(views);
    walker.solver.assumptions = Some(RefCell::new(assumptions));
    enter_body(&mut walker, program.body);
    enter_reducers(&mut walker);
    if walker.gave_up {
        return None;
    }
    let conditions = walker.solver.assumptions?.into_inner().conditions;
    Some((walker.bounds?, conditions))
}

fn enter_body(walker: &mut Walker<'_>, body: FunctionId) {
    // An index is less than the end of its range, so it is never the greatest `usize`.
    let mut indices = Vec::new();
    for _ in walker.program.syntax.indices {
        let index = walker.solver.symbol(0..=usize::MAX as i128 - 1);
        indices.push(Known::Integer(index));
    }
    walker.call(body, indices, Facts::new());
}

/// A back end calls the functions of reducers too, with arguments of which nothing is known.
fn enter_reducers(walker: &mut Walker<'_>) {
    let program = walker.program;
    for reducer in &program.reducers {
        for id in reducer.combiner.functions() {
            let arguments = vec![Known::Nothing; program.function(id).parameters.len()];
            walker.call(id, arguments, Facts::new());
        }
    }
}

fn passing(walker: &Walker<'_>) -> Vec<bool> {
    let passes = |verdict: &Verdict| *verdict == Verdict::Passes && !walker.gave_up;
    walker.verdicts.iter().map(passes).collect()
}
