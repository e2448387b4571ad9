//! Saving and loading.

use crate::harness::*;
use kokkos::ErrorKind::{Fault, InvalidArgument, InvalidData, ShapeMismatch};
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Limits, Store};
use serde_json::json;
use std::fs;
use std::path::Path;

pub(crate) fn codecs() -> [ArrayOptions; 4] {
    let chunked = || ArrayOptions::new().chunks([4, 5]);
    [
        ArrayOptions::new(),
        chunked().zstd(3),
        chunked().shards([8, 10]),
        chunked().shards([12, 5]).zstd(-1),
    ]
}

fn every_bit_round_trips(space: &Space, folder: &Path) -> Outcome {
    let special = [
        -0.0,
        f64::NAN,
        f64::from_bits(0xfff0_0000_0000_0123),
        f64::INFINITY,
        5e-324,
        0.0,
    ];
    let values = Vec::from_iter((0..13 * 21).map(|k| if k < 105 { -0.0 } else { special[k % 6] }));
    let mut left = View::zeros_with(space, "left", [13, 21], Layout::Left)?;
    deep_copy(
        space,
        &mut left,
        &*View::from_slice(space, "rows", [13, 21], &values)?,
    )?;
    let (flags, scalar) = (
        View::from_slice(space, "flags", [3], &[true, false, true])?,
        View::from_slice(space, "z", [], &[Complex::new(1.5f32, -2.0)])?,
    );
    let (empty, plain, path) = (
        View::<i8, 2>::zeros(space, "empty", [0, 4])?,
        ArrayOptions::new(),
        folder.join("new/state"),
    );
    for options in codecs() {
        let checkpoint = Checkpoint::new(&path)
            .array("fields/deep/u", &left, &options)?
            .array("/flags", &flags, &plain)?;
        let checkpoint = checkpoint
            .array("fields/z", &scalar, &plain)?
            .array("empty", &empty, &plain)?;
        checkpoint
            .attribute("", "time", 0.1 + 0.2)?
            .attribute("fields/deep/u", "units", json!({"length": ["m", 1]}))?
            .save(space)?;
        let store = Store::open(&path)?;
        assert_eq!(
            store.arrays()?,
            ["empty", "fields/deep/u", "fields/z", "flags"]
        );
        let loaded = store.load::<f64, 2>(space, "fields/deep/u")?.to_vec()?;
        assert!(
            loaded
                .iter()
                .map(|x| x.to_bits())
                .eq(values.iter().map(|x| x.to_bits())),
            "{options:?}"
        );
        assert_eq!(
            store.load::<bool, 1>(space, "flags")?.to_vec()?,
            [true, false, true]
        );
        assert_eq!(
            store.load::<Complex<f32>, 0>(space, "fields/z")?.get([])?,
            Complex::new(1.5, -2.0)
        );
        assert_eq!(store.load::<i8, 2>(space, "empty")?.extents(), [0, 4]);
        assert_eq!(json!(store.attributes("")?), json!({"time": 0.1 + 0.2}));
        assert_eq!(
            json!(store.attributes("fields/deep/u")?),
            json!({"units": {"length": ["m", 1]}})
        );
    }
    let info = Store::open(path.join("fields/deep/u"))?.info("")?;
    assert_eq!(
        (info.shape, &*info.dtype, info.chunks, info.shards),
        (vec![13, 21], "float64", vec![4, 5], Some(vec![12, 5]))
    );
    Ok(())
}

