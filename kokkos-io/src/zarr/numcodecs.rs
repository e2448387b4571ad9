//! The codecs of Python's package numcodecs, as zarrs wants them spelt.

use serde_json::{Value, json};

/// The name of `codec` within numcodecs, or nothing if it is not from there.
fn short_name(codec: &Value) -> &str {
    let name = codec["name"].as_str().unwrap_or_default();
    name.strip_prefix("numcodecs.").unwrap_or_default()
}

/// Whether `codec` turns an array into another, and so comes before the one that makes bytes.
pub(super) fn keeps_numbers(codec: &Value) -> bool {
    codec["name"] == "transpose" || matches!(short_name(codec), "bitround" | "fixedscaleoffset")
}

pub(super) fn makes_bytes_of_numbers(codec: &Value) -> bool {
    matches!(short_name(codec), "pcodec" | "zfpy")
}

/// Respells `codecs`, and those within their shards, for decoding.
///
/// Python leaves out settings that have their defaults, and allows values that zarrs does not. But
/// compressed data describes itself, so any valid settings will do.
pub(super) fn respell(codecs: &mut Value) {
    for codec in codecs.as_array_mut().into_iter().flatten() {
        if let Some(inner) = codec.pointer_mut("/configuration/codecs") {
            respell(inner);
        }
        let has_checksum_first = codec["configuration"]["location"] == "start";
        let (name, configuration) = match short_name(codec) {
            "zstd" => ("zstd", json!({"level": 1, "checksum": false})),
            "gzip" => ("gzip", json!({"level": 1})),
            "zlib" => ("numcodecs.zlib", json!({"level": 1})),
            "bz2" => ("numcodecs.bz2", json!({"level": 1})),
            "blosc" => (
                "blosc",
                json!({"cname": "lz4", "clevel": 1, "shuffle": "noshuffle", "blocksize": 0}),
            ),
            "crc32c" if !has_checksum_first => ("crc32c", json!({})),
            _ => continue,
        };
        *codec = json!({"name": name, "configuration": configuration});
    }
}
