//! Teams and their loops. The hints change how a GPU runs them, so most tests try several.

use crate::harness::*;
use kokkos::ErrorKind::Fault;
use kokkos::prelude::*;

/// Team sizes and vector lengths.
pub(crate) const SHAPES: [(usize, usize); 6] =
    [(0, 0), (1, 1), (8, 2), (32, 32), (64, 4), (128, 32)];

fn team_reductions_have_the_bits_of_whole_ones(space: &Subject) -> Outcome {
    let starts = [0u32, 0, 1, 4, 37, 165, 1189, 2300, 9001];
    let values = noise(9001);
    let (x, row, mut sums) = (
        view_of(space, "x", &values),
        view_of(space, "row", &starts),
        View::<f64>::zeros(space, "sums", [8])?,
    );
    let expected = Vec::from_iter(starts.windows(2).map(|row| {
        if row[1] == 0 {
            0.0
        } else {
            tree(&values[row[0] as usize..row[1] as usize])
        }
    }));
    for (size, _) in SHAPES {
        let rows = team_kernel!(|team, r| {
            sums[r] = team.reduce(row[r]..row[r + 1], Sum, |k| x[k]);
            sums[r]
        });
        let total = parallel_reduce("rows", space.teams(8).team_size(size), Sum, rows)?;
        assert_eq!(
            (sums.to_vec()?, total),
            (expected.clone(), tree(&expected)),
            "{size} threads"
        );
    }
    Ok(())
}

fn a_nested_sum_of_any_length_is_the_defined_tree(space: &Subject) -> Outcome {
    let values = noise(600);
    let (x, mut sums) = (
        view_of(space, "x", &values),
        View::<[f64; 3], 2>::zeros(space, "sums", [20, 30])?,
    );
    let product = |len| {
        tree_by(
            &Vec::from_iter(values[..len].iter().map(|x| 1.0 + x * 1e-5)),
            |a, b| a * b,
        )
    };
    let expected =
        Vec::from_iter((1..=600).flat_map(|len| [tree(&values[..len]), product(len), -0.0]));
    for (size, lanes) in SHAPES.into_iter().chain([(32, 16)]) {
        let rows = team_kernel!(|team, t| team.for_each(0..30, |r| {
            let len = 30 * t + r + 1;
            let (sum, zero) = team.reduce(0..len, (Sum, Sum), |k| (x[k], -0.0));
            sums[[t, r]] = [sum, team.reduce(0..len, Prod, |k| 1.0 + x[k] * 1e-5), zero];
        }));
        parallel_for(
            "rows",
            space.teams(20).team_size(size).vector_length(lanes),
            rows,
        )?;
        assert!(
            bits(sums.to_vec()?.as_flattened()) == bits(&expected),
            "{size} threads, {lanes} lanes"
        );
    }
    let columns = view_of(
        space,
        "columns",
        &Vec::from_iter((0..70).map(|k| if k == 41 { 600 } else { k })),
    );
    for (len, mentions) in [
        (42, ["index 600 ", "`x`"]),
        (71, ["index 70 ", "`columns`"]),
    ] {
        let gather = team_kernel!(|team, _| team.reduce(len - 29..len, Sum, |k| x[columns[k]]));
        assert_error(
            parallel_reduce("gather", space.teams(3), Sum, gather),
            Fault,
            &mentions,
        );
    }
    Ok(())
}

