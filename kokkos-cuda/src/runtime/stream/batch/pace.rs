//! Whether a queue's work goes by so slowly that a graph could not speed it up.
//!
//! A graph saves about 3 µs a kernel, and making one costs more than that. Nothing tells in advance
//! how long a kernel with a loop takes: a sparse product may end in 5 µs, and a force loop in 150.
//! So the pace is measured. It does not matter whether the GPU or the host has set it, since the
//! saving is a small share of the time either way.

use std::time::{Duration, Instant};

/// The pace is the mean over at least so many pieces.
const WINDOW: usize = 128;
/// If a piece takes longer than this on average, the pace is slow.
const SLOW: Duration = Duration::from_micros(40);

pub(super) struct Pace {
    /// When the present window began.
    since: Instant,
    /// How many pieces have started in it.
    pieces: usize,
    /// The verdict on the window before.
    is_slow: bool,
}

impl Pace {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            since: now,
            pieces: 0,
            is_slow: false,
        }
    }

    pub(super) fn is_slow(&self) -> bool {
        self.is_slow
    }

    /// Counts so many `pieces` as started. It reads the `clock` only at the end of a window.
    #[inline]
    pub(super) fn count(&mut self, pieces: usize, clock: impl FnOnce() -> Instant) {
        self.pieces += pieces;
        if self.pieces < WINDOW {
            return;
        }
        let now = clock();
        self.is_slow = now - self.since > SLOW * self.pieces as u32;
        self.since = now;
        self.pieces = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_is_that_on_the_last_whole_window() {
        let mut now = Instant::now();
        let mut pace = Pace::new(now);
        let mut verdicts = Vec::new();
        for micros_a_piece in [60, 60, 5, 5, 5, 70, 5, 80] {
            now += Duration::from_micros(64 * micros_a_piece);
            pace.count(64, || now);
            verdicts.push(pace.is_slow());
        }
        let expected = [false, true, true, false, false, false, false, true];
        assert_eq!(verdicts, expected);
    }
}
