//! Plain files.

use crate::harness::*;
use kokkos::ErrorKind::{Fault, InvalidArgument, InvalidData, Io};
use kokkos::prelude::*;
use kokkos_io::{File, FileOptions, Mode, Route};
use std::fs;
use std::path::Path;

fn bytes_of(values: &[u32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_ne_bytes())
        .collect()
}

fn any_view_round_trips_at_any_offset(space: &Space, folder: &Path) -> Outcome {
    let (path, extents) = (folder.join("data"), [37, 11, 53]);
    let (source, len) = (counting(space, extents), 4 * 37 * 11 * 53);
    let mut left = View::zeros_with(space, "left", extents, Layout::Left)?;
    let (mut pinned, mut wide) = (
        View::pinned(space, "pinned", extents)?,
        View::zeros(space, "wide", [40, 11, 60])?,
    );
    let mut packed = View::zeros(space, "packed", extents)?;
    let expected = source.to_vec()?;
    for (threads, task_bytes, o_direct, offset) in [
        (1, 10_001, false, 0),
        (3, 4096, true, 4097),
        (2, 1 << 20, true, 3),
        (4, 9000, false, 5),
    ] {
        for view in [
            &mut *packed,
            &mut *left,
            &mut *pinned,
            &mut *wide.slice_mut((2..39, .., 5..58))?,
        ] {
            fs::write(&path, vec![0xEE; offset + len + 9])?;
            let file = FileOptions::new()
                .threads(threads)
                .task_bytes(task_bytes)
                .o_direct(o_direct)
                .edit(&path)?;
            deep_copy(space, view, &source)?;
            file.write(space, view, offset as u64)?;
            fill(space, view, 0)?;
            file.read(space, view, offset as u64)?;
            assert!(view.to_vec()? == expected, "{view:?} at {offset}");
            file.sync()?;
            assert!(
                fs::read(&path)?
                    == [vec![0xEE; offset], bytes_of(&expected), vec![0xEE; 9]].concat()
            );
        }
    }
    assert_eq!(wide.slice((.., .., ..5))?.to_vec()?, [0; 2200]);
    Ok(())
}

fn a_read_follows_the_allocation_and_the_last_kernel_at_every_size(
    space: &Space,
    folder: &Path,
) -> Outcome {
    let ([part], path) = (partition_space(space, [1])?, folder.join("data"));
    fs::write(&path, bytes_of(&Vec::from_iter(0..3_000_000)))?;
    let file = File::open(&path)?;
    for len in [0, 1, 1024, 16_385, 3_000_000] {
        let gate = hold(space);
        let mut view = View::<u32>::zeros(&part, "view", [len])?;
        part.wait(&space.record()?)?;
        fill(&part, &mut view, 7)?;
        let read = file.read(&part, &mut view, 0)?;
        pause();
        assert!(!read.is_complete(), "{len} elements");
        drop(gate);
        assert!(parallel_reduce(
            "check",
            space.range(0..len),
            All,
            kernel!(|i| view[i] == i as u32)
        )?);
        let mut fresh = View::<u32>::zeros(space, "fresh", [len])?;
        file.read(space, &mut fresh, 0)?;
        assert!(fresh.to_vec()? == view.to_vec()?);
    }
    Ok(())
}

