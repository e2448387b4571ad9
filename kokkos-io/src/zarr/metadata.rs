//! The `zarr.json` of a group or an array, and the mark that makes it a checkpoint's.

use super::ArrayOptions;
use super::durable::Unsynced;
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
const MAX_BYTES: usize = 256 << 20;
const ENDIAN: &str = if cfg!(target_endian = "big") {
    "big"
} else {
    "little"
};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Node(pub(super) Value);

/// The text of the metadata in `folder`, if there is any.
pub(super) fn read_text(folder: &Path) -> Result<Option<Vec<u8>>> {
    let path = folder.join(FILE_NAME);
    let mut text = Vec::new();
    // One byte more shows that the file is too large.
    match std::fs::File::open(&path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut text))
    {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(cannot("read", &path)(error)),
        Ok(_) => Ok(Some(text)),
    }
}

/// Whether `codecs` are those of our chunks: bytes in this machine's order, perhaps zstd, and a checksum.
fn are_our_codecs(codecs: &Value) -> bool {
    let names = Vec::from_iter(
        codecs
            .as_array()
            .into_iter()
            .flatten()
            .map(|codec| codec["name"].as_str()),
    );
    // Python leaves the order out if an element is one byte.
    let endian = &codecs[0]["configuration"]["endian"];
    matches!(
        names[..],
        [Some("bytes"), Some("crc32c")] | [Some("bytes"), Some("zstd"), Some("crc32c")]
    ) && (endian == ENDIAN || endian.is_null())
}

impl Node {
    pub(super) fn group() -> Self {
        Self(
            json!({"zarr_format": 3, "node_type": "group", "attributes": {MARK: {"format_version": FORMAT_VERSION}}}),
        )
    }

    pub(super) fn array(
        dtype: &str,
        size: usize,
        shape: &[usize],
        options: &ArrayOptions,
    ) -> Result<Self> {
        let (chunks, shards) = options.resolve(shape, size)?;
        let (bytes, checksum) = (
            json!({"name": "bytes", "configuration": {"endian": ENDIAN}}),
            json!({"name": "crc32c"}),
        );
        let zstd = options.zstd.map(
            |level| json!({"name": "zstd", "configuration": {"level": level, "checksum": false}}),
        );
        let mut codecs = Value::from_iter(
            [Some(bytes.clone()), zstd, Some(checksum.clone())]
                .into_iter()
                .flatten(),
        );
        if shards.is_some() {
            let sharding = json!({"chunk_shape": chunks, "codecs": codecs, "index_codecs": [bytes, checksum], "index_location": "end"});
            codecs = json!([{"name": "sharding_indexed", "configuration": sharding}]);
        }
        let zero = match dtype {
            "bool" => json!(false),
            "complex64" | "complex128" => json!([0.0, 0.0]),
            "float32" | "float64" => json!(0.0),
            _ => json!(0),
        };
        Ok(Self(json!({
            "zarr_format": 3,
            "node_type": "array",
            "shape": shape,
            "data_type": dtype,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": shards.unwrap_or(&chunks)}},
            "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
            "fill_value": zero,
            "codecs": codecs,
            // Metadata has no checksum, so what would pass unnoticed is said twice.
            "attributes": {MARK: {"format_version": FORMAT_VERSION, "shape": shape, "data_type": dtype}},
        })))
    }

    /// The node in `folder`, if there is one.
    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        read_text(folder)?
            .map(|text| Self::parse(&text, folder))
            .transpose()
    }

    /// The node that `text`, the metadata in `folder`, describes.
    pub(super) fn parse(text: &[u8], folder: &Path) -> Result<Self> {
        Self::from_text(text)
            .map_err(|why| damaged(format!("{} {why}", folder.join(FILE_NAME).display())))
    }

    fn from_text(text: &[u8]) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err(format!(
                "is larger than the limit of {} MiB",
                MAX_BYTES >> 20
            ));
        }
        let value =
            serde_json::from_slice(text).map_err(|error| format!("is not JSON: {error}"))?;
        Self(value).checked()
    }

    fn checked(self) -> Result<Self, String> {
        let mark = &self.0["attributes"][MARK];
        if self.0["zarr_format"] != 3 || !(self.is_array() || self.0["node_type"] == "group") {
            Err("does not describe a Zarr v3 array or group".into())
        } else if self.is_ours() && mark["format_version"] != FORMAT_VERSION {
            let found = &mark["format_version"];
            Err(format!(
                "has checkpoint format {found}, but this kokkos-io reads only {FORMAT_VERSION}; upgrade it"
            ))
        } else if self.is_ours()
            && ["shape", "data_type"]
                .iter()
                .any(|key| self.0[key] != mark[key])
        {
            Err(format!(
                "is damaged: the array was saved as {} of shape {}",
                mark["data_type"], mark["shape"]
            ))
        } else {
            Ok(self)
        }
    }

    pub(super) fn zstd_level(&self) -> Option<i32> {
        let outer = &self.0["codecs"];
        let codecs = outer[0]["configuration"]
            .get("codecs")
            .unwrap_or(outer)
            .as_array()?;
        let zstd = codecs.iter().find(|codec| codec["name"] == "zstd")?;
        Some(zstd["configuration"]["level"].as_i64().unwrap_or(0) as i32)
    }

    pub(super) fn is_array(&self) -> bool {
        self.0["node_type"] == "array"
    }

    pub(super) fn is_ours(&self) -> bool {
        self.0["attributes"][MARK].is_object()
    }

    /// Whether a save wrote it. The mark is not proof enough, since Python copies it with the other attributes
    /// to the arrays that it derives from ours.
    pub(super) fn is_as_saved(&self) -> bool {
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

    /// Records the node's name in its mark, so that a copy which somebody makes is not taken for it.
    pub(super) fn named(mut self, name: &str) -> Self {
        if !name.is_empty() {
            self.0["attributes"][MARK]["name"] = name.into();
        }
        self
    }

    /// The name that it was saved under. A root has none, and neither have the nodes of older checkpoints.
    pub(super) fn saved_name(&self) -> Option<&str> {
        self.0["attributes"][MARK]["name"].as_str()
    }

    /// What tells one save from another, in a root.
    pub(super) fn id(&self) -> &Value {
        &self.0["attributes"][MARK]["id"]
    }

    pub(super) fn renew_id(&mut self) {
        self.0["attributes"][MARK]["id"] =
            format!("{:016x}", RandomState::new().hash_one(SystemTime::now())).into();
    }

    /// The user's attributes.
    pub(super) fn attributes(&self) -> Map<String, Value> {
        let mut attributes = self.0["attributes"]
            .as_object()
            .cloned()
            .unwrap_or_default();
        attributes.retain(|key, _| key != MARK);
        attributes
    }

    /// Writes `text`, which describes this node, unless it could not be read back with the same attributes.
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
