//! Starting ranks, and helpers.

use kokkos::__private::backend::{Backend, Internal};
use kokkos::ErrorKind;
use kokkos::prelude::*;
use kokkos_mpi::Communicator;
use kokkos_mpi::mpi::{self, Threading};
use std::process::Command;

pub(crate) type Outcome = kokkos::Result<()>;

/// Stamps out each function for every back end, to run on each of some numbers of ranks.
macro_rules! suite {
    ($($name:ident: $sizes:expr),* $(,)?) => {$(
        mod $name {
            #[test]
            fn threads() {
                crate::harness::on_ranks(super::$name, "threads", &$sizes);
            }

            #[test]
            #[ignore = "needs a CUDA GPU"]
            fn cuda() {
                crate::harness::on_ranks(super::$name, "cuda", &$sizes);
            }
        }
    )*};
}

pub(crate) fn is_inside_rank() -> bool {
    std::env::var_os("IS_A_RANK").is_some()
}

/// Runs the present test on `size` ranks, with the words of `prefix` before each rank's command.
/// It gives what they print, and whether all passed.
pub(crate) fn launch(size: usize, backend: &str, prefix: &[&str]) -> (String, bool) {
    let scratch = tempfile::tempdir().unwrap();
    let output = Command::new("mpirun")
        .args([
            "--allow-run-as-root",
            "--oversubscribe",
            "--bind-to",
            "none",
        ])
        .args(["--timeout", "200", "--mca", "btl", "self,vader"])
        .args(["-n", &size.to_string()])
        .args(prefix)
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", "--include-ignored", "--nocapture"])
        .arg(std::thread::current().name().unwrap())
        .env("IS_A_RANK", "1")
        .env("KOKKOS_BACKEND", backend)
        .env("TMPDIR", scratch.path())
        .env_remove("KOKKOS_NUM_THREADS")
        .env_remove("OMP_NUM_THREADS")
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let has_passed = output.status.success() && text.matches("1 passed").count() == size;
    (text, has_passed)
}

/// As [`launch`], for ranks that must pass.
#[track_caller]
pub(crate) fn output_of_ranks(size: usize, backend: &str, prefix: &[&str]) -> String {
    let (text, has_passed) = launch(size, backend, prefix);
    assert!(has_passed, "on {size} ranks: {text}");
    text
}

/// In the parent, runs the present test on each number of ranks, and returns `false`.
pub(crate) fn is_a_rank(backend: &str, sizes: &[usize]) -> bool {
    if is_inside_rank() {
        return true;
    }
    for &size in sizes {
        output_of_ranks(size, backend, &[]);
    }
    false
}

pub(crate) fn on_ranks(test: fn(&Communicator, &Space) -> Outcome, backend: &str, sizes: &[usize]) {
    if is_a_rank(backend, sizes) {
        // Unwinding would wait for the other ranks.
        std::panic::set_hook(Box::new(|panic| {
            eprintln!("{panic}");
            std::process::exit(1);
        }));
        let (universe, _) = mpi::initialize_with_threading(Threading::Multiple).unwrap();
        let world = Communicator::new(&universe.world()).unwrap();
        let space = world.local_space().unwrap();
        test(&world, &space).and_then(|()| space.fence()).unwrap();
    }
}

/// Later work on `instance` waits until the result is dropped.
pub(crate) fn hold(instance: &Space) -> Box<dyn Send> {
    instance.queue(Internal).hold().unwrap()
}

#[track_caller]
pub(crate) fn assert_error<T>(outcome: kokkos::Result<T>, kind: ErrorKind, mentions: &[&str]) {
    let Err(error) = outcome else {
        panic!("expected an error that mentions {mentions:?}")
    };
    assert!(
        error.kind() == kind && mentions.iter().all(|part| error.to_string().contains(part)),
        "{:?}: {error}",
        error.kind()
    );
}
