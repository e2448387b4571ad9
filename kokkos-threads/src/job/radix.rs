//! One pass of a radix sort, as two jobs over the same blocks: count each block's digits, then move its keys.

use super::Job;
use kokkos_core::backend::RadixPass;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;

const DIGITS: usize = 256;

pub(crate) struct DigitTable {
    pass: RadixPass,
    /// For each block: its count of each digit, and later where its first such key goes.
    table: Vec<Mutex<[usize; DIGITS]>>,
}

// SAFETY: blocks read the sources, and write disjoint elements of the destinations.
unsafe impl Send for DigitTable {}
// SAFETY: as above.
unsafe impl Sync for DigitTable {}

pub(crate) struct CountJob(Arc<DigitTable>);
pub(crate) struct MoveJob(Arc<DigitTable>);

impl DigitTable {
    /// # Safety
    /// As for `Queue::sort_by_digit`. The jobs run in this order within that promise, by one plan.
    pub(crate) unsafe fn jobs(pass: &RadixPass, blocks: usize) -> (CountJob, MoveJob) {
        let digits = Arc::new(Self {
            pass: *pass,
            table: (0..blocks).map(|_| Mutex::new([0; DIGITS])).collect(),
        });
        (CountJob(digits.clone()), MoveJob(digits))
    }

    /// Advances `slots[digit]` for each key of `indices`. If `MOVES`, the key goes to that slot first.
    ///
    /// # Safety
    /// As for [`Job::run`].
    unsafe fn deal<const MOVES: bool>(&self, block: usize, indices: Range<usize>) {
        let deal = match self.pass.key.bytes() {
            1 => deal_keys::<u8, MOVES>,
            2 => deal_keys::<u16, MOVES>,
            4 => deal_keys::<u32, MOVES>,
            _ => deal_keys::<u64, MOVES>,
        };
        // SAFETY: the caller's promise.
        unsafe { deal(&self.pass, &mut self.table[block].lock(), indices) }
    }
}

/// # Safety
/// As for [`DigitTable::deal`], and the keys have the size of `K`.
unsafe fn deal_keys<K: Copy + Into<u64>, const MOVES: bool>(
    pass: &RadixPass,
    slots: &mut [usize; DIGITS],
    indices: Range<usize>,
) {
    let RadixPass {
        shift,
        keys,
        values,
        value_size,
        ..
    } = *pass;
    let (flips, [from, to]) = (pass.flips(), keys.map(<*mut u8>::cast::<K>));
    for index in indices {
        // SAFETY: the caller's promise. The counts give each key a slot of its own.
        unsafe {
            let key = from.add(index).read();
            let bits: u64 = key.into();
            let slot = &mut slots[usize::from(
                ((bits ^ flips[(bits >> (8 * size_of::<K>() - 1)) as usize & 1]) >> shift) as u8,
            )];
            if MOVES {
                to.add(*slot).write(key);
                let copy = |size: usize| {
                    values[1]
                        .add(*slot * size)
                        .copy_from_nonoverlapping(values[0].add(index * size), size)
                };
                match value_size {
                    0 => {}
                    4 => copy(4),
                    8 => copy(8),
                    size => copy(size),
                }
            }
            *slot += 1;
        }
    }
}

impl Job for CountJob {
    unsafe fn run(&self, block: usize, indices: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { self.0.deal::<false>(block, indices) }
    }

    unsafe fn conclude(&self) {
        let (mut table, mut slot) = (Vec::from_iter(self.0.table.iter().map(Mutex::lock)), 0);
        for digit in 0..DIGITS {
            table
                .iter_mut()
                .for_each(|counts| (counts[digit], slot) = (slot, slot + counts[digit]));
        }
    }
}

impl Job for MoveJob {
    unsafe fn run(&self, block: usize, indices: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { self.0.deal::<true>(block, indices) }
    }
}
