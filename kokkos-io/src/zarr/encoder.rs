//! The codecs of our own arrays. zarrs would allocate several buffers for each chunk, and faulting those in
//! costs a good part of a save, so each thread keeps these.

use super::array::ArrayInfo;
use super::grid::Area;
use std::io;
use zstd::bulk::Compressor;

#[derive(Default)]
pub(super) struct Encoder {
    compressor: Compressor<'static>,
    /// One chunk of a shard.
    chunk: Vec<u8>,
    output: Vec<u8>,
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32c::crc32c(bytes).to_le_bytes()
}

impl Encoder {
    /// The file that holds `elements`, a whole chunk or shard of `array`, in two parts.
    pub(super) fn encode<'a>(
        &'a mut self,
        array: &ArrayInfo,
        zstd: Option<i32>,
        elements: &'a [u8],
    ) -> io::Result<[&'a [u8]; 2]> {
        let Self {
            compressor,
            chunk,
            output,
        } = self;
        output.clear();
        zstd.map_or(Ok(()), |level| compressor.set_compression_level(level))?;
        let mut append = |output: &mut Vec<u8>, bytes: &[u8]| {
            let start = output.len();
            if zstd.is_some() {
                output.reserve(zstd::zstd_safe::compress_bound(bytes.len()) + 4);
                let mut rest = io::Cursor::new(&mut *output);
                rest.set_position(start as u64);
                compressor.compress_to_buffer(bytes, &mut rest)?;
            } else {
                output.extend_from_slice(bytes);
            }
            output.extend(checksum(&output[start..]));
            io::Result::Ok([start, output.len() - start])
        };
        match &array.shards {
            None if zstd.is_none() => {
                output.extend(checksum(elements));
                return Ok([elements, output]);
            }
            None => _ = append(output, elements)?,
            Some(extents) => {
                let (shard, mut index) = (Area::whole(extents), Vec::new());
                let chunks = shard.touched(&array.chunks);
                for position in 0..chunks.len() {
                    cut(
                        elements,
                        &shard,
                        Area::of_chunk(&chunks.index(position), &array.chunks),
                        chunk,
                    );
                    index.extend(
                        append(output, chunk)?
                            .into_iter()
                            .flat_map(|number| (number as u64).to_ne_bytes()),
                    );
                }
                output.extend(index.iter().chain(&checksum(&index)));
            }
        }
        Ok([output, &[]])
    }
}

/// Copies `part` of the `elements` of `shard` into `chunk`.
fn cut(elements: &[u8], shard: &Area, mut part: Area, chunk: &mut Vec<u8>) {
    let size = elements.len() / shard.len();
    let row_bytes = size
        * part
            .extents
            .last_mut()
            .map_or(1, |last| std::mem::replace(last, 1));
    chunk.clear();
    for row in 0..part.len() {
        let first = Area {
            first: part.index(row),
            extents: Vec::new(),
        }
        .position_within(shard);
        chunk.extend_from_slice(&elements[first * size..][..row_bytes]);
    }
}
