//! One pass of a radix sort. See `sort.cu`.

use crate::runtime::Instance;
use crate::runtime::stream::queue::Submission;
use kokkos_core::Result;
use kokkos_core::backend::RadixPass;

const DIGITS: usize = 256;
const RUNS_PER_PROCESSOR: usize = 8;

impl Instance {
    /// # Safety
    /// As for `Queue::sort_by_digit`.
    pub(crate) unsafe fn sort_in_turn(
        &self,
        submission: &mut Submission<'_>,
        pass: &RadixPass,
    ) -> Result<()> {
        let RadixPass {
            len,
            key,
            shift,
            keys,
            values,
            value_size,
        } = *pass;
        let [count, sum, deal] =
            self.device()
                .kernels
                .sorter(key.bytes(), value_size > 0, submission.entered)?;
        let tiles = len.div_ceil(if key.bytes() < 8 { 4096 } else { 2048 });
        // A run counts in 32 bits.
        let run_tiles = tiles
            .div_ceil(RUNS_PER_PROCESSOR * self.device().processors)
            .min(1 << 19);
        let runs = tiles.div_ceil(run_tiles);
        let table_bytes = DIGITS * (runs + 1) * size_of::<u64>();
        let table = submission
            .resources
            .partials
            .reserve(
                submission.stream,
                table_bytes + DIGITS * tiles * size_of::<u32>(),
            )?
            .addr();
        let ([keys, values], flips) = (
            [keys, values].map(|sides| sides.map(<*mut u8>::expose_provenance)),
            pass.flips(),
        );
        let word = [8, 4]
            .into_iter()
            .find(|&word| (value_size | values[0] | values[1]).is_multiple_of(word))
            .unwrap_or(1);
        let sizes = [
            len,
            run_tiles,
            runs,
            shift as usize,
            flips[0] as usize,
            flips[1] as usize,
            value_size / word,
            word,
        ];
        let argument = [&keys[..], &values, &sizes, &[table, table + table_bytes]].concat();
        // SAFETY: the caller's promise, and the argument is a `Pass` whose table is this stream's.
        let launch = |(step, blocks): (crate::runtime::kernel::kernels::Function, usize)| unsafe {
            step.launch(submission.stream, blocks, bytemuck::cast_slice(&argument))
        };
        [(count, runs), (sum, DIGITS), (deal, tiles)]
            .into_iter()
            .try_for_each(launch)
    }
}
