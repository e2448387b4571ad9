//! The generated code on the CPU, through the system's C++ compiler and its sanitizers.

use super::cases::CASES;
use super::{Target, Words, inputs, summarise};
use kokkos::__private::backend::HostSource;
use kokkos::prelude::*;

fn program(sources: &[HostSource], inputs: &[Words]) -> String {
    let rows: String = inputs
        .iter()
        .map(|input| {
            format!(
                "{{{{{}}}}},\n",
                input.map(|word| format!("{word}u")).join(", ")
            )
        })
        .collect();
    let kernels = sources
        .iter()
        .enumerate()
        .map(|(k, source)| format!("namespace k{k} {{\n{}}}\n", source.kernel));
    let runs: String = (0..sources.len())
        .map(|k| format!("  run<k{k}::Kernel>(inputs, {});\n", inputs.len()))
        .collect();
    format!(
        "{}{}{}{}Words inputs[] = {{{rows}}};\nint main() {{\n{runs}}}\n",
        crate::INTRINSICS,
        sources[0].library,
        kernels.collect::<String>(),
        include_str!("run.cpp")
    )
}

#[test]
fn random_kernels_agree_on_the_host() -> kokkos::Result<()> {
    crate::install_panic_hook();
    let (space, inputs, mut sources) = (Threads::with_threads(1)?, inputs(), Vec::new());
    let (mut results, unread) = (
        View::zeros(&space, "results", [0])?,
        View::zeros(&space, "inputs", [0])?,
    );
    CASES
        .iter()
        .try_for_each(|case| (case.launch)(Target::Source(&mut sources), &mut results, &unread))?;
    let executable = crate::Executable::build(&program(&sources, &inputs));
    let output = executable.command().output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let printed = String::from_utf8(output.stdout).unwrap();
    let mut lines = printed.lines();
    for case in CASES {
        for (input, expected) in inputs.iter().zip(case.expected(&inputs)) {
            let expected = expected.map_or("fault".into(), |words| {
                words.map(|word| format!("{word} ")).concat()
            });
            assert_eq!(
                lines.next(),
                Some(&*expected),
                "seed {}, input {input:?}",
                case.seed
            );
        }
    }
    let faults = printed.matches("fault").count();
    summarise(CASES.len(), CASES.len() * inputs.len() - faults, faults);
    Ok(())
}
