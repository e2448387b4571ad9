//! Loops whose subscripts come from data, and so keep their checks.
//!
//! A GPU loads their lists early, tests their bounds once, and runs several of them together.

use crate::harness::{Outcome, Subject, assert_error, noise, sizes, view_of};
use kokkos::ErrorKind;
use kokkos::prelude::*;

suite!(
    a_list_is_read_no_further_than_its_loop_goes,
    a_merge_stops_at_its_ends_and_faults_beyond_them,
    indices_that_run_together_keep_their_checks,
);

/// The loop's end is beyond the list, and only the `break` keeps it inside.
fn a_list_is_read_no_further_than_its_loop_goes(space: &Subject) -> Outcome {
    let values = noise(50);
    let x = view_of(space, "x", &values);
    for count in sizes(space, 9, [400_003]) {
        for (last_entry, complaint) in [(49, ""), (50, "`x`"), (48, "`list`")] {
            let mut entries = Vec::from_iter((0..count as u32).map(|k| k * 7 % 49));
            entries[count - 1] = last_entry;
            let list = view_of(space, "list", &entries);
            let mut y = View::<f64>::zeros(space, "y", [count])?;
            let gather = kernel!(|i| {
                let mut sum = 0.0;
                for k in i..i + 2 + i % 5 {
                    let entry = list[k];
                    sum += x[entry];
                    if entry == 49 {
                        break;
                    }
                }
                y[i] = sum;
            });
            let outcome = parallel_for("gather", space.range(0..count), gather);
            let outcome = outcome.and_then(|()| space.fence());
            if !complaint.is_empty() {
                assert_error(outcome, ErrorKind::Fault, &[complaint]);
                continue;
            }
            outcome?;
            for (i, result) in y.to_vec()?.into_iter().enumerate() {
                let own = entries[i..].iter().take(2 + i % 5);
                let sum = own.fold(0.0, |sum, &entry| sum + values[entry as usize]);
                assert_eq!(result, sum, "at {i} of {count}");
            }
        }
    }
    Ok(())
}

fn a_merge_stops_at_its_ends_and_faults_beyond_them(space: &Subject) -> Outcome {
    let evens = view_of(space, "evens", &Vec::from_iter((0..30u32).map(|k| 2 * k)));
    let triples = view_of(space, "triples", &Vec::from_iter((0..25u32).map(|k| 3 * k)));
    // The evens run out before the triples do, so only their own end can be too far.
    for (even_end, triple_end) in [(30, 25), (30, 99), (31, 25)] {
        let ends = view_of(space, "ends", &[even_end, triple_end as u32]);
        let merge = kernel!(|start| {
            let mut i = start as u32;
            let mut j = 0u32;
            let i_end = ends[0];
            let j_end = ends[1];
            let mut common = 0u64;
            while i < i_end && j < j_end {
                let even = evens[i];
                let triple = triples[j];
                common += (even == triple) as u64;
                i += (even <= triple) as u32;
                j += (triple <= even) as u32;
            }
            common
        });
        let total = parallel_reduce("merge", space.range(0..30), Sum, merge);
        if even_end > 30 {
            assert_error(total, ErrorKind::Fault, &["`evens`", "index 30"]);
        } else {
            let multiples_from = |start: u32| (start..30).filter(|k| k % 3 == 0).count() as u64;
            assert_eq!(total?, (0..30).map(multiples_from).sum());
        }
    }
    Ok(())
}

/// Neighbouring indices load the same elements, so a GPU thread takes several.
fn indices_that_run_together_keep_their_checks(space: &Subject) -> Outcome {
    let taps = noise(20);
    let weights = view_of(space, "weights", &taps);
    for [rows, columns] in sizes(space, [7, 9], [[1201, 1003]]) {
        for len in [rows + 19, rows + 18] {
            let values = noise(len);
            let table = view_of(space, "table", &values);
            let mut y = View::<f64, 2>::zeros(space, "y", [rows, columns])?;
            let look_up = kernel!(|row, column| {
                let mut sum = 0.0;
                for k in 0..weights.len() {
                    let weight = weights[k] * (1.0 + column as f64);
                    sum += weight * table[(row as f32 + k as f32) as usize];
                }
                y[[row, column]] = sum;
            });
            let outcome = parallel_for("look_up", space.md_range([0..rows, 0..columns]), look_up);
            let outcome = outcome.and_then(|()| space.fence());
            if len < rows + 19 {
                let index = format!("index {len}");
                assert_error(outcome, ErrorKind::Fault, &["`table`", &index]);
                continue;
            }
            outcome?;
            for (position, result) in y.to_vec()?.into_iter().enumerate() {
                let factor = 1.0 + (position % columns) as f64;
                let terms = taps.iter().zip(&values[position / columns..]);
                let sum = terms.fold(0.0, |sum, (tap, value)| sum + tap * factor * value);
                assert_eq!(result, sum, "at {position}");
            }
        }
    }
    Ok(())
}
