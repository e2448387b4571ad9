//! The outlines of a thread's recent launches.
//!
//! A time loop repeats its launches, with other floats and with its buffers swapped. Those have the
//! same [`Outline`], and looking it up is much quicker than working it out.

use super::outline::{Outline, encode_integers};
use crate::kernel::AnyBody;
use crate::value::device_data::Encoder;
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

thread_local! {
    static TABLE: Cell<Option<Box<Table>>> = const { Cell::new(None) };
}

struct Table {
    kernels: FxHashMap<(TypeId, Option<Executor>), Recent>,
    /// Room for the numbers of a launch. Clearing it is quicker than making a new one.
    numbers: Encoder,
}

/// The outlines of one kernel on one executor.
#[derive(Default)]
struct Recent {
    /// The hash of each launch's numbers, which are apart so that a search reads little memory.
    hashes: Vec<u64>,
    launches: Vec<Remembered>,
    /// Which to replace next, once there is no more room.
    oldest: usize,
    /// Which was used last.
    latest: usize,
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
    // A thread that is ending may have lost its table already. It then uses a new one just once.
    let taken = TABLE.try_with(Cell::take).ok().flatten();
    let mut table = taken.unwrap_or_else(Table::new);
    let Table { kernels, numbers } = &mut *table;
    numbers.clear();
    encode_integers(body, numbers);
    let capture_bytes = numbers.bytes().len();
    for range in ranges {
        numbers.words([range.start, range.end]);
    }
    let integers = &numbers.bytes()[..capture_bytes];
    // SAFETY: the caller's promise.
    let work_out = || unsafe { Outline::of(body, integers, ranges, executor) };
    if capture_bytes > MAX_CAPTURE_BYTES {
        then(&work_out());
        *numbers = Encoder::of_integers();
    } else if body.syntax().is_host_only {
        // The numbers of a host kernel say nothing of its views.
        then(&work_out());
    } else {
        let recent = kernels.entry((body.id(), executor)).or_default();
        then(recent.get(numbers.bytes(), work_out));
    }
    let _ = TABLE.try_with(|kept| kept.set(Some(table)));
}

impl Table {
    #[cold]
    fn new() -> Box<Self> {
        Box::new(Self {
            kernels: FxHashMap::default(),
            numbers: Encoder::of_integers(),
        })
    }
}

impl Recent {
    #[inline]
    fn get(&mut self, numbers: &[u8], work_out: impl FnOnce() -> Outline) -> &Outline {
        // Most kernels repeat their last launch, which spares the hash.
        let latest = self.launches.get(self.latest);
        if latest.is_none_or(|latest| latest.numbers != numbers) {
            let hash = FxBuildHasher.hash_one(numbers);
            self.latest = match self.hashes.iter().position(|&known| known == hash) {
                Some(found) if self.launches[found].numbers == numbers => found,
                _ => self.add(hash, numbers, work_out()),
            };
        }
        &self.launches[self.latest].outline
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
