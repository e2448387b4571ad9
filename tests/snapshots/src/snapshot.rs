//! The text of a snapshot, and its file.

use crate::recorder::Recorder;
use goldenfile::Mint;
use std::io::Write;

pub(crate) const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/expected");

pub(crate) fn file_name(name: &str) -> String {
    format!("{name}.txt")
}

/// Fails with a diff unless the one kernel that `launch` launches is as the file `name` has it.
pub(crate) fn compare(name: &str, launch: fn(&Recorder) -> kokkos::Result<()>) {
    let recorder = Recorder::new().unwrap();
    launch(&recorder).unwrap();
    let listing = recorder.finish().unwrap();
    let text = format!(
        "==== IR ====\n{}\n\n==== CUDA ====\n{}\n",
        listing.ir.trim(),
        without_places(&listing.cuda).trim()
    );
    assert!(!text.contains(".rs"), "a path is left in:\n{text}");
    // The mint compares its files with those in the folder when it is dropped.
    let mut mint = Mint::new(FOLDER);
    let mut file = mint.new_goldenfile(file_name(name)).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

/// Drops the comments that give a file or a line, which would change whenever a test is moved.
fn without_places(cuda: &str) -> String {
    let mut kept = String::new();
    for line in cuda.lines() {
        let comment = line.trim_start().strip_prefix("// ");
        let is_place =
            comment.is_some_and(|text| text.starts_with("line ") || text.contains(".rs:"));
        if !is_place {
            kept.push_str(line);
            kept.push('\n');
        }
    }
    kept
}
