//! Changing a `zarr.json` that Python may have added to.
//!
//! What is not changed is kept as text, since parsing would round an integer of more than 64 bits.
//! And consolidated metadata, a group's copy of all its members' metadata, is removed before it
//! goes stale. Python then reads the members themselves.

use super::durable::Unsynced;
use super::metadata::{FILE_NAME, MARK, Node, read_text};
use crate::access;
use crate::failure::{cannot, invalid};
use crate::file::sync_parent;
use kokkos::Result;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::path::Path;

const CONSOLIDATED: &str = "consolidated_metadata";

/// A JSON object whose values are not parsed.
type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// The fields of the object that `fields` has at `key`, or none if it has no object there.
fn inner<'a>(fields: &Fields<'a>, key: &str) -> Fields<'a> {
    fields
        .get(key)
        .and_then(|object| serde_json::from_str(object.get()).ok())
        .unwrap_or_default()
}

/// The text of `node`, which was read from `old_text`, and whose mark and `changed` attributes have
/// been set.
pub(super) fn updated_text(
    old_text: &[u8],
    node: &Node,
    changed: &Map<String, Value>,
) -> serde_json::Result<String> {
    let mut fields: Fields<'_> = serde_json::from_slice(old_text)?;
    let old_attributes = inner(&fields, "attributes");
    // The attributes are laid out by hand, since `Fields` would sort them. The indents are those
    // that pretty printing gives to an object within an object.
    let mut lines = Vec::new();
    for (key, value) in node.0["attributes"].as_object().into_iter().flatten() {
        let text = match old_attributes.get(key) {
            Some(old) if key != MARK && !changed.contains_key(key) => old.get().to_owned(),
            _ => format!("{value:#}").replace('\n', "\n    "),
        };
        lines.push(format!("    {}: {text}", serde_json::to_string(key)?));
    }
    let attributes = RawValue::from_string(format!("{{\n{}\n  }}", lines.join(",\n")))?;
    fields.insert("attributes".into(), &attributes);
    fields.remove(CONSOLIDATED);
    serde_json::to_string_pretty(&fields)
}

/// Removes the consolidated metadata of the Zarr groups around `checkpoint` that describes it.
/// Their new metadata is first written to the folder `scratch`.
pub(super) fn unconsolidate_outer_groups(checkpoint: &Path, scratch: &Path) -> Result<()> {
    // For the checkpoint `/data/run/state`, the group `/data/run` knows it as `state`, and `/data`
    // as `run/state`. The search ends at the first folder that is no Zarr node.
    let mut member = Vec::new();
    for (folder, group) in checkpoint.ancestors().zip(checkpoint.ancestors().skip(1)) {
        member.insert(0, folder.file_name().unwrap_or_default().to_string_lossy());
        let Ok(Some(text)) = read_text(group) else {
            break;
        };
        unconsolidate(group, &text, &member.join("/"), scratch).map_err(|error| {
            error.context(format!(
                "the consolidated metadata of {} would go stale",
                group.display()
            ))
        })?;
    }
    Ok(())
}

/// Removes the consolidated metadata from `text`, that of `group`, if it describes `member`.
fn unconsolidate(group: &Path, text: &[u8], member: &str, scratch: &Path) -> Result<()> {
    let Ok(mut fields) = serde_json::from_slice::<Fields<'_>>(text) else {
        // Python also writes NaN, which is not JSON.
        let text = String::from_utf8_lossy(text);
        if text.contains(CONSOLIDATED) && text.contains(&format!("\"{member}\":")) {
            return Err(invalid(format!(
                "its {FILE_NAME} is not JSON; remove `{CONSOLIDATED}` from it"
            )));
        }
        return Ok(());
    };
    let consolidated = inner(&fields, CONSOLIDATED);
    if !inner(&consolidated, "metadata").contains_key(member) {
        return Ok(());
    }
    fields.remove(CONSOLIDATED);
    replace_metadata(group, &fields, scratch)
}

/// Makes `fields` the metadata of `group`, in one step and durably, by way of a file in `scratch`.
fn replace_metadata(group: &Path, fields: &Fields<'_>, scratch: &Path) -> Result<()> {
    // If the metadata is a link, its target is replaced, and the link stays.
    let old = crate::place::resolve(&group.join(FILE_NAME))?;
    let new = scratch.join(FILE_NAME);
    access::check_removable(&old)?;
    let text =
        serde_json::to_vec_pretty(fields).map_err(|error| cannot("write", &old)(error.into()))?;
    let mut unsynced = Unsynced::default();
    unsynced.write(scratch, new.clone(), &[&text])?;
    unsynced.sync()?;
    access::inherit(&old, &new)?;
    std::fs::rename(&new, &old).map_err(cannot("write", &old))?;
    sync_parent(&old)
}
