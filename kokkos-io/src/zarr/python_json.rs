//! Python's JSON, which has the bare words `NaN`, `Infinity` and `-Infinity` among its numbers.

use regex::bytes::{Captures, Regex};
use serde_json::Value;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

const WORDS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// `text`, with each such word made a string that starts with `prefix`.
fn quote_words(text: &[u8], prefix: &str) -> Vec<u8> {
    // Whole strings are matched too, so that the words within them are passed over.
    static STRING_OR_WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s-u)"(?:[^"\\]|\\.)*"|NaN|-?Infinity"#).expect("the pattern is valid")
    });
    let quote = |found: &Captures<'_>| match &found[0] {
        string @ [b'"', ..] => string.to_vec(),
        word => [b"\"", prefix.as_bytes(), word, b"\""].concat(),
    };
    STRING_OR_WORD.replace_all(text, quote).into_owned()
}

/// Parses `text`. The words become strings, which is how Zarr itself spells such numbers.
pub(super) fn parse(text: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(text).or_else(|_| serde_json::from_slice(&quote_words(text, "")))
}

/// Has `edit`, which needs strict JSON, make a new text from `text`. The words stay bare in that.
pub(super) fn edit_as_strict(
    text: &[u8],
    edit: impl FnOnce(&[u8]) -> serde_json::Result<String>,
) -> serde_json::Result<String> {
    // No string of the user's starts with this.
    let prefix = format!("{:016x}", RandomState::new().hash_one(text));
    let mut edited = edit(&quote_words(text, &prefix))?;
    for word in WORDS {
        edited = edited.replace(&format!("\"{prefix}{word}\""), word);
    }
    Ok(edited)
}
