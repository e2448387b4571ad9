//! Work waits for what it conflicts with, and for nothing else.

use crate::harness::*;
use kokkos::prelude::*;
use std::ops::Range;

fn affine(instance: &Subject, x: &mut ViewRef<u32>, range: Range<usize>, term: u32) -> Outcome {
    parallel_for(
        "affine",
        instance.range(range),
        kernel!(|i| x[i] = x[i].wrapping_mul(3).wrapping_add(term)),
    )
}

fn mirror(instance: &Subject, to: &mut ViewRef<u32>, from: &ViewRef<u32>) -> Outcome {
    parallel_for(
        "mirror",
        instance.range(0..to.len()),
        kernel!(|i| to[i] = from[from.len() - 1 - i]),
    )
}

fn conflicts_queue_behind_held_work(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [writer, reader, rewriter, overwriter] = partition_space(space, [1; 4])?;
        let (mut x, mut seen) = (
            view_of(space, "x", &[1; 100]),
            view_of(space, "seen", &[0; 100]),
        );
        let hold = holder.hold(&writer);
        affine(&writer, &mut x, 0..100, 1)?;
        mirror(&reader, &mut seen, &x)?;
        affine(&rewriter, &mut x, 0..100, 2)?;
        affine(&overwriter, &mut x, 99..100, 3)?;
        for instance in [&reader, &rewriter, &overwriter] {
            holder.assert_stalled(instance);
        }
        drop(hold);
        assert_eq!(
            (seen.to_vec()?, x.get(0)?, x.get(99)?),
            (vec![4; 100], 14, 45)
        );
        Ok(())
    })
}

fn a_held_reader_stalls_writers_but_not_readers(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held, free] = partition_space(space, [1, 1])?;
        let mut x = view_of(space, "x", &[1, 2, 3]);
        let (mut late, mut early) = (
            view_of(space, "late", &[0; 3]),
            view_of(space, "early", &[0; 3]),
        );
        let hold = holder.hold(&held);
        mirror(&held, &mut late, &x)?;
        mirror(&free, &mut early, &x)?;
        assert_eq!(
            (early.to_vec()?, x.to_vec()?),
            (vec![3, 2, 1], vec![1, 2, 3])
        );
        fill(&free, &mut x, 0)?;
        holder.assert_stalled(&free);
        drop(hold);
        assert_eq!((late.to_vec()?, x.to_vec()?), (vec![3, 2, 1], vec![0; 3]));
        Ok(())
    })
}

fn the_boundary_runs_while_the_interior_is_held(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held, free] = partition_space(space, [1, 1])?;
        let (mut x, mut slope) = (
            view_of(space, "x", &[1; 100]),
            view_of(space, "slope", &[9; 100]),
        );
        let mut difference = |x: &View<u32>, range: Range<usize>| {
            parallel_for(
                "difference",
                free.range(range),
                kernel!(|i| slope[i] = x[i + 1] - x[i]),
            )
        };
        let hold = holder.hold(&held);
        affine(&held, &mut x, 10..100, 5)?;
        affine(&free, &mut x, 0..10, 0)?;
        difference(&x, 0..9)?;
        free.fence()?;
        difference(&x, 9..10)?;
        holder.assert_stalled(&free);
        drop(hold);
        assert_eq!(
            (x.get(9)?, slope.slice(8..11)?.to_vec()?),
            (3, vec![0, 5, 9])
        );
        Ok(())
    })
}

#[kokkos::function]
fn window_sum(x: &Span<u32>, first: usize, len: usize) -> u32 {
    let mut sum = 0;
    for k in 0..len {
        sum += x[first + k];
    }
    sum
}

