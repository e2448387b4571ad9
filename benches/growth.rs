//! Checks that long runs on `Space::auto()` keep memory, threads and handles flat, and times launches among
//! few and many views. Linux only.
//!
//! `cargo bench --bench growth -- [DIVISOR]`, where the divisor shortens the runs.

use kokkos::Result;
use kokkos::prelude::*;
use std::time::{Duration, Instant};

/// Resident KiB, threads and open files, once frees have had time to happen.
fn usage() -> [i64; 3] {
    std::thread::sleep(Duration::from_millis(50));
    let status = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
    let field = |key: &str| status.split_once(key)?.1.split_whitespace().next()?.parse().ok();
    let files = std::fs::read_dir("/proc/self/fd").map_or(0, Iterator::count);
    [field("VmRSS:").expect("Linux gives it"), field("Threads:").expect("Linux gives it"), files as i64]
}

fn assert_flat(name: &str, space: &Space, count: usize, mut work: impl FnMut() -> Result<()>) -> Result<()> {
    let mut usage_after =
        |count: usize| (0..count).try_for_each(|_| work()).and_then(|()| space.fence()).map(|()| usage());
    let (before, after) = (usage_after((count / 10).clamp(3, 10_000))?, usage_after(count)?);
    let [kibibytes, threads, files] = std::array::from_fn(|k| after[k] - before[k]);
    println!("{count} {name}: {kibibytes:+} KiB, {threads:+} threads, {files:+} files");
    assert!(kibibytes < 10_000 && threads <= 0 && files <= 0, "that is not flat");
    Ok(())
}

fn increment(instance: &Space, x: &mut ViewRef<u64>) -> Result<()> {
    parallel_for("increment", instance.range(0..x.len()), kernel!(|i| x[i] += 1))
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
        (0..LAUNCHES).try_for_each(|k| increment(&parts[k % parts.len()], &mut views[k % views.len()]))?;
        parts.iter().try_for_each(Space::fence)?;
        best = best.min(start.elapsed());
    }
    assert_eq!(views[0].get(0)?, (3 * LAUNCHES / views.len()) as u64);
    println!("a launch among {} {name}: {:.2?}", views.len(), best / LAUNCHES as u32);
    Ok(())
}

fn main() -> Result<()> {
    let divisor =
        std::env::args().find_map(|text| text.parse::<std::num::NonZeroUsize>().ok()).map_or(1, usize::from);
    let space = Space::auto()?;
    let (parts, mut x) = (partition_space(&space, 2)?, View::zeros(&space, "x", [64])?);
    assert_flat("launches", &parts[0], 10_000_000 / divisor, || increment(&parts[0], &mut x))?;
    assert_flat("partitions", &space, 100_000 / divisor, || {
        partition_space(&space, 2)?.iter().try_for_each(|part| increment(part, &mut x))
    })?;
    assert_flat("views of 1 GiB", &parts[1], 100 / divisor.min(20), || {
        increment(&parts[1], &mut View::zeros(&parts[1], "large", [1 << 27])?)
    })?;
    for count in [100, 10_000] {
        let mut views = (0..count).map(|_| View::zeros(&space, "small", [64])).collect::<Result<Vec<_>>>()?;
        time_launches("views", &parts, &mut views)?;
        time_launches(
            "chunks",
            &parts,
            &mut Vec::from_iter(View::zeros(&space, "whole", [64 * count])?.chunks_mut(64)),
        )?;
    }
    Ok(())
}
