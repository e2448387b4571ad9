//! Checks that long runs on `Space::auto()` keep memory, threads and handles flat, and times launches among
//! few and many views. Linux only.
//!
//! `cargo bench --bench growth -- [DIVISOR]`, where the divisor shortens the runs.

#[path = "../tests/processes/workloads.rs"]
mod workloads;

use kokkos::Result;
use kokkos::prelude::*;
use std::time::{Duration, Instant};

/// Resident KiB, threads and open files, once frees have had time to happen.
fn usage() -> [i64; 3] {
    std::thread::sleep(Duration::from_millis(50));
    let status = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
    let field = |key: &str| {
        status
            .split_once(key)?
            .1
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    };
    let files = std::fs::read_dir("/proc/self/fd").map_or(0, Iterator::count);
    [
        field("VmRSS:").expect("Linux gives it"),
        field("Threads:").expect("Linux gives it"),
        files as i64,
    ]
}

fn assert_flat(
    name: &str,
    space: &Space,
    count: usize,
    mut work: impl FnMut() -> Result<()>,
) -> Result<()> {
    let mut usage_after = |count: usize| {
        (0..count)
            .try_for_each(|_| work())
            .and_then(|()| space.fence())
            .map(|()| usage())
    };
    let before = usage_after((count / 10).clamp(3, 10_000))?;
    let after = usage_after(count)?;
    assert_no_growth(&format!("{count} {name}"), before, after);
    Ok(())
}

fn assert_no_growth(title: &str, before: [i64; 3], after: [i64; 3]) {
    let [kibibytes, threads, files] = std::array::from_fn(|k| after[k] - before[k]);
    println!("{title}: {kibibytes:+} KiB, {threads:+} threads, {files:+} files");
    assert!(
        kibibytes < 10_000 && threads <= 0 && files <= 0,
        "that is not flat"
    );
}

/// As [`assert_flat`], and prints how the time of a round changes, which shows work that turns quadratic.
fn measure(name: &str, instance: &Space, count: usize, round: workloads::Round<'_>) -> Result<()> {
    let mut stage = |number: usize| -> Result<(Duration, [i64; 3])> {
        let start = Instant::now();
        (number * count / 10..(number + 1) * count / 10).try_for_each(&mut *round)?;
        instance.record()?.synchronize()?;
        Ok((start.elapsed(), usage()))
    };
    let (first_time, before) = stage(0)?;
    (1..9).try_for_each(|number| stage(number).map(drop))?;
    let (last_time, after) = stage(9)?;
    let slowdown = last_time.as_secs_f64() / first_time.as_secs_f64();
    assert_no_growth(
        &format!("{count} {name}, the last tenth in {slowdown:.1} times the first's time"),
        before,
        after,
    );
    Ok(())
}

/// Prints the time that a fault takes to set and to read back, when `count` chunks of a view each have one.
fn time_small_faults(instance: &Space, count: usize) -> Result<()> {
    let mut x = View::<u64>::zeros(instance, "faulty", [count])?;
    let start = Instant::now();
    for mut chunk in x.chunks_mut(1) {
        parallel_for("overrun", instance.range(0..2), kernel!(|i| chunk[i] = 1))?;
    }
    assert!((0..count).all(|k| x.get(k).is_err()));
    println!(
        "a fault among {count}: {:.2?}",
        start.elapsed() / count as u32
    );
    while instance
        .fence()
        .is_err_and(|error| error.kind() == kokkos::ErrorKind::Fault)
    {}
    Ok(())
}

fn increment(instance: &Space, x: &mut ViewRef<u64>) -> Result<()> {
    parallel_for(
        "increment",
        instance.range(0..x.len()),
        kernel!(|i| x[i] += 1),
    )
}

/// Prints the best time of a launch, on each of `views` in turn.
fn time_launches(
    name: &str,
    parts: &[Space],
    views: &mut [impl std::ops::DerefMut<Target = ViewRef<u64>>],
) -> Result<()> {
    const LAUNCHES: usize = 20_000;
    let mut best = Duration::MAX;
    for _ in 0..3 {
        let start = Instant::now();
        (0..LAUNCHES)
            .try_for_each(|k| increment(&parts[k % parts.len()], &mut views[k % views.len()]))?;
        parts.iter().try_for_each(Space::fence)?;
        best = best.min(start.elapsed());
    }
    assert_eq!(views[0].get(0)?, (3 * LAUNCHES / views.len()) as u64);
    println!(
        "a launch among {} {name}: {:.2?}",
        views.len(),
        best / LAUNCHES as u32
    );
    Ok(())
}

fn main() -> Result<()> {
    let divisor = std::env::args()
        .find_map(|text| text.parse::<std::num::NonZeroUsize>().ok())
        .map_or(1, usize::from);
    let space = Space::auto()?;
    let (parts, mut x) = (partition_space(&space, 2)?, View::zeros(&space, "x", [64])?);
    assert_flat("launches", &parts[0], 10_000_000 / divisor, || {
        increment(&parts[0], &mut x)
    })?;
    let batch = parts[0].batch();
    assert_flat(
        "launches in a batch",
        &parts[0],
        10_000_000 / divisor,
        || increment(&parts[0], &mut x),
    )?;
    drop(batch);
    assert_flat("partitions", &space, 100_000 / divisor, || {
        partition_space(&space, 2)?
            .iter()
            .try_for_each(|part| increment(part, &mut x))
    })?;
    assert_flat("views of 1 GiB", &parts[1], 100 / divisor.min(20), || {
        increment(&parts[1], &mut View::zeros(&parts[1], "large", [1 << 27])?)
    })?;
    let rounds = 1_000_000 / divisor;
    workloads::for_each(&space, rounds, |name, instance, round| {
        measure(name, instance, rounds, round)
    })?;
    for count in [1000, 100_000] {
        time_small_faults(&parts[0], count)?;
    }
    for count in [100, 10_000] {
        let mut views = (0..count)
            .map(|_| View::zeros(&space, "small", [64]))
            .collect::<Result<Vec<_>>>()?;
        time_launches("views", &parts, &mut views)?;
        time_launches(
            "chunks",
            &parts,
            &mut Vec::from_iter(View::zeros(&space, "whole", [64 * count])?.chunks_mut(64)),
        )?;
    }
    Ok(())
}
