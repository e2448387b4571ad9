//! Partitions, events, and the lives of instances and views.

use crate::harness::*;
use kokkos::__private::backend::{Backend, Internal};
use kokkos::ErrorKind::InvalidArgument;
use kokkos::prelude::*;

fn number(space: &Subject, x: &mut ViewRef<usize>, base: usize) -> Outcome {
    parallel_for(
        "number",
        space.range(0..x.len()),
        kernel!(|i| x[i] = base + i),
    )
}

fn more_parts_than_threads_all_work(space: &Subject) -> Outcome {
    let parts = partition_space(space, 19)?;
    let mut x = View::<usize>::zeros(space, "x", [19 * 1000])?;
    for (k, (part, mut chunk)) in parts.iter().zip(x.chunks_mut(1000)).enumerate() {
        assert!(part.concurrency() >= 1);
        number(part, &mut chunk, k * 1000)?;
    }
    assert_eq!(x.to_vec()?, Vec::from_iter(0..19_000));
    Ok(())
}

fn parts_split_again_and_parents_stay_usable(space: &Subject) -> Outcome {
    let [large, small] = partition_space(space, [3, 1])?;
    let inner = partition_space(&large, &[1, 2][..])?;
    if space.name() == "Threads" {
        assert_eq!(
            [&large, &small, &inner[0], &inner[1]].map(|part| part.concurrency()),
            [3, 1, 1, 2]
        );
    }
    let mut x = View::<u32>::zeros(space, "x", [100_000])?;
    for instance in [&inner[0], space, &small, &large, &inner[1]] {
        parallel_for("count", instance.range(0..100_000), kernel!(|i| x[i] += 1))?;
    }
    assert_eq!(x.to_vec()?, [5; 100_000]);
    Ok(())
}

fn senseless_partitions_are_errors(space: &Subject) -> Outcome {
    assert_error(partition_space(space, 0), InvalidArgument, &["0 parts"]);
    assert_error(partition_space(space, []), InvalidArgument, &["0 parts"]);
    assert_error(
        partition_space(space, [2, 0]),
        InvalidArgument,
        &["part 1 has weight 0"],
    );
    assert_error(
        partition_space(space, usize::MAX),
        InvalidArgument,
        &[&usize::MAX.to_string()],
    );
    Ok(())
}

fn large_captures_overlap_while_held(space: &Subject) -> Outcome {
    fn scenario<const N: usize>(space: &Subject, holder: &Holder) -> Outcome {
        let [held, free] = partition_space(space, [1, 1])?;
        let (mut a, mut b) = (
            View::<u64>::zeros(space, "a", [N])?,
            View::<u64>::zeros(space, "b", [N])?,
        );
        let add = |instance: &Subject, to: &mut View<u64>, factor: u64| {
            let table: [u64; N] = std::array::from_fn(|k| factor * k as u64);
            parallel_for(
                "add",
                instance.range(0..N),
                kernel!(|i| to[i] += table[N - 1 - i]),
            )
        };
        let hold = holder.hold(&held);
        add(&held, &mut a, 1)?;
        add(&held, &mut a, 10)?;
        add(&free, &mut b, 100)?;
        assert_eq!(
            b.to_vec()?,
            Vec::from_iter((0..N as u64).rev().map(|k| 100 * k))
        );
        holder.assert_stalled(&held);
        drop(hold);
        assert_eq!(
            a.to_vec()?,
            Vec::from_iter((0..N as u64).rev().map(|k| 11 * k))
        );
        Ok(())
    }
    with_holds(|holder| scenario::<256>(space, holder))?;
    with_holds(|holder| scenario::<2048>(space, holder))
}

fn a_view_dropped_while_held_outlives_its_readers(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let n = 1 << 18;
        let [first, second, free] = partition_space(space, [1, 1, 1])?;
        for readers in [&[&first][..], &[&first, &second]] {
            let source = view_of(space, "source", &vec![7u32; n]);
            let mut copies: Vec<_> = readers
                .iter()
                .map(|_| view_of(space, "copy", &vec![0u32; n]))
                .collect();
            let holds: Vec<_> = readers.iter().map(|reader| holder.hold(*reader)).collect();
            for (reader, copy) in readers.iter().zip(&mut copies) {
                parallel_for("read", reader.range(0..n), kernel!(|i| copy[i] = source[i]))?;
            }
            drop(source);
            // These would take over the memory if it had been freed.
            for _ in 0..3 {
                assert_eq!(View::<u32>::zeros(&free, "squatter", [n])?.get(n - 1)?, 0);
            }
            drop(holds);
            assert!(
                copies
                    .iter()
                    .all(|copy| copy.to_vec().unwrap() == vec![7; n])
            );
        }
        Ok(())
    })
}

