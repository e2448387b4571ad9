//! Stores and atomics.

use crate::harness::*;
use kokkos::prelude::*;

const LEN: usize = 20_000;

macro_rules! check_integers {
    ($space:expr, $($t:ty)*) => {$({
        let values = Vec::from_iter(noise(LEN).iter().map(|value| (value * 1e12) as i64 as $t));
        let (x, mut cells) = (view_of($space, "x", &values), view_of::<$t>($space, "cells", &[0, 0, <$t>::MAX, <$t>::MIN, !0, 0, 0, 0, 7]));
        let update = kernel!(|i| {
            cells.atomic_add(0, x[i]);
            cells.atomic_sub(1, x[i]);
            cells.atomic_min(2, x[i]);
            cells.atomic_max(3, x[i]);
            cells.atomic_and(4, x[i] | 5);
            cells.atomic_or(5, x[i] & 9);
            cells.atomic_xor(6, x[i]);
            if i < 100 {
                let mut seen = cells[7];
                while let old = cells.atomic_compare_exchange(7, seen, seen + 1) && old != seen {
                    seen = old;
                }
            }
        });
        parallel_for("update", $space.range(0..LEN), update)?;
        let fold = |join: fn($t, $t) -> $t| values.iter().copied().reduce(join).unwrap();
        let (sum, least, most) = (fold(<$t>::wrapping_add), fold(<$t>::min), fold(<$t>::max));
        assert_eq!(cells.to_vec()?, [sum, sum.wrapping_neg(), least, most, 5, 9, fold(|a, b| a ^ b), 100, 7]);
    })*};
}

fn integer_atomics_are_as_serial(space: &Subject) -> Outcome {
    check_integers!(space, i8 u8 i16 u16 i32 u32 i64 usize);
    Ok(())
}

fn float_atomics_are_as_serial(space: &Subject) -> Outcome {
    fn check<T: Real>(space: &Subject) -> Outcome {
        let tiny = T::min_positive_value() * T::EPSILON;
        let mut cells = view_of(
            space,
            "cells",
            &[0.0, 0.0, 9.0, -9.0, 0.0, 0.0, 0.0].map(T::lit),
        );
        let update = kernel!(|i| {
            let value = T::lit(i as f64 - 600.0);
            cells.atomic_add(0, value);
            cells.atomic_sub(1, T::ONE);
            cells.atomic_min(2, value);
            cells.atomic_max(3, value);
            cells.atomic_min(4, if i == 500 { T::NAN } else { value });
            cells.atomic_min(5, -T::ZERO);
            cells.atomic_add(6, tiny);
        });
        parallel_for("update", space.range(0..1000), update)?;
        let expected = [
            -100_500.0,
            -1000.0,
            -600.0,
            399.0,
            f64::NAN,
            -0.0,
            tiny.as_f64() * 1000.0,
        ]
        .map(T::lit);
        assert_same(&expected, &cells.to_vec()?, &expected);
        Ok(())
    }
    check::<f32>(space)?;
    check::<f64>(space)
}

#[kokkos::function]
fn take_ticket(counter: SharedSpan<'_, u32, 0>) -> u32 {
    counter.atomic_add([], 1)
}

fn old_values_hand_out_slots(space: &Subject) -> Outcome {
    let (mut counter, mut slots) = (
        View::<u32, 0>::zeros(space, "counter", [])?,
        View::<usize>::zeros(space, "slots", [LEN])?,
    );
    let mut baton = View::<usize>::zeros(space, "baton", [1])?;
    let claim = kernel!(|i| {
        slots.store(take_ticket(counter.shared()), i);
        baton.atomic_exchange(0, i + 1)
    });
    let passed = parallel_reduce("claim", space.range(0..LEN), Sum, claim)?;
    sort(space, &mut slots)?;
    assert!(slots.to_vec()?.into_iter().eq(0..LEN));
    assert_eq!(passed + baton.get(0)?, LEN * (LEN + 1) / 2);
    parallel_for("beyond", space.range(0..1), kernel!(|_| slots.store(-1, 0)))?;
    assert_error(
        slots.to_vec(),
        kokkos::ErrorKind::Fault,
        &["index -1", "`slots`"],
    );
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Tally {
    hits: u16,
    charge: Complex<f32>,
    parity: bool,
    moments: [i64; 2],
}

fn elements_are_updated_field_by_field(space: &Subject) -> Outcome {
    let one = Tally {
        hits: 1,
        charge: Complex::new(0.5, -1.0),
        parity: true,
        moments: [2, -3],
    };
    let expected = Tally {
        hits: 1001,
        charge: Complex::new(500.5, -1001.0),
        parity: true,
        moments: [2002, -3003],
    };
    let (mut private, mut common) = (
        View::<Tally>::zeros(space, "private", [2])?,
        View::<Tally>::zeros(space, "common", [3])?,
    );
    let tally = kernel!(|i| {
        private.atomic_add(i % 2, one);
        if common.atomic_add(i % 2, one).hits == 0 {
            common.store(2, one);
        }
    });
    parallel_for("tally", space.range(0..2002), tally)?;
    assert_eq!(
        (private.to_vec()?, common.to_vec()?),
        (vec![expected; 2], vec![expected, expected, one])
    );
    Ok(())
}

/// From private copies to a view that is too large for them, in every pattern.
fn histograms_of_any_size_and_stride(space: &Subject) -> Outcome {
    for bins in [1, 256, 3000, 100_000] {
        let mut table = View::<u32, 2>::zeros(space, "table", [bins, 2])?;
        fill(space, &mut table, 5)?;
        let (mut counts, mut spare) = (
            table.slice_mut((.., 1))?,
            View::<u8>::zeros(space, "spare", [300_000])?,
        );
        parallel_for(
            "range",
            space.range(0..300_000),
            kernel!(|i| {
                counts.atomic_add(i % bins, 3);
            }),
        )?;
        parallel_for(
            "grid",
            space.md_range([0..600, 0..500]),
            kernel!(|i, j| {
                counts.atomic_sub((500 * i + j) % bins, 1);
            }),
        )?;
        parallel_for(
            "teams",
            space.teams(600),
            team_kernel!(|team, i| team.for_each(0..500, |j| {
                counts.atomic_add((500 * i + j) % bins, 1);
            })),
        )?;
        let [in_reduction, in_scan] = [
            parallel_reduce(
                "reduce",
                space.range(0..300_000),
                Max,
                kernel!(|i| {
                    counts.atomic_add(i % bins, 1);
                    1u8
                }),
            )?,
            parallel_scan(
                "scan",
                space.range(0..300_000),
                Max,
                kernel!(|i| {
                    counts.atomic_add(i % bins, 1);
                    1u8
                }),
                Scan::Inclusive,
                &mut spare,
            )?,
        ];
        let expected = (0..bins).flat_map(|bin| [5, 5 + 5 * (300_000 - bin).div_ceil(bins) as u32]);
        assert!(
            in_reduction == in_scan && table.to_vec()?.into_iter().eq(expected),
            "{bins} bins"
        );
    }
    Ok(())
}

suite!(
    integer_atomics_are_as_serial,
    float_atomics_are_as_serial,
    old_values_hand_out_slots,
    elements_are_updated_field_by_field,
    histograms_of_any_size_and_stride,
);
