//! What the benchmarks share. Each prints `name microseconds` rows, as the yardstick does.

use std::time::Instant;

pub(crate) type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The first argument that is no flag of cargo's, as MiB, or else 1 GiB.
pub(crate) fn size_in_bytes() -> Result<usize, std::num::ParseIntError> {
    let argument = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"));
    argument
        .map_or(Ok(1024), |mebibytes| mebibytes.parse())
        .map(|mebibytes: usize| mebibytes << 20)
}

/// Prints the median of `samples` runs, after one more to warm up.
pub(crate) fn report(name: &str, samples: usize, mut work: impl FnMut() -> Outcome) -> Outcome {
    work()?;
    let mut times = Vec::new();
    for _ in 0..samples {
        let start = Instant::now();
        work()?;
        times.push(start.elapsed());
    }
    times.sort();
    println!(
        "{name:<24} {:>12.2}",
        times[samples / 2].as_secs_f64() * 1e6
    );
    Ok(())
}
