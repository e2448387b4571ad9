//! The `zarr.json` of a group or an array, and the mark that makes it a checkpoint's.
//!
//! The mark is the attribute `_kokkos`, an object with these fields:
//!
//! | Field | In | Purpose |
//! |---|---|---|
//! | `format_version` | Every node | A newer format is refused, and not misread |
//! | `id` | The root | It tells one save from another |
//! | `name` | Other nodes, unless they are old | A node that was copied or moved is noticed |
//! | `shape`, `data_type` | Arrays | Damage to the fields that they repeat is noticed |

use super::durable::Unsynced;
use super::{ArrayOptions, python_json};
use crate::dtype::Dtype;
use crate::failure::{cannot, damaged, invalid};
use kokkos::Result;
use serde_json::{Map, Value, json};
use std::hash::{BuildHasher, RandomState};
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::time::SystemTime;

pub(super) const FILE_NAME: &str = "zarr.json";
/// The attribute that every node of a checkpoint has.
pub(super) const MARK: &str = "_kokkos";
const FORMAT_VERSION: u64 = 1;
/// The most metadata that one node may have. A larger file is neither written nor read.
const MAX_BYTES: usize = 256 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const ENDIAN: &str = if cfg!(target_endian = "big") {
    "big"
} else {
    "little"
};

/// The metadata of an array or a group. Indexing it with a missing key gives null.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Node(pub(super) Value);

/// The text of the metadata in `folder`, if there is any.
pub(super) fn read_text(folder: &Path) -> Result<Option<Vec<u8>>> {
    read_named(folder, FILE_NAME)
}

/// The text of the file of metadata `name` in `folder`, if there is one.
pub(super) fn read_named(folder: &Path, name: &str) -> Result<Option<Vec<u8>>> {
    let path = folder.join(name);
    let mut text = Vec::new();
    // One byte more shows that the file is too large.
    let limit = MAX_BYTES as u64 + 1;
    let outcome =
        std::fs::File::open(&path).and_then(|file| file.take(limit).read_to_end(&mut text));
    match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(cannot("read", &path)(error)),
        // Some editors start a file with a byte-order mark, which Python passes over too.
        Ok(_) if text.starts_with(BYTE_ORDER_MARK) => {
            Ok(Some(text.split_off(BYTE_ORDER_MARK.len())))
        }
        Ok(_) => Ok(Some(text)),
    }
}

/// The error is the rest of a sentence whose subject is the file, such as "is not JSON".
pub(super) fn parse_json(text: &[u8]) -> Result<Value, String> {
    if text.len() > MAX_BYTES {
        return Err(format!(
            "is larger than the limit of {} MiB",
            MAX_BYTES >> 20
        ));
    }
    python_json::parse(text).map_err(|error| format!("is not JSON: {error}"))
}

/// Whether `codecs` are those of our chunks: bytes in this machine's order, perhaps zstd, and a
/// checksum.
fn are_our_codecs(codecs: &Value) -> bool {
    let Some(list) = codecs.as_array() else {
        return false;
    };
    let names = Vec::from_iter(list.iter().map(|codec| codec["name"].as_str()));
    let has_our_names = matches!(
        names[..],
        [Some("bytes"), Some("crc32c")] | [Some("bytes"), Some("zstd"), Some("crc32c")]
    );
    // Python leaves the order out if an element is one byte.
    let endian = &codecs[0]["configuration"]["endian"];
    has_our_names && (endian == ENDIAN || endian.is_null())
}

/// The codecs of one chunk, with compression if `zstd_level` is given.
fn chunk_codecs(zstd_level: Option<i32>) -> Value {
    let mut codecs = vec![json!({"name": "bytes", "configuration": {"endian": ENDIAN}})];
    if let Some(level) = zstd_level {
        codecs.push(json!({"name": "zstd", "configuration": {"level": level, "checksum": false}}));
    }
    codecs.push(json!({"name": "crc32c"}));
    codecs.into()
}

