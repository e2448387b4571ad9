//! Waiting without the operating system's help, for as long as that is cheaper than a wake-up.

use std::time::{Duration, Instant};

/// This many polls take tens of microseconds, which covers the gap between launches in a loop.
const BUSY_POLLS: u32 = 1 << 10;
/// How long polling goes on after the busy polls, before it is time to sleep.
const PATIENCE: Duration = Duration::from_millis(2);

/// Calls `poll` until it gives a value. Returns `None` if the caller had better go to sleep.
pub(crate) fn briefly<T>(mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    // Every poll multiplies the interleavings that loom explores, and one is enough to model them.
    if cfg!(kokkos_loom) {
        return poll();
    }
    for _ in 0..BUSY_POLLS {
        if let Some(value) = poll() {
            return Some(value);
        }
        std::hint::spin_loop();
    }
    // The thread that is awaited may need this very CPU, so from now on each poll offers it.
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        std::thread::yield_now();
        if let Some(value) = poll() {
            return Some(value);
        }
    }
    None
}
