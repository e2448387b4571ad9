//! The outlines of a thread's recent launches.
//!
//! A time loop repeats its launches, with other floats and with its buffers swapped. Those have the
//! same [`Outline`], and looking it up is much quicker than working it out.

use super::outline::{Outline, integers_of};
use crate::kernel::AnyBody;
use kokkos_ir::analyse::Executor;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::TypeId;
use std::cell::Cell;
use std::hash::BuildHasher;
use std::ops::Range;

/// The outlines that are kept for one kernel. A multigrid has a few for each of its levels.
const MAX_OUTLINES: usize = 32;
/// Larger captures would take too long to compare, and too much memory to keep.
const MAX_CAPTURE_BYTES: usize = 1024;

type Kernels = FxHashMap<(TypeId, Option<Executor>), Recent>;

thread_local! {
    static KERNELS: Cell<Option<Box<Kernels>>> = const { Cell::new(None) };
}

/// The outlines of one kernel on one executor.
#[derive(Default)]
struct Recent {
    /// The hash of each launch's numbers, which are apart so that a search reads little memory.
    hashes: Vec<u64>,
    launches: Vec<Remembered>,
    /// Which to replace next, once there is no more room.
    oldest: usize,
}

struct Remembered {
    /// The integers among its captures, and then its ranges.
    numbers: Vec<u8>,
    outline: Outline,
}

/// Shows `then` the outline of a launch.
///
/// # Safety
/// The body's views are borrowed.
pub(super) unsafe fn with_outline(
    body: &dyn AnyBody,
    ranges: &[Range<usize>],
    executor: Option<Executor>,
    then: &mut dyn FnMut(&Outline),
) {
    let mut numbers = integers_of(body);
    let capture_bytes = numbers.bytes().len();
    for range in ranges {
        numbers.words([range.start, range.end]);
    }
    let integers = &numbers.bytes()[..capture_bytes];
    // SAFETY: the caller's promise.
    let work_out = || unsafe { Outline::of(body, integers, ranges, executor) };
    // The numbers of a host kernel say nothing of its views.
    if body.syntax().is_host_only || capture_bytes > MAX_CAPTURE_BYTES {
        return then(&work_out());
    }
    // A thread that is ending may have lost its table already. It then uses a new one just once.
    let taken = KERNELS.try_with(Cell::take).ok().flatten();
    let mut kernels = taken.unwrap_or_default();
    let recent = kernels.entry((body.id(), executor)).or_default();
    then(recent.get(numbers.bytes(), work_out));
    let _ = KERNELS.try_with(|table| table.set(Some(kernels)));
}

impl Recent {
    #[inline]
    fn get(&mut self, numbers: &[u8], work_out: impl FnOnce() -> Outline) -> &Outline {
        let hash = FxBuildHasher.hash_one(numbers);
        let position = match self.hashes.iter().position(|&known| known == hash) {
            Some(found) if self.launches[found].numbers == numbers => found,
            _ => self.add(hash, numbers, work_out()),
        };
        &self.launches[position].outline
    }

    /// Gives the position of the new outline.
    fn add(&mut self, hash: u64, numbers: &[u8], outline: Outline) -> usize {
        if self.launches.len() < MAX_OUTLINES {
            self.hashes.push(hash);
            self.launches.push(Remembered {
                numbers: numbers.to_vec(),
                outline,
            });
            return self.launches.len() - 1;
        }
        // A kernel that captures a step counter comes here every time, so this allocates nothing.
        let position = self.oldest;
        self.oldest = (position + 1) % MAX_OUTLINES;
        self.hashes[position] = hash;
        let replaced = &mut self.launches[position];
        numbers.clone_into(&mut replaced.numbers);
        replaced.outline = outline;
        position
    }
}
