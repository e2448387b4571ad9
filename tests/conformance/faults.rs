//! Failures inside kernels, and the poison that they leave.

use crate::harness::*;
use kokkos::ErrorKind::Fault;
use kokkos::prelude::*;

fn line_of(code: &str) -> usize {
    1 + include_str!("faults.rs")
        .lines()
        .position(|line| line.trim() == code)
        .unwrap()
}

/// Queues a kernel that writes `out` and fails at its last index.
fn overrun(instance: &Subject, label: &str, out: &mut ViewRef<i32>) -> Outcome {
    let short = View::<i32>::zeros(instance, "short", [out.len()])?;
    parallel_for(
        label,
        instance.range(0..out.len()),
        kernel!(|i| out[i] = short[i + 1]),
    )
}

fn a_bounds_fault_names_kernel_view_index_and_line(space: &Subject) -> Outcome {
    let grid = View::<f64, 2>::zeros(space, "grid", [50_000, 3])?;
    let mut out = View::<f64>::zeros(space, "out", [50_000])?;
    let gather = kernel!(|i| {
        let column = if i == 40_000 { -2 } else { 2 };
        out[i] = grid[(i, column)];
    });
    parallel_for("gather", space.range(0..50_000), gather)?;
    let expected = format!(
        "kernel `gather` failed at {}:{}: index -2 is out of bounds for view `grid`, whose axis 1 has extent 3",
        file!(),
        line_of("out[i] = grid[(i, column)];")
    );
    assert_eq!(out.to_vec().unwrap_err().to_string(), expected);
    Ok(())
}

fn writes_beyond_a_subview_touch_nothing(space: &Subject) -> Outcome {
    for range in [0..11, 0..100_000, 10..12] {
        let mut whole = View::<u32>::zeros(space, "whole", [100])?;
        let mut part = whole.slice_mut(..10)?;
        parallel_for("spill", space.range(range), kernel!(|i| part[i] = 1))?;
        assert_error(part.to_vec(), Fault, &["spill", "whole", "extent 10"]);
        assert_eq!(whole.slice(10..)?.to_vec()?, [0; 90]);
    }
    Ok(())
}

fn literal_subscripts_are_checked_where_they_run(space: &Subject) -> Outcome {
    for (width, used) in [(4, 4), (3, 3), (3, 4), (0, 0), (0, 1)] {
        let mut planes = View::<u32, 2>::zeros(space, "planes", [width, 5000])?;
        let each = kernel!(|i| for q in 0..=3 {
            if q < used {
                planes[[q, i]] = 7;
            }
        });
        parallel_for("each", space.range(0..5000), each)?;
        if used > width {
            assert_error(
                space.fence(),
                Fault,
                &["each", &format!("index {width} "), "axis 0"],
            );
            continue;
        }
        assert!(planes.to_vec()?.iter().all(|&value| value == 7));
        let last = parallel_reduce(
            "last",
            space.range(0..5000),
            Sum,
            kernel!(|i| planes[[3, i]]),
        );
        match width {
            4 => assert_eq!(last?, 35_000),
            _ => assert_error(
                last.and(Ok(()))
                    .or_else(|error| space.fence().and(Err(error))),
                Fault,
                &["last", "index 3 "],
            ),
        }
        let hidden = kernel!(|i| for q in 0..1 {
            let q = q + 9;
            planes[[q, i]] = 0;
        });
        parallel_for("hidden", space.range(0..5000), hidden)?;
        assert_error(space.fence(), Fault, &["hidden", "index 9 "]);
    }
    Ok(())
}

fn arithmetic_faults_have_rusts_words(space: &Subject) -> Outcome {
    let (x, table) = (view_of(space, "x", &[i32::MIN, -1, 0, 40]), [1, 2, 3]);
    let line = line_of("forty / zero");
    let evaluate = |case: u32| {
        parallel_reduce(
            "arithmetic",
            space.range(0..1),
            Sum,
            kernel!(|_| {
                let (lowest, minus_one, zero, forty) = (x[0], x[1], x[2], x[3]);
                if case == 0 {
                    forty / zero
                } else if case == 1 {
                    forty % zero
                } else if case == 2 {
                    lowest / minus_one
                } else if case == 3 {
                    table[forty as usize]
                } else if case == 4 {
                    zero.clamp(forty, minus_one)
                } else if case == 5 {
                    lowest + minus_one
                } else if case == 6 {
                    1 << forty
                } else {
                    -lowest
                }
            }),
        )
    };
    assert_error(
        evaluate(0),
        Fault,
        &[
            "arithmetic",
            "attempt to divide by zero",
            &format!("faults.rs:{line}:"),
        ],
    );
    assert_error(evaluate(1), Fault, &["remainder with a divisor of zero"]);
    assert_error(evaluate(2), Fault, &["attempt to divide with overflow"]);
    assert_error(evaluate(3), Fault, &["the len is 3 but the index is 40"]);
    assert_error(evaluate(4), Fault, &["min > max"]);
    for (case, words, wrapped) in [
        (5, "add with", i32::MAX),
        (6, "shift left with", 256),
        (7, "negate with", i32::MIN),
    ] {
        if cfg!(debug_assertions) {
            assert_error(evaluate(case), Fault, &[words, "overflow"]);
        } else {
            assert_eq!(evaluate(case)?, wrapped);
        }
    }
    Ok(())
}

