//! The standard traits, and the methods of slices, `Option`, `Result` and `Ordering`.
// The lazy forms are among those that are tested.
#![allow(clippy::unnecessary_lazy_evaluations)]

use crate::harness::{Outcome, Subject, assert_error, view_of};
use kokkos::ErrorKind;
use kokkos::prelude::*;
use std::cmp::Ordering;
use std::ops::{Index, IndexMut};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

suite!(
    slices_are_changed_as_in_rust,
    slices_are_searched_as_in_rust,
    sorts_agree_with_the_host_among_equal_keys_too,
    options_and_results_have_their_methods,
    numbers_are_ordered_and_converted,
    marked_conversions_and_subscripts_are_called,
    a_default_that_is_not_marked_is_evaluated_once,
    a_body_can_declare_constants,
    generic_reals_have_the_functions_of_float,
    faults_name_their_cause_and_the_users_line,
);

const ROWS: [[i32; 6]; 4] = [
    [3, 1, 4, 1, 5, 9],
    [0; 6],
    [6, 5, 4, 3, 2, 1],
    [2, -7, 1, 8, 2, 8],
];

#[kokkos::function]
fn ends(items: &[i32]) -> i32 {
    match items {
        [] => -1,
        [only] => *only,
        [first, .., last] => 10 * first + last,
    }
}

fn slices_are_changed_as_in_rust(space: &Subject) -> Outcome {
    assert_agrees!(space, ROWS, |row| {
        let cut = row[0] as usize;
        let mut rows = [row; 8];
        rows[0][..cut].reverse();
        rows[1].rotate_left(cut);
        rows[2].rotate_right(cut);
        rows[3][cut..].fill(-1);
        rows[3].swap(0, 5);
        rows[4][..cut].copy_from_slice(&row[6 - cut..]);
        let mut next = 0;
        rows[5][..=cut.min(5)].fill_with(|| {
            next += 1;
            next
        });
        let (left, right) = rows[6].split_at_mut(cut);
        if let (Some(last), Some(first)) = (left.last_mut(), right.first_mut()) {
            std::mem::swap(last, first);
        }
        if let Some(item) = rows[7].as_mut_slice().get_mut(cut) {
            *item = 77;
        }
        rows
    });
    Ok(())
}

fn slices_are_searched_as_in_rust(space: &Subject) -> Outcome {
    assert_agrees!(space, ROWS, |row| {
        let whole: &[i32] = &row;
        let (left, right) = whole.split_at(row[0] as usize);
        let steps = [-7, 0, 2, 3, 6];
        let place = |found: Result<usize, usize>| {
            found.map_or(-1, |k| k as i32) + found.unwrap_or_else(|k| 10 * k) as i32
        };
        [
            ends(left),
            ends(right),
            ends(&row[1..2]),
            left.last().copied().unwrap_or_default(),
            right
                .split_first()
                .map_or(-1, |(first, rest)| first + ends(rest)),
            left.split_last()
                .map_or(-1, |(last, rest)| last + ends(rest)),
            right.contains(&8).into(),
            row.as_slice().is_sorted().into(),
            left.is_empty().into(),
            steps.partition_point(|&step| step < row[1]) as i32,
            place(steps.binary_search(&row[1])),
            place(steps.binary_search_by_key(&row[2], |step| 2 * step)),
            <[i32; 3]>::try_from(left).map_or(-1, |three| three[2]),
        ]
    });
    Ok(())
}

#[kokkos::function]
fn sorted_three_ways(seed: u32, len: usize) -> [[u32; 60]; 3] {
    let mut random = Random::new(seed.into(), 0);
    let mut rows = [std::array::from_fn(|_| random.next_u32() % 1000); 3];
    rows[0][..len].sort_unstable();
    rows[1][..len].sort_unstable_by(|a, b| b.cmp(a));
    rows[2][..len].sort_unstable_by_key(|item| item % 7);
    rows
}

fn sorts_agree_with_the_host_among_equal_keys_too(space: &Subject) -> Outcome {
    assert_agrees!(space, Vec::from_iter(0..=60), |len| sorted_three_ways(
        len as u32, len
    ));
    for len in 0..=60 {
        let [mut original, ..] = sorted_three_ways(len as u32, 0);
        let [_, falling, mut by_key] = sorted_three_ways(len as u32, len);
        assert!(by_key[..len].is_sorted_by_key(|item| item % 7));
        original[..len].sort_by_key(|&item| std::cmp::Reverse(item));
        by_key[..len].sort_by_key(|&item| std::cmp::Reverse(item));
        assert_eq!([falling, by_key], [original; 2]);
    }
    Ok(())
}

