//! Work that must grow in step with the size of a checkpoint. It is counted, never timed.

use crate::harness::*;
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Store};
use std::alloc::{GlobalAlloc, Layout, System};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Comparing two boxes, parsing a value and naming a file all allocate, so allocations are a measure of work.
struct Counting;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, data: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(data, layout) }
    }
}

/// Fails if four times the size takes over five times the work. It counts in a child, where no other test runs.
fn assert_linear(size: usize, work: fn(&Space, &Path, usize) -> Outcome) -> Outcome {
    let Some(folder) = folder_of_child() else {
        assert_succeeds(&mut child("", tempfile::tempdir()?.path()));
        return Ok(());
    };
    let space = Space::from(Threads::with_threads(1)?);
    let [small, large] = [size, 4 * size].map(|size| {
        let before = ALLOCATIONS.load(Ordering::Relaxed);
        work(&space, &folder.join(size.to_string()), size).unwrap();
        ALLOCATIONS.load(Ordering::Relaxed) - before
    });
    assert!(
        small > size && large < 5 * small,
        "{small} allocations, and then {large}"
    );
    Ok(())
}

#[test]
fn regions_take_linear_work() -> Outcome {
    assert_linear(200, |space, path, rows| {
        let source = counting(space, [rows, 4]);
        let parts = Vec::from_iter(source.chunks(1));
        let options = ArrayOptions::new().chunks([2, 4]);
        let new = Checkpoint::new(path).zeros::<u32>("u", &[rows, 4], &options)?;
        for (mut checkpoint, shift) in [(new, 0), (Checkpoint::update(path), 1)] {
            for (row, part) in parts.iter().enumerate().rev() {
                checkpoint = checkpoint.region("u", [(row + shift) % rows, 0], part)?;
            }
            checkpoint.save(space)?.wait()?;
            let mut expected = source.to_vec()?;
            expected.rotate_right(4 * shift);
            assert_eq!(
                Store::open(path)?.load::<u32, 2>(space, "u")?.to_vec()?,
                expected
            );
        }
        Ok(())
    })
}

#[test]
fn arrays_take_linear_work_however_large_the_root_is() -> Outcome {
    assert_linear(40, |space, path, arrays| {
        let names = Vec::from_iter((0..arrays).map(|number| format!("u{number}")));
        let mut checkpoint = Checkpoint::new(path);
        for name in &names {
            // The root grows with the number of arrays, as it does when Python consolidates it.
            checkpoint = checkpoint.attribute("", name, vec!["note"; 20])?;
            checkpoint = checkpoint.zeros::<u8>(name, &[1], &ArrayOptions::new())?;
        }
        checkpoint.save(space)?.wait()?;
        let store = Store::open(path)?;
        for name in &names {
            assert_eq!(store.load::<u8, 1>(space, name)?.to_vec()?, [0]);
        }
        Ok(())
    })
}
