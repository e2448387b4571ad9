//! Each test runs itself again as a child, which does the work.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

const CHILD: &str = "KOKKOS_TEST_CHILD";

/// In the child, runs `program` and exits. In the parent, gives the child's stderr.
pub(crate) fn stderr_of(variables: &[(&str, &str)], program: fn() -> kokkos::Result<()>) -> String {
    stderr_under("exec", variables, program)
}

/// As [`stderr_of`], with a shell's `prefix` before the child's command.
pub(crate) fn stderr_under(
    prefix: &str,
    variables: &[(&str, &str)],
    program: fn() -> kokkos::Result<()>,
) -> String {
    if std::env::var_os(CHILD).is_some() {
        program().unwrap_or_else(|error| eprintln!("{:?}: {error}", error.kind()));
        std::process::exit(0);
    }
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("{prefix} \"$@\""), "sh"])
        .arg(std::env::current_exe().unwrap());
    command.args([
        std::thread::current().name().unwrap(),
        "--exact",
        "--include-ignored",
        "--nocapture",
    ]);
    for name in [
        "KOKKOS_BACKEND",
        "KOKKOS_CHECK_CUDA",
        "KOKKOS_DEVICE_ID",
        "KOKKOS_NUM_THREADS",
        "KOKKOS_SIMD",
        "OMP_NUM_THREADS",
    ] {
        command.env_remove(name);
    }
    let output = command
        .env(CHILD, "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{}: {stderr}", output.status);
    stderr
}

/// Compiles C `source` into a shared library for the child to load.
pub(crate) fn build_library(source: &[u8], library: &Path) {
    let mut compiler = Command::new("cc")
        .args(["-shared", "-fPIC", "-x", "c", "-", "-o"])
        .arg(library)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    compiler.stdin.take().unwrap().write_all(source).unwrap();
    assert!(compiler.wait().unwrap().success());
}

#[track_caller]
pub(crate) fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "{parts:?} are not all in: {text}"
    );
}
