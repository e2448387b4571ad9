//! An array on the disk, file by file. With sharding, a chunk here is a whole shard.

use super::durable::Unsynced;
use super::encoder::Encoder;
use super::grid::Area;
use super::info::ArrayInfo;
use super::metadata::Node;
use super::numcodecs;
use crate::failure::{cannot, damaged};
use kokkos::{Error, Result};
use serde_json::Value;
use std::borrow::Cow;
use std::fmt::Display;
use std::io::ErrorKind::NotFound;
use std::num::NonZeroU64;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use zarrs::array::{ArrayBytes, ArrayMetadata, ArraySubset, ArrayToBytesCodecTraits, CodecOptions};
use zarrs::array::{ArrayShardedReadableExt, ArrayShardedReadableExtCache, CodecChain};
use zarrs::filesystem::FilesystemStore;
use zarrs::metadata::v3::MetadataV3;
use zarrs::storage::byte_range::ByteRange;

/// The index of a shard has an offset and a size for each chunk, of 8 bytes each.
const INDEX_ENTRY_BYTES: usize = 16;

pub(super) struct Array {
    pub(super) info: ArrayInfo,
    /// It is 0 for a type of no fixed size, such as strings, which no view can hold.
    pub(super) element_size: usize,
    folder: PathBuf,
    /// Whether a missing chunk is damage.
    has_all_chunks: bool,
    zstd_level: Option<i32>,
    /// Whether its files are shards that are not compressed as a whole.
    ends_in_sharding: bool,
    /// The codecs of the chunks within a shard, if sharding is its only codec.
    part_codecs: Option<CodecChain>,
    /// The indices of the shards that parts have been read from.
    indices: ArrayShardedReadableExtCache,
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
    node: &Value,
) -> Result<zarrs::array::Array<FilesystemStore>, String> {
    let store = Arc::new(guarded(|| FilesystemStore::new(folder))?);
    let metadata = ArrayMetadata::V3(guarded(|| serde_json::from_value(node.clone()))?);
    guarded(|| zarrs::array::Array::new_with_metadata(store, "/", metadata)).map_err(|why| {
        if why.contains("zfp") && !cfg!(feature = "zfp") {
            return format!("{why}; build kokkos-io with the feature `zfp`");
        }
        format!("{why}; save it again with numbers and a usual codec, such as zstd")
    })
}

/// The codecs within the `sharding` codec.
fn codecs_within(sharding: &Value) -> Result<CodecChain, String> {
    let list = sharding["configuration"]["codecs"].clone();
    let list: Vec<MetadataV3> = guarded(|| serde_json::from_value(list))?;
    guarded(|| CodecChain::from_metadata(&list))
}

