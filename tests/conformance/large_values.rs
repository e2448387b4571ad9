//! Results, elements and captures that are large beside a thread's stack.

use crate::harness::*;
use kokkos::prelude::*;

/// Runs `test` with the stack of an ordinary thread.
fn on_small_stack(test: impl FnOnce() -> Outcome + Send) -> Outcome {
    let builder = std::thread::Builder::new().stack_size(2 << 20);
    std::thread::scope(|scope| builder.spawn_scoped(scope, test).unwrap().join().unwrap())
}

/// The whole space, whose caller helps, and a part, whose workers do everything.
fn whole_and_part() -> kokkos::Result<[Threads; 2]> {
    let whole = Threads::with_threads(3)?;
    let [part] = partition_space(&whole, [1])?;
    Ok([whole, part])
}

#[kokkos::function]
fn one_hot<const BINS: usize>(bin: usize, weight: f64) -> [f64; BINS] {
    let mut bins = [0.0; BINS];
    bins[bin] = weight;
    bins
}

/// The value of bin 1 for each index, where the indices take turns at three bins.
fn second_bin(weights: &[f64]) -> Vec<f64> {
    weights
        .iter()
        .enumerate()
        .map(|(i, &weight)| if i % 3 == 1 { weight } else { 0.0 })
        .collect()
}

fn reduces<const BINS: usize>(space: &impl ExecutionSpace, len: usize) -> Outcome {
    let weights = noise(len);
    let x = view_of(space, "x", &weights);
    let total = parallel_reduce(
        "bins",
        space.range(0..len),
        Sum,
        kernel!(|i| one_hot::<BINS>(i % 3, x[i])),
    )?;
    assert_eq!(total[1], tree(&second_bin(&weights)));
    assert!(total[3..].iter().all(|&bin| bin == 0.0));
    Ok(())
}

fn reduces_a_grid_into_a_view<const BINS: usize>(space: &impl ExecutionSpace) -> Outcome {
    let mut total = View::<[f64; BINS], 0>::zeros(space, "total", [])?;
    for rows in [7, 0] {
        let last_bins = kernel!(|r, c| one_hot::<BINS>(BINS - 1 - c, r as f64));
        parallel_reduce_into(
            "grid",
            space.md_range([0..rows, 0..5]),
            Sum,
            last_bins,
            &mut total,
        )?;
        let expected = (0..rows).sum::<usize>() as f64;
        assert_eq!(
            total.to_vec()?[0][BINS - 6..],
            [0.0, expected, expected, expected, expected, expected]
        );
    }
    Ok(())
}

fn scans<const BINS: usize>(space: &impl ExecutionSpace) -> Outcome {
    let weights = noise(37);
    let x = view_of(space, "x", &weights);
    let mut out = View::<[f64; BINS]>::zeros(space, "out", [37])?;
    let values = kernel!(|i| one_hot::<BINS>(i % 3, x[i]));
    let total = parallel_scan(
        "bins",
        space.range(0..37),
        Sum,
        values,
        Scan::Exclusive,
        &mut out,
    )?;
    let mut found = Vec::from_iter(out.to_vec()?.iter().map(|prefix| prefix[1]));
    found.push(total[1]);
    assert_eq!(found, prefixes(&second_bin(&weights)));
    Ok(())
}

fn reduces_and_scans_in_teams<const BINS: usize>(space: &Threads) -> Outcome {
    let weights = noise(21);
    let x = view_of(space, "x", &weights);
    let mut out = View::<[f64; 3]>::zeros(space, "out", [3])?;
    let loops = team_kernel!(|team, r| {
        let row = team.reduce(0..21, Sum, |c| one_hot::<BINS>(c % 3, x[c]));
        let grid = team.reduce([0..1, 0..21], Sum, |_r, c| one_hot::<BINS>(c % 3, x[c]));
        let last = team.scan(
            0..21,
            Sum,
            |c| one_hot::<BINS>(c % 3, x[c]),
            Scan::Inclusive,
            |_c, _prefix| {},
        );
        out[r] = [row[1], grid[1], last[1]];
    });
    parallel_for("teams", space.teams(3), loops)?;
    let values = second_bin(&weights);
    assert_eq!(
        out.to_vec()?,
        [[tree(&values), tree(&values), prefixes(&values)[21]]; 3]
    );
    Ok(())
}

#[test]
fn large_results_fit_any_thread() -> Outcome {
    on_small_stack(|| {
        for space in &whole_and_part()? {
            reduces::<2048>(space, 1000)?;
            reduces::<16_384>(space, 50)?;
            reduces_a_grid_into_a_view::<{ 1 << 18 }>(space)?;
            scans::<16_384>(space)?;
            reduces_and_scans_in_teams::<4096>(space)?;
        }
        Ok(())
    })
}