fn options_and_results_have_their_methods(space: &Subject) -> Outcome {
    assert_agrees!(space, [-3i32, 0, 2, 300], |x| {
        let mut half = (x % 2 == 0).then(|| x / 2);
        let byte = u8::try_from(x);
        let before = [
            half.is_some_and(|h| h > 0).into(),
            half.is_none_or(|h| h > 0).into(),
            half.and_then(|h| 12i32.checked_div(h)).unwrap_or_else(|| x),
            half.zip(byte.ok())
                .map_or_else(|| -1, |(h, b)| h + i32::from(b)),
            Some(half).flatten().as_ref().map_or(-1, |h| *h),
            half.ok_or(x).map(|h| h + 1).unwrap_or(-5),
            i32::from(byte.is_ok()) + 2 * i32::from(byte.is_err()),
        ];
        if let Some(h) = half.as_mut() {
            *h += 1;
        }
        let replaced = half.replace(x).unwrap_or(-1);
        let taken = half.take().unwrap_or(-1);
        [before, [replaced, taken, half.is_none().into(), 0, 0, 0, 0]]
    });
    Ok(())
}

fn numbers_are_ordered_and_converted(space: &Subject) -> Outcome {
    let floats = [
        f64::NAN,
        -f64::NAN,
        f64::NEG_INFINITY,
        -1.0,
        -0.0,
        0.0,
        1e-310,
        2.0,
    ];
    let pairs = Vec::from_iter(floats.iter().flat_map(|&a| floats.map(|b| [a, b])));
    assert_agrees!(space, pairs, |pair| {
        let [a, b] = pair;
        let order = a.total_cmp(&b);
        let of_integers = (a as i32, 1).cmp(&(b as i32, 1));
        [
            order as i8,
            (a as f32).total_cmp(&(b as f32)).reverse() as i8,
            a.partial_cmp(&b).map_or(9, |order| order as i8),
            of_integers.then(order) as i8,
            of_integers.then_with(|| Ordering::Less) as i8,
            order.is_eq() as i8 + 2 * order.is_lt() as i8 + 4 * order.is_ge() as i8,
            order.is_ne() as i8 + 2 * order.is_gt() as i8 + 4 * order.is_le() as i8,
            (order == Ordering::Less).into(),
        ]
    });
    assert_agrees!(
        space,
        [i64::MIN, -129, -1, 0, 255, 256, 1 << 32, i64::MAX],
        |x| {
            let narrow: Result<i8, _> = x.try_into();
            let complex: Complex<f64> = (x as f64).into();
            let (low, high): (u8, u8) = [x as u8, (x >> 8) as u8].into();
            [
                narrow.map_or(999, Into::into),
                u32::try_from(x).map_or(-1, i64::from),
                usize::try_from(x).is_ok().into(),
                i64::try_from(x as u64).unwrap_or(-1),
                From::from(low ^ high),
                complex.re as i64,
                i64::default(),
            ]
        }
    );
    Ok(())
}

#[derive(Clone, Copy, Debug, Element)]
struct Pair<T> {
    first: T,
    second: T,
}

#[derive(Clone, Copy, Debug, Capture)]
enum Side {
    First,
    Second,
}

#[kokkos::function]
impl<T: Scalar> Default for Pair<T> {
    fn default() -> Self {
        Self {
            first: T::default(),
            second: T::ONE,
        }
    }
}

#[kokkos::function]
impl<T: Scalar> From<T> for Pair<T> {
    fn from(both: T) -> Self {
        Self {
            first: both,
            second: both,
        }
    }
}

#[kokkos::function]
impl From<Pair<i32>> for i64 {
    fn from(pair: Pair<i32>) -> Self {
        100 * i64::from(pair.first) + i64::from(pair.second)
    }
}

#[kokkos::function]
impl TryFrom<i32> for Side {
    type Error = i32;

    fn try_from(number: i32) -> Result<Self, Self::Error> {
        match number {
            0 => Ok(Self::First),
            1 => Ok(Self::Second),
            other => Err(other),
        }
    }
}

#[kokkos::function]
impl<T> Index<Side> for Pair<T> {
    type Output = T;

    fn index(&self, side: Side) -> &Self::Output {
        if matches!(side, Side::First) {
            &self.first
        } else {
            &self.second
        }
    }
}

#[kokkos::function]
impl<T> IndexMut<Side> for Pair<T> {
    fn index_mut(&mut self, side: Side) -> &mut Self::Output {
        if matches!(side, Side::First) {
            &mut self.first
        } else {
            &mut self.second
        }
    }
}