fn held_functions_loops_and_stores_reach_no_further_than_they_go(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held, free] = partition_space(space, [1, 1])?;
        let mut x = view_of(space, "x", &[1; 100]);
        let mut sums = view_of(space, "sums", &[9; 100]);
        let hold = holder.hold(&held);
        affine(&held, &mut x, 10..100, 5)?;
        affine(&held, &mut sums, 15..100, 0)?;
        let mut smooth = |range: Range<usize>, len: usize| {
            let windows = kernel!(|i| sums.store(2 * i, window_sum(&x, i, len)));
            parallel_for("smooth", free.range(range), windows)
        };
        smooth(0..8, 3)?;
        free.fence()?;
        smooth(7..8, 4)?;
        holder.assert_stalled(&free);
        drop(hold);
        assert_eq!(sums.slice(12..16)?.to_vec()?, [3, 9, 11, 27]);
        Ok(())
    })
}

fn a_pipeline_flows_past_a_held_chunk(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held, upload, compute] = partition_space(space, [1; 3])?;
        let mut host = View::<u32, 2>::pinned(space, "host", [4, 5000])?;
        host.host_mut()?.as_mut_slice().unwrap().fill(1);
        let mut device = View::<u32, 2>::zeros(space, "device", [4, 5000])?;
        let hold = holder.hold(&held);
        for row in 0..4 {
            let [first, second] = if row == 0 {
                [&held, &held]
            } else {
                [&upload, &compute]
            };
            let (mut near, mut far) = (host.slice_mut((row, ..))?, device.slice_mut((row, ..))?);
            deep_copy(first, &mut far, &near)?;
            affine(second, &mut far, 0..5000, row as u32)?;
            deep_copy(first, &mut near, &far)?;
        }
        assert_eq!(host.slice(1..)?.host()?[[2, 4999]], 6);
        holder.assert_stalled(&held);
        drop(hold);
        assert_eq!(
            host.to_vec()?,
            [3, 4, 5, 6].map(|value| [value; 5000]).concat()
        );
        Ok(())
    })
}

fn random_work_matches_a_serial_model(space: &Subject) -> Outcome {
    const LEN: usize = 30_000;
    let mut instances = partition_space(space, 3)?;
    instances.push(space.clone());
    let mut models = [0, 1, 2].map(|k| Vec::from_iter(k..k + LEN as u32));
    let mut views = models
        .each_ref()
        .map(|model| view_of(space, "random", model));
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    for step in 0..3000 {
        let (instance, target) = (&instances[below(4)], below(3));
        let pair = [target, (target + 1 + below(2)) % 3];
        let ([to, from], [to_model, from_model]) = (
            views.get_disjoint_mut(pair).unwrap(),
            models.get_disjoint_mut(pair).unwrap(),
        );
        let longest = [100, LEN][below(8) / 7];
        let len = below(longest);
        let [here, there] = [(); 2]
            .map(|()| below(LEN - len))
            .map(|start| start..start + len);
        match below(40) {
            0 => assert_eq!(
                to.slice(here.clone())?.to_vec()?,
                to_model[here],
                "step {step}"
            ),
            1..5 => {
                fill(instance, &mut to.slice_mut(here.clone())?, step)?;
                to_model[here].fill(step);
            }
            5..15 => {
                deep_copy(
                    instance,
                    &mut to.slice_mut(here.clone())?,
                    &from.slice(there.clone())?,
                )?;
                to_model[here].copy_from_slice(&from_model[there]);
            }
            15..25 => {
                mirror(
                    instance,
                    &mut to.slice_mut(here.clone())?,
                    &from.slice(there.clone())?,
                )?;
                to_model[here.clone()].copy_from_slice(&from_model[there]);
                to_model[here].reverse();
            }
            _ => {
                affine(instance, to, here.clone(), step)?;
                to_model[here]
                    .iter_mut()
                    .for_each(|value| *value = value.wrapping_mul(3).wrapping_add(step));
            }
        }
    }
    assert!(
        views
            .iter()
            .zip(&models)
            .all(|(view, model)| view.to_vec().unwrap() == *model)
    );
    Ok(())
}

suite!(
    conflicts_queue_behind_held_work,
    a_held_reader_stalls_writers_but_not_readers,
    the_boundary_runs_while_the_interior_is_held,
    held_functions_loops_and_stores_reach_no_further_than_they_go,
    a_pipeline_flows_past_a_held_chunk,
    random_work_matches_a_serial_model,
);
