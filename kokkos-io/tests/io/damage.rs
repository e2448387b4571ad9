//! Checkpoints that have been damaged on the disk.

use crate::checkpoints::codecs;
use crate::harness::*;
use kokkos::ErrorKind::{InvalidArgument, InvalidData, OutOfMemory};
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Store, Value};
use serde_json::json;
use std::fs;
use std::path::Path;

fn a_missing_or_damaged_chunk_is_named(space: &Space, folder: &Path) -> Outcome {
    let (path, mut u) = (folder.join("state"), counting(space, [13, 21]));
    for options in codecs() {
        Checkpoint::new(&path)
            .array("u", &u, &options)?
            .save(space)?
            .wait()?;
        let (chunk, store) = (path.join("u/c/0/0"), Store::open(&path)?);
        let whole = fs::read(&chunk)?;
        let flipped = (0..whole.len())
            .step_by(37)
            .chain([whole.len() - 1])
            .map(|at| {
                let mut bytes = whole.clone();
                bytes[at] ^= 0x10;
                bytes
            });
        for damaged in flipped.chain([
            vec![],
            vec![0; 4],
            whole[..whole.len() / 2].into(),
            vec![0; whole.len()],
        ]) {
            fs::write(&chunk, damaged)?;
            assert_error(
                store
                    .read_region(space, "u", [1, 1], &mut *u.slice_mut((..1, ..1))?)?
                    .wait(),
                InvalidData,
                &["u/c/0/0", "damaged"],
            );
        }
        fs::remove_file(&chunk)?;
        assert_error(
            Store::open(path.join("u"))?.load::<u32, 2>(space, ""),
            InvalidData,
            &["u/c/0/0", "missing"],
        );
        assert_error(u.to_vec(), InvalidData, &["u/c/0/0"]);
        fs::write(&chunk, whole)?;
        store.read(space, "u", &mut u)?;
        assert_eq!(u.to_vec()?, Vec::from_iter(0..13 * 21));
    }
    Ok(())
}

fn absurd_metadata_is_a_quick_error(space: &Space, folder: &Path) -> Outcome {
    let path = folder.join("state");
    Checkpoint::new(&path)
        .array("u", &counting(space, [4, 4]), &ArrayOptions::new())?
        .save(space)?
        .wait()?;
    let file = path.join("u/zarr.json");
    let original: Value = serde_json::from_slice(&fs::read(&file)?)?;
    let load_with = |is_ours: bool, pointer: &str, value: Value| {
        let mut node = original.clone();
        *node.pointer_mut(pointer).unwrap() = value;
        node["attributes"] = if is_ours {
            node["attributes"].take()
        } else {
            json!({})
        };
        fs::write(&file, node.to_string()).unwrap();
        Store::open(&path)?.load::<u32, 2>(space, "u")
    };
    let chunks = "/chunk_grid/configuration/chunk_shape";
    assert_error(
        load_with(true, "/shape", json!([3, 4])),
        InvalidData,
        &["damaged", "[4,4]"],
    );
    assert_error(
        load_with(true, "/attributes/_kokkos/format_version", json!(2)),
        InvalidData,
        &["format 2", "upgrade"],
    );
    assert_error(
        load_with(false, "/shape", json!([1u64 << 40, 1u64 << 40])),
        InvalidData,
        &["shape", "absurd"],
    );
    assert_error(
        load_with(false, "/shape", json!([-1, 4])),
        InvalidData,
        &["shape", "absurd"],
    );
    assert_error(
        load_with(false, "/shape", json!([1 << 25, 1 << 25])),
        OutOfMemory,
        &["`u`", "33554432"],
    );
    assert_error(
        load_with(false, chunks, json!([1 << 25, 1 << 25])),
        InvalidArgument,
        &["budget"],
    );
    assert_error(
        load_with(false, chunks, json!([0, 4])),
        InvalidData,
        &["chunks"],
    );
    assert_error(
        load_with(false, chunks, json!([8, 4])),
        InvalidData,
        &["u/c/0/0", "damaged"],
    );
    assert_error(
        load_with(false, "/codecs/1/name", json!("unheard_of")),
        InvalidData,
        &["unheard_of"],
    );
    assert_error(
        load_with(false, "", json!({"attributes": 3})),
        InvalidData,
        &["Zarr v3"],
    );
    fs::write(&file, "{\"zarr_format\": 3, ")?;
    assert_error(
        Store::open(&path)?.arrays(),
        InvalidData,
        &["u/zarr.json", "not JSON"],
    );
    Ok(())
}

fn a_save_never_removes_what_it_does_not_replace(space: &Space, folder: &Path) -> Outcome {
    let (path, u, options) = (
        folder.join("state"),
        counting(space, [4]),
        ArrayOptions::new(),
    );
    let save = |checkpoint: Checkpoint<'static>, name| {
        checkpoint
            .zeros::<u32>(name, &[2], &options)?
            .save(space)?
            .wait()
    };
    Checkpoint::new(&path)
        .array("g/u", &u, &options)?
        .save(space)?
        .wait()?;
    assert_error(
        save(Checkpoint::new(path.join("g")), "v"),
        InvalidArgument,
        &["within checkpoint", "update"],
    );
    assert_error(
        save(Checkpoint::update(&path), "g"),
        InvalidArgument,
        &["`g` is a group"],
    );
    fs::write(path.join("g/u/notes.txt"), "mine")?;
    assert_error(
        save(Checkpoint::new(&path), "v"),
        InvalidArgument,
        &["notes.txt", "would be lost"],
    );
    assert_eq!(
        Store::open(&path)?.load::<u32, 1>(space, "g/u")?.to_vec()?,
        [0, 1, 2, 3]
    );
    fs::write(path.join("g/u/zarr.json"), "{")?;
    assert_error(
        save(Checkpoint::new(&path), "v"),
        InvalidData,
        &["u/zarr.json", "remove it"],
    );
    assert_eq!(fs::read_to_string(path.join("g/u/notes.txt"))?, "mine");
    Ok(())
}

suite!(
    a_save_never_removes_what_it_does_not_replace,
    a_missing_or_damaged_chunk_is_named,
    absurd_metadata_is_a_quick_error
);
