//! A batch changes how work runs, and nothing that a program can see.

use crate::harness::*;
use kokkos::__private::backend::{Backend, BatchCounts, Internal};
use kokkos::ErrorKind::Fault;
use kokkos::prelude::*;

/// Long enough for a CPU to fuse, and no multiple of anything.
const LEN: usize = 70_001;
/// A GPU fuses and replays a sequence from its third time on.
const ROUNDS: usize = 6;

fn counts(space: &Subject) -> BatchCounts {
    space.queue(Internal).batch_counts()
}

fn ramp(space: &Subject, label: &str) -> kokkos::Result<View<f64>> {
    let values: Vec<f64> = (0..LEN).map(|i| (i % 1013) as f64 / 7.0).collect();
    View::from_slice(space, label, [LEN], &values)
}

fn bits(view: &ViewRef<f64>) -> kokkos::Result<Vec<u64>> {
    Ok(view.to_vec()?.into_iter().map(f64::to_bits).collect())
}

/// Runs `program` without a batch and with one, and gives what the batch did.
fn same_in_a_batch<T: PartialEq>(
    space: &Subject,
    program: impl Fn(&Subject) -> kokkos::Result<T>,
) -> kokkos::Result<BatchCounts> {
    let expected = program(&space.unbatched_part()?)?;
    let _batch = space.batch();
    assert!(program(space)? == expected, "the batch changed the outcome");
    space.fence()?;
    Ok(counts(space))
}

/// Asserts that each fence gives the fault of the next of `labels`, and that no other is left.
#[track_caller]
fn assert_faults(space: &Subject, labels: &[&str]) {
    for label in labels {
        assert_error(space.fence(), Fault, &[&format!("`{label}`")]);
    }
    space.fence().unwrap();
}

fn kernels_over_one_range_are_fused_with_their_reduction(space: &Subject) -> Outcome {
    let counts = same_in_a_batch(space, |space| {
        let mut a = ramp(space, "a")?;
        let mut b = ramp(space, "b")?;
        let mut c = View::<f32>::zeros(space, "c", [LEN])?;
        let mut sums = Vec::new();
        for round in 0..ROUNDS {
            let factor = 0.3 + round as f64 / 10.0;
            let all = || space.range(round % 2 * 4..LEN);
            parallel_for("narrow", all(), kernel!(|i| c[i] = a[i] as f32))?;
            parallel_for("scale", all(), kernel!(|i| b[i] = factor * c[i] as f64))?;
            parallel_for("add", all(), kernel!(|i| a[i] += b[i].sqrt()))?;
            let dot = parallel_reduce("dot", all(), Sum, kernel!(|i| a[i] * b[i]))?;
            sums.push(dot.to_bits());
            std::mem::swap(&mut a, &mut b);
        }
        Ok((sums, bits(&a)?, bits(&b)?))
    })?;
    assert!(counts.fused >= 4 * (ROUNDS as u64 - 3));
    Ok(())
}

fn kernels_over_one_box_are_fused_behind_a_stencil(space: &Subject) -> Outcome {
    for layout in [Layout::Left, Layout::Right] {
        let counts = same_in_a_batch(space, |space| {
            let grid = |label| View::<u32, 3>::zeros_with(space, label, [41, 37, 53], layout);
            let mut u = grid("u")?;
            let mut v = grid("v")?;
            let mut w = grid("w")?;
            for _ in 0..ROUNDS {
                let inside = || space.md_range([1..40, 1..36, 1..52]);
                let stencil = kernel!(|i, j, k| {
                    v[[i, j, k]] = u[[i - 1, j, k]] ^ u[[i, j + 1, k]] ^ (i * j + k) as u32;
                });
                parallel_for("stencil", inside(), stencil)?;
                let add = kernel!(|i, j, k| w[[i, j, k]] = w[[i, j, k]].wrapping_add(v[[i, j, k]]));
                parallel_for("add", inside(), add)?;
                // The stencil reads the neighbours of what this writes, so it must stay apart.
                let back = kernel!(|i, j, k| u[[i, j, k]] = w[[i, j, k]].rotate_left(3));
                parallel_for("back", inside(), back)?;
                space.fence()?;
            }
            u.to_vec()
        })?;
        assert!(counts.fused > 0);
    }
    Ok(())
}

