//! How the suites that have a C++ peer are timed. It matches `peers/timing.hpp`.

use kokkos::Result;
use kokkos::prelude::*;
use std::time::Instant;

/// These samples are thrown away, since the first launch of a kernel on a GPU compiles it.
const WARM_UP_SAMPLES: usize = 2;

/// The median, over `samples`, of the mean microseconds of `batch` calls followed by one fence.
pub(crate) fn median(
    space: &Space,
    samples: usize,
    batch: usize,
    mut work: impl FnMut() -> Result<()>,
) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..WARM_UP_SAMPLES + samples {
        let start = Instant::now();
        (0..batch).try_for_each(|_| work())?;
        space.fence()?;
        times.push(start.elapsed().as_secs_f64() * 1e6 / batch as f64);
    }
    let times = &mut times[WARM_UP_SAMPLES..];
    times.sort_by(f64::total_cmp);
    Ok(times[samples / 2])
}

/// A batch on `space`, if the command line has `--batch`.
pub(crate) fn batch_if_asked(space: &Space) -> Option<kokkos::Batch> {
    let is_asked = std::env::args().any(|argument| argument == "--batch");
    is_asked.then(|| space.batch())
}

/// Prints a row's time in the form that `compare.py` reads.
pub(crate) fn print_time(name: &str, microseconds: f64) {
    println!("{name:<18} {microseconds:>12.2}");
}
