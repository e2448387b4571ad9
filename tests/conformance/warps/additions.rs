//! Atomic additions that a warp sums or shares out. All the terms add exactly, in any order.

use super::{Outcome, Subject};
use kokkos::prelude::*;
use std::array::from_fn;

const TERMS: usize = 1500;
/// A GPU has private copies of views of the first length, and not of the second.
const LENGTHS: [usize; 2] = [256, 12_000];

/// For each term, its element among `len`, or `u32::MAX` if it has none. From one run of 256 to the
/// next, a warp has one element, two, neighbours, a few anywhere, all different ones, and gaps.
fn targets(len: usize) -> Vec<u32> {
    let target = |k: usize| {
        let random = (k as u32).wrapping_mul(0x9e37_79b9) as usize >> 9;
        match k / 256 {
            0 => 7,
            1 => random % 2,
            2 => k / 16 + random % 7,
            3 => (random % 13 + k / 32).pow(5) % len,
            4 => k % len,
            _ if random.is_multiple_of(3) => u32::MAX as usize,
            _ => random % 20,
        }
    };
    (0..TERMS).map(|k| target(k) as u32).collect()
}

/// Adds `term(k)` to each target and subtracts `term(0)`, and compares with `sum` of the terms.
fn all_terms_arrive<T: Element + PartialEq>(
    space: &Subject,
    term: impl Fn(i64) -> T,
    sum: impl Fn(i64) -> T,
) -> Outcome {
    let terms = Vec::from_iter((0..TERMS as i64).map(&term));
    let terms = View::from_slice(space, "terms", [TERMS], &terms)?;
    for len in LENGTHS {
        let places = targets(len);
        let mut sums = vec![0; len];
        for (k, &place) in places.iter().enumerate() {
            if place != u32::MAX {
                sums[place as usize] += k as i64 - 1;
            }
        }
        let places = View::from_slice(space, "places", [TERMS], &places)?;
        let mut y = View::<T>::zeros(space, "y", [len])?;
        let add = kernel!(|k| if places[k] != u32::MAX {
            y.atomic_add(places[k], terms[k]);
            y.atomic_sub(places[k], terms[1]);
        });
        parallel_for("add", space.range(0..TERMS), add)?;
        let expected = Vec::from_iter(sums.into_iter().map(&sum));
        assert!(
            y.to_vec()? == expected,
            "{} {len}",
            std::any::type_name::<T>()
        );
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Mixed {
    count: i16,
    parity: bool,
    weight: f64,
}

fn numbers_and_structs_get_all_their_terms(space: &Subject) -> Outcome {
    all_terms_arrive(space, |k| k as f64, |sum| sum as f64)?;
    all_terms_arrive(space, |k| k as i32, |sum| sum as i32)?;
    let mixed = |k: i64| Mixed {
        count: (k * 1000) as i16,
        parity: k % 2 != 0,
        weight: k as f64,
    };
    all_terms_arrive(space, mixed, mixed)
}

fn arrays_get_all_their_terms(space: &Subject) -> Outcome {
    let triple = |k: i64| from_fn::<f64, 3, _>(|d| (k << d) as f64);
    all_terms_arrive(space, triple, triple)?;
    // Some of these are subnormal, which a GPU's own addition would take for zero.
    let scales = [1.0, f32::from_bits(1), -2.0, 0.5, 8.0];
    let five = |k: i64| scales.map(|scale| scale * k as f32);
    all_terms_arrive(space, five, five)
}

fn an_index_sees_its_own_addition(space: &Subject) -> Outcome {
    let mut y = View::<u64>::zeros(space, "y", [TERMS])?;
    let mut seen = View::<u64>::zeros(space, "seen", [TERMS])?;
    let add = kernel!(|k| {
        y.atomic_add(k / 8, 1 << (k % 8));
        seen[k] = y[k / 8] >> (k % 8) & 1;
    });
    parallel_for("add", space.range(0..TERMS), add)?;
    assert_eq!(seen.to_vec()?, [1; TERMS]);
    Ok(())
}

fn an_addition_out_of_bounds_faults(space: &Subject) -> Outcome {
    let mut y = View::<[f64; 3]>::zeros(space, "y", [5000])?;
    let add = kernel!(|k| {
        y.atomic_add(if k == 77 { 5000 } else { k / 8 }, [1.0; 3]);
    });
    let outcome = parallel_for("add", space.range(0..TERMS), add);
    let message = outcome.and_then(|()| y.to_vec()).unwrap_err().to_string();
    assert!(message.contains("index 5000"), "{message}");
    Ok(())
}

suite!(
    numbers_and_structs_get_all_their_terms,
    arrays_get_all_their_terms,
    an_index_sees_its_own_addition,
    an_addition_out_of_bounds_faults,
);
