//! An array on the disk, chunk by chunk. With sharding, a chunk here is a whole shard.

use super::durable::Unsynced;
use super::encoder::Encoder;
use super::grid::{Area, checked_product};
use super::metadata::Node;
use crate::failure::{cannot, damaged, invalid};
use kokkos::{Error, ErrorKind, Result};
use serde_json::Value;
use std::borrow::Cow;
use std::fmt::Display;
use std::io::ErrorKind::NotFound;
use std::num::NonZeroU64;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use zarrs::array::{ArrayBytes, ArraySubset, ArrayToBytesCodecTraits, CodecOptions};
use zarrs::filesystem::FilesystemStore;

/// What a stored array is.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("field");
/// use kokkos_io::{ArrayOptions, Checkpoint, Store};
///
/// Checkpoint::new(&path).zeros::<f32>("u", &[60], &ArrayOptions::new().chunks([20]))?.save(&space)?.wait()?;
/// let info = Store::open(&path)?.info("u")?;
/// assert_eq!((info.shape, info.chunks, &*info.dtype), (vec![60], vec![20], "float32"));
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArrayInfo {
    /// Its extents.
    pub shape: Vec<usize>,
    /// Zarr's name for its elements, as in [`Storable::DTYPE`](super::Storable::DTYPE).
    pub dtype: String,
    /// The extents of a chunk.
    pub chunks: Vec<usize>,
    /// The extents of a shard, if it has them.
    pub shards: Option<Vec<usize>>,
}

pub(super) struct Array {
    pub(super) info: ArrayInfo,
    pub(super) element_size: usize,
    folder: PathBuf,
    is_ours: bool,
    zstd: Option<i32>,
    codecs: zarrs::array::Array<FilesystemStore>,
}

/// Calls zarrs, which may panic at data that nobody foresaw.
fn guarded<T, E: Display>(call: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(call))
        .map_err(|_| "its codec panicked")?
        .map_err(|error| error.to_string())
}

fn serially() -> CodecOptions {
    CodecOptions::default()
        .with_concurrent_target(1)
        .with_validate_checksums(true)
}

fn wide(values: &[usize]) -> Vec<u64> {
    values.iter().map(|&value| value as u64).collect()
}

impl ArrayInfo {
    pub(super) fn of(Node(node): &Node) -> Result<Self, String> {
        let extents = |what: &str, value: &Value| {
            let extents = serde_json::from_value::<Vec<usize>>(value.clone()).ok();
            extents
                .filter(|extents| checked_product(extents, 16).is_some())
                .ok_or(format!("its {what} of {value} is absurd"))
        };
        if node["chunk_grid"]["name"] != "regular" {
            return Err(format!(
                "its chunk grid is {}, and only a regular one is supported",
                node["chunk_grid"]["name"]
            ));
        }
        let shape = extents("shape", &node["shape"])?;
        let grid =
            |value: &Value| match extents("chunk shape", &value["configuration"]["chunk_shape"])? {
                chunks if chunks.len() == shape.len() && !chunks.contains(&0) => Ok(chunks),
                chunks => Err(format!(
                    "its chunks of {chunks:?} do not suit its shape of {shape:?}"
                )),
            };
        let mut codecs = node["codecs"].as_array().into_iter().flatten();
        let inner = codecs
            .find(|codec| codec["name"] == "sharding_indexed")
            .map(grid)
            .transpose()?;
        let (outer, dtype) = (grid(&node["chunk_grid"])?, &node["data_type"]);
        let dtype = dtype
            .as_str()
            .or(dtype["name"].as_str())
            .ok_or("it has no data type")?
            .into();
        Ok(Self {
            dtype,
            shards: inner.as_ref().map(|_| outer.clone()),
            chunks: inner.unwrap_or(outer),
            shape,
        })
    }

    /// The extents of what one file holds.
    pub(super) fn grid(&self) -> &[usize] {
        self.shards.as_ref().unwrap_or(&self.chunks)
    }

    /// Fails unless a view of `dtype` can stand for `area` of the array.
    pub(super) fn check(&self, dtype: &str, area: &Area) -> Result<()> {
        let (
            Self {
                shape, dtype: own, ..
            },
            Area { first, extents },
        ) = (self, area);
        if own != dtype {
            return Err(invalid(format!(
                "the array holds {own}, but the view holds {dtype}"
            )));
        } else if !area.lies_within(shape) {
            let message = format!(
                "a view of {extents:?} at {first:?} does not lie within the array's shape of {shape:?}"
            );
            return Err(Error::new(ErrorKind::ShapeMismatch, message));
        }
        Ok(())
    }
}

impl Array {
    /// `node` is that of `folder`.
    pub(super) fn open(folder: &Path, node: &Node) -> Result<Self> {
        let opened = ArrayInfo::of(node).and_then(|info| {
            let store = Arc::new(guarded(|| FilesystemStore::new(folder))?);
            let metadata = guarded(|| serde_json::from_value(node.0.clone()))?;
            let codecs = guarded(|| {
                zarrs::array::Array::new_with_metadata(
                    store,
                    "/",
                    zarrs::array::ArrayMetadata::V3(metadata),
                )
            })?;
            let element_size = codecs.data_type().fixed_size().unwrap_or(0);
            Ok(Self {
                info,
                element_size,
                folder: folder.into(),
                is_ours: node.is_ours(),
                zstd: node.zstd_level(),
                codecs,
            })
        });
        opened.map_err(damaged)
    }

