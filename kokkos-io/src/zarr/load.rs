//! Gets the chunks of a stored array from the disk into a view.

use super::Limits;
use super::array::Array;
use super::grid::Area;
use super::threads::run_on_threads;
use kokkos::__private::companion::{Elements, HostMemory};
use kokkos::Result;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The reading of `area` of an array into `elements`.
pub(super) struct Load {
    array: Array,
    area: Area,
    elements: Elements,
    threads: usize,
    /// Whether only the wanted part of each file is decoded, and not all of it.
    reads_parts: bool,
}

impl Load {
    /// Fails unless `elements`, which are of `dtype`, suit `area`, and a chunk fits in the
    /// `limits`.
    pub(super) fn plan(
        array: Array,
        dtype: &str,
        area: Area,
        elements: Elements,
        limits: Limits,
    ) -> Result<Self> {
        array.info.check(dtype, &area)?;
        let bytes_in_part = array.working_bytes_in_part(&area);
        let working_bytes = bytes_in_part.unwrap_or(array.working_bytes());
        let chunk_count = area.touched(array.grid()).len();
        let threads = limits.threads(working_bytes, chunk_count)?;
        Ok(Self {
            array,
            area,
            elements,
            threads,
            reads_parts: bytes_in_part.is_some(),
        })
    }

    /// Reads all the chunks that the area touches.
    ///
    /// # Safety
    /// A host task has the right to write the elements.
    pub(super) unsafe fn run(&self) -> Result<()> {
        let chunks = self.area.touched(self.array.grid());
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
        let wanted = chunk.common(&self.area);

        // `bytes` become a row-major array of the box `decoded`, which contains `wanted`.
        let decoded = if self.reads_parts { &wanted } else { &chunk };
        let mut bytes = if self.reads_parts {
            self.array.read_part(index, &wanted)?
        } else {
            self.array.read(index)?
        };
        self.elements
            .validate(&bytes, 0)
            .map_err(|error| error.context(format!("chunk {index:?} is damaged")))?;

        let start = wanted.position_within(decoded) * self.array.element_size;
        let source = bytes[start..].as_mut_ptr();
        let part = self
            .elements
            .part(&wanted.first_within(&self.area), &wanted.extents);
        // SAFETY: only this thread writes the part. The bytes are valid elements, and as many as
        // `decoded` has.
        unsafe { part.copy(true, (source, &HostMemory), &decoded.extents, None) }?;
        Ok(())
    }
}
