//! Fills, strided copies, and uploads of data that is too large for a launch's argument.
//!
//! The kernels, and the structs that are their arguments, are in `utilities.cu`.

use super::Kernels;
use super::kernels::Utilities;
use crate::runtime::driver::{Extents, Function};
use crate::runtime::stream::{Launcher, Submission, Workspace};
use crate::shape::Grid;
use kokkos_core::Result;
use kokkos_core::backend::{Address, Step, Walk};

/// The threads in a block of each of the back end's own kernels.
const THREADS: usize = 256;
/// The room in an `Upload`. A launch's argument can have at most 4 KiB.
const UPLOAD_BYTES: usize = 3968;
/// The room for an element in a `Fill`.
const NEAR_ELEMENT_BYTES: usize = 256;
const FILL_WORDS_PER_THREAD: usize = 4;
/// The room for axes in a `Copy`: those of a view, and one for the words of a run.
const COPY_AXES: usize = 9;
/// The widest word that a copy moves at once has 2⁴ bytes.
const MAX_WORD_BITS: u32 = 4;
/// The side of the squares that `transpose` turns.
const TILE: usize = 32;

/// Launches one of the back end's own kernels, with `blocks` blocks or as many as a grid can have.
///
/// # Safety
/// `argument` is the function's one parameter, and what it points at is valid while that runs.
pub(super) unsafe fn launch_own(
    function: Function,
    launcher: &mut Launcher<'_>,
    blocks: usize,
    argument: &[u8],
) -> Result<()> {
    let grid = Grid::of_tiles(blocks, THREADS, usize::MAX);
    let extents = Extents {
        blocks: grid.blocks,
        threads: grid.threads,
        shared_bytes: 0,
    };
    // SAFETY: the caller's promise.
    unsafe { launcher.launch(function, extents, argument, &[]) }
}

/// The bytes of a struct that has the fields `words`, then an array of `capacity` bytes. The array
/// starts with `data`, and the rest of it is zero.
fn encode(words: &[usize], data: &[u8], capacity: usize) -> Vec<u8> {
    let mut bytes = [bytemuck::cast_slice(words), data].concat();
    bytes.resize(size_of_val(words) + capacity, 0);
    bytes
}

/// The size of the widest word that both addresses, every step and the run are multiples of.
fn copy_word_size(to: *const u8, from: *const u8, walk: &Walk) -> usize {
    let mut bits = walk.run | to.addr() | from.addr();
    for step in &walk.axes {
        bits |= step.to | step.from;
    }
    1 << bits.trailing_zeros().min(MAX_WORD_BITS)
}

/// How many tiles `transpose` would turn, if it suits this copy.
fn tiles_to_transpose(walk: &Walk, word_size: usize) -> Option<usize> {
    let [first, second, ..] = walk.axes[..] else {
        return None;
    };
    // In the tiles of a thin array, most threads would be idle.
    let is_thin = first.extent.min(second.extent) < TILE / 4;
    if !walk.transposes() || walk.run != word_size || is_thin {
        return None;
    }
    let planes = walk.runs() / first.extent / second.extent;
    Some(first.extent.div_ceil(TILE) * second.extent.div_ceil(TILE) * planes)
}

impl Utilities {
    /// Queues a copy along `walk`.
    ///
    /// # Safety
    /// As for `Queue::copy`, and the device reaches both sides.
    pub(crate) unsafe fn copy(
        &self,
        launcher: &mut Launcher<'_>,
        to: *mut u8,
        from: *const u8,
        walk: &Walk,
    ) -> Result<()> {
        let word_size = copy_word_size(to, from, walk);
        let run_words = walk.run / word_size;

        // The kernels move single words, so a run of several becomes one more axis, the fastest.
        let mut axes = Vec::with_capacity(1 + walk.axes.len());
        if run_words > 1 {
            axes.push([run_words, word_size, word_size]);
        }
        for &Step { extent, to, from } in &walk.axes {
            axes.push([extent, to, from]);
        }

        let mut launch = |function: Function, count: usize, blocks: usize| {
            let to = to.expose_provenance();
            let from = from.expose_provenance();
            let argument = encode(
                &[to, from, word_size, count, axes.len()],
                bytemuck::cast_slice(&axes),
                COPY_AXES * size_of::<[usize; 3]>(),
            );
            // SAFETY: the caller's promise, and the argument is a `Copy` in words that both sides
            // are aligned for.
            unsafe { launch_own(function, launcher, blocks, &argument) }
        };
        if let Some(tiles) = tiles_to_transpose(walk, word_size) {
            return launch(self.transpose, tiles, tiles);
        }
        let words = walk.runs() * run_words;
        launch(self.copy, words, words.div_ceil(THREADS))
    }
}

/// Whether copies of `element` from `to` on can be written in aligned words of `size` bytes.
fn fits_words(to: *const u8, element: &[u8], size: usize) -> bool {
    element.len().is_multiple_of(size) && to.addr().is_multiple_of(size)
}

