//! Starts host tasks when the work before them has finished.
//!
//! One thread polls all the tasks that are not ready, and exits when none is left. If the workers
//! did the waiting, such tasks could take all of them, and the task that they wait for would get
//! none.

use kokkos::__private::companion::HostTask;
use kokkos::__private::companion::fork::PerProcess;
use parking_lot::Mutex;
use std::time::Duration;

const SHORTEST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

type Start = Box<dyn FnOnce(HostTask) + Send>;

#[derive(Default)]
struct Waiting {
    /// The tasks that are not ready, each with the function that starts it.
    tasks: Vec<(HostTask, Start)>,
    /// Whether a thread is polling them, or is about to.
    is_watched: bool,
}

static WAITING: PerProcess<Mutex<Waiting>> = PerProcess::new();

/// Calls `start` once `host_task` is ready. It should hand any long work to other threads.
pub(crate) fn when_ready(mut host_task: HostTask, start: impl FnOnce(HostTask) + Send + 'static) {
    if host_task.is_ready() {
        start(host_task);
        return;
    }
    let mut waiting = WAITING.lock();
    waiting.tasks.push((host_task, Box::new(start)));
    if waiting.is_watched {
        return;
    }
    waiting.is_watched = true;
    drop(waiting);

    let spawned = std::thread::Builder::new()
        .name("kokkos-io".into())
        .spawn(watch);
    if spawned.is_err() {
        // The task must still start, so the caller does the waiting.
        watch();
    }
}

/// Starts the waiting tasks as they become ready, until none is left.
fn watch() {
    let mut pause = SHORTEST_PAUSE;
    loop {
        let mut waiting = WAITING.lock();
        let ready = Vec::from_iter(waiting.tasks.extract_if(.., |(task, _)| task.is_ready()));
        // This is decided under the lock. A task that comes later is either seen in the next round,
        // or finds no watcher and starts a new one.
        let is_last_round = waiting.tasks.is_empty();
        waiting.is_watched = !is_last_round;
        drop(waiting);

        // The pause grows while nothing happens, so that a long wait costs little CPU time.
        pause = if ready.is_empty() {
            (pause + pause / 8).min(LONGEST_PAUSE)
        } else {
            SHORTEST_PAUSE
        };
        for (host_task, start) in ready {
            start(host_task);
        }
        if is_last_round {
            return;
        }
        std::thread::sleep(pause);
    }
}
