//! Starts errands when the work before them has finished.
//!
//! One thread polls them all, for as long as there are any. Workers that waited in its place could all be
//! taken by errands that are not ready.

use kokkos::__private::backend::Errand;
use kokkos::__private::fork::PerProcess;
use parking_lot::Mutex;
use std::time::Duration;

const SHORTEST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

type Start = Box<dyn FnOnce(Errand) + Send>;

#[derive(Default)]
struct Waiting {
    errands: Vec<(Errand, Start)>,
    is_watched: bool,
}

static WAITING: PerProcess<Mutex<Waiting>> = PerProcess::new();

/// Calls `start`, which should hand the work to other threads, once `errand` is ready.
pub(crate) fn when_ready(mut errand: Errand, start: impl FnOnce(Errand) + Send + 'static) {
    if errand.is_ready() {
        return start(errand);
    }
    let mut waiting = WAITING.lock();
    waiting.errands.push((errand, Box::new(start)));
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
                .errands
                .extract_if(.., |(errand, _)| errand.is_ready()),
        );
        let is_last_round = waiting.errands.is_empty();
        waiting.is_watched = !is_last_round;
        drop(waiting);
        pause = if ready.is_empty() {
            (pause + pause / 8).min(LONGEST_PAUSE)
        } else {
            SHORTEST_PAUSE
        };
        ready.into_iter().for_each(|(errand, start)| start(errand));
        if is_last_round {
            return;
        }
        std::thread::sleep(pause);
    }
}
