//! Fills, and uploads of data that is too large for a launch's parameter. See `utilities.cu`.

use super::Instance;
use super::driver::call;
use super::lane::Turn;
use super::memory::device_address;
use kokkos_core::Result;
use kokkos_core::backend::Address;

const UPLOAD_BYTES: usize = 3968;
const NEAR_PATTERN_BYTES: usize = 256;
const THREADS: u32 = 256;

/// The bytes of `words`, then `data` padded with zeros to `capacity`.
fn argument(words: &[usize], data: &[u8], capacity: usize) -> Vec<u8> {
    let mut bytes = [bytemuck::cast_slice(words), data].concat();
    bytes.resize(size_of_val(words) + capacity, 0);
    bytes
}

impl Instance {
    /// Puts `bytes` in device memory for the work of this turn. They travel as the parameters of small
    /// kernels, because a copy from ordinary host memory could block.
    pub(super) fn spill(&self, turn: &mut Turn<'_>, bytes: &[u8]) -> Result<*mut u8> {
        let upload = self.device().kernels.utilities(turn.entered)?.upload;
        let block = turn.kit.spilled.reserve(turn.stream, bytes.len().next_multiple_of(16))?;
        for (number, piece) in bytes.chunks(UPLOAD_BYTES).enumerate() {
            let argument =
                argument(&[block.addr() + number * UPLOAD_BYTES, piece.len()], piece, UPLOAD_BYTES);
            // SAFETY: the argument is an `Upload` of a piece that lies within the block.
            unsafe { upload.launch(turn.stream, 1, THREADS, 0, &argument)? };
        }
        Ok(block)
    }

    /// # Safety
    /// As for `Queue::fill`, and the device reaches `to`.
    pub(super) unsafe fn fill_in_turn(
        &self,
        turn: &mut Turn<'_>,
        to: Address,
        pattern: &[u8],
        count: usize,
    ) -> Result<()> {
        // The driver's fills block on pinned memory.
        let (to, is_on_device) = (to.data, !to.location.is_on_host());
        let (address, bytes, stream) = (device_address(to), pattern.len() * count, turn.stream);
        let fits = |size: usize| pattern.len().is_multiple_of(size) && to.addr().is_multiple_of(size);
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
                true => (self.spill(turn, pattern)?.addr(), &[][..]),
                false => (0, pattern),
            };
            let words = bytes / word_size;
            let argument = argument(
                &[to.addr(), words, word_size, pattern.len() / word_size, far],
                near,
                NEAR_PATTERN_BYTES,
            );
            let blocks = words.div_ceil(4 * THREADS as usize).min(i32::MAX as usize) as u32;
            self.device().kernels.utilities(turn.entered)?.fill.launch(stream, blocks, THREADS, 0, &argument)
        }
    }
}
