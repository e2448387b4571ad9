//! Which checks can never fail. This is the only analysis that may be the reason to drop one.
//!
//! It runs through a body once, in order, and into every call. In place of each integer it has a
//! [`Linear`] sum of *symbols*, which stand for what is unknown: an index, an extent, a captured
//! integer, a loop's counter, a number loaded from a view. Along the way it collects *facts*, each
//! of which says that some sum is not negative. They come from the launch's fast box, from the
//! conditions of branches, from the bounds of loops, and from checks that have passed.
//!
//! Take `x[i - 1]` under `if i > 0 && i < x.len()`. The facts are `i − 1 ≥ 0` and `n − i − 1 ≥ 0`,
//! where `n` is the extent. The first shows that the subtraction does not wrap around, so that the
//! subscript is `i − 1` exactly. The check needs `n − (i − 1) − 1 ≥ 0`, which is the second plus 1.
//!
//! Whatever it does not understand becomes a new symbol of which nothing is known, so it errs only
//! by keeping a check.
//!
//! | File | Job |
//! |---|---|
//! | `linear.rs` | Sums of symbols |
//! | `solver.rs` | Whether facts imply a goal |
//! | `known.rs` | What is known of a value of any type, and where paths meet |
//! | `truth.rs` | What a condition says |
//! | `integers.rs` | What operators do to sums |
//! | `values.rs` | Operations and places |
//! | `walker.rs` | Statements and calls |

mod integers;
mod known;
mod linear;
mod solver;
mod truth;
mod values;
mod walker;

use crate::program::{FunctionId, Program};
use crate::syntax::Subscript;
use known::Known;
use linear::Linear;
use solver::Facts;
use walker::{Verdict, Walker};

/// For each of the program's sites, whether it is a check that passes whenever it is reached.
///
/// A check in a function counts only if that is so for all its calls.
pub fn proven_checks(program: &Program) -> Vec<bool> {
    let mut walker = Walker::new(program);
    enter_body(&mut walker, program.body, false);
    if let Some(fast_body) = program.fast_body {
        enter_body(&mut walker, fast_body, true);
    }
    // A back end calls these too, with arguments of which nothing is known.
    for reducer in &program.reducers {
        for id in reducer.combiner.functions() {
            let arguments = vec![Known::Nothing; program.function(id).parameters.len()];
            walker.call(id, arguments, Facts::new());
        }
    }
    if walker.gave_up {
        return vec![false; program.sites.len()];
    }
    walker
        .verdicts
        .iter()
        .map(|verdict| *verdict == Verdict::Passes)
        .collect()
}

fn enter_body(walker: &mut Walker<'_>, body: FunctionId, is_fast: bool) {
    // An index is less than the end of its range, so it is never the greatest `usize`.
    let mut indices = Vec::new();
    for _ in walker.program.syntax.indices {
        indices.push(walker.solver.symbol(0..=usize::MAX as i128 - 1));
    }
    let facts = if is_fast {
        facts_of_fast_box(walker, &indices)
    } else {
        Facts::new()
    };
    walker.call(
        body,
        indices.into_iter().map(Known::Integer).collect(),
        facts,
    );
}

/// What a launch has made sure of for the indices of its fast box. It derives that box from the
/// same [`Usage`](crate::syntax::Usage)s.
fn facts_of_fast_box(walker: &Walker<'_>, indices: &[Linear]) -> Facts {
    let mut facts = Facts::new();
    for (capture, usage) in walker.program.syntax.captures.iter().enumerate() {
        if !walker.program.captures[capture].narrows_fast_box {
            continue;
        }
        let Known::View(extents) = &walker.captures[capture] else {
            continue;
        };
        for site in usage.sites {
            for (subscript, extent) in site.iter().zip(extents.iter()) {
                if let Subscript::Near { index, offset } = *subscript {
                    let shifted = indices[index].plus_constant(offset.into());
                    facts.add(extent.minus(&shifted).plus_constant(-1));
                    facts.add(shifted);
                }
            }
        }
        for (&least, extent) in usage.least_extents.iter().zip(extents.iter()) {
            facts.add(extent.plus_constant(-(least as i128)));
        }
    }
    facts
}