fn a_reduction_over_a_box_is_fused_with_the_kernels_before_it(space: &Subject) -> Outcome {
    // The larger box has several indices a thread, and its rows end within a step.
    for [rows, columns] in [[5, 7], [130, 129], [1203, 1001]] {
        let counts = same_in_a_batch(space, |space| {
            let mut u = View::<f64, 2>::zeros(space, "u", [rows, columns])?;
            let mut v = View::<[f64; 4], 2>::zeros(space, "v", [rows, columns])?;
            let mut sums = Vec::new();
            for _ in 0..ROUNDS {
                let inside = || space.md_range([1..rows, 2..columns]);
                let widen = kernel!(|i, j| v[[i, j]] = [u[[i, j]], i as f64, 0.1, j as f64]);
                parallel_for("widen", inside(), widen)?;
                let mix = kernel!(|i, j| u[[i, j]] = v[[i, j]][0] / 3.0 + v[[i, j]][3] / 7.0);
                parallel_for("mix", inside(), mix)?;
                let sum = parallel_reduce("sum", inside(), Sum, kernel!(|i, j| u[[i, j]]))?;
                sums.push(sum.to_bits());
            }
            Ok((sums, u.to_vec()?))
        })?;
        assert!(space.name() == "Threads" || counts.fused > 0);
    }
    Ok(())
}

/// Each kernel reads what other threads of the one before have written.
fn tiny_kernels_see_all_that_those_before_them_wrote(space: &Subject) -> Outcome {
    // A GPU runs up to 512 positions in one block, so the last size stays apart.
    for side in [3, 16, 500, 512, 513] {
        let counts = same_in_a_batch(space, |space| {
            let mut x = view_of(space, "x", &Vec::from_iter(0..side as u32));
            let mut y = View::<u32>::zeros(space, "y", [side])?;
            let rows = side / 16 + 1;
            let mut u = View::<u32, 2>::zeros(space, "u", [rows, 13])?;
            let mut v = View::<u32, 2>::zeros(space, "v", [rows, 13])?;
            for round in 0..ROUNDS as u32 {
                let mirror = kernel!(|i| y[i] = x[side - 1 - i].rotate_left(1) ^ round);
                parallel_for("mirror", space.range(0..side), mirror)?;
                let gather = kernel!(|i| x[i] ^= y[i * 37 % side] ^ y[i - 1] >> 1);
                parallel_for("gather", space.range(1..side), gather)?;
                let spread = kernel!(|i, j| u[[i, j]] = x[(i * 13 + j) % side] ^ v[[i, 12 - j]]);
                parallel_for("spread", space.md_range([0..rows, 0..13]), spread)?;
                let flip = kernel!(|i, j| v[[i, j]] = u[[rows - 1 - i, j - 2]] / 3);
                parallel_for("flip", space.md_range([0..rows, 2..13]), flip)?;
                space.fence()?;
            }
            Ok((x.to_vec()?, v.to_vec()?))
        })?;
        assert!(space.name() == "Threads" || counts.fused > 0);
    }
    Ok(())
}

fn shifted_slices_of_one_view_are_not_fused(space: &Subject) -> Outcome {
    let counts = same_in_a_batch(space, |space| {
        let mut x = ramp(space, "x")?;
        let mut y = ramp(space, "y")?;
        for _ in 0..ROUNDS {
            let all = || space.range(0..LEN - 2);
            parallel_for("write", all(), kernel!(|i| x[i] = y[i] + 1.0))?;
            let later = x.slice(2..)?;
            parallel_for("read", all(), kernel!(|i| y[i] = 0.5 * later[i]))?;
            space.fence()?;
        }
        bits(&y)
    })?;
    assert_eq!(counts.fused, 0);
    Ok(())
}

