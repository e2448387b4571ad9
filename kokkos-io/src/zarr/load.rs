//! Gets the chunks of a stored array from the disk into a view.

use super::Limits;
use super::array::Array;
use super::grid::Area;
use super::piece::Piece;
use super::threads::run_on_threads;
use crate::dtype::Reading;
use kokkos::Result;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The reading of a piece of an array.
pub(super) struct Load {
    array: Array,
    piece: Piece,
    reading: Reading,
    threads: usize,
    /// Whether the chunks within each shard are read one by one, and not all at once.
    reads_parts: bool,
}

impl Load {
    /// Fails unless `piece` suits the array, and a chunk fits in the `limits`.
    pub(super) fn plan(array: Array, piece: Piece, limits: Limits) -> Result<Self> {
        let reading = piece.column.dtype.reading(&array.info.dtype)?;
        piece.check_shape(&array.info.shape)?;

        let area = &piece.area;
        let file_count = area.touched(array.grid()).len();
        let mut threads = limits.threads(array.working_bytes(), file_count);
        let mut reads_parts = false;
        if let Some(part_bytes) = array.working_bytes_in_part() {
            let part_count = area.touched(&array.info.chunks).len();
            let part_len: usize = array.info.chunks.iter().product();
            let file_len: usize = array.grid().iter().product();
            // Whole files are quicker, unless most of each is not wanted.
            let wants_little =
                part_count.saturating_mul(part_len) < file_count.saturating_mul(file_len) / 4;
            reads_parts = wants_little || threads.is_err();
            if reads_parts {
                threads = limits.threads(part_bytes, part_count);
            }
        }
        Ok(Self {
            array,
            piece,
            reading,
            threads: threads?,
            reads_parts,
        })
    }

    /// The extents of what is read at once.
    fn chunk_extents(&self) -> &[usize] {
        if self.reads_parts {
            &self.array.info.chunks
        } else {
            self.array.grid()
        }
    }

    /// Reads all the chunks that the area touches.
    ///
    /// # Safety
    /// A host task has the right to write the elements.
    pub(super) unsafe fn run(&self) -> Result<()> {
        let chunks = self.piece.area.touched(self.chunk_extents());
        // The counter only divides the work, and guards no data, so it needs no stronger ordering.
        let next_position = AtomicUsize::new(0);
        run_on_threads(self.threads, || {
            loop {
                let position = next_position.fetch_add(1, Ordering::Relaxed);
                if position >= chunks.len() {
                    return Ok(());
                }
                // SAFETY: the host task may write the elements, and only this thread has the chunk.
                if let Err(error) = unsafe { self.scatter(&chunks.index(position)) } {
                    // The other threads find no more chunks.
                    next_position.store(chunks.len(), Ordering::Relaxed);
                    return Err(error);
                }
            }
        })
    }

    /// Copies what is wanted of the chunk at `index` to its place in the view.
    ///
    /// # Safety
    /// As for [`run`](Self::run), and no other thread has this chunk.
    unsafe fn scatter(&self, index: &[usize]) -> Result<()> {
        let chunk = Area::of_chunk(index, self.chunk_extents());
        let wanted = chunk.common(&self.piece.area);
        let stored = if self.reads_parts {
            self.array.read_part(index)?
        } else {
            self.array.read(index)?
        };
        let bytes = self.reading.apply(stored);
        let part = self.piece.part(&wanted);
        part.validate(&bytes)
            .map_err(|error| error.context(format!("chunk {index:?} is damaged")))?;

        let start = wanted.position_within(&chunk) * part.dtype.size;
        // SAFETY: only this thread writes the part. The bytes are valid elements, and as many as
        // the chunk has.
        unsafe { part.copy_from(bytes[start..].as_ptr(), &chunk.extents) }
    }
}
