//! The threads of one save or load. They are its own, so that a long one delays nothing else.

use crate::watcher::when_ready;
use kokkos::__private::companion::HostTask;
use kokkos::Result;
use parking_lot::Mutex;
use std::sync::Arc;
use std::thread::Builder;

/// Does `work` on a new thread once `task` is ready, and finishes that with its outcome.
pub(super) fn run_when_ready(
    task: HostTask,
    work: impl FnOnce(&mut HostTask) -> Result<()> + Send + 'static,
) {
    when_ready(task, |task| {
        let job = Arc::new(Mutex::new(Some((task, work))));
        let run = move || {
            if let Some((mut task, work)) = job.lock().take() {
                let outcome = work(&mut task);
                task.finish(outcome);
            }
        };
        if Builder::new()
            .name("kokkos-zarr".into())
            .spawn(run.clone())
            .is_err()
        {
            run();
        }
    });
}

/// Runs `work` on this thread and up to `threads - 1` others, and returns the first error.
pub(super) fn run_on_threads(threads: usize, work: impl Fn() -> Result<()> + Sync) -> Result<()> {
    std::thread::scope(|scope| {
        // A thread that cannot start leaves its chunks to the others.
        let helpers =
            Vec::from_iter((1..threads).flat_map(|_| Builder::new().spawn_scoped(scope, &work)));
        let own = work();
        helpers
            .into_iter()
            .map(|helper| helper.join().expect("codecs are guarded"))
            .fold(own, Result::and)
    })
}
