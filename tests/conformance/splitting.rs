//! Loops over gathered elements, which an optimised CPU build runs in stages.

use crate::harness::*;
use kokkos::ErrorKind;
use kokkos::prelude::*;

suite!(
    neighbours_are_summed_in_order,
    a_pass_sees_what_the_last_one_changed,
    the_first_fault_of_an_index_is_reported,
    a_subscript_that_is_not_reached_does_not_fault,
);

/// Rows that are too short for a group, that fill one exactly, and that need several.
const ROW_LENS: [usize; 8] = [0, 11, 12, 13, 127, 128, 129, 300];
const POINTS: usize = 50;

#[derive(Clone, Copy, Debug, Element)]
struct Point {
    at: [f64; 2],
    kind: u8,
}

#[kokkos::function]
impl Point {
    fn distance(&self, other: [f64; 2]) -> f64 {
        let [x, y] = std::array::from_fn(|axis| self.at[axis] - other[axis]);
        (x * x + y * y).sqrt()
    }
}

/// Where each row starts, and the points that it lists.
fn rows() -> (Vec<u32>, Vec<i32>) {
    let mut starts = vec![0];
    for len in ROW_LENS {
        starts.push(starts[starts.len() - 1] + len as u32);
    }
    let entries = 0..starts[ROW_LENS.len()] as i32;
    (
        starts,
        Vec::from_iter(entries.map(|k| k * k % POINTS as i32)),
    )
}

fn points() -> Vec<Point> {
    let values = noise(2 * POINTS);
    let point = |k: usize| Point {
        at: [values[2 * k], values[2 * k + 1]],
        kind: k as u8 % 3,
    };
    Vec::from_iter((0..POINTS).map(point))
}

/// Asserts that `$body` leaves the same in `$sum` in a kernel as it does in plain Rust. It is one pass
/// of the loop over the entries `$k` of row `$i`.
macro_rules! assert_sums_agree {
    ($space:expr, |$points:ident, $listed:ident, $i:ident, $k:ident, $sum:ident| $body:block) => {{
        let (starts, $listed) = rows();
        let $points = points();
        let mut expected = Vec::new();
        for $i in 0..ROW_LENS.len() {
            let mut $sum = 0.5;
            for $k in starts[$i] as usize..starts[$i + 1] as usize $body
            expected.push($sum);
        }
        let starts = view_of($space, "starts", &starts);
        let $listed = view_of($space, "listed", &$listed);
        let $points = view_of($space, "points", &$points);
        let mut sums = View::<f64>::zeros($space, "sums", [ROW_LENS.len()])?;
        let body = kernel!(|$i| {
            let mut $sum = 0.5;
            for $k in starts[$i] as usize..starts[$i + 1] as usize $body
            sums[$i] = $sum;
        });
        parallel_for("sums", $space.range(0..ROW_LENS.len()), body)?;
        assert_same(&ROW_LENS, &sums.to_vec()?, &expected);
    }};
}

#[allow(clippy::needless_range_loop)]
fn neighbours_are_summed_in_order(space: &Subject) -> Outcome {
    assert_sums_agree!(space, |points, listed, i, k, sum| {
        let j = listed[k] as usize;
        let there = points[j];
        let distance = there.distance(points[i].at);
        if distance < 300.0 && points[j].kind != 1 {
            sum = sum * 0.9 + distance * (j + k) as f64;
        }
    });
    assert_sums_agree!(space, |points, listed, i, k, sum| {
        let [x, y] = points[listed[k] as usize].at;
        let x = (x * x + y * y).sqrt() / 3.0;
        if x > points[i].at[0].abs() {
            continue;
        }
        let y = y + sum;
        if y < 0.0 {
            continue;
        }
        sum = x - 0.5 * y;
    });
    assert_sums_agree!(space, |points, listed, i, k, sum| {
        let half = 0.5;
        let x = points[(listed[k] as usize + i) / 2].at[1] as f32 * half;
        sum += ((x * x + 1.0).sqrt() / (x + 0.1) - x / 3.0 + x * x * x) as f64;
    });
    Ok(())
}

#[allow(clippy::needless_range_loop)]
fn a_pass_sees_what_the_last_one_changed(space: &Subject) -> Outcome {
    assert_sums_agree!(space, |points, listed, i, k, sum| {
        let total = &mut sum;
        let distance = points[listed[k] as usize].distance(points[i].at) - *total;
        if distance > 0.0 {
            *total += 0.25 * distance;
        }
    });
    assert_sums_agree!(space, |points, listed, i, k, sum| {
        let distance = points[listed[k] as usize].distance(points[i].at);
        if distance > sum {
            sum += 0.25 * distance;
        }
    });
    Ok(())
}

fn the_first_fault_of_an_index_is_reported(space: &Subject) -> Outcome {
    let len = 40;
    let points = view_of(space, "points", &points());
    let weights = view_of(space, "weights", &[1.0; 30]);
    let list_with_bad_entry = |position: usize| {
        let mut listed = vec![1; len];
        listed[position] = -1;
        view_of(space, "listed", &listed)
    };
    // The tail of pass 30 leaves `weights`, and the head of another leaves `points`.
    for (position, culprit) in [(20, "`points`"), (30, "`points`"), (31, "`weights`")] {
        let listed = list_with_bad_entry(position);
        let body = kernel!(|_| {
            let mut sum = 0.0;
            for k in 0..len {
                let distance = points[listed[k]].distance([0.0; 2]);
                if distance >= 0.0 {
                    sum += weights[k];
                }
            }
            sum
        });
        let outcome = parallel_reduce("sum", space.range(0..1), Sum, body);
        assert_error(outcome, ErrorKind::Fault, &[culprit]);
    }

    // The head of pass 35 would divide by zero, which the macro cannot tell.
    let listed = list_with_bad_entry(35);
    let body = kernel!(|_| {
        let mut sum = 0.0;
        for k in 0..len {
            let distance = points[2 / (listed[k] + 1)].distance([0.0; 2]);
            if distance >= 0.0 {
                sum += weights[k];
            }
        }
        sum
    });
    let outcome = parallel_reduce("sum", space.range(0..1), Sum, body);
    assert_error(outcome, ErrorKind::Fault, &["`weights`"]);
    Ok(())
}

fn a_subscript_that_is_not_reached_does_not_fault(space: &Subject) -> Outcome {
    let len = 200;
    let listed = Vec::from_iter((0..len).map(|k| if k % 70 == 20 { -1 } else { k % 4 }));
    let expected = listed.iter().filter(|&&j| j >= 2).count();
    let listed = view_of(space, "listed", &listed);
    let sizes = view_of(space, "sizes", &[1.0, 2.0, 3.0, 4.0f64]);
    let count = kernel!(|_| {
        let mut count = 0;
        for k in 0..len {
            let j = listed[k];
            if j >= 0 && (sizes[j] * sizes[j] / 2.0).sqrt() > 2.0 {
                count += 1;
            }
        }
        count
    });
    let found = parallel_reduce("count", space.range(0..1), Sum, count)?;
    assert_eq!(expected, found);
    Ok(())
}
