//! One pass of a radix sort, which orders keys by one byte, their *digit*.
//!
//! A pass is two jobs over the same blocks. The first counts the digits of each block, and turns
//! the counts into the slots where that block's keys go. The second moves the keys to those slots.
//!
//! For example, let block 0 have the digits `[1, 0, 1]`, and block 1 have `[0, 1, 0]`.
//!
//! | | Counts of 0 and 1 | First slots for 0 and 1 |
//! |---|---|---|
//! | Block 0 | 1, 2 | 0, 3 |
//! | Block 1 | 2, 1 | 1, 5 |
//!
//! Slots are given out by digit, and within a digit by block, so equal digits keep their order.

use super::Job;
use kokkos_core::backend::RadixPass;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;

/// How many values a digit can have.
const DIGITS: usize = 256;

/// What the two jobs of a pass share.
pub(crate) struct DigitTable {
    pass: RadixPass,
    /// For each block, its count of each digit, and later the slot for its next key with that
    /// digit. Only one thread at a time wants a row, so the locks are never contended.
    table: Vec<Mutex<[usize; DIGITS]>>,
}

// SAFETY: blocks read the sources, and write disjoint elements of the destinations.
unsafe impl Send for DigitTable {}
// SAFETY: as above.
unsafe impl Sync for DigitTable {}

pub(crate) struct CountJob(Arc<DigitTable>);
pub(crate) struct MoveJob(Arc<DigitTable>);

impl DigitTable {
    /// The two jobs of `pass`, for a plan with this many `blocks`.
    ///
    /// # Safety
    /// As for `Queue::sort_by_digit`. The jobs run in this order within that promise, by one plan.
    pub(crate) unsafe fn jobs(pass: &RadixPass, blocks: usize) -> (CountJob, MoveJob) {
        let digits = Arc::new(Self {
            pass: *pass,
            table: (0..blocks).map(|_| Mutex::new([0; DIGITS])).collect(),
        });
        (CountJob(digits.clone()), MoveJob(digits))
    }

    /// Adds one to the block's entry for the digit of each key. If `MOVES`, the key first goes to
    /// the slot that this entry names.
    ///
    /// # Safety
    /// As for [`Job::run`].
    unsafe fn deal<const MOVES: bool>(&self, block: usize, indices: Range<usize>) {
        // Keys are handled as unsigned integers of their size, whatever their type.
        let deal = match self.pass.key.bytes() {
            1 => deal_keys::<u8, MOVES>,
            2 => deal_keys::<u16, MOVES>,
            4 => deal_keys::<u32, MOVES>,
            _ => deal_keys::<u64, MOVES>,
        };
        let mut slots = self.table[block].lock();
        // SAFETY: the caller promises the block, and the function suits the size of the keys.
        unsafe { deal(&self.pass, &mut slots, indices) }
    }
}

/// The loop of [`DigitTable::deal`], for keys of one size.
///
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
    let flips = pass.flips();
    let [from, to] = keys.map(<*mut u8>::cast::<K>);
    let [values_from, values_to] = values;
    for index in indices {
        // SAFETY: the caller promises that `index` is within the source.
        let key = unsafe { from.add(index).read() };

        // Flipping some bits, depending on the sign, makes any number sort as an unsigned one.
        let bits: u64 = key.into();
        let sign = (bits >> (8 * size_of::<K>() - 1)) as usize & 1;
        let digit = ((bits ^ flips[sign]) >> shift) as u8;
        let slot = &mut slots[usize::from(digit)];

        if MOVES {
            // SAFETY: the counts give each key a slot of its own, within both destinations.
            unsafe {
                to.add(*slot).write(key);
                let move_value = |size: usize| {
                    values_to
                        .add(*slot * size)
                        .copy_from_nonoverlapping(values_from.add(index * size), size)
                };
                // A constant size makes the copy a single move, and not a call of `memcpy`.
                match value_size {
                    0 => {}
                    4 => move_value(4),
                    8 => move_value(8),
                    size => move_value(size),
                }
            }
        }
        *slot += 1;
    }
}

impl Job for CountJob {
    unsafe fn run(&self, block: usize, indices: Range<usize>) {
        // SAFETY: `deal` asks for the same promise as this function.
        unsafe { self.0.deal::<false>(block, indices) }
    }

    /// Replaces each count with the number of keys that go before those that it counted.
    unsafe fn conclude(&self) {
        let mut rows = Vec::from_iter(self.0.table.iter().map(Mutex::lock));
        let mut next_slot = 0;
        for digit in 0..DIGITS {
            for row in &mut rows {
                let count = row[digit];
                row[digit] = next_slot;
                next_slot += count;
            }
        }
    }
}

impl Job for MoveJob {
    unsafe fn run(&self, block: usize, indices: Range<usize>) {
        // SAFETY: `deal` asks for the same promise as this function.
        unsafe { self.0.deal::<true>(block, indices) }
    }
}
