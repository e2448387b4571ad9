//! What `Space::auto()` costs besides the time of its kernels. Linux only.
//!
//! `cargo bench --bench costs`. Run it twice with one `KOKKOS_CACHE_DIR` to see the disk cache.

use kokkos::prelude::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: `System` does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations_per_call(mut call: impl FnMut() -> kokkos::Result<()>) -> kokkos::Result<f64> {
    (0..1000).try_for_each(|_| call())?;
    let before = ALLOCATIONS.load(Ordering::Relaxed);
    (0..1000).try_for_each(|_| call())?;
    Ok((ALLOCATIONS.load(Ordering::Relaxed) - before) as f64 / 1000.0)
}

/// The sum of these fields of `/proc/self/FILE`, counted from 0.
fn own_statistic(file: &str, fields: std::ops::Range<usize>) -> Result<i64, Box<dyn Error>> {
    let text = std::fs::read_to_string(format!("/proc/self/{file}"))?;
    Ok(text
        .split(' ')
        .take(fields.end)
        .skip(fields.start)
        .map(str::parse::<i64>)
        .sum::<Result<_, _>>()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (space, n) = (Space::auto()?, 1 << 18);
    let mut x = View::<f64>::zeros(&space, "x", [n])?;
    parallel_for(
        "load the compiler",
        space.range(0..n),
        kernel!(|i| x[i] = 1.0),
    )?;
    space.fence()?;

    let mut add = |len| parallel_for("add", space.range(0..len), kernel!(|i| x[i] += 0.5));
    let start = Instant::now();
    add(n).and_then(|()| space.fence())?;
    println!("first launch on {}: {:.1?}", space.name(), start.elapsed());
    println!(
        "allocations in parallel_for: {}",
        allocations_per_call(|| add(n))?
    );

    let sum = || parallel_reduce("sum", space.range(0..n), Sum, kernel!(|i| x[i])).map(drop);
    println!(
        "allocations in parallel_reduce: {}",
        allocations_per_call(sum)?
    );

    let ticks_after = |milliseconds| {
        std::thread::sleep(Duration::from_millis(milliseconds));
        own_statistic("stat", 13..15)
    };
    let before = ticks_after(10)?;
    println!(
        "CPU ticks in an idle second: {}",
        ticks_after(1000)? - before
    );
    Ok(())
}
