//! A kernel that only adds to a small view adds into private copies, which must give what plain atomics give.

use crate::harness::*;
use kokkos::prelude::*;

/// The first has private copies on every back end, and the second on none. A CPU gives that one caches.
const LENGTHS: [usize; 2] = [256, 1 << 18];

const SPECIAL: [f64; 9] = [
    -0.0,
    0.0,
    1.5,
    -1.5,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
    f64::MAX,
    f32::MIN_POSITIVE as f64 / 4.0,
];

fn one_term_is_one_addition<T: Real>(space: &Subject) -> Outcome {
    let pairs = Vec::from_iter(
        SPECIAL
            .iter()
            .flat_map(|&old| SPECIAL.map(|term| [T::lit(old), T::lit(term)])),
    );
    let count = pairs.len();
    let terms = view_of(
        space,
        "terms",
        &Vec::from_iter(pairs.iter().map(|pair| pair[1])),
    );
    for len in LENGTHS {
        let old = Vec::from_iter((0..len).map(|k| pairs[k % count][0]));
        let mut y = view_of(space, "y", &old);
        let update = kernel!(|i| if i < count {
            y.atomic_add(i, terms[i]);
            y.atomic_sub(count + i, terms[i]);
        });
        parallel_for("update", space.range(0..len), update)?;
        let found = y.to_vec()?;
        assert_same(
            &pairs,
            &found[..count],
            &Vec::from_iter(pairs.iter().map(|&[old, term]| old + term)),
        );
        assert_same(
            &pairs,
            &found[count..2 * count],
            &Vec::from_iter(pairs.iter().map(|&[old, term]| old - term)),
        );
        assert_same(
            &old[2 * count..256],
            &found[2 * count..256],
            &old[2 * count..256],
        );
    }
    Ok(())
}

fn one_term_is_one_addition_of_floats(space: &Subject) -> Outcome {
    one_term_is_one_addition::<f32>(space)?;
    one_term_is_one_addition::<f64>(space)
}

#[derive(Clone, Copy, Debug, Element)]
struct Mixed {
    count: i8,
    weight: f32,
    parity: bool,
    parts: [f64; 2],
}

fn every_field_starts_neutral_and_gaps_stay_untouched(space: &Subject) -> Outcome {
    let old = Mixed {
        count: 100,
        weight: -0.0,
        parity: true,
        parts: [-0.0, -0.0],
    };
    let term = Mixed {
        count: 1,
        weight: 0.0,
        parity: true,
        parts: [-0.0, 0.0],
    };
    for len in LENGTHS {
        let mut y = View::<Mixed, 2>::zeros(space, "y", [len, 2])?;
        fill(space, &mut y, old)?;
        let mut column = y.slice_mut((.., 0))?;
        let add = kernel!(|_| {
            column.atomic_add(1, term);
        });
        parallel_for("add", space.range(0..100_001), add)?;
        let sum = Mixed {
            count: 100_101_i32 as i8,
            weight: 0.0,
            parity: false,
            parts: [-0.0, 0.0],
        };
        assert_same(
            &[0, 1, 2, 3, 4],
            &y.to_vec()?[..5],
            &[old, old, sum, old, old],
        );
    }
    Ok(())
}

fn terms_that_cancel_leave_a_positive_zero(space: &Subject) -> Outcome {
    for len in LENGTHS {
        let mut y = view_of(space, "y", &vec![-0.0f64; len]);
        let cancel = kernel!(|i| {
            y.atomic_add(0, i as f64);
            y.atomic_sub(0, i as f64);
            i
        });
        assert_eq!(
            parallel_reduce("cancel", space.range(1..1000), Max, cancel)?,
            999
        );
        assert_eq!(bits(&y.to_vec()?[..2]), bits(&[0.0, -0.0]));
    }
    Ok(())
}

/// The view is too large for a copy, and has more pages than a thread's cache has slots.
fn additions_to_a_large_view_all_arrive(space: &Subject) -> Outcome {
    let len = 300_007;
    let count = 1 << 20;
    // With a step of 1 a thread moves slowly through the view. With the other, pages fight for slots.
    for step in [1, 7919] {
        let mut pairs = View::<[f32; 2], 2>::zeros(space, "pairs", [len, 2])?;
        let mut column = pairs.slice_mut((.., 1))?;
        let mut counts = View::<u8>::zeros(space, "counts", [2 * len])?;
        let scatter = kernel!(|i| {
            let at = i / 3 * step % len;
            column.atomic_add(at, [1.0, 2.0]);
            column.atomic_sub(len - 1, [0.0, 1.0]);
            counts.atomic_sub(2 * at, 1);
            i
        });
        let last = parallel_reduce("scatter", space.range(0..count), Max, scatter)?;
        assert_eq!(last, count - 1);

        let mut expected_pairs = vec![[0.0; 2]; 2 * len];
        let mut expected_counts = vec![0u8; 2 * len];
        for i in 0..count {
            let at = i / 3 * step % len;
            expected_pairs[2 * at + 1][0] += 1.0;
            expected_pairs[2 * at + 1][1] += 2.0;
            expected_pairs[2 * len - 1][1] -= 1.0;
            expected_counts[2 * at] = expected_counts[2 * at].wrapping_sub(1);
        }
        assert!(pairs.to_vec()? == expected_pairs, "step {step}");
        assert!(counts.to_vec()? == expected_counts, "step {step}");
    }
    Ok(())
}

fn a_fault_leaves_no_sums_behind(space: &Subject) -> Outcome {
    let len = 1 << 18;
    for end in [len + 1, len] {
        let mut y = View::<f64>::zeros(space, "y", [len])?;
        let add = kernel!(|i| {
            y.atomic_add(i, 1.0);
        });
        parallel_for("add", space.range(0..end), add)?;
        if end > len {
            assert_error(space.fence(), kokkos::ErrorKind::Fault, &["`y`"]);
        } else {
            assert!(y.to_vec()?.iter().all(|&sum| sum == 1.0));
        }
    }
    Ok(())
}

suite!(
    additions_to_a_large_view_all_arrive,
    a_fault_leaves_no_sums_behind,
    one_term_is_one_addition_of_floats,
    every_field_starts_neutral_and_gaps_stay_untouched,
    terms_that_cancel_leave_a_positive_zero,
);
