//! Waiting without the kernel's help, for as long as that is cheaper than a wake-up.

use std::time::{Duration, Instant};

/// Tens of microseconds: the gap between launches in a loop.
const BUSY_POLLS: u32 = 1 << 10;
/// After those, each poll offers the CPU to other threads. Then it is time to sleep.
const PATIENCE: Duration = Duration::from_millis(2);

/// Polls until there is a value, or gives up.
pub(crate) fn briefly<T>(mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    if cfg!(kokkos_loom) {
        return poll();
    }
    for _ in 0..BUSY_POLLS {
        if let Some(value) = poll() {
            return Some(value);
        }
        std::hint::spin_loop();
    }
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        std::thread::yield_now();
        if let Some(value) = poll() {
            return Some(value);
        }
    }
    None
}