impl Array {
    /// Opens the array in `folder`, whose metadata is `node`.
    pub(super) fn open(folder: &Path, node: &Node) -> Result<Self> {
        let info = ArrayInfo::of(node).map_err(damaged)?;
        let mut metadata = node.0.clone();
        numcodecs::respell(&mut metadata["codecs"]);
        let zarrs = open_with_zarrs(folder, &metadata).map_err(damaged)?;

        let codecs = metadata["codecs"].as_array().map_or(&[][..], Vec::as_slice);
        let ends_in_sharding = codecs
            .last()
            .is_some_and(|last| last["name"] == "sharding_indexed");
        let part_codecs = match codecs {
            [only] if ends_in_sharding => Some(codecs_within(only).map_err(damaged)?),
            _ => None,
        };
        Ok(Self {
            info,
            element_size: zarrs.data_type().fixed_size().unwrap_or(0),
            folder: folder.into(),
            has_all_chunks: node.is_untouched(),
            zstd_level: node.zstd_level(),
            ends_in_sharding,
            part_codecs,
            indices: guarded(|| Ok::<_, String>(ArrayShardedReadableExtCache::new(&zarrs)))
                .map_err(damaged)?,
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

    /// The memory that reading one of the chunks within a shard needs, if that can be done without
    /// decoding the others.
    pub(super) fn working_bytes_in_part(&self) -> Option<usize> {
        if !self.ends_in_sharding {
            return None;
        }
        let chunk_len: usize = self.info.chunks.iter().product();
        Some((chunk_len * self.element_size).saturating_add(self.index_bytes()))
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

    /// Fails if `encoded_bytes` are too many for something that is decoded into `bytes`. No codec
    /// makes data 16 times larger, and reading so much could exhaust memory.
    fn check_size(encoded_bytes: u64, bytes: usize) -> Result<(), String> {
        if encoded_bytes / 16 > bytes as u64 + (1 << 16) {
            return Err(format!("it has {encoded_bytes} bytes"));
        }
        Ok(())
    }

    /// The contents of the file of the chunk at `index`, or `None` if it is absent.
    fn read_file(&self, index: &[usize]) -> Result<Option<Vec<u8>>> {
        let path = self.path(index);
        if let Ok(found) = path.metadata() {
            Self::check_size(found.len(), self.working_bytes())
                .map_err(|why| self.damaged_chunk(index, &why))?;
        }
        match std::fs::read(&path) {
            Ok(contents) => Ok(Some(contents)),
            Err(error) if error.kind() == NotFound => Ok(None),
            Err(error) => Err(cannot("read chunk", &path)(error)),
        }
    }

    /// The elements that `codecs` have `encoded` in the file at `index`, which are a box of `extents`.
    fn decode(
        &self,
        index: &[usize],
        encoded: Option<Vec<u8>>,
        codecs: &CodecChain,
        extents: &[usize],
    ) -> Result<Vec<u8>> {
        let len = extents.iter().product();
        let fill_value = self.zarrs.fill_value();
        let Some(encoded) = encoded else {
            // A save writes every chunk. Other writers leave out those that have only the fill value.
            if self.has_all_chunks {
                return Err(damaged(format!(
                    "chunk {} is missing; if Python set it to zeros, which removes its file, set any \
                     attribute of the array from Python too",
                    self.path(index).display()
                )));
            }
            return Ok(fill_value.as_ne_bytes().repeat(len));
        };
        // No extent of a chunk is 0, so this leaves none out.
        let shape = Vec::from_iter(to_u64s(extents).into_iter().filter_map(NonZeroU64::new));
        let data_type = self.zarrs.data_type();
        guarded(|| {
            codecs.decode(
                Cow::Owned(encoded),
                &shape,
                data_type,
                fill_value,
                &codec_options(),
            )
        })
        .and_then(|decoded| self.checked_bytes(decoded, len))
        .map_err(|why| self.damaged_chunk(index, &why))
    }

    /// The elements of the chunk at `index`, in row-major order.
    pub(super) fn read(&self, index: &[usize]) -> Result<Vec<u8>> {
        self.decode(
            index,
            self.read_file(index)?,
            &self.zarrs.codecs(),
            self.grid(),
        )
    }

    /// The elements of one of the chunks within a shard, in row-major order. Its `index` counts such
    /// chunks from the start of the array.
    pub(super) fn read_part(&self, index: &[usize]) -> Result<Vec<u8>> {
        let part = Area::of_chunk(index, &self.info.chunks);
        let shard = part.touched(self.grid()).first;
        let Some(codecs) = &self.part_codecs else {
            return self
                .decode_part(&part)
                .map_err(|why| self.damaged_chunk(&shard, &why));
        };
        let encoded = self.encoded_part(&to_u64s(index), part.len());
        let encoded = encoded.map_err(|why| self.damaged_chunk(&shard, &why))?;
        self.decode(&shard, encoded, codecs, &part.extents)
    }

    /// The bytes of a chunk of `len` elements within a shard, or `None` if it is absent.
    fn encoded_part(&self, index: &[u64], len: usize) -> Result<Option<Vec<u8>>, String> {
        let range = guarded(|| self.zarrs.subchunk_byte_range(&self.indices, index))?;
        if let Some(ByteRange::FromStart(_, Some(encoded_bytes))) = range {
            Self::check_size(encoded_bytes, len * self.element_size)?;
        }
        guarded(|| self.zarrs.retrieve_encoded_subchunk(&self.indices, index))
    }

    /// Has zarrs find `part` through any codecs that come before the sharding. It then verifies no
    /// checksum of the elements.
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
