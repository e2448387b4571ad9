//! Saves in processes that are killed, or short of disk or memory.

use crate::harness::*;
use kokkos::ErrorKind::Io;
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Limits, Store};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

/// Odd steps update the checkpoint, and even ones replace it.
fn save(space: &Space, path: &Path, step: u64, len: usize) -> kokkos::Result<()> {
    let (view, options) = (
        View::from_slice(space, "u", [len], &vec![step; len])?,
        ArrayOptions::new().chunks([len / 3]),
    );
    let checkpoint = match step % 2 {
        0 => Checkpoint::new(path)
            .array("a", &view, &options)?
            .array("group/b", &view, &options)?,
        _ => Checkpoint::update(path)
            .region("a", [0], &view)?
            .region("group/b", [0], &view)?,
    };
    checkpoint.attribute("", "step", step)?.save(space)?.wait()
}

/// Checks that everything is of one step.
fn saved_step(space: &Space, path: &Path) -> kokkos::Result<u64> {
    let store = Store::open(path)?;
    let step = store.attributes("")?["step"].as_u64().unwrap();
    for name in ["a", "group/b"] {
        assert_eq!(
            store.load::<u64, 1>(space, name)?.to_vec()?,
            [step; 900],
            "{name}"
        );
    }
    Ok(step)
}

#[test]
fn two_hundred_kills_lose_nothing() -> Outcome {
    let space = Space::from(Threads::with_threads(1)?);
    if let Some(folder) = folder_of_child() {
        for step in saved_step(&space, &folder.join("state"))? + 1.. {
            println!("\nsaving {step}");
            save(&space, &folder.join("state"), step, 900)?;
        }
    }
    let (folder, mut random) = (tempfile::tempdir()?, fastrand::Rng::with_seed(7));
    let (path, mut interrupted) = (folder.path().join("state"), 0);
    save(&space, &path, 0, 900)?;
    // Whether a kill meets a save is chance, so on a busy machine this takes more of them.
    for kills in 0.. {
        if kills >= 200 && interrupted >= 50 {
            break;
        }
        assert!(
            kills < 5000,
            "only {interrupted} of {kills} kills met a save"
        );
        let mut saver = child("", folder.path()).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(saver.stdout.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let mut steps = lines.filter_map(|line| line.strip_prefix("saving ")?.parse::<u64>().ok());
        // The first save is the retry. It also shows how long one takes on this disk.
        let (_, start) = (steps.next(), Instant::now());
        let second = steps.next().expect("a save after a kill failed");
        std::thread::sleep(
            start
                .elapsed()
                .min(Duration::from_millis(200))
                .mul_f64(2.0 * random.f64()),
        );
        saver.kill()?;
        saver.wait()?;
        let begun = steps.last().unwrap_or(second);
        interrupted += usize::from(folder.path().join(".state.partial").exists());
        assert!((begun - 1..=begun).contains(&saved_step(&space, &path)?));
    }
    Ok(())
}

#[test]
fn a_failed_write_publishes_nothing() -> Outcome {
    let space = Space::from(Threads::with_threads(1)?);
    if let Some(folder) = folder_of_child() {
        assert_error(
            save(&space, &folder.join("state"), 2, 300_000),
            Io,
            &["cannot save checkpoint", "/c/", "too large"],
        );
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    save(&space, &folder.path().join("state"), 0, 900)?;
    // A limit on the size of files stands in for a full disk.
    assert_succeeds(&mut child("trap '' XFSZ; ulimit -f 64", folder.path()));
    assert_eq!(saved_step(&space, &folder.path().join("state"))?, 0);
    assert!(!folder.path().join(".state.partial").exists());
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn extra_memory_stays_near_the_budget() -> Outcome {
    let Some(folder) = folder_of_child() else {
        assert_succeeds(&mut child("", tempfile::tempdir()?.path()));
        return Ok(());
    };
    let peak_kib = || -> usize {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status
            .split_once("VmHWM:")
            .unwrap()
            .1
            .split_whitespace()
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    let (space, path, limits) = (
        Threads::with_threads(1)?,
        folder.join("state"),
        Limits::new().memory_bytes(16 << 20),
    );
    let (mut u, options) = (
        View::<u64>::zeros(&space, "u", [16 << 20])?,
        ArrayOptions::new().chunks([1 << 17]),
    );
    let before = peak_kib();
    Checkpoint::new(&path)
        .array("u", &u, &options)?
        .limits(limits)
        .save(&space)?
        .wait()?;
    Store::open(&path)?
        .limits(limits)
        .read(&space, "u", &mut u)?
        .wait()?;
    // The rest is code, stacks and what the allocator keeps. The view is 128 MiB.
    assert!(
        peak_kib() - before < 40 << 10,
        "{} KiB",
        peak_kib() - before
    );
    Ok(())
}
