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

/// In the parent, runs the present test on each number of ranks, and returns `false`.
pub(crate) fn is_a_rank(backend: &str, sizes: &[usize]) -> bool {
    if std::env::var_os("IS_A_RANK").is_some() {
        return true;
    }
    for size in sizes {
        let (mut command, scratch) = (Command::new("mpirun"), tempfile::tempdir().unwrap());
        command.args([
            "--allow-run-as-root",
            "--oversubscribe",
            "--bind-to",
            "none",
            "--timeout",
            "200",
            "--mca",
            "btl",
            "self,vader",
        ]);
        command
            .args(["-n", &size.to_string()])
            .arg(std::env::current_exe().unwrap());
        command.args([
            "--exact",
            "--include-ignored",
            "--nocapture",
            std::thread::current().name().unwrap(),
        ]);
        let output = command
            .env("IS_A_RANK", "1")
            .env("KOKKOS_BACKEND", backend)
            .env("TMPDIR", scratch.path())
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            output.status.success() && text.matches("1 passed").count() == *size,
            "on {size} ranks: {text}"
        );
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
