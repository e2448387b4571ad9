//! Things that a long run may do any number of times, and that must leave nothing behind.
//! `benches/growth.rs` runs them too.

use kokkos::prelude::*;
use kokkos::{ErrorKind, Result};

/// One round of a workload, which is given its number.
pub(crate) type Round<'a> = &'a mut dyn FnMut(usize) -> Result<()>;

#[derive(Capture)]
struct Frame<'a> {
    x: &'a ViewRef<u64>,
}

#[kokkos::function]
impl Frame<'_> {
    fn at(&self, i: usize) -> u64 {
        self.x[i]
    }
}

fn add(instance: &Space, label: &str, x: &mut ViewRef<u64>, fails: bool) -> Result<()> {
    let add = kernel!(|i| {
        assert!(!fails);
        x[i] += 1;
    });
    parallel_for(label, instance.range(0..1), add)
}

/// Waits for `instance`, and collects its faults.
fn drain(instance: &Space) -> Result<()> {
    loop {
        match instance.fence() {
            Err(error) if error.kind() == ErrorKind::Fault => {}
            outcome => return outcome,
        }
    }
}

/// Shows `measure` each workload with its name, and an instance whose events follow its work. A round's
/// number must be below `rounds`.
pub(crate) fn for_each(
    space: &Space,
    rounds: usize,
    mut measure: impl FnMut(&str, &Space, Round<'_>) -> Result<()>,
) -> Result<()> {
    let [part] = partition_space(space, [1])?;
    let part = &part;
    let mut sum = View::<u64>::zeros(space, "sum", [1])?;
    let mut signal = View::<u64>::zeros(space, "signal", [rounds + 16])?;

    for (name, instance) in [
        ("slices in a struct", space),
        ("slices in a struct, queued", part),
    ] {
        measure(name, instance, &mut |k| {
            let frame = Frame {
                x: &signal.slice(k..k + 16)?,
            };
            parallel_for(
                "window",
                instance.range(0..1),
                kernel!(|i| sum[i] += frame.at(i)),
            )
        })?;
    }
    measure("slices on the heap, in a `device_fn!`", part, &mut |k| {
        let slice = Box::new(signal.slice(k..k + 1 + k % 16)?);
        let frame = Frame { x: &slice };
        let at = device_fn!(|i: usize| frame.at(i));
        parallel_for(
            "window",
            part.range(0..1),
            kernel!(|i| sum[i] += at.call((i,))),
        )
    })?;
    measure("written slices", part, &mut |k| {
        add(part, "slice", &mut signal.slice_mut(k..k + 2)?, false)
    })?;
    measure("labels and sizes", part, &mut |k| {
        let label = format!("step {k}");
        add(
            part,
            &label,
            &mut View::zeros(part, &label, [1 + k % 1009])?,
            false,
        )
    })?;
    measure("batches", part, &mut |k| {
        let _batch = part.batch();
        // The bits of the round's number vary the sequence, so that some recur and most do not.
        for bit in 0..1 + k % 11 {
            let start = k + (k >> bit) % 2;
            let mut slice = signal.slice_mut(start..start + 1)?;
            let count = kernel!(|i| for _ in 0..bit {
                slice[i] += 1;
            });
            parallel_for("count", part.range(0..1), count)?;
        }
        Ok(())
    })?;
    measure("events", part, &mut |_| part.wait(&space.record()?))?;
    measure("partitions", space, &mut |k| {
        let [short_lived] = partition_space(space, [1])?;
        add(
            &short_lived,
            "once",
            &mut signal.slice_mut(k..k + 1)?,
            false,
        )
    })?;
    measure("host threads", part, &mut |_| {
        std::thread::scope(|scope| {
            scope
                .spawn(|| add(part, "once", &mut sum, false))
                .join()
                .unwrap()
        })
    })?;
    measure("uncollected faults", part, &mut |_| {
        add(part, "fails", &mut sum, true)
    })?;
    measure("small faults that are cured", part, &mut |k| {
        add(part, "fails", &mut signal.slice_mut(k + 1..k + 2)?, true)?;
        fill(part, &mut signal.slice_mut(k..k + 1)?, 0)
    })?;
    add(part, "fails", &mut signal, true)?;
    measure("slices of a poisoned view", part, &mut |k| {
        add(part, "slice", &mut signal.slice_mut(k..k + 2)?, k % 2 == 0)
    })?;
    drain(part)
}