    /// The extents of what one file holds.
    pub(super) fn grid(&self) -> &[usize] {
        self.info.grid()
    }

    pub(super) fn chunk_bytes(&self) -> usize {
        self.grid().iter().product::<usize>() * self.element_size
    }

    /// The size of a shard's index.
    fn index_bytes(&self) -> usize {
        16 * self
            .grid()
            .iter()
            .zip(&self.info.chunks)
            .map(|(shard, chunk)| shard.div_ceil(*chunk))
            .product::<usize>()
    }

    /// The most that encoding or decoding a whole file holds, before copies.
    pub(super) fn working_bytes(&self) -> usize {
        self.chunk_bytes()
            .saturating_add(if self.info.shards.is_some() {
                self.index_bytes()
            } else {
                0
            })
    }

    /// The same for reading only `wanted` of each file, if that is better. zarrs then skips checksums.
    pub(super) fn working_bytes_in_part(&self, wanted: &Area) -> Option<usize> {
        let part: usize = wanted
            .extents
            .iter()
            .zip(self.grid())
            .map(|(wanted, shard)| *wanted.min(shard))
            .product();
        let bytes =
            (part + self.info.chunks.iter().product::<usize>()).saturating_mul(self.element_size);
        Some(bytes.saturating_add(self.index_bytes()))
            .filter(|&bytes| !self.is_ours && bytes < self.working_bytes() / 2)
    }

    fn path(&self, index: &[usize]) -> PathBuf {
        self.folder
            .join(self.codecs.chunk_key(&wide(index)).as_str())
    }

    fn codec_shape(&self) -> Vec<NonZeroU64> {
        wide(self.grid())
            .into_iter()
            .filter_map(NonZeroU64::new)
            .collect()
    }

    fn fixed(
        &self,
        index: &[usize],
        decoded: Result<ArrayBytes<'_>, String>,
        len: usize,
    ) -> Result<Vec<u8>> {
        let bytes = decoded
            .and_then(|decoded| guarded(|| decoded.into_fixed()))
            .and_then(|bytes| {
                let (found, expected) = (bytes.len(), len * self.element_size);
                if found == expected {
                    Ok(bytes.into_owned())
                } else {
                    Err(format!("it holds {found} bytes, not {expected}"))
                }
            });
        bytes.map_err(|why| {
            damaged(format!(
                "chunk {} is damaged: {why}",
                self.path(index).display()
            ))
        })
    }

    /// The elements of the chunk at `index`, in row-major order.
    pub(super) fn read(&self, index: &[usize]) -> Result<Vec<u8>> {
        let (path, array, len) = (self.path(index), &self.codecs, self.grid().iter().product());
        let read = || match std::fs::metadata(&path)?.len() {
            // No codec grows data so much, so the budget need not hold such a file.
            size if size / 16 > self.working_bytes() as u64 + (1 << 16) => {
                Ok(Err(format!("its file has {size} bytes")))
            }
            _ => std::fs::read(&path).map(Ok),
        };
        let encoded = match read() {
            Err(error) if error.kind() == NotFound && self.is_ours => {
                return Err(damaged(format!("chunk {} is missing", path.display())));
            }
            Err(error) if error.kind() == NotFound => {
                return self.fixed(
                    index,
                    Ok(ArrayBytes::new_flen(
                        array.fill_value().as_ne_bytes().repeat(len),
                    )),
                    len,
                );
            }
            encoded => encoded.map_err(cannot("read chunk", &path))?,
        };
        let decode = |bytes| {
            array.codecs().decode(
                Cow::Owned(bytes),
                &self.codec_shape(),
                array.data_type(),
                array.fill_value(),
                &serially(),
            )
        };
        self.fixed(
            index,
            encoded.and_then(|bytes| guarded(|| decode(bytes))),
            len,
        )
    }

    /// The elements of `part`, which lies in the chunk at `index`.
    pub(super) fn read_part(&self, index: &[usize], part: &Area) -> Result<Vec<u8>> {
        let subset =
            guarded(|| ArraySubset::new_with_start_shape(wide(&part.first), wide(&part.extents)));
        let decoded = subset.and_then(|subset| {
            guarded(|| {
                self.codecs
                    .retrieve_array_subset_opt::<ArrayBytes<'_>>(&subset, &serially())
            })
        });
        self.fixed(index, decoded, part.len())
    }

    /// Only for an array of our own.
    pub(super) fn write(
        &self,
        index: &[usize],
        elements: &[u8],
        encoder: &mut Encoder,
        unsynced: &mut Unsynced,
    ) -> Result<()> {
        let path = self.path(index);
        let parts = encoder
            .encode(&self.info, self.zstd, elements)
            .map_err(cannot("compress", &path))?;
        unsynced.write(&self.folder, path, &parts)
    }
}
