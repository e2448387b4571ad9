//! `KOKKOS_CHECK_CUDA`. No name here has "cuda" in it, since that marks the tests that need a GPU.

use crate::child::{assert_mentions, stderr_of};
use kokkos::prelude::*;

const ON: (&str, &str) = ("KOKKOS_CHECK_CUDA", "1");

#[kokkos::function]
fn factorial(n: usize) -> usize {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

fn sum_factorials() -> kokkos::Result<()> {
    let space = Threads::new()?;
    let sum = parallel_reduce("sum", space.range(0..4), Sum, kernel!(|i| factorial(i)))?;
    eprintln!("{sum}");
    Ok(())
}

#[test]
fn every_usual_spelling_is_understood() {
    // With no NVRTC to be had, the check fails whenever it is on.
    let empty = tempfile::tempdir().unwrap();
    let no_nvrtc = ("KOKKOS_NVRTC", empty.path().to_str().unwrap());
    for off in ["", "0", "false", "OFF", " No "] {
        assert_eq!(stderr_of(&[(ON.0, off), no_nvrtc], sum_factorials), "10\n");
    }
    let cure = if cfg!(feature = "cuda") {
        "set it to libnvrtc or its folder"
    } else {
        "without the `cuda` feature of kokkos; enable it"
    };
    for on in ["1", "True", "on", "YES"] {
        let stderr = stderr_of(&[(ON.0, on), no_nvrtc], sum_factorials);
        assert_mentions(&stderr, &["`sum`", "KOKKOS_CHECK_CUDA", cure]);
    }
}

#[test]
fn a_host_kernel_is_left_alone() {
    let empty = tempfile::tempdir().unwrap();
    let no_nvrtc = ("KOKKOS_NVRTC", empty.path().to_str().unwrap());
    let stderr = stderr_of(&[ON, no_nvrtc], || {
        let indices = Threads::new()?.range(0..4);
        let sum = parallel_reduce("sum", indices, Sum, host_kernel!(|i| factorial(i)))?;
        eprintln!("{sum}");
        Ok(())
    });
    assert_eq!(stderr, "10\n");
}

#[cfg(feature = "cuda")]
mod nvrtc {
    use super::*;
    use crate::ON_THREADS;
    use kokkos::ErrorKind;
    use std::fs;

    #[track_caller]
    fn assert_refused<T>(outcome: kokkos::Result<T>, label: &str, cause: &str) {
        let error = outcome.err().expect("the launch was accepted");
        assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
        let label = format!("`{label}`");
        assert_mentions(&error.to_string(), &[&label, "KOKKOS_CHECK_CUDA", cause]);
    }

    fn recurse_in_every_launch(space: &impl ExecutionSpace) -> kokkos::Result<()> {
        let mut x = View::from_slice(space, "x", [3], &[7usize; 3])?;
        let mut total = View::from_slice(space, "total", [], &[7usize])?;
        let range = || space.range(0..3);
        let value = || kernel!(|i| factorial(i));
        let kind = Scan::Inclusive;
        let cause = "calls itself";

        // The second launch of a kernel gets the remembered refusal, under its own label.
        for label in ["first", "second"] {
            let outcome = parallel_for(label, range(), kernel!(|i| x[i] = factorial(i)));
            assert_refused(outcome, label, cause);
        }
        assert_refused(parallel_reduce("a", range(), Sum, value()), "a", cause);
        let outcome = parallel_reduce_into("b", range(), Sum, value(), &mut total);
        assert_refused(outcome, "b", cause);
        let outcome = parallel_scan("c", range(), Sum, value(), kind, &mut x);
        assert_refused(outcome, "c", cause);
        let outcome = parallel_scan_into("d", range(), Sum, value(), kind, &mut x, &mut total);
        assert_refused(outcome, "d", cause);
        let grid = space.md_range([0..2, 0..2]);
        let outcome = parallel_reduce("e", grid, Sum, kernel!(|i, j| factorial(i + j)));
        assert_refused(outcome, "e", cause);
        let teams = team_kernel!(|team, r| x[r] = team.reduce(0..3, Sum, |c| factorial(c)));
        assert_refused(parallel_for("f", space.teams(3), teams), "f", cause);

        // Nothing has run, and nothing is poisoned.
        space.fence()?;
        eprintln!("{:?} {}", x.to_vec()?, total.get([])?);
        Ok(())
    }

    #[test]
    #[ignore = "needs NVRTC"]
    fn every_kind_of_launch_is_refused_and_leaves_no_mark() {
        let stderr = stderr_of(&[ON, ON_THREADS], || {
            recurse_in_every_launch(&Threads::new()?)?;
            recurse_in_every_launch(&Space::auto()?)
        });
        assert_eq!(stderr, "[7, 7, 7] 7\n".repeat(2));
    }

    #[test]
    #[ignore = "needs NVRTC"]
    fn a_result_that_is_too_large_is_refused() {
        let stderr = stderr_of(&[ON], || {
            let space = Threads::new()?;
            let huge = kernel!(|i| [i as f64; 257]);
            let outcome = parallel_reduce("huge", space.range(0..3), Sum, huge);
            assert_refused(outcome, "huge", "2056 bytes");

            // The limit depends on the kind of launch, so one kernel may pass and then fail.
            let wide = || kernel!(|i| [i as f64; 33]);
            let sum = parallel_reduce("wide", space.range(0..3), Sum, wide())?;
            let mut sums = View::<[f64; 33]>::zeros(&space, "sums", [3])?;
            let kind = Scan::Inclusive;
            let outcome = parallel_scan("wide", space.range(0..3), Sum, wide(), kind, &mut sums);
            assert_refused(outcome, "wide", "264 bytes");
            eprintln!("{}", sum[32]);
            Ok(())
        });
        assert_eq!(stderr, "3\n");
    }

    #[test]
    #[ignore = "needs NVRTC"]
    fn a_sound_kernel_runs_and_is_compiled_once_for_each_reducer() {
        let dumps = tempfile::tempdir().unwrap();
        let dumping = ("KOKKOS_DUMP_CUDA", dumps.path().to_str().unwrap());
        let stderr = stderr_of(&[ON, dumping], || {
            // Every compilation writes a file, even if the cache on disk has its result.
            let take_dumps = || {
                let folder = std::env::var("KOKKOS_DUMP_CUDA").unwrap();
                let count = fs::read_dir(&folder).unwrap().count();
                fs::remove_dir_all(&folder).unwrap();
                fs::create_dir(&folder).unwrap();
                count
            };
            let space = Threads::new()?;
            let square = || kernel!(|i| i * i);
            for label in ["one", "another"] {
                let sum = parallel_reduce(label, space.range(0..4), Sum, square())?;
                let max = parallel_reduce(label, space.range(0..4), Max, square())?;
                eprintln!("{sum} and {max} after {} compilations", take_dumps());
            }
            Ok(())
        });
        let expected = "14 and 9 after 2 compilations\n14 and 9 after 0 compilations\n";
        assert_eq!(stderr, expected);
    }
}
