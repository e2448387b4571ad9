//! An array on the disk, file by file. With sharding, a chunk here is a whole shard.

use super::durable::Unsynced;
use super::encoder::Encoder;
use super::grid::Area;
use super::info::ArrayInfo;
use super::metadata::Node;
use crate::failure::{cannot, damaged};
use kokkos::{Error, Result};
use std::borrow::Cow;
use std::fmt::Display;
use std::io::ErrorKind::NotFound;
use std::num::NonZeroU64;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use zarrs::array::{ArrayBytes, ArrayMetadata, ArraySubset, ArrayToBytesCodecTraits, CodecOptions};
use zarrs::filesystem::FilesystemStore;

/// The index of a shard has an offset and a size for each chunk, of 8 bytes each.
const INDEX_ENTRY_BYTES: usize = 16;

pub(super) struct Array {
    pub(super) info: ArrayInfo,
    /// It is 0 for a type of no fixed size, such as strings, which no view can hold.
    pub(super) element_size: usize,
    folder: PathBuf,
    /// Whether it is part of a checkpoint, and so must have all its chunks.
    is_ours: bool,
    zstd_level: Option<i32>,
    /// The same array as zarrs sees it. That names the files of the chunks, and decodes them.
    zarrs: zarrs::array::Array<FilesystemStore>,
}

/// Calls zarrs, which may panic at data that nobody foresaw, and turns any failure into its reason.
fn guarded<T, E: Display>(call: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(outcome) => outcome.map_err(|error| error.to_string()),
        Err(_) => Err("its codec panicked".into()),
    }
}

/// Has zarrs verify checksums, and use one thread. We run many chunks at once, within our own
/// budget.
fn codec_options() -> CodecOptions {
    CodecOptions::default()
        .with_concurrent_target(1)
        .with_validate_checksums(true)
}

fn to_u64s(values: &[usize]) -> Vec<u64> {
    values.iter().map(|&value| value as u64).collect()
}

fn open_with_zarrs(
    folder: &Path,
    node: &Node,
) -> Result<zarrs::array::Array<FilesystemStore>, String> {
    let store = Arc::new(guarded(|| FilesystemStore::new(folder))?);
    let metadata = ArrayMetadata::V3(guarded(|| serde_json::from_value(node.0.clone()))?);
    guarded(|| zarrs::array::Array::new_with_metadata(store, "/", metadata))
}

impl Array {
    /// Opens the array in `folder`, whose metadata is `node`.
    pub(super) fn open(folder: &Path, node: &Node) -> Result<Self> {
        let info = ArrayInfo::of(node).map_err(damaged)?;
        let zarrs = open_with_zarrs(folder, node).map_err(damaged)?;
        Ok(Self {
            info,
            element_size: zarrs.data_type().fixed_size().unwrap_or(0),
            folder: folder.into(),
            is_ours: node.is_ours(),
            zstd_level: node.zstd_level(),
            zarrs,
        })
    }

    /// The extents of what one file holds.
    pub(super) fn grid(&self) -> &[usize] {
        self.info.grid()
    }

    /// The size of the elements that one file holds.
    pub(super) fn chunk_bytes(&self) -> usize {
        self.grid().iter().product::<usize>() * self.element_size
    }

    /// The size of a shard's index.
    fn index_bytes(&self) -> usize {
        let mut entries = 1;
        for (shard, &chunk) in self.grid().iter().zip(&self.info.chunks) {
            entries *= shard.div_ceil(chunk);
        }
        entries * INDEX_ENTRY_BYTES
    }

    /// The memory that encoding or decoding a whole file needs, without the codecs' copies.
    pub(super) fn working_bytes(&self) -> usize {
        match self.info.shards {
            Some(_) => self.chunk_bytes().saturating_add(self.index_bytes()),
            None => self.chunk_bytes(),
        }
    }

    /// The memory that reading only `wanted` out of each file needs, if that is the better way.
    ///
    /// It is, when it takes less than half as much. But zarrs skips checksums when it reads a part,
    /// so our own arrays are always read in whole files.
    pub(super) fn working_bytes_in_part(&self, wanted: &Area) -> Option<usize> {
        if self.is_ours {
            return None;
        }
        let mut part_len = 1;
        for (&wanted, &shard) in wanted.extents.iter().zip(self.grid()) {
            part_len *= wanted.min(shard);
        }
        // Beside the part, zarrs has the shard's index, and the one chunk that it is decoding.
        let chunk_len: usize = self.info.chunks.iter().product();
        let element_bytes = (part_len + chunk_len).saturating_mul(self.element_size);
        let bytes = element_bytes.saturating_add(self.index_bytes());
        if bytes < self.working_bytes() / 2 {
            Some(bytes)
        } else {
            None
        }
    }

