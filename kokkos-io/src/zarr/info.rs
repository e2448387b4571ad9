//! The shape, the type and the chunks of a stored array, as its metadata gives them.

use super::metadata::Node;
use crate::size::checked_product;
use serde_json::Value;

/// The size of the largest element, and of a chunk's entry in the index of a shard.
const LARGEST_ITEM_BYTES: usize = 16;

/// What a stored array is.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("field");
/// use kokkos_io::{ArrayOptions, Checkpoint, Store};
///
/// let options = ArrayOptions::new().chunks([20]);
/// Checkpoint::new(&path).zeros::<f32>("u", &[60], &options)?.save(&space)?.wait()?;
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
    /// The name of each axis, which is empty if it has none.
    pub axes: Vec<String>,
    /// The extents of a chunk.
    pub chunks: Vec<usize>,
    /// The extents of a shard, if it has them.
    pub shards: Option<Vec<usize>>,
}

/// The extents in `value`. The error calls them `what`.
///
/// They are refused if no memory could hold so many elements. Later arithmetic on sizes relies on
/// that.
fn parse_extents(what: &str, value: &Value) -> Result<Vec<usize>, String> {
    match serde_json::from_value::<Vec<usize>>(value.clone()) {
        Ok(extents) if checked_product(&extents, LARGEST_ITEM_BYTES).is_some() => Ok(extents),
        _ => Err(format!("its {what} of {value} is absurd")),
    }
}

/// The extents of a chunk in `owner`, which is the grid or the sharding codec of an array of
/// `shape`.
fn parse_chunk_shape(owner: &Value, shape: &[usize]) -> Result<Vec<usize>, String> {
    let chunks = parse_extents("chunk shape", &owner["configuration"]["chunk_shape"])?;
    if chunks.len() != shape.len() || chunks.contains(&0) {
        return Err(format!(
            "its chunks of {chunks:?} do not suit its shape of {shape:?}"
        ));
    }
    Ok(chunks)
}

/// The extents of the chunks within a shard, if `codecs` make shards of an array of `shape`.
fn chunks_in_shard(codecs: &Value, shape: &[usize]) -> Result<Option<Vec<usize>>, String> {
    // `axes[k]` is the array's axis that the next codec sees as its axis `k`.
    let mut axes = Vec::from_iter(0..shape.len());
    for codec in codecs.as_array().into_iter().flatten() {
        if codec["name"] == "transpose" {
            let order = &codec["configuration"]["order"];
            let axis = |k: usize| axes.get(order[k].as_u64()? as usize).copied();
            // zarrs explains an order that makes no sense.
            axes = (0..shape.len()).map(|k| axis(k).unwrap_or(k)).collect();
        } else if codec["name"] == "sharding_indexed" {
            let mut chunks = vec![1; shape.len()];
            for (&axis, extent) in axes.iter().zip(parse_chunk_shape(codec, shape)?) {
                chunks[axis] = extent;
            }
            return Ok(Some(chunks));
        }
    }
    Ok(None)
}

impl ArrayInfo {
    /// Reads it from the metadata of an array, or says what is wrong with that.
    pub(super) fn of(Node(node): &Node) -> Result<Self, String> {
        let grid = &node["chunk_grid"];
        if grid["name"] != "regular" {
            return Err(format!(
                "its chunk grid is {}, and only a regular one is supported",
                grid["name"]
            ));
        }
        let shape = parse_extents("shape", &node["shape"])?;

        // The grid is that of the files. With sharding those are shards, and the codec has the
        // chunks.
        let chunks;
        let shards;
        if let Some(inner) = chunks_in_shard(&node["codecs"], &shape)? {
            chunks = inner;
            shards = Some(parse_chunk_shape(grid, &shape)?);
        } else {
            chunks = parse_chunk_shape(grid, &shape)?;
            shards = None;
        }

        // A data type is either a name, or an object that has one.
        let data_type = &node["data_type"];
        let Some(dtype) = data_type.as_str().or(data_type["name"].as_str()) else {
            return Err("it has no data type".into());
        };
        let name = |axis: usize| {
            node["dimension_names"][axis]
                .as_str()
                .unwrap_or_default()
                .into()
        };
        Ok(Self {
            axes: (0..shape.len()).map(name).collect(),
            shape,
            dtype: dtype.into(),
            chunks,
            shards,
        })
    }

    /// The extents of what one file holds.
    pub(super) fn grid(&self) -> &[usize] {
        self.shards.as_ref().unwrap_or(&self.chunks)
    }
}
