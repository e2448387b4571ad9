//! A batch must change nothing: in random sequences, and in each random kernel fused with itself.

use crate::case::{Case, Observed};
use crate::cases::CASES;
use crate::sequences::{self, counts};
use crate::tally::Tally;
use crate::target::Target;
use crate::trial::{Trial, trials};
use crate::{check_in_groups, largest_success_and_fault};
use kokkos::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering};

/// What `target` makes of a trial, with no fault left behind.
fn observe(case: &Case, trial: &Trial, target: &Target) -> Observed {
    let observed = (case.launch)(target, trial).unwrap();
    while target.fence().is_err() {}
    observed
}

fn check_repeated(case: &Case, target: &Target) -> Option<String> {
    for trial in largest_success_and_fault(case, &trials(case)) {
        let expected = observe(case, &trial, target);
        let _batch = target.batch();
        let found = observe(case, &trial, target);
        let words =
            |observed: Observed| Vec::from_iter(observed.views.into_iter().map(|view| view.words));
        // Which of several faults is reported, and what a fault leaves in the views, may vary.
        let agrees = match (&expected.result, &found.result) {
            (Err(_), Err(_)) => true,
            _ => expected.result == found.result && words(expected) == words(found),
        };
        if !agrees {
            return Some(format!("seed {} differs in a batch\n{trial:?}", case.seed));
        }
    }
    None
}

/// Checks the kernel and the sequence of each seed, the latter over each of `lens` in turn.
fn check_all(new_target: impl Fn(&Tally) -> Target + Sync, lens: &[usize]) {
    let fused_kernels = AtomicU64::new(0);
    let fused_in_sequences = AtomicU64::new(0);
    check_in_groups(1, |group| {
        let case = &group[0];
        let target = new_target(&Tally::default()).repeating();
        let mut reports = Vec::from_iter(check_repeated(case, &target));
        let fused = counts(&target).fused;
        fused_kernels.fetch_add(fused, Ordering::Relaxed);

        let len = lens[case.seed as usize % lens.len()];
        reports.extend(sequences::check(&target.space, case.seed, len).err());
        fused_in_sequences.fetch_add(counts(&target).fused - fused, Ordering::Relaxed);
        reports
    });
    let fused = [fused_kernels, fused_in_sequences].map(AtomicU64::into_inner);
    println!("fused launches of random kernels, and in random sequences: {fused:?}");
    // A few seeds may have nothing to fuse.
    assert!(CASES.len() < 50 || !fused.contains(&0));
}

#[test]
fn a_batch_changes_nothing_on_the_cpu() {
    check_all(|tally| Target::threads(3, tally), &[17_003]);
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn a_batch_changes_nothing_on_cuda() {
    // A reduction over the last length takes longer tiles.
    check_all(Target::gpu, &[40, 17_003, 300_001, 4_200_000]);
}
