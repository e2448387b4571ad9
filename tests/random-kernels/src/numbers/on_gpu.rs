//! The kernels on a GPU. `RANDOM_KERNELS_SHARE=3/16` runs one share of them, so that processes can split the work.

use super::cases::CASES;
use super::{Case, Target, Words, inputs, summarise};
use kokkos::prelude::*;

fn run(gpu: &Cuda, case: &Case, inputs: &[Words]) -> kokkos::Result<Vec<Words>> {
    let mut results = View::zeros(gpu, "results", [inputs.len()])?;
    (case.launch)(
        Target::Gpu(gpu),
        &mut results,
        &View::from_slice(gpu, "inputs", [inputs.len()], inputs)?,
    )?;
    results.to_vec()
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn random_kernels_agree_on_cuda() {
    let share = std::env::var("RANDOM_KERNELS_SHARE").unwrap_or("0/1".into());
    let (share, shares) = share.split_once('/').unwrap();
    let (gpu, inputs) = (Cuda::new(0).unwrap(), inputs());
    let (mut kernels, mut values, mut faults, mut differences) = (0, 0, 0, Vec::new());
    for case in CASES
        .iter()
        .skip(share.parse().unwrap())
        .step_by(shares.parse().unwrap())
    {
        let outcomes = || inputs.iter().copied().zip(case.expected(&inputs));
        let (sound, expected): (Vec<_>, Vec<_>) = outcomes()
            .filter_map(|(input, outcome)| Some((input, outcome.ok()?)))
            .unzip();
        let mut differ = |what: String| differences.push(format!("seed {}: {what}", case.seed));
        let results = run(&gpu, case, &sound)
            .map_err(|error| differ(error.to_string()))
            .unwrap_or_default();
        if let Some(k) = (0..results.len()).find(|&k| results[k] != expected[k]) {
            differ(format!(
                "{:?} gives {:?}, not {:?}",
                sound[k], results[k], expected[k]
            ));
        }
        for (input, message) in outcomes()
            .filter_map(|(input, outcome)| Some((input, outcome.err()?)))
            .take(3)
        {
            let error = run(&gpu, case, &[input])
                .map_or_else(|error| error.to_string(), |result| format!("{result:?}"));
            // std adds the bounds to this one message.
            let message = message.split(". min =").next().unwrap();
            if !error.contains(message) {
                differ(format!("{input:?} gives `{error}`, not `{message}`"));
            }
            faults += 1;
        }
        (kernels, values) = (kernels + 1, values + sound.len());
    }
    assert!(differences.is_empty(), "{differences:#?}");
    summarise(kernels, values, faults);
}
