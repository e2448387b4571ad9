//! Fills, strided copies, and uploads of data that is too large for a launch's parameter. See `utilities.cu`.

use crate::runtime::Instance;
use crate::runtime::driver::{Stream, call};
use crate::runtime::kernel::kernels::Utilities;
use crate::runtime::memory::pool::device_address;
use crate::runtime::stream::queue::Submission;
use kokkos_core::Result;
use kokkos_core::backend::{Address, Step, Walk};

const UPLOAD_BYTES: usize = 3968;
const NEAR_PATTERN_BYTES: usize = 256;
const THREADS: usize = 256;
/// As in `Copy`: a view's axes, and the words of a run.
const COPY_AXES: usize = 9;
const TILE: usize = 32;

/// The bytes of `words`, then `data` padded with zeros to `capacity`.
fn argument(words: &[usize], data: &[u8], capacity: usize) -> Vec<u8> {
    let mut bytes = [bytemuck::cast_slice(words), data].concat();
    bytes.resize(size_of_val(words) + capacity, 0);
    bytes
}

impl Utilities {
    /// # Safety
    /// As for `Queue::copy`, and the device reaches both sides.
    pub(crate) unsafe fn copy(
        &self,
        stream: Stream,
        to: *mut u8,
        from: *const u8,
        walk: &Walk,
    ) -> Result<()> {
        let steps = walk
            .axes
            .iter()
            .fold(walk.run | to.addr() | from.addr(), |bits, step| {
                bits | step.to | step.from
            });
        let word = 1 << steps.trailing_zeros().min(4);
        let within_run = (walk.run > word).then_some(Step {
            extent: walk.run / word,
            to: word,
            from: word,
        });
        let (function, count, blocks) = match walk.axes[..] {
            [first, second, ..]
                if walk.transposes()
                    && walk.run == word
                    && first.extent.min(second.extent) >= TILE / 4 =>
            {
                let tiles = first.extent.div_ceil(TILE)
                    * second.extent.div_ceil(TILE)
                    * (walk.runs() / first.extent / second.extent);
                (self.transpose, tiles, tiles)
            }
            _ => {
                let words = walk.runs() * (walk.run / word);
                (self.copy, words, words.div_ceil(THREADS))
            }
        };
        let axes = Vec::from_iter(
            within_run
                .iter()
                .chain(&walk.axes)
                .map(|step| [step.extent, step.to, step.from]),
        );
        let head = [
            to.expose_provenance(),
            from.expose_provenance(),
            word,
            count,
            axes.len(),
        ];
        // SAFETY: the caller's promise, and the argument is a `Copy` in words that both sides are aligned for.
        unsafe {
            function.launch(
                stream,
                blocks,
                &argument(
                    &head,
                    bytemuck::cast_slice(&axes),
                    COPY_AXES * size_of::<[usize; 3]>(),
                ),
            )
        }
    }
}

impl Instance {
    /// Puts `bytes` in device memory for the work of this turn. They travel as the parameters of small
    /// kernels, because a copy from ordinary host memory could block.
    pub(crate) fn spill(&self, submission: &mut Submission<'_>, bytes: &[u8]) -> Result<*mut u8> {
        let upload = self.device().kernels.utilities(submission.entered)?.upload;
        let block = submission
            .resources
            .spilled
            .reserve(submission.stream, bytes.len().next_multiple_of(16))?;
        for (number, piece) in bytes.chunks(UPLOAD_BYTES).enumerate() {
            let argument = argument(
                &[block.addr() + number * UPLOAD_BYTES, piece.len()],
                piece,
                UPLOAD_BYTES,
            );
            // SAFETY: the argument is an `Upload` of a piece that lies within the block.
            unsafe { upload.launch(submission.stream, 1, &argument)? };
        }
        Ok(block)
    }

    /// # Safety
    /// As for `Queue::fill`, and the device reaches `to`.
    pub(crate) unsafe fn fill_in_turn(
        &self,
        submission: &mut Submission<'_>,
        to: Address,
        pattern: &[u8],
        walk: &Walk,
    ) -> Result<()> {
        if !walk.fills_a_block() {
            let from = self.spill(submission, pattern)?;
            // SAFETY: the caller's promise, and the walk stays at the pattern on its source's side.
            return unsafe {
                self.device().kernels.utilities(submission.entered)?.copy(
                    submission.stream,
                    to.data,
                    from,
                    walk,
                )
            };
        }
        // The driver's fills block on pinned memory.
        let (to, is_on_device) = (to.data, !to.location.is_on_host());
        let (address, bytes, stream) = (
            device_address(to),
            pattern.len() * walk.runs(),
            submission.stream,
        );
        let fits =
            |size: usize| pattern.len().is_multiple_of(size) && to.addr().is_multiple_of(size);
        let repeats = |size: usize| {
            is_on_device && fits(size) && pattern.chunks(size).all(|word| *word == pattern[..size])
        };
        // SAFETY: the caller's promise; each way writes exactly `bytes` bytes, in words that `to` is aligned for.
        unsafe {
            if repeats(1) {
                return call!(cuMemsetD8Async(address, pattern[0], bytes, stream.0));
            }
            if repeats(4) {
                return call!(cuMemsetD32Async(
                    address,
                    bytemuck::pod_read_unaligned(&pattern[..4]),
                    bytes / 4,
                    stream.0
                ));
            }
            let word_size = [8, 4].into_iter().find(|&size| fits(size)).unwrap_or(1);
            let (far, near) = match pattern.len() > NEAR_PATTERN_BYTES {
                true => (self.spill(submission, pattern)?.addr(), &[][..]),
                false => (0, pattern),
            };
            let words = bytes / word_size;
            let argument = argument(
                &[to.addr(), words, word_size, pattern.len() / word_size, far],
                near,
                NEAR_PATTERN_BYTES,
            );
            self.device()
                .kernels
                .utilities(submission.entered)?
                .fill
                .launch(stream, words.div_ceil(4 * THREADS), &argument)
        }
    }
}