    /// The file of the chunk at `index`.
    fn path(&self, index: &[usize]) -> PathBuf {
        let key = self.zarrs.chunk_key(&to_u64s(index));
        self.folder.join(key.as_str())
    }

    fn damaged_chunk(&self, index: &[usize], why: &str) -> Error {
        damaged(format!(
            "chunk {} is damaged: {why}",
            self.path(index).display()
        ))
    }

    /// The bytes in `decoded`, unless they are not those of `len` elements.
    ///
    /// Unsafe code copies out of the result, and relies on this check of its size.
    fn checked_bytes(&self, decoded: ArrayBytes<'_>, len: usize) -> Result<Vec<u8>, String> {
        let bytes = guarded(|| decoded.into_fixed())?;
        let expected = len * self.element_size;
        if bytes.len() != expected {
            return Err(format!("it holds {} bytes, not {expected}", bytes.len()));
        }
        Ok(bytes.into_owned())
    }

    /// The contents of the file of the chunk at `index`, or `None` if it is absent and may be so.
    fn read_file(&self, index: &[usize]) -> Result<Option<Vec<u8>>> {
        let path = self.path(index);
        let contents = match std::fs::metadata(&path) {
            // No codec makes data 16 times larger. Such a file is not read, as it could exhaust
            // memory.
            Ok(found) if found.len() / 16 > self.working_bytes() as u64 + (1 << 16) => {
                let why = format!("its file has {} bytes", found.len());
                return Err(self.damaged_chunk(index, &why));
            }
            Ok(_) => std::fs::read(&path),
            Err(error) => Err(error),
        };
        match contents {
            Ok(contents) => Ok(Some(contents)),
            Err(error) if error.kind() != NotFound => Err(cannot("read chunk", &path)(error)),
            // A save writes every chunk. Other writers leave out those that have only the fill
            // value.
            Err(_) if self.is_ours => Err(damaged(format!("chunk {} is missing", path.display()))),
            Err(_) => Ok(None),
        }
    }

    fn decode(&self, encoded: Vec<u8>) -> Result<ArrayBytes<'static>, String> {
        // No extent of a chunk is 0, so this leaves none out.
        let shape = Vec::from_iter(to_u64s(self.grid()).into_iter().filter_map(NonZeroU64::new));
        guarded(|| {
            self.zarrs.codecs().decode(
                Cow::Owned(encoded),
                &shape,
                self.zarrs.data_type(),
                self.zarrs.fill_value(),
                &codec_options(),
            )
        })
    }

    /// The elements of the chunk at `index`, in row-major order.
    pub(super) fn read(&self, index: &[usize]) -> Result<Vec<u8>> {
        let len = self.grid().iter().product();
        let decoded = match self.read_file(index)? {
            Some(encoded) => self.decode(encoded),
            None => {
                let fill_value = self.zarrs.fill_value().as_ne_bytes();
                Ok(ArrayBytes::new_flen(fill_value.repeat(len)))
            }
        };
        decoded
            .and_then(|decoded| self.checked_bytes(decoded, len))
            .map_err(|why| self.damaged_chunk(index, &why))
    }

    /// The elements of `part`, which lies in the chunk at `index`, in row-major order.
    pub(super) fn read_part(&self, index: &[usize], part: &Area) -> Result<Vec<u8>> {
        self.decode_part(part)
            .map_err(|why| self.damaged_chunk(index, &why))
    }

    fn decode_part(&self, part: &Area) -> Result<Vec<u8>, String> {
        let first = to_u64s(&part.first);
        let extents = to_u64s(&part.extents);
        let subset = guarded(|| ArraySubset::new_with_start_shape(first, extents))?;
        let decoded = guarded(|| {
            self.zarrs
                .retrieve_array_subset_opt::<ArrayBytes<'_>>(&subset, &codec_options())
        })?;
        self.checked_bytes(decoded, part.len())
    }

    /// Writes `elements` as the chunk at `index`. The array must have the codecs that a save gives
    /// it.
    pub(super) fn write(
        &self,
        index: &[usize],
        elements: &[u8],
        encoder: &mut Encoder,
        unsynced: &mut Unsynced,
    ) -> Result<()> {
        let path = self.path(index);
        let parts = encoder
            .encode(&self.info, self.zstd_level, elements)
            .map_err(cannot("compress", &path))?;
        unsynced.write(&self.folder, path, &parts)
    }
}