fn transfers_of_the_same_bytes_keep_their_order_and_others_overlap(
    space: &Space,
    folder: &Path,
) -> Outcome {
    let ([held, free], path) = (partition_space(space, [1, 1])?, folder.join("data"));
    let (first, other, mut back) = (
        counting(space, [100]),
        counting(space, [50_000]),
        View::<u32>::zeros(space, "back", [10])?,
    );
    let file = FileOptions::new().threads(1).create(&path)?;
    let gate = hold(&held);
    file.write(&held, &first, 0)?;
    drop(first);
    let read = File::open(&path)?.read(&free, &mut back, 360)?;
    file.write(&free, &other, 400)?.wait()?;
    drop(file);
    assert!(!read.is_complete());
    drop(gate);
    free.fence()?;
    assert!(read.is_complete());
    assert_eq!(back.to_vec()?, Vec::from_iter(90..100));
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Cell {
    is_wet: bool,
    depth: u32,
}

fn padding_is_zero_and_bools_are_checked(space: &Space, folder: &Path) -> Outcome {
    let (path, cells) = (
        folder.join("data"),
        [
            Cell {
                is_wet: true,
                depth: 5,
            },
            Cell {
                is_wet: false,
                depth: 6,
            },
        ],
    );
    let (file, mut view) = (
        File::create(&path)?,
        View::<Cell>::zeros(space, "cells", [2])?,
    );
    fs::write(
        &path,
        [
            [1, 9, 9, 9],
            5u32.to_ne_bytes(),
            [0, 9, 9, 9],
            6u32.to_ne_bytes(),
        ]
        .concat(),
    )?;
    file.read(space, &mut view, 0)?;
    file.write(space, &view, 0)?.wait()?;
    assert_eq!(view.to_vec()?, cells);
    assert_eq!(
        fs::read(&path)?,
        [[1, 0, 0, 0], 5u32.to_ne_bytes(), [0; 4], 6u32.to_ne_bytes()].concat()
    );
    fs::write(&path, [[0; 8], [2; 8]].concat())?;
    assert_error(
        file.read(space, &mut view, 0)?.wait(),
        InvalidData,
        &["`cells`", "element 1", "bool"],
    );
    view.clear_fault();
    assert_eq!(view.to_vec()?, cells);
    Ok(())
}

fn bad_requests_are_errors_and_lose_nothing(space: &Space, folder: &Path) -> Outcome {
    let (path, mut view) = (folder.join("data"), counting(space, [10]));
    assert_error(File::open(&path), Io, &["data", "No such file"]);
    assert_error(File::open(folder), Io, &["directory"]);
    fs::write(&path, [1; 39])?;
    assert_error(FileOptions::new().create_new(&path), Io, &["exists"]);
    assert_error(
        FileOptions::new().threads(0).create(&path),
        InvalidArgument,
        &["0 threads"],
    );
    assert_error(
        FileOptions::new().task_bytes(0).create(&path),
        InvalidArgument,
        &["tasks of 0"],
    );
    let file = FileOptions::new().mode(Mode::Compat).open(&path)?;
    assert_eq!(
        (file.route(), file.reason(), file.len()?),
        (Route::Compat, "`Mode::Compat` was asked for", 39)
    );
    assert_error(
        file.read(space, &mut view, 0),
        Io,
        &["40 bytes", "`counting`", "only 39 bytes"],
    );
    assert_error(
        file.read(space, &mut view, u64::MAX - 3),
        InvalidArgument,
        &["offset"],
    );
    assert_error(
        file.write(space, &view, 0),
        InvalidArgument,
        &["reading only"],
    );
    assert_eq!(
        (view.to_vec()?, fs::read(&path)?),
        (Vec::from_iter(0..10), vec![1; 39])
    );
    Ok(space.fence()?)
}

fn a_late_failure_poisons_the_view_and_reaches_the_fence(space: &Space, folder: &Path) -> Outcome {
    let ([part], path, mut view) = (
        partition_space(space, [1])?,
        folder.join("data"),
        counting(space, [50_000]),
    );
    for o_direct in [false, true] {
        fs::write(&path, vec![0; 200_000])?;
        let gate = hold(&part);
        FileOptions::new()
            .o_direct(o_direct)
            .task_bytes(30_000)
            .open(&path)?
            .read(&part, &mut view, 0)?;
        fs::write(&path, vec![0; 100_001])?;
        drop(gate);
        assert_error(part.fence(), Io, &["only 100001 bytes"]);
        part.fence()?;
        assert_error(view.get(0), Io, &["only 100001 bytes"]);
    }
    Ok(())
}

fn a_poisoned_view_is_not_written(space: &Space, folder: &Path) -> Outcome {
    let (file, mut view) = (File::create(folder.join("data"))?, counting(space, [10]));
    parallel_for("overrun", space.range(0..11), kernel!(|i| view[i] = 1))?;
    assert_error(file.write(space, &view, 0)?.wait(), Fault, &["overrun"]);
    assert_error(file.sync(), Fault, &["overrun"]);
    assert_eq!(file.len()?, 0);
    assert_error(space.fence(), Fault, &["overrun"]);
    Ok(space.fence()?)
}

fn a_full_disk_is_an_error(space: &Space, _: &Path) -> Outcome {
    let file = FileOptions::new().task_bytes(10_000).edit("/dev/full")?;
    for len in [10, 100_000] {
        assert_error(
            file.write(space, &counting(space, [len]), 0)?.wait(),
            Io,
            &["/dev/full", "No space", "free some"],
        );
    }
    Ok(())
}

fn more_transfers_than_a_queue_holds_all_arrive(space: &Space, folder: &Path) -> Outcome {
    let (file, source) = (
        FileOptions::new()
            .o_direct(true)
            .create(folder.join("data"))?,
        counting(space, [1200, 3]),
    );
    for (row, part) in source.chunks(1).enumerate() {
        file.write(space, &part, 12 * row as u64)?;
    }
    let mut back = View::<u32, 2>::zeros(space, "back", [1200, 3])?;
    file.read(space, &mut back, 0)?;
    assert!(back.to_vec()? == source.to_vec()?);
    Ok(())
}

suite!(
    any_view_round_trips_at_any_offset,
    a_read_follows_the_allocation_and_the_last_kernel_at_every_size,
    transfers_of_the_same_bytes_keep_their_order_and_others_overlap,
    padding_is_zero_and_bools_are_checked,
    bad_requests_are_errors_and_lose_nothing,
    a_late_failure_poisons_the_view_and_reaches_the_fence,
    a_poisoned_view_is_not_written,
    a_full_disk_is_an_error,
    more_transfers_than_a_queue_holds_all_arrive,
);
