//! The threads that move tasks. Files that ask for the same number share them.

use kokkos::__private::companion::fork::PerProcess;
use kokkos::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

pub(super) fn with_threads(count: usize) -> Result<&'static ThreadPool> {
    static POOLS: PerProcess<Mutex<Vec<&ThreadPool>>> = PerProcess::new();
    let mut pools = POOLS.lock();
    if let Some(pool) = pools
        .iter()
        .find(|pool| pool.current_num_threads() == count)
    {
        return Ok(pool);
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
