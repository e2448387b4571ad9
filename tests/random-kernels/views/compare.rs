//! Holds the library's outcome of a trial against the model's.

use crate::case::{Case, Observed};
use crate::model::Reference;
use crate::tally::Feature;
use crate::target::Target;
use crate::trial::Trial;

/// Runs each trial on each target, and reports the first difference from the model.
pub(crate) fn check(case: &Case, trials: &[Trial], targets: &[Target]) -> Result<(), String> {
    for trial in trials {
        let reference = (case.reference)(trial, false);
        for target in targets {
            target.tally.add(Feature::Launch, true);
            target.tally.add(Feature::Success, reference.result.is_ok());
            target.tally.add(Feature::Fault, reference.result.is_err());
            target.tally.add(
                Feature::SingleFault,
                reference
                    .result
                    .as_ref()
                    .is_err_and(|faults| faults.len() == 1),
            );
            let agreement = match (case.launch)(target, trial) {
                Ok(observed) => compare(case, trial, &reference, &observed),
                Err(error) => Err(format!("the launch is refused: {error}")),
            };
            agreement.map_err(|difference| report(case, trial, target, &difference))?;
        }
    }
    Ok(())
}

fn compare(
    case: &Case,
    trial: &Trial,
    reference: &Reference,
    observed: &Observed,
) -> Result<(), String> {
    let is_right = match (&reference.result, &observed.result) {
        (Ok(expected), Ok(value)) => value == expected,
        (Err(faults), Err(fault)) => faults.iter().any(|(line, message)| {
            fault.ends_with(&format!("views_{}.rs:{line}: {message}", case.seed))
        }),
        _ => false,
    };
    if !is_right {
        let expected = reference
            .result
            .as_ref()
            .map_err(|faults| Vec::from_iter(faults.iter().take(5)));
        let outcome = observed
            .result
            .as_ref()
            .map_or_else(String::clone, |value| format!("Ok({value})"));
        return Err(format!(
            "the launch gives {outcome}\nbut plain Rust gives {expected:?}"
        ));
    }

    for ((plan, expected), contents) in case.views.iter().zip(&reference.views).zip(&observed.views)
    {
        if contents.changed_guards > 0 {
            return Err(format!(
                "{} elements beside `{}` have changed",
                contents.changed_guards, plan.name
            ));
        }
        // A fault leaves the written views unspecified.
        if plan.is_written && reference.result.is_err() || contents.words == expected.words {
            continue;
        }
        let mut pairs = contents.words.iter().zip(&expected.words).enumerate();
        let (position, (word, right)) = pairs
            .find(|(_, (word, right))| word != right)
            .expect("one differs");
        let index = index_at(position, &trial.view(plan.name).extents);
        return Err(format!(
            "`{}{index:?}` has the bits {word:#x}, but plain Rust gives {right:#x}",
            plan.name
        ));
    }
    Ok(())
}

/// The index of the element at `position` in row-major order.
fn index_at(mut position: usize, extents: &[usize]) -> Vec<usize> {
    let mut index = Vec::new();
    for extent in extents.iter().rev() {
        index.insert(0, position % extent);
        position /= extent;
    }
    index
}

fn report(case: &Case, trial: &Trial, target: &Target, difference: &str) -> String {
    let seed = case.seed;
    let mut text = format!(
        "seed {seed} differs on {}: {difference}\n{trial:?}\n",
        target.name
    );
    for (line, number) in case.source.lines().zip(1..) {
        text += &format!("{number:3} {line}\n");
    }
    text + &format!("Run it alone with RANDOM_KERNELS={seed}..{}\n", seed + 1)
}