fn nested_and_two_dimensional_loops_reduce_as_a_grid(space: &Subject) -> Outcome {
    let extents @ [a, b, c, d] = [3, 5, 37, 21];
    let u = View::from_slice(space, "u", extents, &noise(a * b * c * d))?;
    let expected = parallel_reduce(
        "grid",
        space.md_range([0..a, 0..b, 0..c, 0..d]),
        Sum,
        kernel!(|i, j, k, l| u[[i, j, k, l]]),
    )?;
    for (size, lanes) in SHAPES {
        let both = team_kernel!(|team, i, j| {
            let nested = team.reduce(0..c, Sum, |k| team.reduce(0..d, Sum, |l| u[[i, j, k, l]]));
            (
                nested,
                team.reduce([0..c, 0..d], Sum, |k, l| u[[i, j, k, l]]),
            )
        });
        let sums = parallel_reduce(
            "teams",
            space.teams([a, b]).team_size(size).vector_length(lanes),
            (Sum, Sum),
            both,
        )?;
        assert_eq!(sums, (expected, expected), "{size} threads, {lanes} lanes");
    }
    for (size, teams) in [(0, 600_001), (64, 3001), (128, 3001)] {
        let many = team_kernel!(|team, r| (team.reduce(0..3, Sum, |c| r + c), r));
        let found = parallel_reduce(
            "many",
            space.teams(teams).team_size(size),
            (MaxLoc, Sum),
            many,
        )?;
        assert_eq!(
            found,
            (Some((3 * teams, teams - 1)), teams * (teams - 1) / 2),
            "{size} threads"
        );
    }
    Ok(())
}

fn every_reducer_works_in_a_team(space: &Subject) -> Outcome {
    let compose = crate::own_reducers::Compose { modulus: 1_000_003 };
    let expected = parallel_reduce("whole", space.range(2..500), compose, kernel!(|i| i as u32))?;
    let check = team_kernel!(|team, _| {
        let (least, counts) = team.reduce(3..900, (MinLoc, Sum), |c| (c % 100, [1, c % 2]));
        let corner = team.reduce([1..7, 2..9], MaxLoc, |r, c| (r + c >= 12) as u8);
        let none = team.reduce(4..4, MaxLoc, |c| c).is_none()
            && team.reduce([0..3, 0..0], All, |_, _| false);
        least == Some((0, 100))
            && counts == [897, 449]
            && corner == Some((1, [4, 8]))
            && none
            && team.reduce(2..500, compose, |c| c as u32) == expected
    });
    assert!(parallel_reduce("check", space.teams(3), All, check)?);
    Ok(())
}

