//! Sends, receives and collectives.

use crate::harness::*;
use kokkos::ErrorKind::{Fault, InvalidArgument, InvalidData, ShapeMismatch, Unavailable};
use kokkos::prelude::*;
use kokkos_mpi::Communicator;
use kokkos_mpi::mpi::{self, Threading};

fn neighbours(world: &Communicator) -> (usize, usize) {
    (
        (world.rank() + world.size() - 1) % world.size(),
        (world.rank() + 1) % world.size(),
    )
}

fn all_receive_and_then_send_what_a_kernel_has_just_packed(
    world: &Communicator,
    space: &Space,
) -> Outcome {
    let ((left, right), rank, [part]) = (
        neighbours(world),
        world.rank(),
        partition_space(space, [1])?,
    );
    for (rows, round) in [(0, 0), (3, 1), (3, 2), (700, 3), (700, 4)] {
        let layout = if round % 2 == 0 {
            Layout::Right
        } else {
            Layout::Left
        };
        let (mut sent, mut wide) = (
            View::<usize, 2>::zeros_with(&part, "sent", [rows, 300], layout)?,
            View::<usize, 2>::zeros(&part, "wide", [rows, 302])?,
        );
        let mut pinned = View::<usize, 2>::pinned(&part, "pinned", [rows, 300])?;
        world.receive(&part, &mut *wide.slice_mut((.., 1..301))?, left, 7)?;
        world.receive(&part, &mut pinned, right, 8)?;
        parallel_for(
            "pack",
            part.md_range([0..rows, 0..300]),
            kernel!(|i, j| sent[[i, j]] = (i * 300 + j) * 10 + rank + round),
        )?;
        world.send(&part, &sent, right, 7)?;
        world.send(&part, &sent, left, 8)?;
        fill(&part, &mut sent, 0)?;
        let expected = |from: usize| Vec::from_iter((0..rows * 300).map(|k| k * 10 + from + round));
        assert!(
            wide.slice((.., 1..301))?.to_vec()? == expected(left)
                && pinned.to_vec()? == expected(right)
        );
        assert!(
            wide.slice((.., 0))?
                .to_vec()?
                .iter()
                .chain(&wide.slice((.., 301))?.to_vec()?)
                .all(|&edge| edge == 0)
        );
    }
    Ok(())
}

fn messages_keep_the_order_of_their_calls(world: &Communicator, space: &Space) -> Outcome {
    let ((left, right), [held, free]) = (neighbours(world), partition_space(space, [1, 1])?);
    let (sent, mut received) = (
        View::from_slice(space, "sent", [3], &[10, 20, 30])?,
        View::<i32>::zeros(space, "received", [3])?,
    );
    space.fence()?;
    let gate = hold(&held);
    for (k, instance, tag) in [(0, &held, 0), (1, &free, 0), (2, &free, 1)] {
        world.send(instance, &*sent.slice(k..k + 1)?, right, tag)?;
    }
    let first = world.receive(&free, &mut *received.slice_mut(0..1)?, left, 0)?;
    world.receive(&free, &mut *received.slice_mut(1..2)?, left, 0)?;
    world
        .receive(&free, &mut *received.slice_mut(2..3)?, left, 1)?
        .wait()?;
    assert!(world.all_reduce(All, !first.is_complete())?);
    drop(gate);
    assert_eq!(received.to_vec()?, [10, 20, 30]);
    Ok(())
}

fn a_message_may_have_over_two_billion_elements(world: &Communicator, space: &Space) -> Outcome {
    let len = (1 << 31) + 5;
    let (mut view, marks) = (
        View::<u8>::zeros(space, "view", [len])?,
        [0, (1 << 30) + 1, (1 << 31) - 1, 1 << 31, len - 1],
    );
    if world.rank() == 0 {
        marks
            .iter()
            .zip(1..)
            .try_for_each(|(&at, value)| fill(space, &mut *view.slice_mut(at..at + 1)?, value))?;
        return world.send(space, &view, 1, 0)?.wait();
    }
    world.receive(space, &mut view, 0, 0)?;
    assert_eq!(marks.map(|at| view.get(at).unwrap()), [1, 2, 3, 4, 5]);
    Ok(())
}