fn marked_conversions_and_subscripts_are_called(space: &Subject) -> Outcome {
    assert_agrees!(space, [0, 1, 2], |x| {
        let mut pair: Pair<i32> = x.into();
        let side = Side::try_from(x).unwrap_or(Side::Second);
        pair[side] += 5;
        let other = Pair {
            first: pair[side],
            ..Default::default()
        };
        let attempt: Result<Side, i32> = x.try_into();
        [i64::from(pair), other.into(), attempt.is_ok().into()]
    });
    let mut pairs = view_of(space, "pairs", &[Pair::from(1), Pair::from(2)]);
    let scale = Pair {
        first: 10,
        second: 20,
    };
    let update = kernel!(|i| pairs[i][Side::Second] = scale[Side::First] * pairs[i][Side::First]);
    parallel_for("update", space.range(0..2), update)?;
    assert_eq!(
        Vec::from_iter(pairs.to_vec()?.into_iter().map(i64::from)),
        [110, 220]
    );
    Ok(())
}

#[derive(Clone, Copy, Element)]
struct Ticket(u32);

impl Default for Ticket {
    fn default() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(5);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

fn a_default_that_is_not_marked_is_evaluated_once(space: &Subject) -> Outcome {
    let number = kernel!(|_| Ticket::default().0 + <[u32; 2]>::default()[1]);
    assert_eq!(
        parallel_reduce("tickets", space.range(0..1000), Sum, number)?,
        5000
    );
    Ok(())
}

#[kokkos::function]
fn weight(k: usize) -> usize {
    const WEIGHTS: [usize; LEN] = [1, 10, 100];
    const LEN: usize = 3;
    WEIGHTS[k % LEN]
}

fn a_body_can_declare_constants(space: &Subject) -> Outcome {
    const OUTER: usize = 7;
    let x = view_of(space, "x", &[1usize, 2, 3, 4]);
    let total = kernel!(|i| {
        const STEP: usize = OUTER + 1;
        let mut sum = [STEP; STEP][i];
        for k in 0..x.len() {
            const STEP: usize = 1000;
            sum += STEP * x[k];
        }
        sum + weight(i) + if matches!(i + 7, STEP) { STEP } else { 0 }
    });
    assert_eq!(
        parallel_reduce("total", space.range(0..2), Sum, total)?,
        20_016 + 11 + 8
    );
    Ok(())
}

#[kokkos::function]
fn of_float<T: Real>(x: T) -> [T; 8] {
    [
        T::zero() + T::one(),
        T::epsilon() + T::min_positive_value(),
        T::max_value() + T::min_value(),
        if x.is_zero() {
            T::neg_zero()
        } else {
            T::infinity()
        },
        T::from(3u8).unwrap() * T::from(x.to_f64().unwrap()).unwrap(),
        T::neg_infinity(),
        T::nan(),
        if x.total_cmp(&T::zero()).is_lt() {
            T::ONE
        } else {
            T::ZERO
        },
    ]
}

fn generic_reals_have_the_functions_of_float(space: &Subject) -> Outcome {
    assert_agrees!(space, [0.0f32, -0.0, 0.1], |x| of_float(x));
    assert_agrees!(space, [0.0f64, -0.0, 0.1], |x| of_float(x));
    assert_eq!(of_float(-0.0f32)[7], 1.0);
    Ok(())
}

fn faults_name_their_cause_and_the_users_line(space: &Subject) -> Outcome {
    let first_line = line!();
    let faulty = |case: u32| {
        kernel!(|i| {
            let mut row = [1u8, 2, 3];
            match case {
                0 => row[0] = row[..2][i + 2],
                1 => row[i..4].fill(0),
                2 => row[i + 2..1].fill(0),
                3 => row.swap(0, i + 3),
                4 => row.copy_from_slice(&[0, 0][i..]),
                5 => row.split_at_mut(i + 4).0.fill(0),
                6 => row[0] = u8::try_from(i + 256).unwrap(),
                7 => row[0] = u8::try_from(i + 256).expect("a {small} number"),
                _ => row[0] = *row.get(i + 3).expect("a {short} row"),
            }
            row[0]
        })
    };
    let causes = [
        "the len is 2 but the index is 2",
        "0..4",
        "2..1",
        "the len is 3 but the index is 3",
        "a slice of length 2 into one of length 3",
        "mid > len",
        "called `Result::unwrap()` on an `Err` value: TryFromIntError(",
        "a {small} number: TryFromIntError(",
        "a {short} row",
    ];
    for (case, cause) in (0..).zip(causes) {
        let place = format!("standard.rs:{}", first_line + 5 + case);
        let outcome = parallel_reduce("faulty", space.range(0..1), Sum, faulty(case));
        assert_error(outcome, ErrorKind::Fault, &[cause, &place]);
    }
    Ok(())
}
