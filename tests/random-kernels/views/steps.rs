//! Holds each step of the compiler against plain Rust, through the interpreter.

use crate::case::Case;
use crate::cases::CASES;
use crate::compare::check;
use crate::tally::Tally;
use crate::target::Target;
use crate::trial::trials;
use crate::{FAST_SHARES, SHARES, check_in_groups};

/// The interpreter is slow, and has no special loop that a longer launch would reach.
const MAX_INDICES: usize = 70;
/// One in so many trials also runs after an earlier step, since a later pass may hide a difference.
const TRIALS_PER_EARLIER_STEP: usize = 4;

/// Runs every trial after the last step, and some after each of the others in turn.
fn check_case(case: &Case, steps: &[Target]) -> Result<(), String> {
    let (last, earlier) = steps.split_last().expect("lowering is a step");
    let mut earlier = earlier.iter().cycle();
    let mut trials = trials(case);
    trials.retain(|trial| trial.indices() <= MAX_INDICES);
    for (number, trial) in trials.chunks(1).enumerate() {
        let mut chosen = vec![last.clone()];
        if number % TRIALS_PER_EARLIER_STEP == 0 {
            chosen.extend(earlier.next().cloned());
        }
        if let Err(report) = check(case, trial, &chosen) {
            // This goes through the steps in order, and so names the first that differs.
            check(case, trial, steps)?;
            return Err(report);
        }
    }
    Ok(())
}

#[test]
fn each_step_of_the_compiler_agrees_with_plain_rust() {
    let tally = Tally::default();
    check_in_groups(1, |group| {
        let steps = Target::after_each_step(&tally);
        Vec::from_iter(check_case(&group[0], &steps).err())
    });
    tally.assert_shares(&SHARES);
    tally.assert_shares(&FAST_SHARES);
}

/// The comparison says nothing about the range analysis unless that drops checks.
#[test]
fn a_fair_share_of_the_checks_is_dropped() {
    for (is_edges, least_percentage) in [(true, 50), (false, 35)] {
        let mut all = 0;
        let mut dropped = 0;
        let mut kernels = 0;
        for case in CASES {
            if case.family.has_arms() != is_edges {
                continue;
            }
            let Some(trial) = trials(case).into_iter().next() else {
                continue;
            };
            let (target, count) = Target::counting_checks();
            (case.launch)(&target, &trial).unwrap();
            let count = count.get().expect("the kernel has been launched");
            all += count.all;
            dropped += count.proven;
            kernels += 1;
        }
        println!("{dropped} of the {all} checks of {kernels} kernels are dropped");
        // The share of a few kernels means nothing.
        assert!(kernels < 10 || 100 * dropped >= least_percentage * all);
    }
}