fn bad_messages_are_errors_and_not_hangs(world: &Communicator, space: &Space) -> Outcome {
    let (peer, mut mine) = (1 - world.rank(), [1u8; 3]);
    let mut view = View::from_slice(space, "view", [100_000], &[2u8; 100_000])?;
    assert_error(
        world.send(space, &view, 2, 0),
        InvalidArgument,
        &["rank 2", "only 2 ranks"],
    );
    assert_error(
        world.receive(space, &mut view, peer, 40_000),
        InvalidArgument,
        &["32767"],
    );
    assert_error(
        world.send(space, &*View::over("mine", [3], &mine)?, peer, 0),
        InvalidArgument,
        &["`mine`", "own memory"],
    );
    assert_error(
        world.receive(
            space,
            &mut *View::over_mut("mine", [3], &mut mine)?,
            peer,
            0,
        ),
        InvalidArgument,
        &["own memory"],
    );
    let mut flags = View::<bool>::zeros(space, "flags", [3])?;
    for (len, kind, mention) in [
        (100_000, ShapeMismatch, "100000 bytes, but the view has 3"),
        (2, ShapeMismatch, "2 bytes"),
        (3, InvalidData, "bool"),
    ] {
        world.send(space, &*view.slice(..len)?, peer, 0)?;
        assert_error(
            world.receive(space, &mut flags, peer, 0)?.wait(),
            kind,
            &["`flags`", mention],
        );
        assert_error(flags.get(0), kind, &[mention]);
    }
    parallel_for(
        "overrun",
        space.range(99_999..100_001),
        kernel!(|i| view[i] = 1),
    )?;
    let sending = world.send(space, &*view.slice(99_997..)?, peer, 0)?;
    assert_error(
        world.receive(space, &mut flags, peer, 0)?.wait(),
        ShapeMismatch,
        &["it failed"],
    );
    assert_error(sending.wait(), Fault, &["overrun"]);
    assert_error(space.fence(), Fault, &["overrun"]);
    let mixed = if peer == 0 {
        world.all_gather(1u8).map(drop)
    } else {
        world.all_gather(1u32).map(drop)
    };
    assert_error(mixed, InvalidArgument, &["1 to 4 bytes"]);
    Ok(())
}

fn a_sum_has_the_same_bits_whoever_is_late(world: &Communicator, _: &Space) -> Outcome {
    let values = [1e16, 1.0, -1e16, 3.0, 0.1];
    for late in 0..5 {
        std::thread::sleep(std::time::Duration::from_millis(if world.rank() == late {
            20
        } else {
            0
        }));
        assert_eq!(
            world.all_reduce(Sum, values[world.rank()])?,
            ((1e16 + 1.0) + (-1e16 + 3.0)) + 0.1
        );
    }
    assert_eq!(
        world.all_reduce(MinLoc, values[world.rank()])?,
        Some((-1e16, 2))
    );
    assert_eq!(world.all_reduce(Sum, [1, world.rank()])?, [5, 10]);
    Ok(())
}

#[test]
fn local_ranks_divide_the_cores() {
    let test = |world: &Communicator, space: &Space| {
        assert_eq!(
            space.concurrency(),
            (std::thread::available_parallelism().unwrap().get() / world.size()).max(1)
        );
        Ok(())
    };
    on_ranks(test, "threads", &[1, 2, 3]);
}

#[test]
fn finalising_waits_for_transfers_and_later_calls_are_errors() -> Outcome {
    if is_a_rank("threads", &[2]) {
        let (universe, _) = mpi::initialize_with_threading(Threading::Multiple).unwrap();
        let (world, space) = (
            Communicator::new(&universe.world())?,
            Threads::with_threads(1)?,
        );
        let mut view = View::from_slice(&space, "view", [50_000], &[world.rank(); 50_000])?;
        let transfer = if world.rank() == 1 {
            world.send(&space, &view, 0, 0)
        } else {
            world.receive(&space, &mut view, 1, 0)
        }?;
        drop(universe);
        assert!(transfer.is_complete() && view.get(49_999)? == 1);
        assert_error(world.send(&space, &view, 0, 0), Unavailable, &["finalised"]);
        assert_error(world.all_reduce(Sum, 1), Unavailable, &["finalised"]);
    }
    Ok(())
}

#[test]
fn mpi_without_threads_is_an_error() {
    if is_a_rank("threads", &[1]) {
        assert_error(
            Communicator::new(&mpi::initialize().unwrap().world()),
            Unavailable,
            &["Threading::Multiple"],
        );
    }
}

suite!(
    all_receive_and_then_send_what_a_kernel_has_just_packed: [1, 2, 3],
    messages_keep_the_order_of_their_calls: [2],
    a_message_may_have_over_two_billion_elements: [2],
    bad_messages_are_errors_and_not_hangs: [2],
    a_sum_has_the_same_bits_whoever_is_late: [5],
);
