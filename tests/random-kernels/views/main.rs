//! Random kernels over views, on every form of their code, against the same text as plain Rust.
//!
//! A debug build has only the CPU's checked loop, and its integers fault on overflow. An optimised build adds the
//! loops that skip checks, so run both. If a kernel crashes the process, `--nocapture` shows its seed.

#[macro_use]
mod case;
mod batched;
mod compare;
mod element;
mod emulator;
mod generic;
mod growth;
mod guarded;
mod model;
mod sequences;
mod steps;
mod tally;
mod target;
mod trial;
mod warps;

#[allow(dead_code, reason = "the conformance suite uses the rest")]
#[path = "../../conformance/references.rs"]
mod references;

#[allow(warnings, clippy::all)]
mod cases {
    use crate::case::Case;
    include!(concat!(env!("OUT_DIR"), "/views.rs"));
}

use case::Case;
use cases::CASES;
use compare::check;
use emulator::Emulator;
use kokkos::__private::backend::Specialising;
use std::sync::{Arc, Mutex};
use tally::{Feature, Tally};
use target::{FastBox, Target};
use trial::{Trial, large_trials, trials};

/// The least percentage of the launches that has each feature, at about half of what is usual.
const SHARES: [(Feature, usize); 5] = [
    (Feature::Success, 25),
    (Feature::Fault, 25),
    (Feature::SingleFault, 15),
    (Feature::Reduction, 8),
    (Feature::Strided, 5),
];

/// The same wherever checks are skipped, which is everywhere but on the CPU in a debug build.
const FAST_SHARES: [(Feature, usize); 3] = [
    (Feature::FastBox, 35),
    (Feature::CheckedRim, 10),
    (Feature::FirstIndexInner, 2),
];

/// So many cases share one run of the C++ compiler.
const CASES_PER_BUILD: usize = 10;

/// Checks each case in this process. A dropped check may corrupt its memory, so the first difference is the last.
fn check_in_turn(trials_of: fn(&Case) -> Vec<Trial>, targets: &[Target]) {
    for case in CASES {
        println!("seed {}", case.seed);
        check(case, &trials_of(case), targets).unwrap_or_else(|report| panic!("{report}"));
    }
}

/// Shares groups of cases among the machine's cores, and fails if `check_group` reports a difference.
fn check_in_groups(len: usize, check_group: impl Fn(&[Case]) -> Vec<String> + Sync) {
    let groups = Mutex::new(CASES.chunks(len));
    let reports = Mutex::new(Vec::new());
    let next_group = || groups.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(group) = next_group() {
                    let found = check_group(group);
                    reports.lock().unwrap().extend(found);
                }
            });
        }
    });
    let reports = reports.into_inner().unwrap();
    let headlines: Vec<&str> = reports
        .iter()
        .filter_map(|report| report.lines().next())
        .collect();
    assert!(
        reports.is_empty(),
        "{} kernels differ:\n{}\n\n{}",
        reports.len(),
        headlines.join("\n"),
        reports[0]
    );
}

/// Emulated GPUs that have the programs for the trials of these cases. `targets` makes them from a plain one.
fn emulators_for(
    cases: &[(&Case, Vec<Trial>)],
    tally: &Tally,
    targets: impl Fn(Target) -> Vec<Target>,
) -> Vec<Target> {
    let emulator = Arc::new(Mutex::new(Emulator::default()));
    for collector in targets(Target::emulated(emulator.clone(), &Tally::default())) {
        for (case, trials) in cases {
            for trial in trials {
                // Every launch is an error for now. One that the library refuses will be reported when it is repeated.
                _ = (case.launch)(&collector, trial);
            }
        }
    }
    emulator.lock().unwrap().build();
    targets(Target::emulated(emulator, tally))
}

fn with_trials(cases: &[Case]) -> Vec<(&Case, Vec<Trial>)> {
    cases.iter().map(|case| (case, trials(case))).collect()
}

fn largest_success_and_fault(case: &Case, trials: &[Trial]) -> Vec<Trial> {
    let largest = |succeeds: bool| {
        let is_wanted = |trial: &&Trial| (case.reference)(trial, false).result.is_ok() == succeeds;
        let wanted = trials.iter().filter(is_wanted);
        wanted.max_by_key(|trial| trial.indices()).cloned()
    };
    [true, false].into_iter().filter_map(largest).collect()
}

