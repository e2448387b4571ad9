//! Stores as other programs write them and as people name them, with no need of Python.

use crate::harness::*;
use kokkos::ErrorKind::{InvalidArgument, InvalidData};
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Limits, Store};
use std::fs;
use std::path::Path;

suite!(
    version_2_is_read_in_any_order_of_axes_and_bytes,
    a_shard_larger_than_the_budget_is_read_with_its_checksums,
    a_bare_nan_is_read_and_kept,
    other_formats_are_named_with_their_cure,
);

fn version_2_is_read_in_any_order_of_axes_and_bytes(space: &Space, folder: &Path) -> Outcome {
    fs::create_dir_all(folder.join("t"))?;
    fs::create_dir_all(folder.join("names"))?;
    let array = r#"{"zarr_format": 2, "shape": [2, 4], "chunks": [2, 2], "dtype": ">i2", "order": "F",
        "compressor": null, "filters": null, "fill_value": null}"#;
    fs::write(folder.join(".zgroup"), r#"{"zarr_format": 2}"#)?;
    fs::write(folder.join("names/.zarray"), array.replace(">i2", "<U5"))?;
    fs::write(folder.join("t/.zarray"), format!("\u{feff}{array}"))?;
    fs::write(
        folder.join("t/.zattrs"),
        r#"{"_ARRAY_DIMENSIONS": ["y", "x"], "least": -Infinity}"#,
    )?;
    fs::write(folder.join("t/0.1"), [0, 1, 0, 2, 0, 3, 1, 0])?;

    let store = Store::open(folder)?;
    assert_eq!(store.arrays()?, ["names", "t"]);
    assert_eq!(store.info("t/")?.axes, ["y", "x"]);
    assert_eq!(store.attributes("./t")?["least"], "-Infinity");
    assert_error(store.info("names"), InvalidData, &["<U5"]);
    let loaded = Store::open(folder.join("t/.zarray"))?.load::<i16, 2>(space, "")?;
    assert_eq!(loaded.to_vec()?, [0, 0, 1, 3, 0, 0, 2, 256]);
    fs::write(folder.join("t/.zarray"), array.replace("\"F\"", "\"f\""))?;
    assert_error(store.info("t"), InvalidData, &["order \"f\""]);
    // It is somebody else's, so no save replaces it.
    assert_error(
        Checkpoint::new(folder).save(space)?.wait(),
        InvalidArgument,
        &["would be lost"],
    );
    Ok(())
}

fn a_shard_larger_than_the_budget_is_read_with_its_checksums(
    space: &Space,
    folder: &Path,
) -> Outcome {
    let path = folder.join("state");
    let u = counting(space, [95, 100]);
    let options = ArrayOptions::new().chunks([10, 10]).shards([100, 100]);
    Checkpoint::new(&path)
        .array("u", &u, &options)?
        .save(space)?;
    let store = Store::open(path.join("zarr.json"))?.limits(Limits::new().memory_bytes(20_000));
    assert_eq!(store.load::<u32, 2>(space, "u")?.to_vec()?, u.to_vec()?);

    let shard = path.join("u/c/0/0");
    let mut bytes = fs::read(&shard)?;
    bytes[1000] ^= 1;
    fs::write(&shard, bytes)?;
    assert_error(
        store.load::<u32, 2>(space, "u"),
        InvalidData,
        &["u/c/0/0", "damaged"],
    );
    fs::remove_file(&shard)?;
    assert_error(
        store.load::<u32, 2>(space, "u"),
        InvalidData,
        &["u/c/0/0", "missing"],
    );
    Ok(())
}

fn a_bare_nan_is_read_and_kept(space: &Space, folder: &Path) -> Outcome {
    let path = folder.join("state");
    let checkpoint = Checkpoint::new(&path).attribute("", "missing", "placeholder")?;
    checkpoint
        .attribute("", "note", r#"a "NaN", \ NaN"#)?
        .save(space)?
        .wait()?;
    let file = path.join("zarr.json");
    fs::write(
        &file,
        fs::read_to_string(&file)?.replace("\"placeholder\"", "NaN"),
    )?;

    Checkpoint::update(&path)
        .attribute("", "word", "NaN")?
        .save(space)?
        .wait()?;
    let attributes = Store::open(&path)?.attributes("")?;
    assert_eq!(attributes["missing"], "NaN");
    assert_eq!(attributes["note"], r#"a "NaN", \ NaN"#);
    let text = fs::read_to_string(&file)?;
    assert!(
        text.contains(r#""missing": NaN"#) && text.contains(r#""word": "NaN""#),
        "{text}"
    );
    Ok(())
}

fn other_formats_are_named_with_their_cure(_: &Space, folder: &Path) -> Outcome {
    let file = folder.join("data");
    let cases: [(&[u8], _); 5] = [
        (b"PK\x03\x04....", ["zip", "unzip it"]),
        (b"\x89HDF\r\n\x1a\n", ["HDF5", "to_zarr"]),
        (b"\x1f\x8b\x08", ["gzip", "unpack it"]),
        (b"\x93NUMPY\x01\x00", ["NumPy", "load_npy"]),
        (b"", ["no folder", "zarr.json"]),
    ];
    for (start, mentions) in cases {
        fs::write(&file, start)?;
        assert_error(Store::open(&file), InvalidData, &mentions);
    }
    Ok(())
}
