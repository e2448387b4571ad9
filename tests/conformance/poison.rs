//! Poison is as if every call had finished before the next, whatever is still queued.

use crate::harness::*;
use kokkos::__private::backend::{Backend, Internal};
use kokkos::__private::companion::{HostTask, Placement};
use kokkos::ErrorKind::Fault;
use kokkos::prelude::*;
use std::ops::Range;

/// Queues a kernel that writes 1 to the `range` of `x`, unless it `fails`.
fn set(
    instance: &Subject,
    label: &str,
    x: &mut ViewRef<u32>,
    range: Range<usize>,
    fails: bool,
) -> Outcome {
    let set = kernel!(|i| {
        assert!(!fails);
        x[i] = 1;
    });
    parallel_for(label, instance.range(range), set)
}

fn copy(
    instance: &Subject,
    to: &mut ViewRef<u32>,
    from: &ViewRef<u32>,
    range: Range<usize>,
) -> Outcome {
    parallel_for("copy", instance.range(range), kernel!(|i| to[i] = from[i]))
}

fn work_that_overtakes_a_held_fault_is_poisoned_by_it(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held, free] = partition_space(space, [1, 1])?;
        let [mut x, mut y, mut z] = [(); 3].map(|()| view_of(space, "v", &[0; 100]));
        let hold = holder.hold(&held);
        set(&held, "late", &mut x, 0..10, true)?;
        // Neither call waits for the held kernel, not even one that runs on the caller's thread.
        copy(&free, &mut y, &x, 50..100)?;
        copy(space, &mut z, &y, 60..70)?;
        free.fence()?;
        space.fence()?;
        drop(hold);
        for view in [&z, &y, &x] {
            assert_error(view.get(20), Fault, &["`late`"]);
        }
        assert_error(held.fence(), Fault, &["`late`"]);
        Ok(())
    })
}

fn a_read_waits_for_a_held_kernel_that_could_poison_it(space: &Subject) -> Outcome {
    let reads: [fn(&Subject, &View<u32>) -> Outcome; 3] = [
        |_, x| x.get(50).map(drop),
        |_, x| x.slice(50..)?.to_vec().map(drop),
        |free, x| parallel_reduce("sum", free.range(50..100), Sum, kernel!(|i| x[i])).map(drop),
    ];
    with_holds(|holder| {
        let [held, free] = partition_space(space, [1, 1])?;
        for read in reads {
            let mut x = view_of(space, "x", &[0; 100]);
            let hold = holder.hold(&held);
            set(&held, "late", &mut x, 0..10, true)?;
            let outcome = std::thread::scope(|scope| {
                let reader = scope.spawn(|| read(&free, &x));
                holder.assert_stalled(&held);
                drop(hold);
                reader.join().unwrap()
            });
            assert_error(outcome, Fault, &["`late`"]);
        }
        Ok(())
    })
}

fn a_transfer_waits_for_a_held_kernel_that_could_poison_it(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held, free] = partition_space(space, [1, 1])?;
        let mut x = view_of(space, "x", &[0; 100]);
        let hold = holder.hold(&held);
        set(&held, "late", &mut x, 0..10, true)?;
        let tail = x.slice(50..)?;
        // SAFETY: the view is borrowed, and the host task touches no element.
        let mut send = unsafe {
            HostTask::begin(
                free.queue(Internal),
                format_args!("send"),
                &[Placement::of(&tail)],
                &[],
            )?
        };
        assert!(hold.is_none() || !send.is_ready());
        drop(hold);
        assert_error(send.start(), Fault, &["`late`"]);
        assert!(send.is_ready());
        send.finish(Ok(()));
        Ok(())
    })
}

fn a_fault_among_many_held_chunks_stays_in_its_own(space: &Subject) -> Outcome {
    const CHUNKS: usize = 400;
    with_holds(|holder| {
        let [held] = partition_space(space, [1])?;
        let mut x = view_of(space, "x", &[0; 4 * CHUNKS]);
        let hold = holder.hold(&held);
        for (k, mut chunk) in x.chunks_mut(4).enumerate() {
            set(&held, &format!("chunk {k}"), &mut chunk, 0..4, k % 3 == 0)?;
        }
        x.slice_mut(12..16)?.clear_fault();
        drop(hold);
        for (k, chunk) in x.chunks(4).enumerate() {
            if k % 3 == 0 && k != 3 {
                assert_error(chunk.to_vec(), Fault, &[&format!("`chunk {k}`")]);
            } else {
                chunk.to_vec()?;
            }
        }
        for mut chunk in x.chunks_mut(4).step_by(3) {
            fill(space, &mut chunk, 1)?;
        }
        assert_eq!(x.to_vec()?, [1; 4 * CHUNKS]);
        Ok(())
    })
}