/// Whether, moreover, all those words are equal.
fn repeats_a_word(to: *const u8, element: &[u8], size: usize) -> bool {
    fits_words(to, element, size) && element.chunks(size).all(|word| *word == element[..size])
}

impl Kernels {
    /// Puts `bytes` in device memory for the work of this submission. They travel as the arguments
    /// of small kernels, because a copy from ordinary host memory could block.
    pub(crate) fn spill(&self, submission: &mut Submission<'_>, bytes: &[u8]) -> Result<*mut u8> {
        let upload = self.utilities(submission.entered)?.upload;
        let block = submission.reserve(Workspace::Spilled, bytes.len().next_multiple_of(16))?;
        for (number, piece) in bytes.chunks(UPLOAD_BYTES).enumerate() {
            let to = block.addr() + number * UPLOAD_BYTES;
            let argument = encode(&[to, piece.len()], piece, UPLOAD_BYTES);
            // SAFETY: the argument is an `Upload` of a piece that lies within the block.
            unsafe { launch_own(upload, &mut submission.launcher, 1, &argument)? };
        }
        Ok(block)
    }

    /// Queues the writing of `element` to every place of `walk`, in the cheapest way that suits.
    ///
    /// # Safety
    /// As for `Queue::fill`, and the device reaches `to`.
    pub(crate) unsafe fn fill(
        &self,
        submission: &mut Submission<'_>,
        to: Address,
        element: &[u8],
        walk: &Walk,
    ) -> Result<()> {
        let stream = submission.stream;
        if !walk.fills_a_block() {
            let from = self.spill(submission, element)?;
            let utilities = self.utilities(submission.entered)?;
            // SAFETY: the caller's promise, and on its source's side the walk stays at the element.
            return unsafe { utilities.copy(&mut submission.launcher, to.data, from, walk) };
        }
        let bytes = element.len() * walk.runs();
        // The driver's own fills would block on pinned memory, and a batch holds only kernels.
        if !to.location.is_on_host() && !submission.is_held() {
            if repeats_a_word(to.data, element, 1) {
                // SAFETY: the caller's promise, and the block has this many bytes.
                return unsafe { stream.fill_u8(to.data, element[0], bytes) };
            }
            if repeats_a_word(to.data, element, 4) {
                let word = bytemuck::pod_read_unaligned(&element[..4]);
                // SAFETY: as above, and the block is aligned for the words.
                return unsafe { stream.fill_u32(to.data, word, bytes / 4) };
            }
        }
        // SAFETY: the caller's promise, and the block has this many bytes.
        unsafe { self.fill_block(submission, to.data, element, bytes) }
    }

    /// Queues the writing of `bytes` zeros.
    ///
    /// # Safety
    /// There is room for them at `to`, in the device's own memory.
    pub(crate) unsafe fn clear(
        &self,
        submission: &mut Submission<'_>,
        to: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        if !submission.is_held() {
            // SAFETY: the caller's promise.
            return unsafe { submission.stream.fill_u8(to, 0, bytes) };
        }
        // SAFETY: the caller's promise.
        unsafe { self.fill_block(submission, to, &[0], bytes) }
    }

    /// Queues a kernel that repeats `element` over `bytes` bytes.
    ///
    /// # Safety
    /// The device may write that many bytes at `to`.
    unsafe fn fill_block(
        &self,
        submission: &mut Submission<'_>,
        to: *mut u8,
        element: &[u8],
        bytes: usize,
    ) -> Result<()> {
        // Narrow elements are written a word at a time, if they make whole words.
        let repeated: [u8; 8] = std::array::from_fn(|byte| element[byte % element.len()]);
        let makes_words = 8usize.is_multiple_of(element.len())
            && bytes.is_multiple_of(8)
            && to.addr().is_multiple_of(8);
        let element = if makes_words { &repeated } else { element };
        let word_size = [8, 4]
            .into_iter()
            .find(|&size| fits_words(to, element, size))
            .unwrap_or(1);
        let words = bytes / word_size;
        let period = element.len() / word_size;

        // A small element travels in the argument, and a large one ahead of it.
        let mut near = element;
        let mut far = 0;
        if element.len() > NEAR_ELEMENT_BYTES {
            near = &[];
            far = self.spill(submission, element)?.addr();
        }
        let fields = [to.addr(), words, word_size, period, far];
        let argument = encode(&fields, near, NEAR_ELEMENT_BYTES);

        let fill = self.utilities(submission.entered)?.fill;
        let blocks = words.div_ceil(FILL_WORDS_PER_THREAD * THREADS);
        // SAFETY: the caller's promise, and the argument is a `Fill` of exactly those bytes, in
        // words that `to` is aligned for.
        unsafe { launch_own(fill, &mut submission.launcher, blocks, &argument) }
    }
}
