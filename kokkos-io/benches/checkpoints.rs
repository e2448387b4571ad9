//! Durable saves and loads of a smooth field, as `peers/tensorstore_peer.py` does them. The argument is the size in MiB.

mod timing;

use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Store};
use timing::{Outcome, report, size_in_bytes};

const COLUMNS: usize = 8192;

fn main() -> Outcome {
    let (space, rows, folder) = (
        Space::auto()?,
        size_in_bytes()? / 8 / COLUMNS,
        tempfile::tempdir()?,
    );
    let (view, all) = (
        |label| View::<f64, 2>::zeros(&space, label, [rows, COLUMNS]),
        || space.md_range([0..rows, 0..COLUMNS]),
    );
    let (mut field, mut loaded) = (view("field")?, view("loaded")?);
    parallel_for(
        "field",
        all(),
        kernel!(|i, j| field[[i, j]] = ((i * j) % 100_003) as f64 / 64.0),
    )?;
    let chunked = || ArrayOptions::new().chunks([512, 1024]);
    let sharded = ArrayOptions::new()
        .chunks([256, 256])
        .shards([512, 4096])
        .zstd(1);
    for (name, options) in [
        ("raw", chunked()),
        ("zstd", chunked().zstd(1)),
        ("sharded", sharded),
    ] {
        let path = folder.path().join(name);
        report(&format!("save_{name}"), 3, || {
            Ok(Checkpoint::new(&path)
                .array("u", &field, &options)?
                .save(&space)?
                .wait()?)
        })?;
        fill(&space, &mut loaded, -1.0)?;
        report(&format!("load_{name}"), 5, || {
            Ok(Store::open(&path)?.read(&space, "u", &mut loaded)?.wait()?)
        })?;
        assert!(parallel_reduce(
            "check",
            all(),
            All,
            kernel!(|i, j| loaded[[i, j]] == field[[i, j]])
        )?);
    }
    Ok(())
}
