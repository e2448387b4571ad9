//! The reducers, and the tree that fixes their bits.

use crate::harness::*;
use kokkos::prelude::*;

const LENGTHS: [usize; 14] = [
    1, 2, 3, 33, 255, 256, 257, 1023, 1025, 4097, 65_536, 262_145, 1_100_003, 8_500_001,
];

fn float_sums_have_the_bits_of_the_tree(space: &Subject) -> Outcome {
    fn check<T: Real>(space: &Subject) -> Outcome {
        let data: Vec<T> = noise(8_500_010).into_iter().map(T::lit).collect();
        let x = view_of(space, "x", &data);
        let [single, _] = partition_space(space, [1, 100])?;
        for (len, start) in LENGTHS.into_iter().flat_map(|len| [(len, 0), (len, 3)]) {
            let expected = tree_by(&data[start..start + len], |a, b| a + b);
            for instance in [space, &single] {
                let sum = parallel_reduce(
                    "sum",
                    instance.range(start..start + len),
                    Sum,
                    kernel!(|i| x[i]),
                )?;
                assert_eq!(sum, expected, "{len} from {start}");
            }
            // A loop gives the kernel another launch shape.
            let heavy = kernel!(|i| {
                let mut value = T::ZERO;
                for k in i..=i {
                    value = x[k];
                }
                value
            });
            assert_eq!(
                parallel_reduce("heavy", space.range(start..start + len), Sum, heavy)?,
                expected
            );
        }
        Ok(())
    }
    check::<f32>(space)?;
    check::<f64>(space)
}

fn products_follow_the_tree_and_negative_zero_survives(space: &Subject) -> Outcome {
    let data: Vec<f64> = noise(5001).iter().map(|value| 1.0 + value * 1e-5).collect();
    let x = view_of(space, "x", &data);
    let (product, zero) = parallel_reduce(
        "both",
        space.range(0..5001),
        (Prod, Sum),
        kernel!(|i| (x[i], -0.0f64)),
    )?;
    assert_eq!(
        (product, zero.to_bits()),
        (tree_by(&data, |a, b| a * b), (-0.0f64).to_bits())
    );
    Ok(())
}

fn integer_reducers_match_serial_code(space: &Subject) -> Outcome {
    for n in [1, 300, 100_003] {
        let data: Vec<i16> = (0..n).map(|k| (k * 7919 + 13) as i16 | 0x101).collect();
        let x = view_of(space, "x", &data);
        let reducers = ((Sum, Prod, Min, Max), (BitAnd, BitOr, BitXor), (All, Any));
        let values = kernel!(|i| (
            (x[i], x[i], x[i], x[i] as u8),
            (x[i], x[i], x[i]),
            (x[i] > -32_000, x[i] > 32_000)
        ));
        let fold = |join: fn(i16, i16) -> i16| data.iter().copied().reduce(join).unwrap();
        let expected = (
            (
                fold(i16::wrapping_add),
                fold(i16::wrapping_mul),
                fold(i16::min),
                data.iter().map(|&v| v as u8).max().unwrap(),
            ),
            (fold(|a, b| a & b), fold(|a, b| a | b), fold(|a, b| a ^ b)),
            (
                data.iter().all(|&v| v > -32_000),
                data.iter().any(|&v| v > 32_000),
            ),
        );
        assert_eq!(
            parallel_reduce("all", space.range(0..n), reducers, values)?,
            expected
        );
    }
    Ok(())
}

/// The four extremes as text, which shows NaN and the sign of zero.
fn extremes(space: &Subject, data: &[f32], start: usize) -> kokkos::Result<String> {
    let x = view_of(space, "x", data);
    let values = kernel!(|i| (x[i], x[i], x[i], x[i]));
    Ok(format!(
        "{:?}",
        parallel_reduce(
            "extremes",
            space.range(start..data.len()),
            (Min, Max, MinLoc, MaxLoc),
            values
        )?
    ))
}

fn ties_go_to_the_lowest_index(space: &Subject) -> Outcome {
    for len in [20, 100_000] {
        assert_eq!(
            extremes(space, &vec![2.0; len], 0)?,
            "(2.0, 2.0, Some((2.0, 0)), Some((2.0, 0)))"
        );
        assert_eq!(
            extremes(space, &vec![2.0; len], 7)?,
            "(2.0, 2.0, Some((2.0, 7)), Some((2.0, 7)))"
        );
    }
    // On a GPU the later of these falls to an earlier thread.
    let mut data = vec![0.0; 9000];
    (data[20], data[128], data[8999], data[600], data[643]) = (5.0, 5.0, 5.0, -5.0, -5.0);
    assert_eq!(
        extremes(space, &data, 0)?,
        "(-5.0, 5.0, Some((-5.0, 600)), Some((5.0, 20)))"
    );
    Ok(())
}

fn the_location_in_a_large_view_is_exact(space: &Subject) -> Outcome {
    let n = 9_000_001;
    let mut x = View::<i64>::zeros(space, "x", [n])?;
    for at in [n - 1, 7_654_321, 123_456] {
        fill(space, &mut x.slice_mut(at..=at)?, -1)?;
        assert_eq!(
            parallel_reduce("find", space.range(1..n), MinLoc, kernel!(|i| x[i]))?,
            Some((-1, at))
        );
    }
    Ok(())
}

