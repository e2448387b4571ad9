//! The metadata of Zarr v2, put into the form of v3. Their chunks differ only in their names.
//!
//! zarrs has such a conversion too, but it fails at an array that it cannot decode, which would keep
//! the others in its group from being listed.

use super::metadata::{MARK, Node, parse_json, read_named, zero};
use super::numcodecs;
use crate::dtype::Dtype;
use crate::failure::damaged;
use kokkos::Result;
use serde_json::{Map, Value, json};
use std::path::Path;

const ARRAY: &str = ".zarray";
const GROUP: &str = ".zgroup";
const ATTRIBUTES: &str = ".zattrs";
/// The last is the consolidated copy of the others, which is not needed.
pub(super) const FILE_NAMES: [&str; 4] = [ARRAY, GROUP, ATTRIBUTES, ".zmetadata"];
/// The attribute in which xarray keeps the names of the axes.
const AXES: &str = "_ARRAY_DIMENSIONS";

/// The object in the file `name` of `folder`, if there is such a file.
fn read_object(folder: &Path, name: &str) -> Result<Option<Map<String, Value>>> {
    let Some(text) = read_named(folder, name)? else {
        return Ok(None);
    };
    let why = match parse_json(&text) {
        Ok(Value::Object(object)) => return Ok(Some(object)),
        Ok(_) => "is no JSON object".into(),
        Err(why) => why,
    };
    Err(damaged(format!("{} {why}", folder.join(name).display())))
}

/// The array or group of Zarr v2 in `folder`, if there is one.
pub(super) fn read(folder: &Path) -> Result<Option<Node>> {
    let mut node = if let Some(array) = read_object(folder, ARRAY)? {
        let array = Value::Object(array);
        if !matches!(array["order"].as_str(), Some("C" | "F")) {
            return Err(damaged(format!(
                "{} has the order {}, which is neither \"C\" nor \"F\"",
                folder.join(ARRAY).display(),
                array["order"]
            )));
        }
        convert_array(&array)
    } else if read_object(folder, GROUP)?.is_some() {
        json!({"zarr_format": 3, "node_type": "group"})
    } else {
        return Ok(None);
    };
    let mut attributes = read_object(folder, ATTRIBUTES)?.unwrap_or_default();
    // No save writes this version, so a mark here was only copied.
    attributes.retain(|key, _| key != MARK);
    if let Some(axes) = attributes.get(AXES) {
        node["dimension_names"] = axes.clone();
    }
    node["attributes"] = attributes.into();
    Ok(Some(Node(node)))
}

fn convert_array(array: &Value) -> Value {
    let numpy_name = array["dtype"].as_str().unwrap_or_default();
    // A type that no view can hold keeps its spelling, for the error of whoever loads it.
    let dtype = match Dtype::from_numpy(numpy_name) {
        Some((dtype, _)) => dtype.to_string(),
        None => array["dtype"].to_string().replace('"', ""),
    };
    let fill_value = match &array["fill_value"] {
        Value::Null => zero(&dtype),
        Value::Number(number) if dtype == "bool" => json!(number.as_u64() != Some(0)),
        given => given.clone(),
    };
    let separator = array["dimension_separator"].as_str().unwrap_or(".");
    json!({
        "zarr_format": 3,
        "node_type": "array",
        "shape": array["shape"],
        "data_type": dtype,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": array["chunks"]}},
        "chunk_key_encoding": {"name": "v2", "configuration": {"separator": separator}},
        "fill_value": fill_value,
        "codecs": codecs(array, numpy_name.starts_with('>')),
    })
}

/// The order of the elements, then the filters, then the compressor.
fn codecs(array: &Value, is_big_endian: bool) -> Vec<Value> {
    let mut codecs = Vec::new();
    let rank = array["shape"].as_array().map_or(0, Vec::len);
    if array["order"] == "F" && rank > 1 {
        let order = Vec::from_iter((0..rank).rev());
        codecs.push(json!({"name": "transpose", "configuration": {"order": order}}));
    }
    let filters = array["filters"].as_array().into_iter().flatten();
    for codec in filters.chain([&array["compressor"]]) {
        if let Some(mut configuration) = codec.as_object().cloned() {
            let id = configuration.remove("id").unwrap_or_default();
            let name = format!("numcodecs.{}", id.as_str().unwrap_or_default());
            codecs.push(json!({"name": name, "configuration": configuration}));
        }
    }
    if !codecs.iter().any(numcodecs::makes_bytes_of_numbers) {
        let endian = if is_big_endian { "big" } else { "little" };
        let position = codecs
            .iter()
            .take_while(|codec| numcodecs::keeps_numbers(codec))
            .count();
        codecs.insert(
            position,
            json!({"name": "bytes", "configuration": {"endian": endian}}),
        );
    }
    codecs
}
