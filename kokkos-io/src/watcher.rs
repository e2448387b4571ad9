//! Starts host tasks when the work before them has finished.
//!
//! One thread polls them all, for as long as there are any. Workers that waited in its place could all be
//! taken by host tasks that are not ready.

use kokkos::__private::companion::HostTask;
use kokkos::__private::companion::fork::PerProcess;
use parking_lot::Mutex;
use std::time::Duration;

const SHORTEST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

type Start = Box<dyn FnOnce(HostTask) + Send>;

#[derive(Default)]
struct Waiting {
    host_tasks: Vec<(HostTask, Start)>,
    is_watched: bool,
}

static WAITING: PerProcess<Mutex<Waiting>> = PerProcess::new();

/// Calls `start`, which should hand the work to other threads, once `task` is ready.
pub(crate) fn when_ready(mut task: HostTask, start: impl FnOnce(HostTask) + Send + 'static) {
    if task.is_ready() {
        return start(task);
    }
    let mut waiting = WAITING.lock();
    waiting.host_tasks.push((task, Box::new(start)));
    if !std::mem::replace(&mut waiting.is_watched, true) {
        drop(waiting);
        if std::thread::Builder::new()
            .name("kokkos-io".into())
            .spawn(watch)
            .is_err()
        {
            watch();
        }
    }
}

fn watch() {
    let mut pause = SHORTEST_PAUSE;
    loop {
        let mut waiting = WAITING.lock();
        let ready = Vec::from_iter(
            waiting
                .host_tasks
                .extract_if(.., |(task, _)| task.is_ready()),
        );
        let is_last_round = waiting.host_tasks.is_empty();
        waiting.is_watched = !is_last_round;
        drop(waiting);
        pause = if ready.is_empty() {
            (pause + pause / 8).min(LONGEST_PAUSE)
        } else {
            SHORTEST_PAUSE
        };
        ready.into_iter().for_each(|(task, start)| start(task));
        if is_last_round {
            return;
        }
        std::thread::sleep(pause);
    }
}
