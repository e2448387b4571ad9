//! A child after `fork` has its parent's spaces and views, but none of its threads.
#![cfg(unix)]

use crate::child::{assert_mentions, stderr_of};
use kokkos::__private::backend::{Backend, Internal};
use kokkos::ErrorKind::Unavailable;
use kokkos::prelude::*;

/// Runs `program` in a child, which takes its own copy of `inherited`, and waits for it to succeed.
fn in_child<T>(inherited: T, program: impl FnOnce(T) -> kokkos::Result<()>) -> T {
    // SAFETY: the calls get valid arguments, and the child never returns to the test.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(120);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                program(inherited).unwrap()
            }));
            std::process::exit(outcome.is_err().into());
        }
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        assert_eq!(status, 0);
    }
    inherited
}

fn add_one(space: &impl ExecutionSpace, x: &mut View<u64>) -> kokkos::Result<()> {
    parallel_for("add", space.range(0..x.len()), kernel!(|i| x[i] += 1))
}

#[test]
fn a_child_uses_and_drops_its_parents_spaces() {
    let stderr = stderr_of(&[], || {
        let whole = Threads::with_threads(2)?;
        let [part, idle] = partition_space(&whole, [1, 1])?;
        let mut x = View::<u64>::zeros(&whole, "x", [1 << 18])?;
        add_one(&part, &mut x)?;
        part.fence()?;
        let (_, part, _, mut x) =
            in_child((whole, part, idle, x), |(whole, part, _idle, mut x)| {
                let new_part = partition_space(&whole, 2)?.remove(0);
                for space in [&whole, &part, &new_part, &Threads::with_threads(2)?] {
                    add_one(space, &mut x)?;
                    space.fence()?;
                }
                in_child((part, x), |(part, mut x)| {
                    add_one(&part, &mut x)?;
                    eprintln!("the grandchild has {}", x.get(9)?);
                    Ok(())
                });
                Ok(())
            });
        add_one(&part, &mut x)?;
        eprintln!("the parent has {}", x.get(9)?);
        Ok(())
    });
    assert_eq!(stderr, "the grandchild has 6\nthe parent has 2\n");
}

#[test]
fn work_that_was_unfinished_is_an_error_in_the_child() {
    let stderr = stderr_of(&[], || {
        let [held, other] = partition_space(&Threads::with_threads(2)?, [1, 1])?;
        let mut x = View::<u64>::zeros(&held, "x", [9])?;
        let gate = held.queue(Internal).hold()?;
        add_one(&held, &mut x)?;
        let end = held.record()?;
        // The thread that frees dropped views is running at the fork.
        drop(View::<u64>::zeros(&held, "dropped", [9])?);
        let (_held, x) = in_child((held, x), |(held, mut x)| {
            let outcomes = [
                x.to_vec().map(drop),
                add_one(&held, &mut x),
                add_one(&other, &mut x),
                end.synchronize(),
                end.is_complete().map(drop),
                other.wait(&end),
            ];
            for outcome in outcomes {
                let error = outcome.unwrap_err();
                assert_eq!(error.kind(), Unavailable);
                assert_mentions(&error.to_string(), &["unfinished at a `fork`", "`fence`"]);
            }
            drop(x);
            let mut y = View::<u64>::zeros(&held, "y", [9])?;
            add_one(&held, &mut y)?;
            eprintln!("the child has {}", y.get(0)?);
            held.fence()
        });
        drop(gate);
        eprintln!("the parent has {}", x.get(0)?);
        Ok(())
    });
    assert_eq!(stderr, "the child has 1\nthe parent has 1\n");
}

#[test]
fn a_child_leaves_its_parents_trace_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    stderr_of(&[("KOKKOS_TRACE", path.to_str().unwrap())], || {
        let space = Threads::with_threads(2)?;
        parallel_for("in the parent", space.range(0..1), kernel!(|_| {}))?;
        in_child(space, |space| {
            parallel_for("in the child", space.range(0..1), kernel!(|_| {}))
        });
        Ok(())
    });
    let text = std::fs::read_to_string(path).unwrap();
    assert!(
        serde_json::from_str::<serde_json::Value>(&text).is_ok(),
        "{text}"
    );
    assert_eq!(
        [
            text.matches("in the parent").count(),
            text.matches("in the child").count()
        ],
        [1, 0]
    );
}

#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs a CUDA GPU"]
fn a_child_is_refused_its_parents_gpu_on_cuda() {
    let stderr = stderr_of(&[], || {
        let gpu = Cuda::new(0)?;
        let mut x = View::<u64>::zeros(&gpu, "x", [9])?;
        add_one(&gpu, &mut x)?;
        let pinned = View::<u64>::pinned(&gpu, "pinned", [9])?;
        gpu.fence()?;
        let (gpu, mut x) = in_child((gpu, x), |(gpu, mut x)| {
            let outcomes = [
                add_one(&gpu, &mut x),
                x.to_vec().map(drop),
                pinned.host().map(drop),
                gpu.fence(),
                gpu.record().map(drop),
                View::<u8>::zeros(&gpu, "new", [1]).map(drop),
                Cuda::new(0).map(drop),
            ];
            for outcome in outcomes {
                assert_mentions(&outcome.unwrap_err().to_string(), &["before a `fork`"]);
            }
            Ok(())
        });
        add_one(&gpu, &mut x)?;
        eprintln!("the parent has {}", x.get(0)?);
        Ok(())
    });
    assert_eq!(stderr, "the parent has 2\n");
}
