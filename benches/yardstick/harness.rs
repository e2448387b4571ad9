//! The choice of workloads to run, and the data that they share.

use crate::timing::print_time;
use kokkos::Result;
use kokkos::prelude::*;
use std::cell::RefCell;

pub(crate) struct Bench {
    pub(crate) space: Space,
    /// Prefixes of the names to run; none means all.
    wanted: Vec<String>,
    known: RefCell<Vec<&'static str>>,
}

impl Bench {
    pub(crate) fn new(space: Space, wanted: Vec<String>) -> Self {
        Self {
            space,
            wanted,
            known: RefCell::default(),
        }
    }

    /// Runs `workload`, which checks its result and gives its time, and prints its row.
    pub(crate) fn run(
        &self,
        name: &'static str,
        workload: impl FnOnce(&Space) -> Result<f64>,
    ) -> Result<()> {
        self.known.borrow_mut().push(name);
        if self.wanted.is_empty() || self.wanted.iter().any(|prefix| name.starts_with(prefix)) {
            print_time(name, workload(&self.space)?);
        }
        Ok(())
    }

    /// As [`run`](Self::run), for a row that is left out when all are run.
    pub(crate) fn run_if_named(
        &self,
        name: &'static str,
        workload: impl FnOnce(&Space) -> Result<f64>,
    ) -> Result<()> {
        if self.wanted.is_empty() {
            return Ok(());
        }
        self.run(name, workload)
    }

    pub(crate) fn check_names(&self) -> Result<(), String> {
        let known = self.known.borrow();
        let unknown = self
            .wanted
            .iter()
            .find(|prefix| !known.iter().any(|name| name.starts_with(*prefix)));
        unknown.map_or(Ok(()), |name| {
            Err(format!(
                "there is no workload `{name}`; choose from {known:?}"
            ))
        })
    }
}

#[kokkos::function]
pub(crate) fn mix(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

/// Thousandths from 0.001 to 1, in a scrambled order.
pub(crate) fn noise<T: Real>(space: &Space, len: usize, seed: u32) -> Result<View<T>> {
    let mut values = View::zeros(space, "noise", [len])?;
    let scramble =
        kernel!(|i| values[i] = T::lit((mix(i as u32 + seed) % 1000 + 1) as f64) / T::lit(1000.0));
    parallel_for("noise", space.range(0..len), scramble)?;
    Ok(values)
}

/// Shows `check` the host's copy of each chunk of `views`, with the chunk's first index.
pub(crate) fn for_each_chunk<T: Element, const N: usize>(
    views: [&ViewRef<T, 1>; N],
    mut check: impl FnMut(usize, [&[T]; N]),
) -> Result<()> {
    const CHUNK: usize = 1 << 20;
    for start in (0..views[0].len()).step_by(CHUNK) {
        let chunk =
            |view: &&ViewRef<T, 1>| view.slice(start..view.len().min(start + CHUNK))?.to_vec();
        let chunks = views.iter().map(chunk).collect::<Result<Vec<_>>>()?;
        check(start, std::array::from_fn(|k| &chunks[k][..]));
    }
    Ok(())
}