fn regions_are_saved_updated_and_read(space: &Space, folder: &Path) -> Outcome {
    let (path, source, mut random) = (
        folder.join("state"),
        counting(space, [20, 30]),
        fastrand::Rng::with_seed(1),
    );
    let mut area = || {
        let first = [random.usize(0..13), random.usize(0..21)];
        (
            first,
            [
                random.usize(0..=13 - first[0]),
                random.usize(0..=21 - first[1]),
            ],
        )
    };
    for options in codecs() {
        let mut model = vec![0; 13 * 21];
        for round in 0..4 {
            let pieces = [area(), area()];
            let views = pieces.map(|(_, [rows, columns])| {
                source.slice((3..3 + rows, round..round + columns)).unwrap()
            });
            let mut checkpoint = match round {
                0 => Checkpoint::new(&path)
                    .zeros::<u32>("u", &[13, 21], &options)?
                    .array("kept", &source, &options)?,
                _ => Checkpoint::update(&path),
            };
            for (view, (first, [rows, columns])) in views.iter().zip(pieces) {
                checkpoint = checkpoint.region("u", first, view)?;
                for (i, j) in (0..rows * columns).map(|k| (k / columns, k % columns)) {
                    model[(first[0] + i) * 21 + first[1] + j] = ((3 + i) * 30 + round + j) as u32;
                }
            }
            checkpoint
                .limits(Limits::new().memory_bytes(10_000))
                .save(space)?
                .wait()?;
            let (store, ([top, left], [rows, columns])) = (Store::open(&path)?, area());
            assert_eq!(store.load::<u32, 2>(space, "u")?.to_vec()?, model);
            let mut part =
                View::<u32, 2>::zeros_with(space, "part", [rows, columns], Layout::Left)?;
            store.read_region(space, "u", [top, left], &mut part)?;
            assert_eq!(
                part.to_vec()?,
                Vec::from_iter(
                    (0..rows * columns)
                        .map(|k| model[(top + k / columns) * 21 + left + k % columns])
                )
            );
            assert_eq!(
                store.load::<u32, 2>(space, "kept")?.to_vec()?,
                source.to_vec()?
            );
        }
    }
    Ok(())
}

fn a_save_holds_its_moment_and_lets_work_go_on(space: &Space, folder: &Path) -> Outcome {
    let ([part], path, options) = (
        partition_space(space, [1])?,
        folder.join("state"),
        ArrayOptions::new().chunks([1000]),
    );
    let (mut u, mut other) = (counting(space, [20_000]), counting(space, [10]));
    // Another process seems to be saving there.
    let lock = fs::File::create(folder.join(".state.lock"))?;
    lock.lock()?;
    fill(&part, &mut u, 1)?;
    let saving = Checkpoint::new(&path)
        .array("u", &u, &options)?
        .save(&part)?;
    fill(&part, &mut other, 5)?;
    assert_eq!((other.get(9)?, u.get(9)?), (5, 1));
    pause();
    assert!(!saving.is_complete());
    drop(lock);
    for (value, budget) in [(2, 16_000), (3, 1 << 20)] {
        fill(&part, &mut u, value)?;
        Checkpoint::new(&path)
            .array("u", &u, &options)?
            .limits(Limits::new().memory_bytes(budget))
            .save(&part)?;
        fill(&part, &mut u, 99)?;
        assert!(Store::open(&path)?.load::<u32, 1>(space, "u")?.to_vec()? == [value; 20_000]);
    }
    Ok(saving.wait()?)
}