#[test]
fn a_fault_among_large_results_is_an_error() -> Outcome {
    on_small_stack(|| {
        for space in &whole_and_part()? {
            let beyond = kernel!(|i| one_hot::<16_384>(16_380 + i, 1.0));
            let outcome = parallel_reduce("beyond", space.range(0..5), Sum, beyond);
            assert_error(outcome, kokkos::ErrorKind::Fault, &["`beyond`", "16384"]);
        }
        Ok(())
    })
}

/// Each element is larger than the whole stack.
#[test]
fn large_elements_fit_any_thread() -> Outcome {
    const LEN: usize = 3 << 17;
    on_small_stack(|| {
        for space in &whole_and_part()? {
            let mut keys = view_of(space, "keys", &[2u8, 0, 1]);
            let mut x = View::<[u64; LEN]>::zeros(space, "x", [3])?;
            let mut y = View::<[u64; LEN]>::zeros(space, "y", [3])?;
            parallel_for(
                "number",
                space.range(0..3),
                kernel!(|i| x[i][LEN - 1] = i as u64 + 1),
            )?;
            parallel_for(
                "swap",
                space.range(0..3),
                kernel!(|i| (x[i], y[i]) = (y[i], x[i])),
            )?;
            parallel_for(
                "reverse",
                space.range(0..3),
                kernel!(|i| x.store(2 - i, y[i])),
            )?;
            sort_by_key(space, &mut keys, &mut x)?;
            deep_copy(space, &mut y, &x)?;
            y.resize(space, [4])?;
            let last = Vec::from_iter(y.to_vec()?.iter().map(|element| element[LEN - 1]));
            assert_eq!(last, [2, 1, 3, 0]);
        }
        Ok(())
    })
}

fn a_large_element_is_filled_and_read(space: &Subject) -> Outcome {
    on_small_stack(|| {
        let mut x = View::<[u32; 32_768]>::zeros(space, "x", [3])?;
        fill(space, &mut x.slice_mut(1..)?, [7; 32_768])?;
        assert_eq!([x.get(0)?[32_767], x.get(2)?[32_767]], [0, 7]);
        Ok(())
    })
}

/// It is larger than the whole stack.
static TABLE: [u64; 3 << 17] = {
    let mut table = [1; 3 << 17];
    table[300_000] = 5;
    table
};

fn large_tables_and_captures_fit_any_thread(space: &Subject) -> Outcome {
    on_small_stack(|| {
        let mut own = [2u64; 32_768];
        own[30_000] = 7;
        let mut x = View::<u64>::zeros(space, "x", [4])?;
        let look_up = kernel!(|i| x[i] = TABLE[i * 100_000] * own[i * 10_000]);
        // A kernel has its own copy from when it is made.
        own[0] = 0;
        parallel_for("look up", space.range(0..4), look_up)?;
        assert_eq!(x.to_vec()?, [2, 2, 2, 35]);
        assert_eq!(
            parallel_reduce("own", space.range(0..3), Sum, kernel!(|i| own[i]))?,
            4
        );
        Ok(())
    })
}

/// A GPU keeps results of these sizes in memory and not in registers.
fn results_up_to_the_limit_of_a_gpu(space: &Subject) -> Outcome {
    for len in [2, 300, 20_001] {
        reduces::<256>(space, len)?;
    }
    reduces_a_grid_into_a_view::<255>(space)?;

    let mut counts = View::<[u8; 99]>::zeros(space, "counts", [700])?;
    let bytes = kernel!(|i| {
        let mut bins = [0u8; 99];
        bins[i % 99] = 1;
        bins
    });
    let total = parallel_scan(
        "bytes",
        space.range(0..700),
        Sum,
        bytes,
        Scan::Inclusive,
        &mut counts,
    )?;
    let expected = |len: usize| std::array::from_fn(|bin| (len + 98 - bin).div_euclid(99) as u8);
    assert_eq!(total, expected(700));
    assert!(counts.to_vec()?.into_iter().eq((1..=700).map(expected)));

    let in_teams = team_kernel!(|team, r| {
        let sums = team.reduce([0..r, 0..3], Sum, |_r, _c| [1u8; 99]);
        let last = team.scan(0..r, Sum, |_c| [2u8; 99], Scan::Exclusive, |_c, _prefix| {});
        counts[r][0] = sums[98];
        counts[r][1] = last[98];
        sums
    });
    let total = parallel_reduce("teams", space.teams(300), Sum, in_teams)?;
    assert_eq!(total, [(3 * (0..300).sum::<usize>()) as u8; 99]);
    for (r, row) in counts.to_vec()?[..300].iter().enumerate() {
        assert_eq!(row[..2], [(3 * r) as u8, (2 * r) as u8]);
    }

    let mixed = kernel!(|i| ([i as u32; 100], i));
    let (sums, least) = parallel_reduce("tuple", space.range(3..1000), (Sum, Min), mixed)?;
    assert_eq!((sums, least), ([499_497; 100], 3));
    Ok(())
}

suite!(
    a_large_element_is_filled_and_read,
    large_tables_and_captures_fit_any_thread,
    results_up_to_the_limit_of_a_gpu
);