fn a_part_that_faults_does_not_stop_the_others(space: &Subject) -> Outcome {
    let shared = ramp(space, "shared")?;
    let mut first = ramp(space, "first")?;
    let mut second = View::<u32>::zeros(space, "second", [LEN])?;
    let mut total = View::<f64, 0>::zeros(space, "total", [])?;
    let _batch = space.batch();
    for round in 1..=ROUNDS as u32 {
        let all = || space.range(0..LEN);
        // The later part fails at the earlier index, yet its fault must be reported second.
        let early = kernel!(|i| {
            assert!(round % 2 == 1 || i != LEN - 1);
            first[i] = shared[i];
        });
        parallel_for("early", all(), early)?;
        parallel_for(
            "sound",
            all(),
            kernel!(|i| second[i] += u32::from(shared[i] >= 0.0)),
        )?;
        let late = kernel!(|i| {
            assert!(round % 2 == 1 || i != 0);
            shared[i]
        });
        parallel_reduce_into("late", all(), Sum, late, &mut total)?;
        assert_faults(
            space,
            if round % 2 == 1 {
                &[]
            } else {
                &["early", "late"]
            },
        );
        assert_eq!(second.to_vec()?, vec![round; LEN]);
        assert_eq!(first.get(0).is_err(), round > 1);
    }
    Ok(())
}

fn a_fault_before_an_awaited_result_is_reported_every_time(space: &Subject) -> Outcome {
    let x = ramp(space, "x")?;
    let mut y = ramp(space, "y")?;
    let _batch = space.batch();
    for round in 0..3 * ROUNDS {
        let fails = round % 3 != 0;
        let reach = if fails { LEN + round } else { 0 };
        parallel_for("gather", space.range(0..9), kernel!(|i| y[i] = x[reach]))?;
        let check = kernel!(|i| x[if i == 5 { reach } else { i }]);
        let sum = parallel_reduce("sum", space.range(0..LEN), Sum, check);
        if fails {
            assert_error(sum, Fault, &["`sum`", &format!("index {reach} ")]);
            assert_faults(space, &["gather", "sum"]);
        } else {
            sum?;
            space.fence()?;
        }
    }
    assert!(space.name() == "Threads" || counts(space).replayed > 4 * ROUNDS as u64);
    Ok(())
}

/// So many launches that the same graph is in flight several times, and its records are reused.
fn a_fault_in_a_long_loop_is_that_of_its_own_step(space: &Subject) -> Outcome {
    const STEPS: usize = 700;
    let failing = [3, 250, 251, 600, 699];
    let mut u = View::<u32>::zeros(space, "u", [64])?;
    let mut history = View::<u32, 2>::zeros(space, "history", [STEPS, 63])?;
    let _batch = space.batch();
    for step in 0..STEPS {
        parallel_for("count", space.range(0..64), kernel!(|i| u[i] += 1))?;
        let reach = if failing.contains(&step) {
            64 + step
        } else {
            1
        };
        let mut row = history.slice_mut((step, ..))?;
        let keep = kernel!(|i| row[i] = u[if i == 0 { reach } else { i + 1 }]);
        parallel_for(&format!("step {step}"), space.range(0..63), keep)?;
    }
    for step in failing {
        let words = [format!("`step {step}`"), format!("index {} ", 64 + step)];
        assert_error(space.fence(), Fault, &[&words[0], &words[1]]);
    }
    space.fence()?;
    for step in 0..STEPS {
        let row = history.slice((step, ..))?.to_vec().ok();
        let expected = (!failing.contains(&step)).then(|| vec![step as u32 + 1; 63]);
        assert_eq!(row, expected, "step {step}");
    }
    assert!(space.name() == "Threads" || counts(space).replayed > STEPS as u64);
    Ok(())
}