fn team_scans_have_the_defined_bits(space: &Subject) -> Outcome {
    let (values, lens) = (noise(1500), [0, 1, 31, 256, 1024, 1500]);
    let (x, expected) = (view_of(space, "x", &values), prefixes(&values));
    for ((size, _), kind) in SHAPES
        .into_iter()
        .zip([Scan::Inclusive, Scan::Exclusive].into_iter().cycle())
    {
        let (mut out, mut totals) = (
            View::<f64, 2>::zeros(space, "out", [6, 1500])?,
            View::<f64>::zeros(space, "totals", [6])?,
        );
        let scan = team_kernel!(|team, r| {
            team.for_each(0..lens[r], |c| out[[r, c]] = x[c]);
            totals[r] = team.scan(
                0..lens[r],
                Sum,
                |c| out[[r, c]],
                kind,
                |k, prefix| out[[r, k]] = prefix,
            );
        });
        parallel_for("scan", space.teams(6).team_size(size), scan)?;
        assert_eq!(totals.to_vec()?, lens.map(|len| expected[len]));
        for (r, len) in lens.into_iter().enumerate() {
            assert!(
                out.slice((r, ..len))?.to_vec()?
                    == expected[usize::from(kind == Scan::Inclusive)..][..len],
                "{size} threads, {len}"
            );
        }
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Count(u32);

#[kokkos::function]
impl Count {
    fn raise(&mut self, by: u32) {
        self.0 += by;
    }
}

#[kokkos::function]
fn double(value: &mut u32, calls: SharedSpan<'_, u32>) -> u32 {
    *value *= 2;
    calls.atomic_add(0, 1)
}

fn the_code_around_loops_acts_once(space: &Subject) -> Outcome {
    for (size, lanes) in SHAPES {
        let (mut own, mut rows) = (
            View::<Count>::zeros(space, "own", [50])?,
            View::<u32, 2>::zeros(space, "rows", [50, 9])?,
        );
        let mut calls = View::<u32>::zeros(space, "calls", [2])?;
        let body = team_kernel!(|team, t| {
            own[t].0 += 1;
            own[t].raise(2);
            let ticket = double(&mut own[t].0, calls.shared());
            let step = own[t].0;
            team.for_each(0..9, |r| {
                rows[[t, r]] += step;
                rows[[t, r]] += team.scan(0..r, Sum, |_| 1, Scan::Exclusive, |_, _| {});
                calls.atomic_add(1, 1);
            });
            own[t] = Count(own[t].0 + rows[[t, 8]]);
            team.reduce(0..300, Max, |_| ticket)
        });
        let tickets = parallel_reduce(
            "once",
            space.teams(50).team_size(size).vector_length(lanes),
            Sum,
            body,
        )?;
        assert_eq!(
            (tickets, calls.to_vec()?, own.to_vec()?),
            (49 * 25, vec![50, 450], vec![Count(20); 50]),
            "{size} threads"
        );
        assert_eq!(rows.slice((49, ..))?.to_vec()?, Vec::from_iter(6..15));
    }
    Ok(())
}

#[kokkos::function]
trait Reset {
    fn reset(self);
}

#[kokkos::function]
impl Reset for &mut Count {
    fn reset(self) {
        self.0 = 7;
    }
}

fn references_and_large_elements_around_loops(space: &Subject) -> Outcome {
    let (mut own, mut wide) = (
        View::<Count>::zeros(space, "own", [2])?,
        View::<[f64; 1024]>::zeros(space, "wide", [2])?,
    );
    let body = team_kernel!(|team, t| {
        let mut s = team.scratch([4], 0);
        team.for_each(0..4, |c| s[c] = [1, 9, 3, 2][c]);
        team.for_each([0..usize::MAX, 0..0], |_, _| {});
        let mut best = &s[0];
        for k in 1..4 {
            best = if s[k] > *best { &s[k] } else { best };
        }
        own[t] = Count(1);
        own[t].reset();
        wide.store(t, [0.5; 1024]);
        (*best + own[t].0) as f64 + wide[t][1000]
    });
    assert_eq!(parallel_reduce("around", space.teams(2), Sum, body)?, 33.0);
    Ok(())
}

fn a_fault_in_one_lane_stops_its_team(space: &Subject) -> Outcome {
    let x = View::<u32>::zeros(space, "x", [100])?;
    for (size, lanes) in SHAPES {
        let policy = || space.teams(40).team_size(size).vector_length(lanes);
        let overrun = team_kernel!(|team, t| {
            team.for_each(0..3, |_| {});
            team.reduce(0..50, Sum, |r| team.reduce(0..14, Sum, |c| x[t + r + c]))
                + team.reduce(0..9, Sum, |_| 1)
        });
        assert_error(
            parallel_reduce("overrun", policy(), Sum, overrun),
            Fault,
            &["overrun", "`x`", "extent 100"],
        );
    }
    let bounded = |start: i32| {
        parallel_reduce(
            "bounds",
            space.teams(1),
            Sum,
            team_kernel!(|team, _| team.reduce(start..3, Sum, |c| c)),
        )
    };
    assert_error(bounded(7), Fault, &["reversed range 7..3", "teams.rs"]);
    assert_error(bounded(-1), Fault, &["negative range -1..3"]);
    assert_eq!(bounded(1)?, 3);
    Ok(())
}

suite!(
    team_reductions_have_the_bits_of_whole_ones,
    a_nested_sum_of_any_length_is_the_defined_tree,
    nested_and_two_dimensional_loops_reduce_as_a_grid,
    every_reducer_works_in_a_team,
    team_scans_have_the_defined_bits,
    the_code_around_loops_acts_once,
    references_and_large_elements_around_loops,
    a_fault_in_one_lane_stops_its_team,
);