#[test]
fn the_cpu_loops_agree_with_plain_rust() {
    let tally = Tally::default();
    let mut targets = vec![Target::threads(3, &tally)];
    if !cfg!(debug_assertions) {
        // Several threads would cut most of these launches into pieces too short for a vector.
        let alone = Target::threads(1, &tally);
        targets.push(alone.with_fast_box(FastBox::Empty, &Tally::default()));
        targets.push(alone);
    }
    check_in_turn(trials, &targets);
    tally.assert_shares(&SHARES);
    if !cfg!(debug_assertions) {
        tally.assert_shares(&FAST_SHARES);
        tally.assert_shares(&[(Feature::Lockstep, 1)]);
    }
}

#[test]
#[cfg_attr(
    debug_assertions,
    ignore = "only an optimised build streams its stores"
)]
fn streaming_stores_agree_with_plain_rust() {
    check_in_turn(large_trials, &[Target::threads(2, &Tally::default())]);
}

#[test]
fn the_generated_code_agrees_with_plain_rust_on_the_host() {
    let tally = Tally::default();
    check_in_groups(CASES_PER_BUILD, |group| {
        let cases = with_trials(group);
        let targets = emulators_for(&cases, &tally, |plain| vec![plain]);
        cases
            .iter()
            .filter_map(|(case, trials)| check(case, trials, &targets).err())
            .collect()
    });
    tally.assert_shares(&SHARES);
    tally.assert_shares(&FAST_SHARES);
    tally.assert_shares(&[(Feature::WideAccesses, 2)]);
}

/// Each such trial has a program of its own, so this takes only the largest success of each case, and its largest fault.
#[test]
fn the_specialised_code_agrees_with_plain_rust_on_the_host() {
    let tally = Tally::default();
    check_in_groups(2 * CASES_PER_BUILD, |group| {
        let mut cases = with_trials(group);
        for (case, trials) in &mut cases {
            *trials = largest_success_and_fault(case, trials);
        }
        let targets = emulators_for(&cases, &tally, |mut target| {
            target.specialising = Specialising::Always;
            vec![target]
        });
        cases
            .iter()
            .filter_map(|(case, trials)| check(case, trials, &targets).err())
            .collect()
    });
    tally.assert_shares(&[]);
    // A few seeds may have no kernel that can run together.
    assert!(CASES.len() < 50 || tally.count(Feature::Jammed) > 0);
}

/// The comparison is only worth having if it notices a check that is dropped wrongly.
#[test]
fn a_fast_box_that_is_too_large_is_noticed() {
    let tally = Tally::default();
    let mut unnoticed = vec![FastBox::EndsLate, FastBox::NeverEmpty];
    // In a debug build, `i - 1` faults on its overflow before any bounds check.
    if !cfg!(debug_assertions) {
        unnoticed.push(FastBox::StartsEarly);
    }
    for group in CASES.chunks(3) {
        let cases = with_trials(group);
        let sound = emulators_for(&cases, &tally, |plain| {
            // A box that covers its whole launch has a program of its own.
            let spoil = |&fast_box| plain.with_fast_box(fast_box, &Tally::default());
            let mut targets = vec![plain.clone()];
            targets.extend(unnoticed.iter().map(spoil));
            targets
        })
        .swap_remove(0);
        for (case, trials) in &cases {
            check(case, trials, std::slice::from_ref(&sound))
                .unwrap_or_else(|report| panic!("{report}"));
            unnoticed.retain(|&fast_box| {
                check(case, trials, &[sound.with_fast_box(fast_box, &tally)]).is_ok()
            });
        }
        if unnoticed.is_empty() {
            return;
        }
    }
    panic!("no kernel noticed {unnoticed:?}; it takes about ten seeds to meet each");
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn the_generated_code_agrees_with_plain_rust_on_cuda() {
    let tally = Tally::default();
    check_in_groups(1, |group| {
        let targets = [Target::gpu(&tally)];
        group
            .iter()
            .filter_map(|case| check(case, &trials(case), &targets).err())
            .collect()
    });
    tally.assert_shares(&SHARES);
    tally.assert_shares(&FAST_SHARES);
}