/// A GPU collects no faults from a sequence whose checks are all proven.
fn faults_keep_their_kernels_among_sequences_that_cannot_fail(space: &Subject) -> Outcome {
    let x = ramp(space, "x")?;
    let mut y = ramp(space, "y")?;
    for round in 0..3 * ROUNDS {
        let fails = round % 4 == 3;
        {
            let _batch = space.batch();
            parallel_for(
                "double",
                space.range(0..LEN),
                kernel!(|i| y[i] = 2.0 * x[i]),
            )?;
            parallel_for("raise", space.range(0..99), kernel!(|i| y[i] += 1.0))?;
        }
        let mut z = ramp(space, "z")?;
        let mut w = ramp(space, "w")?;
        {
            let _batch = space.batch();
            // The same kernel is safe in most rounds, and passes the end of its view in the others.
            let end = LEN - 1 + usize::from(fails);
            parallel_for("shift", space.range(0..end), kernel!(|i| z[i] = y[i + 1]))?;
            parallel_for(
                "guard",
                space.range(0..9),
                kernel!(|i| {
                    assert!(!fails || i != 4);
                    w[i] = x[i];
                }),
            )?;
        }
        assert_faults(space, if fails { &["shift", "guard"] } else { &[] });
    }
    assert_eq!(y.get(7)?, 3.0);
    assert!(space.name() == "Threads" || counts(space).replayed > 4 * ROUNDS as u64);
    Ok(())
}

fn scans_sorts_fills_and_copies_keep_their_order(space: &Subject) -> Outcome {
    let counts = same_in_a_batch(space, |space| {
        let mut keys = View::<u32>::zeros(space, "keys", [LEN])?;
        let mut ends = View::<u32>::zeros(space, "ends", [LEN])?;
        let mut marks = View::<u8>::zeros(space, "marks", [LEN])?;
        let mut total = View::<u32, 0>::zeros(space, "total", [])?;
        let mut largest = View::<u32, 0>::zeros(space, "largest", [])?;
        for round in 0..ROUNDS {
            let all = || space.range(0..LEN);
            fill(space, &mut marks.slice_mut(round..)?, round as u8 + 1)?;
            let term = kernel!(|i| keys[i] % 7 + marks[i] as u32);
            parallel_scan_into(
                "ends",
                all(),
                Sum,
                term,
                Scan::Inclusive,
                &mut ends,
                &mut total,
            )?;
            parallel_reduce_into("largest", all(), Max, kernel!(|i| keys[i]), &mut largest)?;
            deep_copy(space, &mut keys, &ends)?;
            let stir = kernel!(|i| keys[i] = keys[i].wrapping_mul(total[[]] | 1) ^ largest[[]]);
            parallel_for("stir", all(), stir)?;
            sort(space, &mut keys)?;
            space.fence()?;
        }
        keys.to_vec()
    })?;
    assert!(space.name() == "Threads" || counts.replayed > 0);
    Ok(())
}

fn independent_kernels_run_side_by_side_and_a_result_waits_for_them(space: &Subject) -> Outcome {
    let mut values = [(); 3].map(|()| View::<u64>::pinned(space, "value", [1]).unwrap());
    let _batch = space.batch();
    for round in 1..=ROUNDS as u64 {
        for value in &mut values {
            let passes = 20_000 + round % 2;
            let slow = kernel!(|i| {
                let mut state = value[i] | 1;
                for _ in 0..passes {
                    state = state.wrapping_mul(state) | 1;
                }
                value[i] += state & 1;
            });
            parallel_for("slow", space.range(0..1), slow)?;
        }
        assert_eq!(
            parallel_reduce("quick", space.range(0..1), Sum, kernel!(|_| 1))?,
            1
        );
        for value in &values {
            assert_eq!(value.get(0)?, round);
        }
    }
    let counts = counts(space);
    assert!(counts.side_by_side + counts.replayed >= 3 * 4);
    Ok(())
}

