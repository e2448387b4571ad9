//! The kernels in the interpreter, after each step of the compiler.

use super::cases::CASES;
use super::{Case, Target, Words, inputs, summarise};
use interpreted::Interpreting;
use kokkos::prelude::*;

type Step = (String, Interpreting);

fn run(space: &Interpreting, case: &Case, input: Words) -> kokkos::Result<Words> {
    let mut results = View::zeros(space, "results", [1])?;
    let inputs = View::from_slice(space, "inputs", [1], &[input])?;
    let launched = (case.launch)(Target::Interpreter(space), &mut results, &inputs);
    // A fault must not be left for the next launch to find.
    let fenced = space.fence();
    launched.and(fenced)?;
    Ok(results.to_vec()?[0])
}

/// How the outcome after `step` differs from `expected`, if it does.
fn difference(
    (name, space): &Step,
    case: &Case,
    input: Words,
    expected: &Result<Words, String>,
) -> Option<String> {
    let found = run(space, case, input).map_err(|error| error.to_string());
    let agrees = match (&found, expected) {
        (Ok(found), Ok(expected)) => found == expected,
        // std adds the bounds to this one message.
        (Err(found), Err(expected)) => found.contains(expected.split(". min =").next().unwrap()),
        _ => false,
    };
    if agrees {
        return None;
    }
    let seed = case.seed;
    Some(format!(
        "seed {seed} differs after {name}: {input:?} gives {found:?}, not {expected:?}"
    ))
}

/// Every input runs after the last step, and after one of the others in turn.
#[test]
fn each_step_of_the_compiler_agrees_with_rustc() -> kokkos::Result<()> {
    crate::install_panic_hook();
    let steps = Interpreting::after_each_step(&Threads::with_threads(1)?.into());
    let (last, earlier) = steps.split_last().expect("lowering is a step");
    let inputs = inputs();
    let mut values = 0;
    let mut faults = 0;
    for case in CASES {
        let outcomes = inputs.iter().zip(case.expected(&inputs));
        for ((&input, expected), other) in outcomes.zip(earlier.iter().cycle()) {
            let differs = |step: &Step| difference(step, case, input, &expected);
            if let Some(report) = differs(last).or_else(|| differs(other)) {
                let first = steps.iter().find_map(differs);
                panic!("{}", first.unwrap_or(report));
            }
            match expected {
                Ok(_) => values += 1,
                Err(_) => faults += 1,
            }
        }
    }
    summarise(CASES.len(), values, faults);
    Ok(())
}
