//! A struct's reference to a slice stays valid for as long as anything can use it.

use crate::harness::*;
use kokkos::prelude::*;
use std::sync::Mutex;

#[derive(Clone, Copy, Capture)]
struct Frame<'a> {
    x: &'a ViewRef<u32>,
}

#[kokkos::function]
impl<'a> Frame<'a> {
    fn view(self) -> &'a ViewRef<u32> {
        self.x
    }
}

fn counting(space: &impl ExecutionSpace, len: u32) -> View<u32> {
    view_of(space, "counting", &Vec::from_iter(0..len))
}

/// Queues `firsts[start] = signal[start]` through a slice of `signal`, for each `start`.
fn slide(instances: &[Subject], signal: &ViewRef<u32>, firsts: &mut ViewRef<u32>) -> Outcome {
    for start in 0..firsts.len() {
        let frame = Frame {
            x: &signal.slice(start..)?,
        };
        let index = instances[start % instances.len()].range(start..start + 1);
        parallel_for("first", index, kernel!(|i| firsts[i] = frame.view()[0]))?;
    }
    Ok(())
}

fn each_held_launch_keeps_its_own_slice(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let parts = partition_space(space, 2)?;
        let signal = counting(space, 400);
        let mut late = view_of(space, "late", &[0; 400]);
        let mut early = view_of(space, "early", &[0; 400]);
        let hold = holder.hold(&parts[0]);
        slide(&parts, &signal, &mut late)?;
        slide(std::slice::from_ref(space), &signal, &mut early)?;
        assert_eq!(early.to_vec()?, signal.to_vec()?);
        drop(hold);
        assert_eq!(late.to_vec()?, signal.to_vec()?);
        Ok(())
    })
}

/// Shows the runtime a thousand other slices of `signal`.
fn churn(signal: &ViewRef<u32>) -> Outcome {
    let space = Subject::new(Threads::with_threads(1)?.into());
    let mut firsts = view_of(&space, "firsts", &[0; 1000]);
    slide(&[space], signal, &mut firsts)
}

#[test]
fn a_slice_that_a_device_fn_returns_outlives_later_slices() -> Outcome {
    let signal = counting(&Threads::with_threads(1)?, 1000);
    let slices = Vec::from_iter(signal.chunks(2));
    let mut returned = Vec::new();
    for slice in &slices {
        let frame = Frame { x: slice };
        returned.push(device_fn!(|_k: usize| frame.view()).call((0,)));
    }
    churn(&signal)?;
    for (returned, slice) in returned.iter().zip(&slices) {
        assert_eq!(returned.to_vec()?, slice.to_vec()?);
    }
    Ok(())
}

#[test]
fn a_slice_that_a_host_kernel_stores_outlives_later_slices() -> Outcome {
    let space = Threads::with_threads(1)?;
    let signal = counting(&space, 1000);
    let frame = Frame {
        x: &signal.slice(5..7)?,
    };
    let stored = Mutex::new(Vec::new());
    let view = device_fn!(|_k: usize| frame.view());
    let store = host_kernel!(|i| stored
        .lock()
        .unwrap()
        .extend([frame.view(), view.call((i,))]));
    parallel_for("store", space.range(0..1), store)?;
    churn(&signal)?;
    let values = Vec::from_iter(
        stored
            .lock()
            .unwrap()
            .iter()
            .map(|view| view.to_vec().unwrap()),
    );
    assert_eq!(values, [[5, 6], [5, 6]]);
    Ok(())
}

#[derive(Clone, Copy, Capture)]
struct Hoarder {
    x: &'static ViewRef<u32>,
}

static HOARD: Mutex<Option<&ViewRef<u32>>> = Mutex::new(None);

impl std::ops::Deref for Hoarder {
    type Target = [u32; 1];

    fn deref(&self) -> &[u32; 1] {
        *HOARD.lock().unwrap() = Some(self.x);
        &[1]
    }
}

#[test]
fn a_slice_that_a_deref_stores_outlives_its_kernel() -> Outcome {
    static SIGNAL: std::sync::OnceLock<View<u32>> = std::sync::OnceLock::new();
    static SLICE: std::sync::OnceLock<kokkos::SubView<'static, u32>> = std::sync::OnceLock::new();
    let space = Threads::with_threads(1)?;
    let signal = SIGNAL.get_or_init(|| counting(&space, 1000));
    let hoarder = Hoarder {
        x: SLICE.get_or_init(|| signal.slice(5..7).unwrap()),
    };
    assert_eq!(
        parallel_reduce("hoard", space.range(0..1), Sum, kernel!(|i| hoarder[i]))?,
        1
    );
    churn(signal)?;
    assert_eq!(HOARD.lock().unwrap().unwrap().to_vec()?, [5, 6]);
    Ok(())
}

/// A row of a reshaped view counts as all of it, and a plain slice of the same elements does not.
fn a_field_is_poisoned_by_its_own_box(space: &Subject) -> Outcome {
    let mut x = counting(space, 4);
    let mut tail = x.slice_mut(2..)?;
    parallel_for("overrun", space.range(0..3), kernel!(|i| tail[i] = 0))?;
    let rows = x.reshape([2, 2])?;
    let outcomes = [rows.slice((0, ..))?, x.slice(..2)?].map(|slice| {
        let frame = Frame { x: &slice };
        parallel_reduce("sum", space.range(0..2), Sum, kernel!(|i| frame.view()[i])).ok()
    });
    assert_eq!(outcomes, [None, Some(1)]);
    Ok(())
}

suite!(
    each_held_launch_keeps_its_own_slice,
    a_field_is_poisoned_by_its_own_box
);
