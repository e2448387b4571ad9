//! One pass of a radix sort. See `sort.cu`.

use super::Instance;
use super::lane::Turn;
use kokkos_core::Result;
use kokkos_core::backend::RadixPass;

const DIGITS: usize = 256;
const TILE: usize = 4096;
/// Two full waves of the kernel that moves the keys.
const BLOCKS_PER_PROCESSOR: usize = 6;

impl Instance {
    /// # Safety
    /// As for `Queue::sort_by_digit`.
    pub(super) unsafe fn sort_in_turn(&self, turn: &mut Turn<'_>, pass: &RadixPass) -> Result<()> {
        let RadixPass { len, key, shift, keys, values, value_size } = *pass;
        let [count, sum, deal] = self.device().kernels.sorter(key.bytes(), turn.entered)?;
        // A block counts in 32 bits.
        let block_len =
            len.div_ceil(BLOCKS_PER_PROCESSOR * self.device().processors).next_multiple_of(TILE).min(1 << 31);
        let blocks = len.div_ceil(block_len);
        let table = turn.kit.partials.reserve(turn.stream, DIGITS * (blocks + 1) * size_of::<u64>())?;
        let ([keys, values], flips) =
            ([keys, values].map(|sides| sides.map(<*mut u8>::expose_provenance)), pass.flips());
        let word = [8, 4]
            .into_iter()
            .find(|&word| (value_size | values[0] | values[1]).is_multiple_of(word))
            .unwrap_or(1);
        let sizes = [
            len,
            block_len,
            blocks,
            shift as usize,
            flips[0] as usize,
            flips[1] as usize,
            value_size / word,
            word,
        ];
        let argument = [&keys[..], &values, &sizes, &[table.addr()]].concat();
        // SAFETY: the caller's promise, and the argument is a `Pass` whose table is this stream's.
        let launch = |(step, blocks): (super::kernels::Function, usize)| unsafe {
            step.launch(turn.stream, blocks, bytemuck::cast_slice(&argument))
        };
        [(count, blocks), (sum, DIGITS), (deal, blocks)].into_iter().try_for_each(launch)
    }
}