fn poison_follows_data_queued_while_held(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held, other] = partition_space(space, [1, 1])?;
        let [mut bad, mut copied, mut computed, mut unrelated] =
            [(); 4].map(|()| view_of(space, "v", &[1; 100]));
        let (mut total, mut pinned) = (
            View::<i32, 0>::zeros(space, "total", [])?,
            View::pinned(space, "pinned", [100])?,
        );
        let hold = holder.hold(&held);
        overrun(&held, "origin", &mut bad)?;
        fill(&held, &mut unrelated, 4)?;
        deep_copy(&other, &mut copied, &bad)?;
        fill(&other, &mut bad, 5)?;
        parallel_reduce_into(
            "total",
            held.range(0..100),
            Max,
            kernel!(|i| copied[i]),
            &mut total,
        )?;
        parallel_for(
            "use",
            other.range(0..100),
            kernel!(|i| computed[i] = total[[]] ^ unrelated[i]),
        )?;
        deep_copy(&held, &mut pinned, &computed)?;
        drop(hold);
        assert_error(pinned.host(), Fault, &["origin"]);
        assert_error(pinned.host_mut(), Fault, &["origin"]);
        assert_error(computed.get(0), Fault, &["origin"]);
        assert_error(
            parallel_reduce("read", space.range(0..1), Max, kernel!(|i| copied[i])),
            Fault,
            &["origin"],
        );
        assert_eq!(
            (bad.to_vec()?, unrelated.to_vec()?),
            (vec![5; 100], vec![4; 100])
        );
        other.fence()
    })
}

fn poison_lasts_until_the_whole_view_is_replaced(space: &Subject) -> Outcome {
    let (mut x, clean) = (
        view_of(space, "x", &[0; 100]),
        view_of(space, "clean", &[8; 100]),
    );
    overrun(space, "first", &mut x)?;
    fill(space, &mut x.slice_mut(..99)?, 1)?;
    for _ in 0..1200 {
        parallel_for("rewrite", space.range(0..100), kernel!(|i| x[i] = 2))?;
    }
    assert_error(x.get(0), Fault, &["first"]);
    assert_error(x.to_vec(), Fault, &["first"]);
    x.clear_fault();
    assert_eq!(x.to_vec()?, [2; 100]);

    overrun(space, "second", &mut x)?;
    let mut mirror = create_mirror(&x)?;
    deep_copy(space, &mut mirror, &x)?;
    deep_copy(space, &mut x, &clean)?;
    assert_eq!(x.to_vec()?, [8; 100]);
    assert_error(mirror.host(), Fault, &["second"]);
    deep_copy(space, &mut mirror, &x)?;
    assert_eq!(mirror.host()?[99], 8);
    Ok(())
}

fn a_fault_in_one_chunk_spares_the_others(space: &Subject) -> Outcome {
    let mut x = view_of(space, "x", &[3; 30]);
    overrun(space, "middle", &mut x.slice_mut(10..20)?)?;
    assert_eq!(
        Vec::from_iter(x.chunks(10).map(|chunk| chunk.to_vec().is_ok())),
        [true, false, true]
    );
    assert_error(x.to_vec(), Fault, &["middle"]);
    Ok(())
}

fn each_fault_fails_one_fence_of_its_instance(space: &Subject) -> Outcome {
    let [part] = partition_space(space, [1])?;
    let mut x = view_of(space, "x", &[0; 10]);
    overrun(&part, "first", &mut x)?;
    overrun(&part, "second", &mut x)?;
    space.fence()?;
    assert_error(part.fence(), Fault, &["first"]);
    assert_error(part.fence(), Fault, &["second"]);
    part.fence()?;
    assert_eq!(
        parallel_reduce("after", part.range(0..10), Sum, kernel!(|i| i))?,
        45
    );
    Ok(())
}

fn a_reduction_survives_a_fault_at_every_index(space: &Subject) -> Outcome {
    let x = view_of(space, "x", &[1.0]);
    for stride in [1, 0, 1, 0] {
        let sum = parallel_reduce(
            "stray",
            space.range(0..3_000_000),
            Sum,
            kernel!(|i| x[i * stride]),
        );
        match stride {
            0 => assert_eq!(sum?, 3e6),
            _ => assert_error(sum, Fault, &["stray", "extent 1"]),
        }
    }
    Ok(())
}

/// A GPU runs such a loop without checks if its bounds allow.
fn a_counting_loop_faults_exactly_where_it_overruns(space: &Subject) -> Outcome {
    let (long, short) = (
        view_of(space, "long", &[1; 9]),
        view_of(space, "short", &[10; 5]),
    );
    let sum = |start: i8, end: i8, stop: i8| {
        let add = kernel!(|_| {
            let (mut sum, mut view) = (0, &long);
            for k in start..end {
                if k == stop {
                    break;
                }
                sum += long[k] + view[k];
                view = &short;
            }
            sum
        });
        parallel_reduce("add", space.range(0..1), Sum, add)
    };
    assert_eq!(
        [sum(0, 5, 99)?, sum(1, 100, 3)?, sum(8, -3, 99)?],
        [46, 13, 0]
    );
    assert_error(sum(0, 6, 99), Fault, &["index 5", "`short`"]);
    assert_error(sum(-1, 2, 99), Fault, &["index -1", "`long`"]);
    assert_error(sum(9, 10, 99), Fault, &["index 9", "`long`"]);
    Ok(())
}

suite!(
    a_counting_loop_faults_exactly_where_it_overruns,
    a_bounds_fault_names_kernel_view_index_and_line,
    writes_beyond_a_subview_touch_nothing,
    literal_subscripts_are_checked_where_they_run,
    arithmetic_faults_have_rusts_words,
    poison_follows_data_queued_while_held,
    poison_lasts_until_the_whole_view_is_replaced,
    a_fault_in_one_chunk_spares_the_others,
    each_fault_fails_one_fence_of_its_instance,
    a_reduction_survives_a_fault_at_every_index,
);
