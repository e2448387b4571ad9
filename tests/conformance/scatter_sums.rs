//! `ScatterSum`, against 128-bit integers.

use crate::harness::*;
use kokkos::prelude::*;
use kokkos::{ErrorKind, ScatterSpan, ScatterSum};

suite!(
    sums_are_those_of_wide_integers,
    terms_and_sums_round_to_even,
    any_scale_works,
    sums_go_into_any_view_of_their_extents,
    functions_teams_and_reductions_can_add,
    bad_terms_are_faults_until_it_is_cleared,
    bad_arguments_are_refused,
);

/// The sums of `terms`, each of which goes to the cell beside it.
fn sums_of<T: Real>(
    space: &Subject,
    cells: usize,
    largest: T,
    terms: &[(u64, T)],
) -> kokkos::Result<Vec<T>> {
    let terms = view_of(space, "terms", terms);
    let mut sums = ScatterSum::new(space, "sums", [cells], largest)?;
    let add = kernel!(|i| sums.atomic_add(terms[i].0, terms[i].1));
    parallel_for("add", space.range(0..terms.len()), add)?;
    let mut result = View::zeros(space, "result", [cells])?;
    sums.copy_to(space, &mut result)?;
    result.to_vec()
}

fn sums_are_those_of_wide_integers(space: &Subject) -> Outcome {
    // 3 is below 4, so a unit is 2 to the -78.
    const UNITS: f64 = (1u128 << 78) as f64;
    fn check<T: Real>(space: &Subject, nearest: fn(i128) -> T) -> Outcome {
        let random = &mut fastrand::Rng::with_seed(5);
        // The sizes take each way of adding: plain, private copies, caches and bare atomics. Sorted
        // cells make the lanes of a warp join their terms.
        let shapes = [
            (7, 900),
            (1, 60_000),
            (300, 60_000),
            (4000, 60_000),
            (40_000, 120_000),
            (150_000, 20_000),
        ];
        for ((cells, len), is_sorted) in shapes
            .into_iter()
            .flat_map(|shape| [(shape, false), (shape, true)])
        {
            let mut term = |_| {
                let cell = random.u64(..cells as u64);
                // Some cells have terms of one sign, whose sums carry again and again.
                let sign = [1.0, -1.0, random.f64() - 0.5][cell as usize % 3].signum();
                let shrunk = if random.bool() {
                    1.0
                } else {
                    0.5f64.powi(random.i32(0..90))
                };
                (cell, T::lit(3.0 * sign * shrunk * random.f64()))
            };
            let mut terms = Vec::from_iter((0..len).map(&mut term));
            if is_sorted {
                terms.sort_by_key(|&(cell, _)| cell);
            }
            let mut exact = vec![0i128; cells];
            for &(cell, term) in &terms {
                exact[cell as usize] += (term.as_f64() * UNITS).round_ties_even() as i128;
            }
            let expected =
                Vec::from_iter(exact.into_iter().map(|sum| nearest(sum) / T::lit(UNITS)));
            assert!(
                sums_of(space, cells, T::lit(3.0), &terms)? == expected,
                "{cells} {len} {is_sorted}"
            );
        }
        Ok(())
    }
    check(space, |sum| sum as f32)?;
    check(space, |sum| sum as f64)
}

fn terms_and_sums_round_to_even(space: &Subject) -> Outcome {
    let unit = 0.5f64.powi(80);
    let halves = [
        0.5,
        1.5,
        2.5,
        -0.5,
        -1.5,
        0.5 + f64::EPSILON,
        262_143.5,
        -262_143.5,
    ];
    let terms = Vec::from_iter((0..).zip(halves.map(|count| count * unit)));
    let rounded = [0.0, 2.0, 2.0, 0.0, -2.0, 1.0, 262_144.0, -262_144.0];
    assert_eq!(
        sums_of(space, 8, 1.0, &terms)?,
        rounded.map(|count| count * unit)
    );

    // The first sum is a tie, and the second is one unit beyond it.
    fn near_ties<T: Real>(space: &Subject, unit: T) -> Outcome {
        let half = T::EPSILON / T::lit(2.0);
        let terms = [(0, T::ONE), (0, half), (1, -T::ONE), (1, -half), (1, -unit)];
        assert_eq!(
            sums_of(space, 2, T::ONE, &terms)?,
            [T::ONE, -T::ONE - T::EPSILON]
        );
        Ok(())
    }
    near_ties(space, unit as f32)?;
    near_ties(space, unit)
}