/// The codecs of a shard, which holds chunks of the extents `chunks`, and then their index.
fn shard_codecs(chunks: &[usize], zstd_level: Option<i32>) -> Value {
    json!([{
        "name": "sharding_indexed",
        "configuration": {
            "chunk_shape": chunks,
            "codecs": chunk_codecs(zstd_level),
            "index_codecs": chunk_codecs(None),
            "index_location": "end",
        },
    }])
}

/// How Zarr spells the zero of `dtype`.
pub(super) fn zero(dtype: &str) -> Value {
    match dtype {
        "bool" => json!(false),
        "complex64" | "complex128" => json!([0.0, 0.0]),
        "float16" | "float32" | "float64" => json!(0.0),
        _ => json!(0),
    }
}

impl Node {
    /// A new group of a checkpoint.
    pub(super) fn group() -> Self {
        Self(json!({
            "zarr_format": 3,
            "node_type": "group",
            "attributes": {MARK: {"format_version": FORMAT_VERSION}},
        }))
    }

    /// A new array of a checkpoint.
    pub(super) fn array(
        dtype: Dtype,
        shape: &[usize],
        axes: &[String],
        options: &ArrayOptions,
    ) -> Result<Self> {
        let (chunks, shards) = options.resolve(shape, dtype.size)?;
        let dtype = dtype.to_string();
        let codecs = match shards {
            Some(_) => shard_codecs(&chunks, options.zstd),
            None => chunk_codecs(options.zstd),
        };
        // Zarr's grid is that of the files, so with sharding its "chunks" are the shards.
        let grid = shards.unwrap_or(&chunks);
        // Metadata has no checksum, so the mark repeats the fields whose damage would pass
        // unnoticed.
        let mark = json!({"format_version": FORMAT_VERSION, "shape": shape, "data_type": dtype});
        Ok(Self(json!({
            "zarr_format": 3,
            "node_type": "array",
            "shape": shape,
            "data_type": dtype,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": grid}},
            "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
            "fill_value": zero(&dtype),
            "dimension_names": axes,
            "codecs": codecs,
            "attributes": {MARK: mark},
        })))
    }

