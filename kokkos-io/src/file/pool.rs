//! The threads that carry out the tasks of reads and writes. Files that ask for the same number
//! share them.

use kokkos::__private::companion::fork::PerProcess;
use kokkos::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The pool of `count` threads. It starts when it is first asked for, and lasts as long as the
/// process.
pub(super) fn with_threads(count: usize) -> Result<&'static ThreadPool> {
    // A child after `fork` has none of its parent's threads, so it starts with no pools.
    static POOLS: PerProcess<Mutex<Vec<&ThreadPool>>> = PerProcess::new();
    let mut pools = POOLS.lock();
    for &pool in pools.iter() {
        if pool.current_num_threads() == count {
            return Ok(pool);
        }
    }
    let pool = ThreadPoolBuilder::new()
        .num_threads(count)
        .thread_name(|index| format!("kokkos-io-{index}"))
        .build();
    let pool = pool.map_err(|error| {
        Error::new(
            ErrorKind::Unavailable,
            format!(
                "cannot start {count} threads: {error}; ask for fewer with `FileOptions::threads`"
            ),
        )
    })?;
    let pool = &*Box::leak(Box::new(pool));
    pools.push(pool);
    Ok(pool)
}