fn infinities_zeros_and_nans_are_kept(space: &Subject) -> Outcome {
    for len in [10, 70_000] {
        assert_eq!(
            extremes(space, &vec![f32::INFINITY; len], 0)?,
            "(inf, inf, Some((inf, 0)), Some((inf, 0)))"
        );
        assert_eq!(
            extremes(space, &vec![f32::NEG_INFINITY; len], 0)?,
            "(-inf, -inf, Some((-inf, 0)), Some((-inf, 0)))"
        );
        let mut data = vec![0.0; len];
        data[4] = -0.0;
        assert_eq!(
            extremes(space, &data, 0)?,
            "(-0.0, 0.0, Some((-0.0, 4)), Some((0.0, 0)))"
        );
        (data[1], data[2], data[5], data[len - 1]) =
            (f32::INFINITY, f32::NEG_INFINITY, -f32::NAN, f32::NAN);
        assert_eq!(
            extremes(space, &data, 0)?,
            "(NaN, NaN, Some((NaN, 5)), Some((NaN, 5)))"
        );
    }
    Ok(())
}

fn an_empty_range_gives_the_identity(space: &Subject) -> Outcome {
    assert_eq!(extremes(space, &[], 0)?, "(inf, -inf, None, None)");
    let reducers = (Sum, Prod, Min, BitAnd, All, Any);
    let identities = parallel_reduce(
        "none",
        space.range(4..4),
        reducers,
        kernel!(|_| (1.0f64, 2, 3u8, 4u8, false, true)),
    )?;
    assert_eq!(format!("{identities:?}"), "(0.0, 1, 255, 255, true, false)");
    Ok(())
}

fn results_go_into_views_while_held(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held, other] = partition_space(space, [1, 1])?;
        let mut x = view_of(
            space,
            "x",
            &Vec::from_iter((0..5000).map(|k| f64::from(k % 1000))),
        );
        let (mut sum, mut peak) = (
            View::<f64, 0>::zeros(space, "sum", [])?,
            View::<Loc<f64>, 0>::zeros(space, "peak", [])?,
        );
        let hold = holder.hold(&held);
        parallel_reduce_into(
            "stats",
            held.range(0..5000),
            (Sum, MaxLoc),
            kernel!(|i| (x[i], x[i])),
            (&mut sum, &mut peak),
        )?;
        parallel_for(
            "mark",
            other.range(0..5000),
            kernel!(|i| if i == peak[[]].index {
                x[i] = sum[[]]
            }),
        )?;
        holder.assert_stalled(&other);
        drop(hold);
        assert_eq!(
            (peak.get([])?, x.get(999)?),
            (
                Loc {
                    value: 999.0,
                    index: 999,
                    found: true
                },
                2_497_500.0
            )
        );
        parallel_reduce_into(
            "none",
            held.range(0..0),
            (Prod, MaxLoc),
            kernel!(|i| (x[i], x[i])),
            (&mut sum, &mut peak),
        )?;
        assert_eq!((sum.get([])?, peak.get([])?.found), (1.0, false));
        Ok(())
    })
}

fn reductions_of_many_sizes_queue_while_held(space: &Subject) -> Outcome {
    with_holds(|holder| {
        let [held] = partition_space(space, [1])?;
        let (lens, mut sums) = (
            [70_000, 3, 3_000_000, 200_000],
            View::<usize>::zeros(space, "sums", [4])?,
        );
        let hold = holder.hold(&held);
        for (k, len) in lens.into_iter().enumerate() {
            parallel_reduce_into(
                "sum",
                held.range(0..len),
                Sum,
                kernel!(|i| i),
                &mut sums.slice_mut((k,))?,
            )?;
        }
        drop(hold);
        assert_eq!(sums.to_vec()?, lens.map(|len| len * (len - 1) / 2));
        Ok(())
    })
}

fn a_reduction_may_write_views(space: &Subject) -> Outcome {
    let n = 100_001;
    let (mut x, mut sums) = (
        view_of(space, "x", &vec![1u64; n]),
        View::<u64>::zeros(space, "sums", [3])?,
    );
    for step in 0..3 {
        let advance = kernel!(|i| {
            x[i] *= 2;
            x[i]
        });
        parallel_reduce_into(
            "advance",
            space.range(0..n),
            Sum,
            advance,
            &mut sums.slice_mut((step,))?,
        )?;
    }
    assert_eq!(
        (sums.to_vec()?, x.to_vec()?),
        (vec![200_002, 400_004, 800_008], vec![8; n])
    );
    Ok(())
}

suite!(
    float_sums_have_the_bits_of_the_tree,
    products_follow_the_tree_and_negative_zero_survives,
    integer_reducers_match_serial_code,
    ties_go_to_the_lowest_index,
    the_location_in_a_large_view_is_exact,
    infinities_zeros_and_nans_are_kept,
    an_empty_range_gives_the_identity,
    results_go_into_views_while_held,
    reductions_of_many_sizes_queue_while_held,
    a_reduction_may_write_views,
);