fn working_memory_may_grow_while_work_is_held(space: &Subject) -> Outcome {
    let lens = [100, 10_000, 300_000, 3_000_000];
    let mut sums = View::<usize>::zeros(space, "sums", [lens.len()])?;
    let mut ends = View::<usize>::zeros(space, "ends", [3_000_000])?;
    // A new instance has the least that it can have.
    let [part] = partition_space(space, [1])?;
    let _batch = part.batch();
    for (position, len) in lens.into_iter().enumerate() {
        let mut sum = sums.slice_mut((position,))?;
        let all = part.range(0..len);
        let ones = kernel!(|_| 1);
        parallel_scan_into("ends", all, Sum, ones, Scan::Inclusive, &mut ends, &mut sum)?;
    }
    assert_eq!(sums.to_vec()?, lens);
    Ok(())
}

fn batches_nest_and_outlive_their_instance(space: &Subject) -> Outcome {
    let mut x = ramp(space, "x")?;
    let [part] = partition_space(space, [1])?;
    let outer = part.batch();
    let inner = part.batch();
    parallel_for("one", part.range(0..LEN), kernel!(|i| x[i] = 1.0))?;
    drop(outer);
    parallel_for("two", part.range(0..LEN), kernel!(|i| x[i] += 1.0))?;
    std::mem::forget(part.batch());
    parallel_for("three", part.range(0..LEN), kernel!(|i| x[i] += 1.0))?;
    drop(part);
    assert_eq!(x.to_vec()?, vec![3.0; LEN]);
    std::thread::spawn(move || drop(inner)).join().unwrap();
    Ok(())
}

fn closing_the_last_batch_starts_its_work(space: &Subject) -> Outcome {
    let part = space.unbatched_part()?;
    let mut x = ramp(space, "x")?;
    space.fence()?;
    for _ in 0..ROUNDS {
        let batch = part.batch();
        parallel_for("one", part.range(0..LEN), kernel!(|i| x[i] = 1.0))?;
        parallel_for("two", part.range(0..LEN), kernel!(|i| x[i] += 1.0))?;
        let before = counts(&part).fused;
        drop(batch);
        let after = counts(&part).fused;
        part.fence()?;
        assert_eq!(counts(&part).fused, after);
        assert!(after == before || after == before + 2);
    }
    assert!(counts(&part).fused > 0);
    Ok(())
}

fn a_refusal_is_the_error_of_its_own_call(space: &Subject) -> Outcome {
    let mut x = ramp(space, "x")?;
    let _batch = space.batch();
    parallel_for("before", space.range(0..LEN), kernel!(|i| x[i] = 1.0))?;
    let reversed = parallel_for("reversed", space.range(2..1), kernel!(|i| x[i] = 0.0));
    assert_error(
        reversed,
        kokkos::ErrorKind::InvalidArgument,
        &["`reversed`"],
    );
    parallel_for("after", space.range(0..LEN), kernel!(|i| x[i] += 1.0))?;
    assert_eq!(x.to_vec()?, vec![2.0; LEN]);
    Ok(())
}

suite!(
    kernels_over_one_range_are_fused_with_their_reduction,
    kernels_over_one_box_are_fused_behind_a_stencil,
    a_reduction_over_a_box_is_fused_with_the_kernels_before_it,
    tiny_kernels_see_all_that_those_before_them_wrote,
    shifted_slices_of_one_view_are_not_fused,
    a_part_that_faults_does_not_stop_the_others,
    a_fault_before_an_awaited_result_is_reported_every_time,
    a_fault_in_a_long_loop_is_that_of_its_own_step,
    faults_keep_their_kernels_among_sequences_that_cannot_fail,
    scans_sorts_fills_and_copies_keep_their_order,
    independent_kernels_run_side_by_side_and_a_result_waits_for_them,
    working_memory_may_grow_while_work_is_held,
    batches_nest_and_outlive_their_instance,
    closing_the_last_batch_starts_its_work,
    a_refusal_is_the_error_of_its_own_call,
);
