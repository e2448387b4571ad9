//! Generated code, built for the host.

use std::process::Command;
use tempfile::TempDir;

/// C++ that defines the arithmetic that CUDA gives the generated code.
pub const INTRINSICS: &str = include_str!("intrinsics.cpp");

const FLAGS: [&str; 5] = [
    "-std=c++17",
    "-w",
    "-ffp-contract=off",
    "-fsanitize=address,undefined,float-cast-overflow",
    "-fno-sanitize-recover=all",
];

/// A C++ program that ends at its first undefined behaviour or bad address.
pub struct Executable(TempDir);

impl Executable {
    /// Compiles `source`, and panics if that fails.
    pub fn build(source: &str) -> Self {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        std::fs::write(folder.path().join("program.cpp"), source).expect("it is writable");
        let mut compiler = Command::new("c++");
        compiler
            .current_dir(&folder)
            .args(FLAGS)
            .args(["program.cpp", "-o", "program"]);
        let output = compiler
            .output()
            .expect("this test needs a C++ compiler called `c++`");
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Self(folder)
    }

    /// The command that runs it.
    pub fn command(&self) -> Command {
        let mut command = Command::new(self.0.path().join("program"));
        // Neither check concerns device code, and neither expects a program to switch stacks.
        command.env(
            "ASAN_OPTIONS",
            "detect_leaks=0:detect_stack_use_after_return=0",
        );
        command
    }
}