fn mistakes_are_errors_and_keep_the_previous_checkpoint(space: &Space, folder: &Path) -> Outcome {
    let (path, plain, mut u) = (
        folder.join("run/state"),
        ArrayOptions::new(),
        counting(space, [4, 5]),
    );
    let (new, update) = (|| Checkpoint::new(&path), || Checkpoint::update(&path));
    let saved = |checkpoint: Checkpoint<'_>| checkpoint.save(space)?.wait();
    assert!(Store::open_if_exists(&path)?.is_none());
    assert_error(
        saved(update()),
        InvalidArgument,
        &["no checkpoint to update"],
    );
    saved(new().array("u", &u, &plain)?)?;
    for name in ["", "../u", "a//b", "a/zarr.json", "__u"] {
        assert_error(new().array(name, &u, &plain), InvalidArgument, &[name]);
    }
    let chunks = |extents: &[usize]| ArrayOptions::new().chunks(extents);
    for (options, mention) in [
        (chunks(&[2]), "each axis"),
        (chunks(&[0, 1]), "positive"),
        (chunks(&[2, 2]).shards([3, 2]), "multiples"),
        (chunks(&[usize::MAX, 2]), "absurd"),
        (plain.clone().zstd(99), "99"),
    ] {
        assert_error(
            new().array("u", &u, &options),
            InvalidArgument,
            &["`u`", mention],
        );
    }
    assert_error(
        new().array("u", &u, &plain)?.array("u", &u, &plain),
        InvalidArgument,
        &["already"],
    );
    assert_error(
        new()
            .zeros::<f32>("u", &[4, 5], &plain)?
            .region("u", [0, 0], &u),
        InvalidArgument,
        &["float32", "uint32"],
    );
    assert_error(
        saved(update().region("u", [1, usize::MAX], &u)?),
        ShapeMismatch,
        &["[4, 5]"],
    );
    assert_error(
        saved(update().region("v", [0, 0], &u)?),
        InvalidArgument,
        &["no array `v`"],
    );
    assert_error(
        saved(update().array("u/inner", &u, &plain)?),
        InvalidArgument,
        &["within an array"],
    );
    assert_error(
        saved(
            new()
                .array("u", &u, &plain)?
                .limits(Limits::new().memory_bytes(99)),
        ),
        InvalidArgument,
        &["budget is 99"],
    );
    fs::write(path.join("notes.txt"), "mine")?;
    assert_error(
        saved(new()),
        InvalidArgument,
        &["notes.txt", "would be lost"],
    );
    assert_error(
        saved(Checkpoint::new(folder.join("run"))),
        InvalidArgument,
        &["would be lost"],
    );
    fs::remove_file(path.join("notes.txt"))?;

    let store = Store::open(&path)?;
    assert_error(
        store.load::<f32, 2>(space, "u"),
        InvalidArgument,
        &["uint32", "float32"],
    );
    assert_error(
        store.load::<u32, 1>(space, "u"),
        ShapeMismatch,
        &["[4, 5]", "rank 1"],
    );
    assert_error(
        store.load::<u32, 2>(space, "w"),
        InvalidArgument,
        &["`w`", "[\"u\"]"],
    );
    assert_error(
        store.read(space, "u", &mut *u.slice_mut((..2, ..))?),
        ShapeMismatch,
        &["[4, 5]", "[2, 5]"],
    );
    assert_error(
        store.read_region(space, "u", [0, 1], &mut u),
        ShapeMismatch,
        &["[0, 1]"],
    );
    parallel_for("overrun", space.range(0..5), kernel!(|i| u[[i, 0]] = 77))?;
    assert_error(saved(new().array("u", &u, &plain)?), Fault, &["overrun"]);
    assert_error(space.fence(), Fault, &["overrun"]);
    assert_eq!(
        store.load::<u32, 2>(space, "u")?.to_vec()?,
        Vec::from_iter(0..20)
    );

    let inner = Store::open(path.join("u"))?;
    saved(update().attribute("", "step", 2)?)?;
    assert_error(store.attributes(""), InvalidData, &["replaced"]);
    assert_error(inner.load::<u32, 2>(space, ""), InvalidData, &["replaced"]);
    Ok(space.fence()?)
}

#[test]
#[cfg(target_os = "linux")]
fn a_replaced_checkpoint_gives_back_its_names_at_once_and_its_handles_soon() -> Outcome {
    let (space, folder) = (Threads::with_threads(2)?, tempfile::tempdir()?);
    let (view, path) = (
        View::<u8>::zeros(&space, "u", [300])?,
        folder.path().join("state"),
    );
    for _ in 0..3 {
        Checkpoint::new(&path)
            .array("u", &view, &ArrayOptions::new().chunks([1]))?
            .save(&space)?
            .wait()?;
        assert_eq!(
            fs::read_dir(folder.path())?.count(),
            2,
            "the checkpoint and its lock"
        );
    }
    let is_closed = || {
        let mut open = fs::read_dir("/proc/self/fd")
            .unwrap()
            .flat_map(|entry| fs::read_link(entry?.path()));
        !open.any(|file| file.starts_with(folder.path()))
    };
    let pause = |_: &u32| std::thread::sleep(std::time::Duration::from_millis(10));
    assert!((0..6000).inspect(pause).any(|_| is_closed()));
    Ok(())
}

suite!(
    every_bit_round_trips,
    regions_are_saved_updated_and_read,
    a_save_holds_its_moment_and_lets_work_go_on,
    mistakes_are_errors_and_keep_the_previous_checkpoint,
);
