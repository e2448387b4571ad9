//! The threads of one save or load. They are its own, so that a long one delays nothing else.

use crate::watcher::when_ready;
use kokkos::__private::companion::HostTask;
use kokkos::Result;
use parking_lot::Mutex;
use std::sync::Arc;
use std::thread::Builder;

/// Does `work` on a new thread once `host_task` is ready, and finishes that with its outcome.
pub(super) fn run_when_ready(
    host_task: HostTask,
    work: impl FnOnce(&mut HostTask) -> Result<()> + Send + 'static,
) {
    when_ready(host_task, |host_task| {
        // A thread that cannot start drops its closure. Sharing the job keeps it alive in that
        // case, so that this thread can do it instead.
        let job = Arc::new(Mutex::new(Some((host_task, work))));
        let run = move || {
            if let Some((mut host_task, work)) = job.lock().take() {
                let outcome = work(&mut host_task);
                host_task.finish(outcome);
            }
        };
        let spawned = Builder::new().name("kokkos-zarr".into()).spawn(run.clone());
        if spawned.is_err() {
            run();
        }
    });
}

/// Runs `work` on this thread and on up to `threads - 1` others, and returns the first error.
///
/// Each call of `work` must take items from a common supply until none is left. A thread that
/// cannot start then only leaves its share to the others.
pub(super) fn run_on_threads(threads: usize, work: impl Fn() -> Result<()> + Sync) -> Result<()> {
    std::thread::scope(|scope| {
        let mut helpers = Vec::new();
        for _ in 1..threads {
            if let Ok(helper) = Builder::new().spawn_scoped(scope, &work) {
                helpers.push(helper);
            }
        }
        let mut outcome = work();
        for helper in helpers {
            // Only a codec might panic, and those panics are caught where the codec is called.
            let theirs = helper.join().expect("codecs are guarded");
            outcome = outcome.and(theirs);
        }
        outcome
    })
}