fn dropping_the_last_handle_completes_the_held_work(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held, part] = partition_space(space, [1, 1])?;
        let mut x = View::<usize>::zeros(space, "x", [1])?;
        let hold = holder.hold(&held);
        part.wait(&held.record()?)?;
        number(&part, &mut x, 7)?;
        let end = part.record()?;
        let was_complete = std::thread::scope(|scope| {
            let dropper = scope.spawn(|| {
                drop(part);
                end.is_complete()
            });
            holder.assert_stalled(&held);
            drop(hold);
            dropper.join().unwrap()
        });
        assert!(was_complete?);
        assert_eq!(x.get(0)?, 7);
        Ok(())
    })
}

fn host_threads_share_an_instance(space: &Subject) -> Outcome {
    let [part] = partition_space(space, [1])?;
    let shared = view_of(space, "shared", &vec![1u64; 40_000]);
    std::thread::scope(|scope| {
        for thread in 1..=6u64 {
            let (instance, shared) = (if thread <= 3 { space } else { &part }, &shared);
            scope.spawn(move || {
                for round in 0..50 {
                    let n = 1 + 777 * round;
                    let sum = parallel_reduce(
                        "own",
                        instance.range(0..n),
                        Sum,
                        kernel!(|i| thread * shared[i]),
                    );
                    assert_eq!(sum.unwrap(), thread * n as u64);
                }
            });
        }
    });
    Ok(())
}

fn an_event_orders_an_instance_behind_a_held_one(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held, follower] = partition_space(space, [1, 1])?;
        let start = held.record()?;
        let hold = holder.hold(&held);
        let event = held.record()?;
        follower.wait(&event)?;
        holder.assert_stalled(&follower);
        space.fence()?;
        drop(hold);
        follower.fence()?;
        assert!(event.is_complete()?);
        let end = follower.record()?;
        assert!(end.elapsed_since(&start)? >= event.elapsed_since(&start)?);
        assert!(start.elapsed_since(&end)?.is_zero());
        Ok(())
    })
}

fn a_full_queue_blocks_the_caller_while_held(space: &Subject) -> Outcome {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    let [part] = partition_space(space, [1])?;
    let mut x = View::<usize>::zeros(&part, "x", [1])?;
    let mut count = |launched: &AtomicUsize, launches: usize| {
        for _ in 0..launches {
            parallel_for("count", part.range(0..1), kernel!(|i| x[i] += 1)).unwrap();
            launched.fetch_add(1, SeqCst);
        }
    };
    count(&AtomicUsize::new(0), 1);
    part.fence()?;
    let (hold, launched) = (part.queue(Internal).hold()?, AtomicUsize::new(0));
    std::thread::scope(|scope| {
        scope.spawn(|| count(&launched, 1500));
        while launched.load(SeqCst) < 256 {
            std::thread::yield_now();
        }
        std::thread::sleep(std::time::Duration::from_millis(100));
        let before_release = launched.load(SeqCst);
        drop(hold);
        assert!(before_release < 512, "{before_release}");
    });
    assert_eq!(x.get(0)?, 1501);
    Ok(())
}

/// A GPU lets small kernels in a row share what tells of their end, but not with work that waits.
fn a_small_launch_finishes_though_the_next_is_held_up(space: &Subject) -> Outcome {
    let [first, second] = partition_space(space, [1, 1])?;
    let mut early = View::<u32>::zeros(space, "early", [8])?;
    let mut late = View::<u32>::zeros(space, "late", [8])?;
    with_holds(|holder| {
        fill(space, &mut early, 0)?;
        space.fence()?;
        let held = holder.hold(&second);
        fill(&second, &mut late, 1)?;
        for _ in 0..3 {
            parallel_for("early", first.range(0..8), kernel!(|i| early[i] += 1))?;
        }
        parallel_for("late", first.range(0..8), kernel!(|i| late[i] += 1))?;
        assert_eq!(early.to_vec()?, [3; 8]);
        holder.assert_stalled(&first);
        drop(held);
        assert_eq!(late.to_vec()?, [2; 8]);

        parallel_for("early", first.range(0..8), kernel!(|i| early[i] = 7))?;
        let _held = holder.hold(&first);
        assert_eq!(early.to_vec()?, [7; 8]);
        Ok(())
    })
}

suite!(
    a_small_launch_finishes_though_the_next_is_held_up,
    more_parts_than_threads_all_work,
    parts_split_again_and_parents_stay_usable,
    senseless_partitions_are_errors,
    large_captures_overlap_while_held,
    a_view_dropped_while_held_outlives_its_readers,
    dropping_the_last_handle_completes_the_held_work,
    host_threads_share_an_instance,
    an_event_orders_an_instance_behind_a_held_one,
    a_full_queue_blocks_the_caller_while_held,
);
