//! Several paths to one file or folder.

use crate::harness::*;
use kokkos::ErrorKind::Io;
use kokkos::prelude::*;
use kokkos_io::{Checkpoint, File, FileOptions, Store};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

fn one_file_keeps_its_order_under_any_path(space: &Space, folder: &Path) -> Outcome {
    let [held, free] = partition_space(space, [1, 1])?;
    let source = counting(space, [10]);
    let aliases: [fn(&Path, &Path) -> std::io::Result<()>; 3] = [
        |a, b| fs::hard_link(a, b),
        |a, b| symlink(a, b),
        |a, b| fs::rename(a, b),
    ];
    for (number, make_alias) in aliases.into_iter().enumerate() {
        let path = folder.join(format!("file{number}"));
        let alias = folder.join(format!("alias{number}"));
        fs::write(&path, [0xEE; 40])?;
        let writer = FileOptions::new().edit(&path)?;
        make_alias(&path, &alias)?;
        let mut back = View::<u32>::zeros(space, "back", [10])?;
        space.fence()?;

        let gate = hold(&held);
        writer.write(&held, &source, 0)?;
        let read = File::open(&alias)?.read(&free, &mut back, 0)?;
        pause();
        assert!(!read.is_complete(), "alias {number}");
        drop(gate);
        assert_eq!(back.to_vec()?, Vec::from_iter(0..10));
    }
    Ok(())
}

/// Queues a save to `first` that cannot start, and one to `second`, which must wait for it.
fn assert_ordered(space: &Space, first: &Path, second: &Path) -> Outcome {
    let [held, free] = partition_space(space, [1, 1])?;
    let gate = hold(&held);
    Checkpoint::new(first)
        .attribute("", "first", 1)?
        .save(&held)?;
    let later = Checkpoint::update(second)
        .attribute("", "second", 2)?
        .save(&free)?;
    pause();
    assert!(!later.is_complete(), "{}", second.display());
    drop(gate);
    later.wait()?;
    assert_eq!(Store::open(first)?.attributes("")?.len(), 2);
    Ok(())
}

fn one_checkpoint_keeps_its_order_and_its_links_under_any_path(
    space: &Space,
    folder: &Path,
) -> Outcome {
    // None of these links has a target yet.
    symlink("scratch/run/state", folder.join("relative"))?;
    symlink(folder.join("relative"), folder.join("chained"))?;
    symlink("scratch", folder.join("outer"))?;
    let path = folder.join("scratch/run/state");
    for alias in [
        "relative",
        "relative/",
        "chained/.",
        "outer/run/state",
        "missing/../relative",
        "relative/../state",
        "scratch//run/./state/u/..",
    ] {
        for (first, second) in [(&path, &folder.join(alias)), (&folder.join(alias), &path)] {
            assert_ordered(space, first, second)?;
            fs::remove_dir_all(folder.join("scratch"))?;
        }
        assert_eq!(fs::read_dir(folder)?.count(), 3, "{alias}");
        assert!(
            fs::read_dir(folder)?.all(|entry| entry.unwrap().path().is_symlink()),
            "{alias}"
        );
    }

    symlink("circle", folder.join("circle"))?;
    assert_error(
        Checkpoint::new(folder.join("circle")).save(space),
        Io,
        &["links lead in a circle"],
    );
    assert!(folder.join("circle").is_symlink());
    Ok(())
}

#[test]
fn a_folder_is_known_by_its_identity() -> Outcome {
    // A bind mount needs privileges. Renaming a folder gives it a second resolved path too.
    let space = Space::from(Threads::with_threads(2)?);
    let [held, free] = partition_space(&space, [1, 1])?;
    let folder = tempfile::tempdir()?;
    let before = folder.path().join("before");
    let after = folder.path().join("after");
    fs::create_dir(&before)?;

    let gate = hold(&held);
    let first = Checkpoint::new(before.join("state")).save(&held)?;
    fs::rename(&before, &after)?;
    let second = Checkpoint::new(after.join("state")).save(&free)?;
    Checkpoint::new(after.join("other")).save(&free)?.wait()?;
    pause();
    assert!(!second.is_complete());
    drop(gate);
    Ok(first.wait().and(second.wait())?)
}

suite!(
    one_file_keeps_its_order_under_any_path,
    one_checkpoint_keeps_its_order_and_its_links_under_any_path
);
