//! What a `host_kernel!` finds on its thread, and calls from a panic hook or at the exit.

use crate::child::{assert_mentions, stderr_of};
use crate::{ON_THREADS, sum_on_auto};
use kokkos::prelude::*;
use rayon::prelude::*;
use std::sync::Mutex;
use std::time::Duration;

const RAYON_THREADS: (&str, &str) = ("RAYON_NUM_THREADS", "3");

/// Ends this process if it hangs.
fn start_watchdog() {
    std::thread::spawn(|| {
        std::thread::sleep(Duration::from_secs(120));
        eprintln!("it hangs");
        std::process::abort();
    });
}

/// Gives `4 * i + 6`, through each way of calling rayon.
fn through_rayon(i: usize, pool: &rayon::ThreadPool) -> usize {
    let (sender, receiver) = std::sync::mpsc::channel();
    rayon::spawn(move || sender.send(i).unwrap());
    let spawned = receiver.recv().unwrap();
    let (left, right) = rayon::join(|| i, || i);
    let slowly = |k: usize| {
        std::thread::sleep(Duration::from_micros(100));
        k
    };
    spawned + left + right + pool.install(|| i) + (0..4).into_par_iter().map(slowly).sum::<usize>()
}

fn reduce_and_scan_through_rayon(space: &Threads, pool: &rayon::ThreadPool) -> kokkos::Result<()> {
    let sum = parallel_reduce(
        "sum",
        space.range(0..10),
        Sum,
        host_kernel!(|i| through_rayon(i, pool)),
    )?;
    let mut out = View::<usize>::zeros(space, "out", [10])?;
    let values = host_kernel!(|i| through_rayon(i, pool));
    let total = parallel_scan(
        "scan",
        space.range(0..10),
        Sum,
        values,
        Scan::Inclusive,
        &mut out,
    )?;
    assert_eq!([sum, total], [240; 2]);
    Ok(())
}

#[test]
fn a_host_kernel_may_call_rayon() {
    let stderr = stderr_of(&[RAYON_THREADS], || {
        start_watchdog();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .build()
            .unwrap();
        for threads in [1, 2] {
            let whole = Threads::with_threads(threads)?;
            reduce_and_scan_through_rayon(&whole, &pool)?;
            reduce_and_scan_through_rayon(&partition_space(&whole, 1)?[0], &pool)?;
        }
        Ok(())
    });
    assert_eq!(stderr, "");
}

#[test]
fn rayons_tasks_may_launch_host_kernels_that_call_rayon() {
    let stderr = stderr_of(&[RAYON_THREADS], || {
        start_watchdog();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .build()
            .unwrap();
        let tasks = || (0..12).into_par_iter();
        tasks()
            .try_for_each(|_| reduce_and_scan_through_rayon(&Threads::with_threads(1)?, &pool))?;
        let shared = Threads::with_threads(2)?;
        tasks().try_for_each(|_| reduce_and_scan_through_rayon(&shared, &pool))?;
        // A task that started on a thread which waits for a launch would never get this lock.
        let locked = Mutex::new(shared);
        tasks().try_for_each(|_| reduce_and_scan_through_rayon(&locked.lock().unwrap(), &pool))
    });
    assert_eq!(stderr, "");
}

#[test]
fn a_launch_from_a_task_in_a_workers_own_pool_is_an_error() {
    let stderr = stderr_of(&[RAYON_THREADS], || {
        start_watchdog();
        let space = Threads::with_threads(1)?;
        let launch_everywhere =
            || rayon::broadcast(|_| parallel_for("inner", space.range(0..1), kernel!(|_| {})));
        let outer = || {
            let report = host_kernel!(|_| eprintln!("{:?}", launch_everywhere()));
            parallel_for("outer", space.range(0..1), report)
        };
        rayon::scope(|_| outer())
    });
    assert_eq!(
        stderr.matches("a kernel cannot launch").count(),
        2,
        "{stderr}"
    );
}

#[test]
fn a_host_kernel_finds_an_ordinary_thread() {
    let stderr = stderr_of(&[RAYON_THREADS], || {
        let cpus = kokkos::__private::companion::allowed_cpus;
        let look = || {
            let of_new_thread = std::thread::spawn(cpus).join().unwrap();
            let of_rayon = (rayon::current_num_threads(), rayon::current_thread_index());
            (
                cpus(),
                of_new_thread,
                std::thread::available_parallelism().unwrap(),
                of_rayon,
            )
        };
        let expected = look();
        // With a thread for each CPU, the workers are pinned.
        let [part] = partition_space(&Threads::with_threads(cpus().len())?, [1])?;
        for _ in 0..2 {
            parallel_for(
                "look",
                part.range(0..64),
                host_kernel!(|_| assert_eq!(look(), expected)),
            )?;
            parallel_for("pin again", part.range(0..1 << 20), kernel!(|_| {}))?;
        }
        Ok(())
    });
    assert_eq!(stderr, "");
}

fn divide_by_zero(space: &Threads) -> kokkos::Error {
    parallel_reduce("divide", space.range(0..3), Sum, kernel!(|i| 6 / i)).unwrap_err()
}

#[test]
fn a_panic_hook_may_launch_kernels_that_fault() {
    let stderr = stderr_of(&[], || {
        start_watchdog();
        static SPACE: std::sync::OnceLock<Threads> = std::sync::OnceLock::new();
        std::panic::set_hook(Box::new(|_| {
            eprintln!("in the hook: {}", divide_by_zero(SPACE.get().unwrap()))
        }));
        SPACE.set(Threads::with_threads(2)?).unwrap();
        assert!(std::panic::catch_unwind(|| panic!()).is_err());
        Ok(())
    });
    assert_mentions(
        &stderr,
        &["in the hook: kernel `divide` failed at", "thread_state.rs"],
    );
}

#[test]
fn a_fault_is_an_error_without_the_librarys_hook() {
    struct FirstUse;

    impl Drop for FirstUse {
        fn drop(&mut self) {
            eprintln!(
                "while panicking: {}",
                divide_by_zero(&Threads::with_threads(2).unwrap())
            );
        }
    }

    let stderr = stderr_of(&[], || {
        let unwound = std::panic::catch_unwind(|| {
            let _guard = FirstUse;
            panic!();
        });
        assert!(unwound.is_err());
        let space = Threads::with_threads(2)?;
        eprintln!("later: {}", divide_by_zero(&space));
        std::panic::set_hook(Box::new(|_| eprintln!("the user's hook")));
        eprintln!("replaced: {}", divide_by_zero(&space));
        Ok(())
    });
    assert_mentions(
        &stderr,
        &[
            "while panicking: kernel `divide` failed: attempt to divide",
            "later: kernel `divide` failed at",
            "the user's hook\nreplaced: kernel `divide` failed: attempt to divide",
        ],
    );
}

#[test]
fn calls_work_at_the_exit() {
    unsafe extern "C" {
        safe fn atexit(callback: extern "C" fn()) -> std::ffi::c_int;
    }

    extern "C" fn last_words() {
        sum_on_auto().unwrap();
        eprintln!(
            "at the exit: {}",
            divide_by_zero(&Threads::with_threads(1).unwrap())
        );
    }

    let stderr = stderr_of(&[ON_THREADS, ("KOKKOS_PROFILE", "1")], || {
        // It runs after this thread's thread-locals are gone, and after the profile has been printed.
        atexit(last_words);
        Err(divide_by_zero(&Threads::with_threads(1)?))
    });
    assert_mentions(
        &stderr,
        &[
            "kokkos profile",
            " gives ",
            "at the exit: kernel `divide` failed",
        ],
    );
}
