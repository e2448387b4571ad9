//! Loops that an optimised CPU build runs for several indices together.

use crate::harness::*;
use kokkos::prelude::*;
use kokkos::{ErrorKind, Layout};

suite!(
    indices_leave_a_loop_at_different_times,
    only_some_indices_reach_a_nested_loop,
    a_range_that_no_index_reaches_is_not_evaluated,
    a_variable_may_be_moved_after_its_loop,
    an_index_that_has_left_does_not_fault,
    team_loops_agree_in_either_layout,
);

/// It fills the widest form twice for each thread, and leaves a few over.
const LEN: usize = 1031;

/// Asserts that the statements and the `$result` give the same in a kernel, where `$x` is a view, as
/// they do in plain Rust.
macro_rules! assert_as_plain_rust {
    ($space:expr, |$x:ident, $i:ident| { $($statements:tt)* } => $result:expr) => {{
        let indices = Vec::from_iter(0..LEN);
        let $x = noise(2 * LEN);
        let mut expected = Vec::new();
        for $i in 0..LEN {
            $($statements)*
            expected.push($result);
        }
        let $x = view_of($space, "x", &$x);
        let mut found = View::<f64>::zeros($space, "found", [LEN])?;
        let body = kernel!(|$i| {
            $($statements)*
            found[$i] = $result;
        });
        parallel_for("together", $space.range(0..LEN), body)?;
        assert_same(&indices, &found.to_vec()?, &expected);
    }};
}

fn indices_leave_a_loop_at_different_times(space: &Subject) -> Outcome {
    let passes = 40;
    assert_as_plain_rust!(space, |x, i| {
        let mut value = x[i].abs();
        let mut halvings = 0;
        while value > 0.01 {
            value *= 0.7;
            halvings += 1;
        }
        let mut sum = 0.0;
        'terms: for k in 0..passes {
            if x[i + k] < 0.0 {
                continue 'terms;
            }
            sum += x[i + k];
            if sum > 900.0 {
                break;
            }
        }
        let mut value = value + sum;
        loop {
            value = value.sqrt();
            if value < 1.5 {
                break;
            }
        }
    } => value + sum * halvings as f64);
    Ok(())
}

fn only_some_indices_reach_a_nested_loop(space: &Subject) -> Outcome {
    for passes in [0, 1, 9] {
        assert_as_plain_rust!(space, |x, i| {
            let step = 0.1;
            let mut total = x[i];
            for outer in 0..passes {
                let near = i + outer;
                if x[near] > 0.0 {
                    let mut inner = step * x[near] as f32;
                    for k in outer..passes {
                        inner = inner * step + x[near + k] as f32;
                    }
                    if inner > 1.0 {
                        while inner > 1.0 {
                            inner /= 3.0;
                        }
                    }
                    total += inner as f64;
                }
                let total = total * 0.5;
                assert!(total.is_finite());
            }
        } => total);
    }
    Ok(())
}

fn a_range_that_no_index_reaches_is_not_evaluated(space: &Subject) -> Outcome {
    for parts in [0, 3] {
        assert_as_plain_rust!(space, |x, i| {
            let mut sum = x[i];
            if parts > 0 {
                for k in 0..30usize.div_ceil(parts) - parts {
                    sum += x[i + k];
                }
            }
        } => sum);
    }
    Ok(())
}

#[derive(Clone, Capture)]
struct Mean {
    sum: f64,
}

#[kokkos::function]
fn finish(mean: Mean, count: usize) -> f64 {
    mean.sum / count as f64
}

fn a_variable_may_be_moved_after_its_loop(space: &Subject) -> Outcome {
    let passes = 5;
    assert_as_plain_rust!(space, |x, i| {
        let mut mean = Mean { sum: 0.0 };
        let mut result = 0.0;
        if x[i] > 0.0 {
            for k in 0..passes {
                mean.sum += x[i + k];
            }
            result = finish(mean, passes);
        }
    } => result);
    Ok(())
}

fn an_index_that_has_left_does_not_fault(space: &Subject) -> Outcome {
    let x = view_of(space, "x", &[1usize; LEN]);
    let sums_up_to = |limit: usize| {
        let passes = 50;
        let sum = kernel!(|i| {
            let mut sum = 0;
            for k in 0..passes {
                if i + k >= limit {
                    break;
                }
                sum += x[i + k] * 7 / (limit - i - k).min(1);
            }
            sum
        });
        parallel_reduce("sums", space.range(0..LEN), Sum, sum)
    };
    let terms: usize = (0..LEN).map(|i| (LEN - i).min(50)).sum();
    assert_eq!(sums_up_to(LEN)?, 7 * terms);
    assert_error(
        sums_up_to(LEN + 1),
        ErrorKind::Fault,
        &["`x`", "index 1031"],
    );
    Ok(())
}

fn team_loops_agree_in_either_layout(space: &Subject) -> Outcome {
    let rows = 3;
    for (layout, len) in [
        (Layout::Right, 7),
        (Layout::Right, 150),
        (Layout::Left, 150),
    ] {
        let values = noise(len * len);
        let row_major = View::from_slice(space, "values", [len, len], &values)?;
        let mut matrix = View::zeros_with(space, "matrix", [len, len], layout)?;
        deep_copy(space, &mut matrix, &row_major)?;
        let mut squared = View::<f64, 3>::zeros(space, "squared", [2, rows, len])?;
        let square = team_kernel!(|team, t| {
            let mut own = team.scratch([rows, len], 0.0);
            team.for_each(0..len, |c| {
                for r in 0..rows {
                    own[[r, c]] = matrix[[t + r, c]];
                }
            });
            team.for_each([0..rows, 1..len], |r, c| {
                let mut sum = 0.0;
                for k in 0..len {
                    sum += own[[r, k]] * matrix[[k, c]];
                }
                squared[[t, r, c]] = sum;
            });
        });
        parallel_for("square", space.teams(2), square)?;

        let mut expected = Vec::new();
        for row in (0..rows).chain(1..rows + 1) {
            expected.push(0.0);
            for c in 1..len {
                let terms = (0..len).map(|k| values[row * len + k] * values[k * len + c]);
                expected.push(terms.fold(0.0, |sum, term| sum + term));
            }
        }
        assert_eq!(bits(&squared.to_vec()?), bits(&expected));
    }
    Ok(())
}