fn any_scale_works(space: &Subject) -> Outcome {
    fn check<T: Real>(space: &Subject, least: T) -> Outcome {
        let normal = T::min_positive_value();
        for x in [least, least * T::lit(5.0), normal, T::ONE, T::max_value()] {
            let terms = [(0, x), (1, x), (1, x), (1, -x), (2, -x), (2, -x)];
            assert_eq!(sums_of(space, 4, x, &terms)?, [x, x, -x - x, T::ZERO]);
        }
        Ok(())
    }
    check(space, f32::from_bits(1))?;
    check(space, f64::from_bits(1))
}

fn sums_go_into_any_view_of_their_extents(space: &Subject) -> Outcome {
    let mut sums = ScatterSum::<f64, 2>::new(space, "sums", [2, 3], 100.0)?;
    // A second launch goes on from the first.
    for _ in 0..2 {
        let add = kernel!(|j, i| sums.atomic_add([j, i], (10 * j + i) as f64));
        parallel_for("add", space.md_range([0..2, 0..3]), add)?;
    }
    let mut wide = View::zeros(space, "wide", [2, 5])?;
    let mut left = View::zeros_with(space, "left", [2, 3], Layout::Left)?;
    let mut on_host = View::zeros(&Threads::with_threads(1)?, "on host", [2, 3])?;
    for to in [&mut *wide.slice_mut((.., 1..4))?, &mut *left, &mut *on_host] {
        sums.copy_to(space, to)?;
        assert_eq!(to.to_vec()?, [0.0, 2.0, 4.0, 20.0, 22.0, 24.0]);
    }
    Ok(())
}

fn functions_teams_and_reductions_can_add(space: &Subject) -> Outcome {
    #[kokkos::function]
    fn spread(sums: ScatterSpan<f32>, cell: usize) {
        sums.atomic_add(cell % sums.len(), 0.25);
        sums.atomic_add((cell + 1) % sums.extent(0), 0.75);
    }
    struct Grid {
        charge: ScatterSum<f32>,
    }

    let mut grid = Grid {
        charge: ScatterSum::new(space, "charge", [4], 1.0)?,
    };
    parallel_for(
        "function",
        space.range(0..400),
        kernel!(|i| spread(grid.charge.shared(), i)),
    )?;
    let in_teams = team_kernel!(|team, t| {
        grid.charge.atomic_add(t, 0.5);
        team.for_each(0..40, |k| grid.charge.atomic_add(k % 4, 1.0));
    });
    parallel_for("teams", space.teams(4), in_teams)?;
    let counting = kernel!(|i| {
        grid.charge.atomic_add(i, -0.125);
        grid.charge.len()
    });
    assert_eq!(
        parallel_reduce("reduction", space.range(0..4), Sum, counting)?,
        16
    );

    let mut density = View::zeros(space, "density", [4])?;
    grid.charge.copy_to(space, &mut density)?;
    assert_eq!(density.to_vec()?, [140.375; 4]);
    Ok(())
}

fn bad_terms_are_faults_until_it_is_cleared(space: &Subject) -> Outcome {
    let mut sums = ScatterSum::<f32>::new(space, "charge", [3], 1.1)?;
    let mut density = View::zeros(space, "density", [3])?;
    let cases = [
        (
            0,
            -1.2,
            "cannot add -1.2 to sums `charge`, whose terms may not exceed 1.1 in size",
        ),
        (0, f32::NAN, "cannot add NaN to sums `charge`"),
        (3, 1.1, "`charge`"),
    ];
    for (cell, term, message) in cases {
        parallel_for(
            "bad",
            space.range(0..1),
            kernel!(|_| sums.atomic_add(cell, term)),
        )?;
        sums.copy_to(space, &mut density)?;
        let error = density.to_vec().unwrap_err().to_string();
        assert!(
            error.contains(message) && error.contains("scatter_sums.rs"),
            "{error}"
        );
        assert!(space.fence().is_err());

        sums.clear(space)?;
        parallel_for(
            "good",
            space.range(0..3),
            kernel!(|i| sums.atomic_add(i, 1.1)),
        )?;
        sums.copy_to(space, &mut density)?;
        assert_eq!(density.to_vec()?, [1.1; 3]);
    }
    Ok(())
}

fn bad_arguments_are_refused(space: &Subject) -> Outcome {
    for largest in [0.0, -1.0, f64::INFINITY, f64::NAN] {
        let error = ScatterSum::new(space, "charge", [3], largest).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(
            error
                .to_string()
                .contains("`charge` must be finite and positive"),
            "{error}"
        );
    }
    let sums = ScatterSum::new(space, "charge", [2, 3], 1.0f64)?;
    let error = sums
        .copy_to(space, &mut View::zeros(space, "density", [3, 2])?)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ShapeMismatch);

    let none = ScatterSum::new(space, "none", [0], 1.0f64)?;
    none.copy_to(space, &mut View::zeros(space, "empty", [0])?)
}
