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
    /// Whether only the wanted part of each file is decoded, and not all of it.
    reads_parts: bool,
}

impl Load {
    /// Fails unless `piece` suits the array, and a chunk fits in the `limits`.
    pub(super) fn plan(array: Array, piece: Piece, limits: Limits) -> Result<Self> {
        let reading = piece.column.dtype.reading(&array.info.dtype)?;
        piece.check_shape(&array.info.shape)?;
        let bytes_in_part = array.working_bytes_in_part(&piece.area);
        let working_bytes = bytes_in_part.unwrap_or(array.working_bytes());
        let chunk_count = piece.area.touched(array.grid()).len();
        let threads = limits.threads(working_bytes, chunk_count)?;
        Ok(Self {
            array,
            piece,
            reading,
            threads,
            reads_parts: bytes_in_part.is_some(),
        })
    }

    /// Reads all the chunks that the area touches.
    ///
    /// # Safety
    /// A host task has the right to write the elements.
    pub(super) unsafe fn run(&self) -> Result<()> {
        let chunks = self.piece.area.touched(self.array.grid());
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
        let chunk = Area::of_chunk(index, self.array.grid());
        let wanted = chunk.common(&self.piece.area);

        // `bytes` become a row-major array of the box `decoded`, which contains `wanted`.
        let decoded = if self.reads_parts { &wanted } else { &chunk };
        let stored = if self.reads_parts {
            self.array.read_part(index, &wanted)?
        } else {
            self.array.read(index)?
        };
        let bytes = self.reading.apply(stored);
        let part = self.piece.part(&wanted);
        part.validate(&bytes)
            .map_err(|error| error.context(format!("chunk {index:?} is damaged")))?;

        let start = wanted.position_within(decoded) * part.dtype.size;
        // SAFETY: only this thread writes the part. The bytes are valid elements, and as many as
        // `decoded` has.
        unsafe { part.copy_from(bytes[start..].as_ptr(), &decoded.extents) }
    }
}