fn the_fault_of_the_first_call_wins_even_if_it_is_held(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held, free] = partition_space(space, [1, 1])?;
        let mut x = view_of(space, "x", &[0; 20]);
        let mut y = view_of(space, "y", &[0; 20]);
        let hold = holder.hold(&held);
        set(&held, "first", &mut x.slice_mut(10..)?, 0..10, true)?;
        set(&free, "second", &mut x.slice_mut(..10)?, 0..10, true)?;
        assert_error(free.fence(), Fault, &["`second`"]);
        assert_error(x.get(0), Fault, &["`second`"]);
        copy(&free, &mut y, &x, 0..20)?;
        drop(hold);
        assert_error(y.get(0), Fault, &["`first`"]);
        assert_error(x.to_vec(), Fault, &["`first`"]);
        x.slice_mut(10..)?.clear_fault();
        assert_error(x.to_vec(), Fault, &["`second`"]);
        Ok(())
    })
}

fn host_threads_share_the_poison_of_a_reshaped_view_while_held(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let parts = partition_space(space, 4)?;
        let mut x = view_of(space, "x", &[0; 40]);
        let holds = Vec::from_iter(parts.iter().map(|part| holder.hold(part)));
        let mut reshaped = x.reshape_mut([40])?;
        std::thread::scope(|scope| {
            for (k, (part, mut chunk)) in parts.iter().zip(reshaped.chunks_mut(10)).enumerate() {
                scope.spawn(move || {
                    for round in 0..50 {
                        set(part, "part", &mut chunk, 0..10, k == 2 && round == 25).unwrap();
                    }
                });
            }
        });
        drop(holds);
        assert_error(x.get(0), Fault, &["`part`"]);
        Ok(())
    })
}

#[derive(Capture)]
struct Tail<'a> {
    x: &'a ViewRef<u32>,
}

#[kokkos::function]
impl Tail<'_> {
    fn at(&self, i: usize) -> u32 {
        self.x[i]
    }
}

#[test]
fn a_host_kernel_can_index_a_field_whose_poison_is_undecided() -> Outcome {
    let space = Subject::new(Threads::with_threads(2)?.into());
    with_holds(|holder| {
        let [held, free] = partition_space(&space, [1, 1])?;
        let mut x = view_of(&space, "x", &[2; 100]);
        let hold = holder.hold(&held);
        set(&held, "late", &mut x, 0..10, false)?;
        let tail = Tail { x: &x.slice(50..)? };
        let sum = std::thread::scope(|scope| {
            let sum =
                || parallel_reduce("sum", free.range(0..50), Sum, host_kernel!(|i| tail.at(i)));
            let reader = scope.spawn(sum);
            holder.assert_stalled(&held);
            drop(hold);
            reader.join().unwrap()
        });
        assert_eq!(sum?, 100);
        Ok(())
    })
}

#[test]
fn a_host_kernel_can_index_a_field_among_merged_records() -> Outcome {
    let space = Subject::new(Threads::with_threads(2)?.into());
    let [held, free] = partition_space(&space, [1, 1])?;
    let mut x = view_of(&space, "x", &[2; 101]);
    let [mut left, middle, mut right] = x.slices_mut([0..50, 50..51, 51..101])?;
    let tail = Tail { x: &middle };
    let meeting = std::sync::Barrier::new(2);
    let read = host_kernel!(|i| {
        meeting.wait();
        meeting.wait();
        tail.at(i)
    });
    let _hold = held.queue(Internal).hold()?;
    let sum = std::thread::scope(|scope| {
        let reader = scope.spawn(|| parallel_reduce("read", free.range(0..1), Sum, read));
        meeting.wait();
        // These merge into a box that takes in the middle.
        for (mut left, mut right) in left.chunks_mut(1).zip(right.chunks_mut(1)) {
            fill(&held, &mut left, 0).unwrap();
            fill(&held, &mut right, 0).unwrap();
        }
        meeting.wait();
        reader.join().unwrap()
    });
    assert_eq!(sum?, 2);
    Ok(())
}

#[test]
fn clearing_a_fault_does_not_let_a_host_kernel_read_before_a_held_write() -> Outcome {
    let space = Subject::new(Threads::with_threads(2)?.into());
    let [held, free] = partition_space(&space, [1, 1])?;
    let mut x = view_of(&space, "x", &[2]);
    let hold = held.queue(Internal).hold()?;
    fill(&held, &mut x, 3)?;
    x.clear_fault();
    let tails = vec![Tail { x: &x }];
    let read = || {
        parallel_reduce(
            "read",
            free.range(0..1),
            Sum,
            host_kernel!(|i| tails[0].at(i)),
        )
    };
    assert_error(read(), Fault, &["cannot index view `x`"]);
    drop(hold);
    held.fence()?;
    assert_eq!(read()?, 3);
    Ok(())
}

suite!(
    work_that_overtakes_a_held_fault_is_poisoned_by_it,
    a_read_waits_for_a_held_kernel_that_could_poison_it,
    a_transfer_waits_for_a_held_kernel_that_could_poison_it,
    a_fault_among_many_held_chunks_stays_in_its_own,
    the_fault_of_the_first_call_wins_even_if_it_is_held,
    host_threads_share_the_poison_of_a_reshaped_view_while_held,
);
