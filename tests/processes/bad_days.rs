//! A machine that refuses things, and a program that fails.

use crate::child::{assert_mentions, stderr_of, stderr_under};
use crate::{ON_THREADS, sum_on_auto};
use kokkos::__private::backend::{Backend, Internal};
use kokkos::prelude::*;

#[test]
#[cfg(target_os = "linux")]
fn memory_under_a_cap_is_refused_and_then_there_again() {
    let stderr = stderr_under("ulimit -v 2000000; exec", &[], || {
        let [part] = partition_space(&Threads::with_threads(2)?, [1])?;
        let large = |mebibytes: usize| View::<u8>::zeros(&part, "large", [mebibytes << 20]);
        eprintln!("{}", large(3000).unwrap_err());
        // Each fits only once the one before, which still has work queued, has been freed.
        (0..3).try_for_each(|_| large(1000).map(drop))?;
        large(1000)?.to_vec().map(drop)
    });
    assert_mentions(
        &stderr,
        &[
            "cannot allocate 3145728000 bytes for view `large`",
            "exhausted",
            "OutOfMemory: cannot read view `large`",
        ],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn threads_that_cannot_start_are_an_error() {
    let stderr = stderr_under(
        "ulimit -v 2000000; exec",
        &[
            ON_THREADS,
            ("MALLOC_ARENA_MAX", "1"),
            ("KOKKOS_NUM_THREADS", "2"),
        ],
        || {
            eprintln!("{}", Threads::with_threads(1000).unwrap_err());
            sum_on_auto()
        },
    );
    assert_mentions(
        &stderr,
        &[
            "cannot start 1000 threads",
            "KOKKOS_NUM_THREADS",
            "Threads 2 gives",
        ],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn one_allowed_cpu_runs_several_instances() {
    let pin = format!(
        "exec taskset -c {}",
        kokkos::__private::companion::allowed_cpus()[0]
    );
    let stderr = stderr_under(&pin, &[], || {
        let space = Threads::new()?;
        let (parts, mut x) = (
            partition_space(&space, 3)?,
            View::<u32>::zeros(&space, "x", [100_000])?,
        );
        parts.iter().cycle().take(30).try_for_each(|part| {
            parallel_for("count", part.range(0..100_000), kernel!(|i| x[i] += 1))
        })?;
        eprintln!("{} gives {}", space.concurrency(), x.get(99_999)?);
        Ok(())
    });
    assert_eq!(stderr, "1 gives 30\n");
}

fn panic_with_work_queued() -> kokkos::Result<()> {
    let space = Space::auto()?;
    let mut survivor = View::<u64>::zeros(&space, "survivor", [1 << 16])?;
    let work = || -> kokkos::Result<()> {
        let (parts, mut doomed) = (
            partition_space(&space, 2)?,
            View::<u64>::zeros(&space, "doomed", [1 << 16])?,
        );
        // It is dropped before the parts, so the work is sure to be queued when the panic begins.
        let mut _hold = None;
        for (count, part) in parts.iter().cycle().take(100).enumerate() {
            // A GPU cannot load the kernel while it is held.
            if count == 1 {
                _hold = Some(part.queue(Internal).hold()?);
            }
            parallel_for(
                "both",
                part.range(0..1 << 16),
                kernel!(|i| (doomed[i], survivor[i]) = (doomed[i] + 1, survivor[i] + doomed[i])),
            )?;
        }
        panic!("the user's own");
    };
    assert!(std::thread::scope(|scope| scope.spawn(work).join()).is_err());
    eprintln!("then {}", survivor.get(9)?);
    Ok(())
}

#[test]
fn a_panic_with_work_queued_loses_none() {
    assert_mentions(
        &stderr_of(&[ON_THREADS], panic_with_work_queued),
        &["the user's own", "then 4950"],
    );
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn a_panic_with_work_queued_loses_none_on_cuda() {
    assert_mentions(
        &stderr_of(&[("KOKKOS_BACKEND", "cuda")], panic_with_work_queued),
        &["the user's own", "then 4950"],
    );
}

#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs a CUDA GPU"]
fn more_memory_than_exists_is_refused_on_cuda() {
    let stderr = stderr_of(&[], || {
        let gpu = Cuda::new(0)?;
        eprintln!(
            "{}\n{}",
            View::<u8>::pinned(&gpu, "near", [1 << 46]).unwrap_err(),
            View::<u8>::zeros(&gpu, "far", [1 << 46]).unwrap_err()
        );
        sum_on_auto()
    });
    assert_mentions(
        &stderr,
        &[
            "in pinned host memory: the machine has only",
            "of GPU 0: the GPU has only",
            "Cuda",
        ],
    );
}

#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs a CUDA GPU"]
fn a_lost_context_is_an_error_everywhere_on_cuda() {
    let stderr = stderr_of(&[], || {
        let [gpu, other] = partition_space(&Cuda::new(0)?, [1, 1])?;
        let mut x = View::<u32>::zeros(&gpu, "x", [10])?;
        // SAFETY: it is not sound. It stands for another library's stray write, which the GPU catches.
        let mut stray = unsafe {
            gpu.view_over_raw::<u32, 1>("stray", [10], std::ptr::without_provenance_mut(4096), 10)?
        };
        let outcomes = [
            parallel_for(
                "stray",
                gpu.range(0..10),
                kernel!(|i| (stray[i], x[i]) = (1, 1)),
            ),
            x.to_vec().map(drop),
            parallel_reduce("sum", other.range(0..10), Sum, kernel!(|i| x[i])).map(drop),
            other.fence(),
            View::<u8>::zeros(&gpu, "new", [1]).map(drop),
        ];
        outcomes
            .iter()
            .for_each(|outcome| eprintln!("{:?}", outcome.as_ref().map_err(kokkos::Error::kind)));
        let cpu = Threads::with_threads(1)?;
        eprintln!(
            "the CPU gives {}",
            parallel_reduce("sum", cpu.range(0..10), Sum, kernel!(|i| i))?
        );
        gpu.fence()
    });
    assert_mentions(
        &stderr,
        &[
            &"Err(Device)\n".repeat(5),
            "the CPU gives 45",
            "illegal memory access",
            "restart",
        ],
    );
}
