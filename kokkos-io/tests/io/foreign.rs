//! Arrays that zarr-python and TensorStore write and read. `foreign.py` is their side.

use crate::checkpoints::codecs;
use crate::harness::*;
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Store};
use std::path::Path;
use std::process::Command;

fn python(task: &str, folder: &Path) {
    assert_succeeds(
        Command::new("python3")
            .args(["-c", include_str!("foreign.py"), task])
            .arg(folder),
    );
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
