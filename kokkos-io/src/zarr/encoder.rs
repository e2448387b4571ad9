//! Encodes the chunks of our own arrays.
//!
//! zarrs would allocate several buffers for each chunk, and faulting those in costs a good part of
//! a save. So each thread has one [`Encoder`], which keeps its buffers from chunk to chunk.
//!
//! A chunk is its elements, perhaps compressed, and then their checksum. A shard is its chunks in
//! row-major order, then an index with the offset and the size of each, and the index's checksum.

use super::grid::Area;
use super::info::ArrayInfo;
use std::io;
use zstd::bulk::Compressor;

const CHECKSUM_BYTES: usize = 4;

#[derive(Default)]
pub(super) struct Encoder {
    compressor: Compressor<'static>,
    /// The elements of one chunk of a shard.
    chunk: Vec<u8>,
    output: Vec<u8>,
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    crc32c::crc32c(bytes).to_le_bytes()
}

impl Encoder {
    /// The contents of the file for `elements`, which are a whole chunk or shard of `array`.
    ///
    /// They come in two parts, so that a chunk that only needs a checksum is not copied.
    pub(super) fn encode<'a>(
        &'a mut self,
        array: &ArrayInfo,
        zstd_level: Option<i32>,
        elements: &'a [u8],
    ) -> io::Result<[&'a [u8]; 2]> {
        let Self {
            compressor,
            chunk,
            output,
        } = self;
        output.clear();
        let compressor = match zstd_level {
            Some(level) => {
                compressor.set_compression_level(level)?;
                Some(compressor)
            }
            None => None,
        };
        let mut file = FileContents {
            compressor,
            bytes: output,
        };

        match &array.shards {
            Some(shard) => file.append_shard(elements, shard, &array.chunks, chunk)?,
            None if zstd_level.is_some() => file.append_chunk(elements)?,
            None => {
                output.extend(checksum(elements));
                return Ok([elements, output]);
            }
        }
        Ok([output, &[]])
    }
}

/// A file while it is encoded.
struct FileContents<'a> {
    /// `None` if the chunks are not compressed.
    compressor: Option<&'a mut Compressor<'static>>,
    bytes: &'a mut Vec<u8>,
}

impl FileContents<'_> {
    fn append_chunk(&mut self, elements: &[u8]) -> io::Result<()> {
        let start = self.bytes.len();
        if let Some(compressor) = &mut self.compressor {
            // zstd writes into the spare capacity after the cursor, and does not grow the vector.
            let most = zstd::zstd_safe::compress_bound(elements.len());
            self.bytes.reserve(most + CHECKSUM_BYTES);
            let mut end = io::Cursor::new(&mut *self.bytes);
            end.set_position(start as u64);
            compressor.compress_to_buffer(elements, &mut end)?;
        } else {
            self.bytes.extend_from_slice(elements);
        }
        let checksum = checksum(&self.bytes[start..]);
        self.bytes.extend(checksum);
        Ok(())
    }

    /// Appends the shard that has these `elements`. Each of its chunks passes through `scratch`.
    fn append_shard(
        &mut self,
        elements: &[u8],
        shard_extents: &[usize],
        chunk_extents: &[usize],
        scratch: &mut Vec<u8>,
    ) -> io::Result<()> {
        let shard = Area::whole(shard_extents);
        let chunks = shard.touched(chunk_extents);
        let mut index = Vec::new();
        for position in 0..chunks.len() {
            let chunk = Area::of_chunk(&chunks.index(position), chunk_extents);
            copy_out(elements, &shard, chunk, scratch);

            let start = self.bytes.len();
            self.append_chunk(scratch)?;
            let size = self.bytes.len() - start;
            // The metadata gives this machine's byte order for the index too.
            index.extend((start as u64).to_ne_bytes());
            index.extend((size as u64).to_ne_bytes());
        }
        self.bytes.extend_from_slice(&index);
        self.bytes.extend(checksum(&index));
        Ok(())
    }
}

/// Makes `destination` the elements of `chunk`, out of the `elements` of `shard`.
fn copy_out(elements: &[u8], shard: &Area, chunk: Area, destination: &mut Vec<u8>) {
    let element_size = elements.len() / shard.len();
    // A row along the last axis is contiguous, and is copied at once. Shrinking that axis to 1
    // leaves a box with the first index of each row.
    let mut row_starts = chunk;
    let mut row_bytes = element_size;
    if let Some(last) = row_starts.extents.last_mut() {
        row_bytes *= *last;
        *last = 1;
    }
    destination.clear();
    for row in 0..row_starts.len() {
        let start = shard.position(&row_starts.index(row)) * element_size;
        destination.extend_from_slice(&elements[start..start + row_bytes]);
    }
}
