//! The generated code on the CPU, through the system's C++ compiler and its undefined-behaviour sanitizer.

use crate::cases::CASES;
use crate::{Target, Words, inputs, summarise};
use kokkos::__private::HostSource;
use kokkos::prelude::*;
use std::process::Command;

fn program(sources: &[HostSource], inputs: &[Words]) -> String {
    let rows: String = inputs
        .iter()
        .map(|input| format!("{{{{{}}}}},\n", input.map(|word| format!("{word}u")).join(", ")))
        .collect();
    let kernels =
        sources.iter().enumerate().map(|(k, source)| format!("namespace k{k} {{\n{}}}\n", source.kernel));
    let runs: String =
        (0..sources.len()).map(|k| format!("  run<k{k}::Kernel>(inputs, {});\n", inputs.len())).collect();
    format!(
        "{}{}{}{}Words inputs[] = {{{rows}}};\nint main() {{\n{runs}}}\n",
        include_str!("intrinsics.cpp"),
        sources[0].library,
        kernels.collect::<String>(),
        include_str!("run.cpp")
    )
}

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().expect("this test needs a C++ compiler called `c++`");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn random_kernels_agree_on_the_host() -> kokkos::Result<()> {
    let (space, inputs, mut sources) = (Threads::with_threads(1)?, inputs(), Vec::new());
    let (mut results, unread) = (View::zeros(&space, "results", [0])?, View::zeros(&space, "inputs", [0])?);
    CASES.iter().try_for_each(|case| (case.launch)(Target::Source(&mut sources), &mut results, &unread))?;
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) = (folder.path().join("kernels.cpp"), folder.path().join("kernels"));
    std::fs::write(&source, program(&sources, &inputs)).unwrap();
    let flags = "-std=c++17 -w -ffp-contract=off -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all -o";
    stdout_of(Command::new("c++").args(flags.split(' ')).args([&binary, &source]));
    let printed = stdout_of(&mut Command::new(binary));
    let mut lines = printed.lines();
    for case in CASES {
        for (input, expected) in inputs.iter().zip(case.expected(&inputs)) {
            let expected =
                expected.map_or("fault".into(), |words| words.map(|word| format!("{word} ")).concat());
            assert_eq!(lines.next(), Some(&*expected), "seed {}, input {input:?}", case.seed);
        }
    }
    let faults = printed.matches("fault").count();
    summarise(CASES.len(), CASES.len() * inputs.len() - faults, faults);
    Ok(())
}
