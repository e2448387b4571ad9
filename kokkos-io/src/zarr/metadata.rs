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
const MAX_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Node(pub(super) Value);

/// The parts of a node's name, which has none for the root.
pub(super) fn parts(name: &str) -> Result<Vec<&str>> {
    let trimmed = name.strip_prefix('/').unwrap_or(name);
    let parts = Vec::from_iter(trimmed.split('/').filter(|_| !trimmed.is_empty()));
    let is_bad = |part: &&&str| {
        part.chars().all(|c| c == '.')
            || part.starts_with("__")
            || **part == FILE_NAME
            || part.contains(['\\', '\0'])
    };
    match parts.iter().find(is_bad) {
        Some(part) => Err(invalid(format!(
            "`{name}` cannot name a Zarr node, because of its part {part:?}; use a name like `fields/u`"
        ))),
        None => Ok(parts),
    }
}

impl Node {
    pub(super) fn group() -> Self {
        Self(
            json!({"zarr_format": 3, "node_type": "group", "attributes": {MARK: {"format_version": FORMAT_VERSION}}}),
        )
    }

    pub(super) fn array(dtype: &str, size: usize, shape: &[usize], options: &ArrayOptions) -> Result<Self> {
        let (chunks, shards) = options.resolve(shape, size)?;
        let endian = if cfg!(target_endian = "big") { "big" } else { "little" };
        let (bytes, checksum) =
            (json!({"name": "bytes", "configuration": {"endian": endian}}), json!({"name": "crc32c"}));
        let zstd = options
            .zstd
            .map(|level| json!({"name": "zstd", "configuration": {"level": level, "checksum": false}}));
        let mut codecs =
            Value::from_iter([Some(bytes.clone()), zstd, Some(checksum.clone())].into_iter().flatten());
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
        let (path, mut text) = (folder.join(FILE_NAME), Vec::new());
        match std::fs::File::open(&path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut text)) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            outcome => outcome.map_err(cannot("read", &path))?,
        };
        let node = serde_json::from_slice(&text).map(Self).map_err(|error| format!("is not JSON: {error}"));
        node.and_then(Self::checked).map(Some).map_err(|why| damaged(format!("{} {why}", path.display())))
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
        } else if self.is_ours() && ["shape", "data_type"].iter().any(|key| self.0[key] != mark[key]) {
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
        let codecs = outer[0]["configuration"].get("codecs").unwrap_or(outer).as_array()?;
        let zstd = codecs.iter().find(|codec| codec["name"] == "zstd")?;
        Some(zstd["configuration"]["level"].as_i64().unwrap_or(0) as i32)
    }

    pub(super) fn is_array(&self) -> bool {
        self.0["node_type"] == "array"
    }

    pub(super) fn is_ours(&self) -> bool {
        self.0["attributes"][MARK].is_object()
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
        let mut attributes = self.0["attributes"].as_object().cloned().unwrap_or_default();
        attributes.remove(MARK);
        attributes
    }

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        let mut unsynced = Unsynced::default();
        unsynced.write(folder.join(FILE_NAME), &[format!("{:#}\n", self.0).as_bytes()])?;
        unsynced.sync()
    }
}