    /// The node in `folder`, if there is one.
    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        match read_text(folder)? {
            Some(text) => Self::parse(&text, folder).map(Some),
            None => Ok(None),
        }
    }

    /// The node that `text`, the metadata in `folder`, describes.
    pub(super) fn parse(text: &[u8], folder: &Path) -> Result<Self> {
        Self::from_text(text)
            .map_err(|why| damaged(format!("{} {why}", folder.join(FILE_NAME).display())))
    }

    /// The error is like that of [`parse_json`].
    fn from_text(text: &[u8]) -> Result<Self, String> {
        let node = Self(parse_json(text)?);
        if node.0["zarr_format"] != 3 || !(node.is_array() || node.0["node_type"] == "group") {
            return Err("does not describe a Zarr v3 array or group".into());
        }
        if node.is_ours() {
            node.check_mark()?;
        }
        Ok(node)
    }

    fn mark(&self) -> &Value {
        &self.0["attributes"][MARK]
    }

    /// Fails unless the mark is of our format, and agrees with the rest of the metadata.
    fn check_mark(&self) -> Result<(), String> {
        let mark = self.mark();
        let found = &mark["format_version"];
        if *found != FORMAT_VERSION {
            return Err(format!(
                "has checkpoint format {found}, but this kokkos-io reads only {FORMAT_VERSION}; \
                 upgrade it"
            ));
        }
        if self.is_untouched() && !self.agrees_with_mark() {
            return Err(format!(
                "is damaged: the array was saved as {} of shape {}",
                mark["data_type"], mark["shape"]
            ));
        }
        Ok(())
    }

    /// Whether it has the shape and the type that its mark repeats. A group has neither.
    fn agrees_with_mark(&self) -> bool {
        let mark = self.mark();
        self.0["shape"] == mark["shape"] && self.0["data_type"] == mark["data_type"]
    }

    /// The level at which the array's chunks are compressed with zstd, if they are.
    pub(super) fn zstd_level(&self) -> Option<i32> {
        // With sharding, the codecs of the chunks are within the first codec.
        let outer = &self.0["codecs"];
        let codecs = outer[0]["configuration"].get("codecs").unwrap_or(outer);
        let zstd = codecs
            .as_array()?
            .iter()
            .find(|codec| codec["name"] == "zstd")?;
        // To zstd, level 0 means its default.
        Some(zstd["configuration"]["level"].as_i64().unwrap_or(0) as i32)
    }

    pub(super) fn is_array(&self) -> bool {
        self.0["node_type"] == "array"
    }

    /// Whether it has the mark.
    pub(super) fn is_ours(&self) -> bool {
        self.mark().is_object()
    }

    /// Whether a save wrote it. The mark is not proof enough, since Python copies it with the other
    /// attributes to the arrays that it derives from ours.
    pub(super) fn is_as_saved(&self) -> bool {
        self.has_our_form() && self.agrees_with_mark()
    }

    /// Whether no other program has written this metadata, so that anything amiss is damage.
    ///
    /// A derived array may have all our codecs, and yet another shape, and no file for a chunk of
    /// zeros. But zarr-python always adds this key, and TensorStore leaves out this separator.
    pub(super) fn is_untouched(&self) -> bool {
        let separator = &self.0["chunk_key_encoding"]["configuration"]["separator"];
        self.has_our_form() && self.0["storage_transformers"].is_null() && separator == "/"
    }

    /// Whether it has the mark, and the files that a save would give it.
    fn has_our_form(&self) -> bool {
        if !self.is_array() {
            return self.is_ours();
        }
        let keys = &self.0["chunk_key_encoding"];
        let has_our_keys = keys["name"] == "default" && keys["configuration"]["separator"] != ".";
        let codecs = &self.0["codecs"];
        let has_our_codecs = if codecs[0]["name"] == "sharding_indexed" && codecs[1].is_null() {
            let shard = &codecs[0]["configuration"];
            are_our_codecs(&shard["codecs"])
                && are_our_codecs(&shard["index_codecs"])
                && shard["index_location"] != "start"
        } else {
            are_our_codecs(codecs)
        };
        self.is_ours() && has_our_keys && has_our_codecs
    }

    /// Records the node's name in its mark, so that a copy which somebody makes is not taken for
    /// it.
    pub(super) fn named(mut self, name: &str) -> Self {
        if !name.is_empty() {
            self.0["attributes"][MARK]["name"] = name.into();
        }
        self
    }

    /// The name that it was saved under. A root has none, and neither have the nodes of older
    /// checkpoints.
    pub(super) fn saved_name(&self) -> Option<&str> {
        self.mark()["name"].as_str()
    }

    /// The id that tells one save from another. It is null unless this is the root of a checkpoint.
    pub(super) fn id(&self) -> &Value {
        &self.mark()["id"]
    }

    /// Gives it a new, random id.
    pub(super) fn renew_id(&mut self) {
        // A `RandomState` has random keys. A child after `fork` shares them, but not the time.
        let id = RandomState::new().hash_one(SystemTime::now());
        self.0["attributes"][MARK]["id"] = format!("{id:016x}").into();
    }

    /// The user's attributes.
    pub(super) fn attributes(&self) -> Map<String, Value> {
        let mut attributes = self.0["attributes"]
            .as_object()
            .cloned()
            .unwrap_or_default();
        // Unlike `remove`, this keeps the order of the others.
        attributes.retain(|key, _| key != MARK);
        attributes
    }

    /// Writes `text`, which describes this node, unless it could not be read back with the same
    /// attributes.
    pub(super) fn write(&self, folder: &Path, text: String) -> Result<()> {
        let text = text + "\n";
        let cure = "save large data as arrays, and only plain values as attributes";
        let read_back =
            Self::from_text(text.as_bytes()).map_err(|why| invalid(format!("it {why}; {cure}")))?;
        if read_back.0["attributes"] != self.0["attributes"] {
            return Err(invalid(format!(
                "its attributes would be read back changed; {cure}"
            )));
        }
        let mut unsynced = Unsynced::default();
        unsynced.write(folder, folder.join(FILE_NAME), &[text.as_bytes()])?;
        unsynced.sync()
    }
}
