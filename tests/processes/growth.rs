//! Long runs keep the heap flat. Each runs in a child, where no other test allocates.

use crate::child::{assert_mentions, stderr_of};
use crate::workloads::{self, Round};
use kokkos::__private::backend::{Backend, Internal};
use kokkos::prelude::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};

const WARM_UP: usize = 2000;
const ROUNDS: usize = 20_000;

/// Room for what depends on how full the queues happened to get. It is 50 bytes for each round.
const SLACK: usize = 1_000_000;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: `System` does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn assert_flat(name: &str, instance: &Space, round: Round<'_>) -> kokkos::Result<()> {
    (0..WARM_UP).try_for_each(&mut *round)?;
    instance.record()?.synchronize()?;
    let before = LIVE_BYTES.load(Ordering::Relaxed);
    (WARM_UP..WARM_UP + ROUNDS).try_for_each(round)?;
    instance.record()?.synchronize()?;
    // The memory of dropped views is freed by another thread, soon after their work.
    let growth = || LIVE_BYTES.load(Ordering::Relaxed).saturating_sub(before);
    for _ in 0..1000 {
        if growth() < SLACK {
            return Ok(());
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("{name}: the heap grew by {} bytes", growth());
}

fn check_workloads(backend: &str) {
    let program = || {
        workloads::for_each(&Space::auto()?, WARM_UP + ROUNDS, assert_flat)?;
        eprintln!("all is flat");
        Ok(())
    };
    let variables = [("KOKKOS_BACKEND", backend), ("KOKKOS_NUM_THREADS", "2")];
    assert_mentions(&stderr_of(&variables, program), &["all is flat"]);
}

#[test]
fn long_runs_keep_the_heap_flat() {
    check_workloads("threads");
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn long_runs_keep_the_heap_flat_on_cuda() {
    check_workloads("cuda");
}

#[derive(Capture)]
struct Frame<'a> {
    x: &'a ViewRef<u64>,
}

#[kokkos::function]
fn element(frame: &Frame<'_>, i: usize) -> u64 {
    frame.x[i]
}

#[test]
fn held_work_keeps_nothing_alive_of_the_work_that_overtakes_it() {
    let program = || {
        let space = Space::from(Threads::with_threads(1)?);
        let [held] = partition_space(&space, [1])?;
        let signal = View::<u64>::zeros(&space, "signal", [WARM_UP + ROUNDS])?;
        let mut copy = create_mirror(&signal)?;
        let _hold = held.queue(Internal).hold()?;
        deep_copy(&held, &mut copy, &signal)?;
        assert_flat("slices", &space, &mut |k| {
            let frame = Frame {
                x: &signal.slice(k..)?,
            };
            parallel_reduce(
                "first",
                space.range(0..1),
                Sum,
                kernel!(|i| element(&frame, i)),
            )
            .map(drop)
        })?;
        // Whether each of these is poisoned stays undecided, since the held kernel writes their view.
        let mut x = View::<u64>::zeros(&space, "x", [WARM_UP + ROUNDS + 1])?;
        parallel_for("first", held.range(0..1), kernel!(|i| x[i] = 1))?;
        assert_flat("written slices", &space, &mut |k| {
            let mut slice = x.slice_mut(k + 1..k + 2)?;
            parallel_for("later", space.range(0..1), kernel!(|i| slice[i] = 1))
        })?;
        eprintln!("all is flat");
        Ok(())
    };
    assert_mentions(&stderr_of(&[], program), &["all is flat"]);
}

/// The other worker does all of that one's share, so the invitations to it are never needed.
#[test]
fn a_worker_in_a_long_kernel_piles_up_no_invitations() {
    let program = || {
        let space = Space::from(Threads::with_threads(2)?);
        let [first_worker, _] = partition_space(&space, [1, 1])?;
        let [both_workers] = partition_space(&space, [1])?;
        let meeting = Barrier::new(2);
        let stay = host_kernel!(|_| {
            meeting.wait();
            meeting.wait();
        });
        std::thread::scope(|scope| {
            scope.spawn(|| parallel_for("long", first_worker.range(0..1), stay));
            meeting.wait();
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                assert_flat("invitations", &both_workers, &mut |_| {
                    // A loop's cost is unknown, so both workers are invited.
                    parallel_for(
                        "short",
                        both_workers.range(0..2),
                        kernel!(|i| for _ in 0..i {}),
                    )
                })
            }));
            meeting.wait();
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        eprintln!("all is flat");
        Ok(())
    };
    assert_mentions(&stderr_of(&[], program), &["all is flat"]);
}
