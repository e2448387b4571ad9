//! `fixtures/format-1.zarr`, which the release 93f58d3 wrote. It must never be written again.

use crate::harness::*;
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Store};
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};

macro_rules! fixture_files {
    ($($name:literal,)*) => {
        &[$(($name, include_bytes!(concat!("fixtures/format-1.zarr/", $name))),)*]
    };
}

/// The files are built in, because the tests also run on machines that have no checkout.
const FILES: &[(&str, &[u8])] = fixture_files![
    "zarr.json",
    "empty/zarr.json",
    "fields/zarr.json",
    "fields/cube/zarr.json",
    "fields/cube/c/0/0/0",
    "fields/cube/c/1/0/0",
    "fields/u/zarr.json",
    "fields/u/c/0/0",
    "fields/u/c/1/0",
    "flags/zarr.json",
    "flags/c/0",
    "ids/zarr.json",
    "ids/c/0",
    "z/zarr.json",
    "z/c",
];

/// Copies the fixture into `folder`, and gives its path.
pub(crate) fn unpack(folder: &Path) -> PathBuf {
    let path = folder.join("state");
    for (name, bytes) in FILES {
        let file = path.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, bytes).unwrap();
    }
    path
}

/// Checks everything but the array `ids` and the root's attributes.
fn check_unchanged_parts(space: &Space, store: &Store) -> Outcome {
    assert_eq!(
        store.arrays()?,
        ["empty", "fields/cube", "fields/u", "flags", "ids", "z"]
    );

    let mut expected = Vec::from_iter((0..15).map(|k| f64::from(k) / 8.0));
    expected[..3].copy_from_slice(&[-0.0, f64::NAN, f64::INFINITY]);
    let u = store.load::<f64, 2>(space, "fields/u")?;
    assert_eq!(u.extents(), [3, 5]);
    assert!(
        u.to_vec()?
            .into_iter()
            .map(f64::to_bits)
            .eq(expected.into_iter().map(f64::to_bits))
    );

    let cube = store.load::<i16, 3>(space, "fields/cube")?;
    assert_eq!(cube.extents(), [3, 2, 4]);
    assert_eq!(
        cube.to_vec()?,
        Vec::from_iter((0..24).map(|k| 1000 * k - 9000))
    );
    assert_eq!(store.info("fields/cube")?.chunks, [1, 2, 2]);
    assert_eq!(store.info("fields/cube")?.shards, Some(vec![2, 2, 4]));

    assert_eq!(
        store.load::<bool, 1>(space, "flags")?.to_vec()?,
        [true, false, true]
    );
    assert_eq!(
        store.load::<Complex<f32>, 0>(space, "z")?.get([])?,
        Complex::new(1.5, -2.0)
    );
    assert_eq!(store.load::<f32, 2>(space, "empty")?.extents(), [0, 4]);
    assert_eq!(
        json!(store.attributes("fields")?),
        json!({"note": "température \"θ\""})
    );
    let units = json!({"length": ["m", 1], "offset": null, "seed": u64::MAX});
    assert_eq!(
        json!(store.attributes("fields/u")?),
        json!({"units": units})
    );
    Ok(())
}

fn a_released_checkpoint_loads(space: &Space, folder: &Path) -> Outcome {
    let store = Store::open(unpack(folder))?;
    check_unchanged_parts(space, &store)?;
    assert_eq!(
        store.load::<u64, 1>(space, "ids")?.to_vec()?,
        [0, 1, 2, 3, 4].map(|k| u64::MAX - k)
    );
    assert_eq!(
        json!(store.attributes("")?),
        json!({"step": 7, "time": 0.1 + 0.2})
    );
    Ok(())
}

fn a_released_checkpoint_is_updated_and_replaced(space: &Space, folder: &Path) -> Outcome {
    let path = unpack(folder);
    let part = View::from_slice(space, "part", [3], &[1u64, 2, 3])?;
    Checkpoint::update(&path)
        .region("ids", [1], &part)?
        .attribute("", "step", 8)?
        .save(space)?
        .wait()?;
    let store = Store::open(&path)?;
    check_unchanged_parts(space, &store)?;
    assert_eq!(
        store.load::<u64, 1>(space, "ids")?.to_vec()?,
        [u64::MAX, 1, 2, 3, u64::MAX - 4]
    );
    assert_eq!(
        json!(store.attributes("")?),
        json!({"step": 8, "time": 0.1 + 0.2})
    );

    let path = unpack(&folder.join("other"));
    Checkpoint::new(&path)
        .array("part", &part, &ArrayOptions::new())?
        .save(space)?
        .wait()?;
    let store = Store::open(&path)?;
    assert_eq!(store.arrays()?, ["part"]);
    assert_eq!(store.load::<u64, 1>(space, "part")?.to_vec()?, [1, 2, 3]);
    Ok(())
}

suite!(
    a_released_checkpoint_loads,
    a_released_checkpoint_is_updated_and_replaced
);
