//! One pass of a radix sort, as three launches. `sort.cu` explains the method.

use super::Kernels;
use super::utilities::launch_own;
use crate::runtime::stream::{Submission, Workspace};
use kokkos_core::Result;
use kokkos_core::backend::RadixPass;

/// A pass sorts by one byte.
const DIGITS: usize = 256;
const RUNS_PER_PROCESSOR: usize = 8;
/// A run counts its keys in 32 bits, and a tile has at most 2¹² of them.
const MAX_RUN_TILES: usize = 1 << 19;

/// `TILE` in `sort.cu`: how many keys of this size one block moves.
fn tile_len(key_bytes: usize) -> usize {
    if key_bytes < 8 { 4096 } else { 2048 }
}

/// The size of the words in which values of `value_bytes` move between these two addresses.
fn word_size(value_bytes: usize, [from, to]: [usize; 2]) -> usize {
    let bits = value_bytes | from | to;
    if bits.is_multiple_of(8) {
        8
    } else if bits.is_multiple_of(4) {
        4
    } else {
        1
    }
}

impl Kernels {
    /// Queues one pass on a GPU with this many multiprocessors.
    ///
    /// # Safety
    /// As for `Queue::sort_by_digit`.
    pub(crate) unsafe fn sort_by_digit(
        &self,
        submission: &mut Submission<'_>,
        pass: &RadixPass,
        processors: usize,
    ) -> Result<()> {
        let key_bytes = pass.key.bytes();
        let has_values = pass.value_size > 0;
        let [count_digits, sum_counts, move_keys] =
            self.sorter(key_bytes, has_values, submission.entered)?;

        let tiles = pass.len.div_ceil(tile_len(key_bytes));
        let run_tiles = tiles
            .div_ceil(RUNS_PER_PROCESSOR * processors)
            .min(MAX_RUN_TILES);
        let runs = tiles.div_ceil(run_tiles);

        // The table has a row for each run and one for the totals. The tiles' counts follow it.
        let table_bytes = DIGITS * (runs + 1) * size_of::<u64>();
        let in_run_bytes = DIGITS * tiles * size_of::<u32>();
        let bytes = table_bytes + in_run_bytes;
        let table = submission.reserve(Workspace::Partials, bytes)?.addr();

        let keys = pass.keys.map(<*mut u8>::expose_provenance);
        let values = pass.values.map(<*mut u8>::expose_provenance);
        let flips = pass.flips();
        let word_size = word_size(pass.value_size, values);
        // These are the fields of `Pass`, in order.
        let fields = [
            keys[0],
            keys[1],
            values[0],
            values[1],
            pass.len,
            run_tiles,
            runs,
            pass.shift as usize,
            flips[0] as usize,
            flips[1] as usize,
            pass.value_size / word_size,
            word_size,
            table,
            table + table_bytes,
        ];
        let argument = bytemuck::cast_slice(&fields);
        let launcher = &mut submission.launcher;
        // SAFETY: the caller's promise, and the argument is a `Pass` whose table is this stream's.
        unsafe {
            launch_own(count_digits, launcher, runs, argument)?;
            launch_own(sum_counts, launcher, DIGITS, argument)?;
            launch_own(move_keys, launcher, tiles, argument)
        }
    }
}
