//! Arrays that zarr-python and TensorStore write and read. `foreign.py` is their side.

use crate::checkpoints::codecs;
use crate::elements::particles;
use crate::harness::*;
use kokkos::ErrorKind::InvalidData;
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Limits, Store};
use std::path::Path;

fn python(task: &str, folder: &Path) {
    run_python(include_str!("foreign.py"), task, folder);
}

fn field() -> Vec<f64> {
    (0..13 * 21)
        .map(|k| [-0.0, f64::NAN].get(k).copied().unwrap_or(k as f64 / 8.0))
        .collect()
}

#[test]
#[ignore = "needs Python with zarr and tensorstore"]
fn python_reads_what_we_write() -> Outcome {
    let (space, folder, plain) = (
        Threads::with_threads(1)?,
        tempfile::tempdir()?,
        ArrayOptions::new(),
    );
    let u = View::from_slice(&space, "u", [13, 21], &field())?;
    let (flags, z) = (
        View::from_slice(&space, "flags", [2], &[false, true])?,
        View::from_slice(&space, "z", [], &[Complex::new(1.0, -2.0)])?,
    );
    let mut checkpoint = Checkpoint::new(folder.path().join("ours"))
        .array("flags", &flags, &plain)?
        .array("z", &z, &plain)?;
    for (number, options) in codecs().iter().enumerate() {
        checkpoint = checkpoint.array(&format!("fields/u{number}"), &u, options)?;
    }
    checkpoint
        .zeros::<i16>("zeros", &[3], &plain)?
        .attribute("fields", "step", 12)?
        .save(&space)?
        .wait()?;
    python("read", &folder.path().join("ours"));
    Ok(())
}

#[test]
#[ignore = "needs Python with zarr and tensorstore"]
fn we_read_what_python_writes() -> Outcome {
    let (space, folder) = (Threads::with_threads(1)?, tempfile::tempdir()?);
    python("write", folder.path());
    let store = Store::open(folder.path())?;
    assert_eq!(
        (store.arrays()?.len(), &store.attributes("")?["writer"]),
        (12, &"python".into())
    );
    // The last rows were never written, and some of their chunks are missing.
    let expected = Vec::from_iter(
        field()
            .into_iter()
            .enumerate()
            .map(|(k, x)| if k < 7 * 21 { x } else { 9.5 }.to_bits()),
    );
    for name in store.arrays()? {
        let loaded = store.load::<f64, 2>(&space, &name)?.to_vec()?;
        assert!(
            loaded
                .iter()
                .map(|x| x.to_bits())
                .eq(expected.iter().copied()),
            "{name}"
        );
        let mut part = View::<f64, 2>::zeros(&space, "part", [2, 1])?;
        store.read_region(&space, &name, [6, 11], &mut part)?;
        assert_eq!(part.to_vec()?, [137.0 / 8.0, 9.5], "{name}");
    }
    Ok(())
}

#[test]
#[ignore = "needs Python with zarr and tensorstore"]
fn python_sees_an_update_after_it_has_consolidated() -> Outcome {
    let space = Threads::with_threads(1)?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("ours");
    let mut checkpoint = Checkpoint::new(&path);
    for (number, options) in codecs().iter().enumerate() {
        checkpoint = checkpoint.zeros::<u8>(&format!("fields/u{number}"), &[13, 21], options)?;
    }
    checkpoint.save(&space)?.wait()?;
    python("consolidate", folder.path());

    let resized = Checkpoint::update(&path).zeros::<u8>("fields/u0", &[9], &ArrayOptions::new())?;
    resized
        .attribute("fields/u3", "step", 2)?
        .save(&space)?
        .wait()?;
    python("reread", folder.path());
    // The metadata that Python rewrote is still that of a checkpoint.
    Ok(Checkpoint::new(&path).save(&space)?.wait()?)
}

fn counted_floats() -> Vec<f32> {
    (0..13 * 21).map(|k| k as f32).collect()
}

#[test]
#[ignore = "needs Python with zarr, pcodec, zfpy and xarray"]
fn we_read_both_versions_with_the_codecs_of_python() -> Outcome {
    let space = Threads::with_threads(1)?;
    let folder = tempfile::tempdir()?;
    run_python(include_str!("foreign_codecs.py"), "write", folder.path());
    let open = |name: &str| Store::open(folder.path().join(name));
    let mut problems = Vec::new();
    for (group, count) in [("v2", 17), ("v3", 22), ("xarray2", 1), ("xarray3", 1)] {
        let store = open(group)?;
        assert_eq!(store.arrays()?.len(), count, "{group}");
        for name in store.arrays()? {
            match store.load::<f32, 2>(&space, &name) {
                Ok(loaded) => assert_eq!(loaded.to_vec()?, counted_floats(), "{group}/{name}"),
                Err(error) => problems.push(error),
            }
        }
    }
    assert!(problems.is_empty(), "{problems:#?}");
    assert_eq!(open("xarray2")?.info("t")?.axes, ["y", "x"]);
    assert_eq!(open("xarray3")?.info("t")?.axes, ["y", "x"]);
    assert_error(
        open("rare")?.info("lzma"),
        InvalidData,
        &["lzma", "save it again"],
    );
    let zfp = open("rare")?.load::<f32, 2>(&space, "zfp");
    if cfg!(feature = "zfp") {
        assert_eq!(zfp?.to_vec()?, counted_floats());
    } else {
        assert_error(zfp, InvalidData, &["zfpy", "the feature `zfp`"]);
    }

    let tight = open("v3")?.limits(Limits::new().memory_bytes(1000));
    assert_eq!(tight.info("transposed_shards")?.chunks, [2, 5]);
    for name in ["transposed_shards", "sharded_Zstd"] {
        assert_eq!(
            tight.load::<f32, 2>(&space, name)?.to_vec()?,
            counted_floats()
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs Python with zarr and xarray"]
fn python_opens_ours_in_xarray_and_we_read_what_it_derives() -> Outcome {
    let space = Threads::with_threads(1)?;
    let folder = tempfile::tempdir()?;
    let t = View::from_slice(&space, "t", [13, 21], &counted_floats())?;
    let x = View::from_slice(
        &space,
        "x",
        [21],
        &Vec::from_iter((0..21).map(|k| 0.5 * k as f64)),
    )?;
    let particles = View::from_slice(&space, "particles", [5], &particles(5))?;
    Checkpoint::new(folder.path().join("ours"))
        .attribute("", "step", 7)?
        .array(
            "t",
            &t,
            &ArrayOptions::new().axes(["y", "x"]).chunks([4, 21]),
        )?
        .array("x", &x, &ArrayOptions::new().axes(["x"]))?
        .array("plain", &t, &ArrayOptions::new())?
        .array(
            "particles",
            &particles,
            &ArrayOptions::new().axes(["particle"]),
        )?
        .save(&space)?
        .wait()?;
    run_python(include_str!("foreign_codecs.py"), "derive", folder.path());

    let cut = Store::open(folder.path().join("cut"))?.load::<f32, 2>(&space, "t")?;
    assert_eq!(
        (cut.extents(), cut.get([3, 20])?, cut.get([4, 0])?),
        ([8, 21], 0.0, 84.0)
    );
    let edited = Store::open(folder.path().join("ours"))?.load::<f32, 2>(&space, "plain")?;
    assert_eq!(edited.to_vec()?, [0.0; 13 * 21]);
    let wider = Store::open(folder.path().join("wider"))?.load::<f64, 2>(&space, "")?;
    assert_eq!(wider.get([12, 20])?, 272.0);
    Ok(())
}
