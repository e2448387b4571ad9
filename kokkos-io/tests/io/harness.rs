//! The space under test, and helpers.

use kokkos::__private::backend::{Backend, Internal};
use kokkos::ErrorKind;
use kokkos::prelude::*;
use std::path::Path;
use std::process::Command;

pub(crate) type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Stamps out each function for every back end.
macro_rules! suite {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn threads() {
                crate::harness::run(super::$name, kokkos::Threads::with_threads(2).unwrap().into());
            }

            #[test]
            #[ignore = "needs a CUDA GPU"]
            fn cuda() {
                let _turn = crate::harness::gpu_turn();
                crate::harness::run(super::$name, kokkos::Cuda::new(0).unwrap().into());
            }
        }
    )*};
}

/// Loading a kernel waits for the whole GPU, so it must not meet another test's held stream.
pub(crate) fn gpu_turn() -> impl Sized {
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    ONE_AT_A_TIME
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

pub(crate) fn run(test: fn(&Space, &Path) -> Outcome, space: Space) {
    let folder = tempfile::tempdir().unwrap();
    test(&space, folder.path()).unwrap();
    drop(space);
}

/// Later work on `instance` waits until the result is dropped.
pub(crate) fn hold(instance: &Space) -> Box<dyn Send> {
    instance.queue(Internal).hold().unwrap()
}

/// Not for correctness: it gives work that should be stalled the time to show that it is not.
pub(crate) fn pause() {
    std::thread::sleep(std::time::Duration::from_millis(30));
}

#[track_caller]
pub(crate) fn assert_error<T>(outcome: kokkos::Result<T>, kind: ErrorKind, mentions: &[&str]) {
    let Err(error) = outcome else {
        panic!("expected an error that mentions {mentions:?}")
    };
    assert_eq!(error.kind(), kind, "{error}");
    for mention in mentions {
        assert!(
            error.to_string().contains(mention),
            "`{mention}` is missing from: {error}"
        );
    }
}

/// 0, 1, 2 and so on, in row-major order.
pub(crate) fn counting<const N: usize>(space: &Space, extents: [usize; N]) -> View<u32, N> {
    View::from_slice(
        space,
        "counting",
        extents,
        &Vec::from_iter(0..extents.iter().product::<usize>() as u32),
    )
    .unwrap()
}

/// The names of the entries of `folder`, in order.
pub(crate) fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

/// In a child, the folder that its parent gave it.
pub(crate) fn folder_of_child() -> Option<std::path::PathBuf> {
    std::env::var_os("CHILD_FOLDER").map(Into::into)
}

/// The running test again, as a child that `shell` code prepares.
pub(crate) fn child(shell: &str, folder: &Path) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("{shell}\nexec \"$@\""), "sh"])
        .arg(std::env::current_exe().unwrap());
    command.args([
        "--exact",
        "--include-ignored",
        "--nocapture",
        std::thread::current().name().unwrap(),
    ]);
    command.env("CHILD_FOLDER", folder);
    command
}

#[track_caller]
pub(crate) fn assert_succeeds(command: &mut Command) {
    let output = command.output().unwrap();
    let text = [output.stdout, output.stderr].concat();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&text)
    );
}

/// Runs a Python `script`, whose arguments are `task` and `folder`.
#[track_caller]
pub(crate) fn run_python(script: &str, task: &str, folder: &Path) {
    assert_succeeds(
        Command::new("python3")
            .args(["-c", script, task])
            .arg(folder),
    );
}
