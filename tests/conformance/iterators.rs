//! Ranges, iterators and closures, each against what rustc makes of the same code on the host.
// These tests use the forms that have shorter ones, since users do too.
#![allow(clippy::filter_map_bool_then, clippy::double_ended_iterator_last)]
#![allow(clippy::while_let_on_iterator, clippy::let_and_return)]
#![allow(clippy::needless_borrows_for_generic_args)]

use crate::harness::{Outcome, Subject, assert_error, view_of};
use kokkos::ErrorKind;
use kokkos::prelude::*;
use std::ops::Range;

suite!(
    adaptors_over_ranges_give_the_standard_items,
    adaptors_over_arrays_give_the_standard_items,
    consumers_give_the_standard_results,
    closures_run_as_often_and_in_the_order_that_rust_says,
    an_iterator_goes_on_where_it_was_left,
    ranges_are_values,
    functions_take_closures_and_iterators,
    a_sum_adds_from_the_left,
    chains_that_become_loops_keep_their_meaning,
    faults_in_a_chain_name_their_cause,
);

/// A hash of some items and their order.
#[kokkos::function]
fn digest(items: impl Iterator<Item = i64>) -> i64 {
    items.fold(7, |hash, item| hash.wrapping_mul(31).wrapping_add(item))
}

fn small_pairs() -> Vec<[i64; 2]> {
    Vec::from_iter((-2..7).flat_map(|a| (-2..7).map(move |b| [a, b])))
}

const ROWS: [[i64; 5]; 5] = [
    [3, 1, 4, 1, 5],
    [0; 5],
    [9, 7, 5, 3, 1],
    [-2, 8, -2, 8, 0],
    [1, 2, 3, 4, 5],
];

fn adaptors_over_ranges_give_the_standard_items(space: &Subject) -> Outcome {
    assert_agrees!(space, small_pairs(), |bounds| {
        let [a, b] = bounds;
        let count = (b + 2) as usize;
        [
            digest(a..b),
            digest((a..=b).rev()),
            digest((a..).take(count).skip(1)),
            digest((a as i32..9).step_by(count + 1).rev().map(i64::from)),
            digest((a..=9).rev().step_by(count + 1).skip(1)),
            digest((a..b).chain(b..=a).chain([a, b])),
            digest(
                (a as i8..b as i8)
                    .enumerate()
                    .rev()
                    .map(|(k, x)| k as i64 * x as i64),
            ),
            digest((a..9).zip((b..).step_by(2)).map(|(x, y)| x * y)),
            digest(
                (a..9)
                    .filter(|x| x % 2 == 0)
                    .zip((b..9).filter(|y| y % 3 != 0))
                    .map(|(x, y)| x - 2 * y),
            ),
            digest((a..9).filter(|&x| x != b).skip(1).step_by(2).take(count)),
            digest((a..9).filter_map(|x| (x != b).then(|| x * x)).rev()),
            digest((a..9).skip_while(|&x| x != b).take_while(|&x| x < 6)),
            digest((a..9).map_while(|x| 12i64.checked_div(x - b))),
            digest((a..9).scan(b, |sum, x| {
                *sum += x;
                (*sum < 20).then_some(*sum)
            })),
            digest((a..b).flat_map(|x| (x..b).map(move |y| 10 * x + y)).rev()),
            digest([a..b, b..4].into_iter().flatten().take(count)),
        ]
    });
    assert_agrees!(space, [0u8, 250, 254, 255], |start| [
        (start..=u8::MAX).count(),
        (start..=u8::MAX).step_by(2).rev().map(usize::from).sum(),
        (i8::MIN..=start as i8)
            .enumerate()
            .last()
            .map_or(0, |(k, _)| k),
    ]);
    Ok(())
}

fn adaptors_over_arrays_give_the_standard_items(space: &Subject) -> Outcome {
    assert_agrees!(space, ROWS, |row| {
        let size = 1 + row[1].unsigned_abs() as usize % 6;
        let mut changed = row;
        for (k, item) in changed.iter_mut().enumerate().skip(1) {
            *item *= k as i64;
        }
        for chunk in changed.chunks_mut(size) {
            chunk[0] += chunk.len() as i64;
        }
        for (pair, &other) in changed.chunks_exact_mut(2).zip(&row) {
            pair[1] -= other;
        }
        for item in &mut changed[3..] {
            *item += 100;
        }
        [
            digest(changed.into_iter()),
            digest(row.iter().rev().copied()),
            digest(row[1..4].iter().zip(row.iter().rev()).map(|(a, b)| a * b)),
            digest(row.windows(size).map(|window| window.iter().sum())),
            digest(
                row.chunks(size)
                    .rev()
                    .map(|chunk| chunk.len() as i64 + chunk[0]),
            ),
            digest(row.chunks_exact(size).flatten().cloned()),
            digest(
                [row, changed]
                    .iter()
                    .flat_map(|inner| inner.iter().take(2))
                    .copied(),
            ),
            digest(
                row.first()
                    .into_iter()
                    .chain(row.get(size).iter().copied())
                    .copied(),
            ),
        ]
    });
    Ok(())
}

fn consumers_give_the_standard_results(space: &Subject) -> Outcome {
    assert_agrees!(space, ROWS, |row| {
        let part = &row[..row[0].unsigned_abs() as usize % 6];
        let items = || part.iter().copied();
        let numbered = || part.iter().enumerate();
        let place = |found: Option<(usize, &i64)>| found.map_or(-1, |(k, _)| k as i64);
        [
            part.iter().sum(),
            items().product(),
            items().filter(|&x| x > 1).count() as i64,
            items().last().unwrap_or(-1),
            items().min().unwrap_or(-1),
            *part.iter().max().unwrap_or(&-1),
            items().reduce(|a, b| 2 * a - b).unwrap_or(-1),
            items().fold(0, i64::max),
            place(numbered().min_by_key(|&(_, x)| x % 2)),
            place(numbered().max_by_key(|&(_, x)| (x % 2, 0))),
            place(numbered().min_by(|a, b| a.1.cmp(b.1))),
            place(numbered().max_by(|a, b| a.1.cmp(b.1))),
            place(numbered().find(|&(_, &x)| x == 1)),
            items().position(|x| x > 3).map_or(-1, |k| k as i64),
            items().find_map(|x| 12i64.checked_div(x - 3)).unwrap_or(-1),
            items().nth(2).unwrap_or(-1),
            items().any(|x| x == 4).into(),
            items().all(|x| x > 0).into(),
        ]
    });
    Ok(())
}

fn closures_run_as_often_and_in_the_order_that_rust_says(space: &Subject) -> Outcome {
    assert_agrees!(space, [0usize, 1, 2, 5, 9], |count| {
        let mut calls = [0i64; 7];
        let mut note = |which: usize, x: i64| {
            calls[which] = 10 * calls[which] + x;
            x
        };
        (1..6).map(|x| note(0, x)).skip(count).for_each(|_| {});
        (1..6).map(|x| note(1, x)).take(count).for_each(|_| {});
        (1..6)
            .map(|x| note(2, x))
            .step_by(count + 1)
            .for_each(|_| {});
        (1..6)
            .filter(|&x| note(3, x) > 1)
            .take(count)
            .for_each(|_| {});
        let _ = (1..6)
            .inspect(|&x| {
                note(4, x);
            })
            .any(|x| x as usize == count);
        for x in (1..6).rev().map(|x| note(5, x)) {
            if x as usize == count {
                break;
            }
        }
        (0..count)
            .zip((1..6).filter(|&x| note(6, x) != 2))
            .for_each(|_| {});
        calls
    });
    Ok(())
}

fn an_iterator_goes_on_where_it_was_left(space: &Subject) -> Outcome {
    assert_agrees!(space, ROWS, |row| {
        let mut items = row.iter().copied().filter(|&x| x != 1).enumerate();
        let first = items.next().map_or(-1, |(_, x)| x);
        let found = items.find(|&(_, x)| x > 3).map_or(-1, |(k, _)| k as i64);
        let taken = items.by_ref().take(1).count() as i64;
        let mut rest = 0;
        while let Some((k, x)) = items.next() {
            rest = 10 * rest + x + k as i64;
        }
        let mut range = 0..row[0];
        let skipped = range.nth(1).unwrap_or(-1);
        let mut visited = 0;
        'rows: for k in &mut range {
            for x in row.iter().filter(|&&x| x != 0).chain(&row) {
                if *x == k {
                    continue 'rows;
                }
                if k == 6 {
                    break 'rows;
                }
                visited += 1;
            }
        }
        [first, found, taken, rest, skipped, visited, range.start]
    });
    Ok(())
}

#[kokkos::function]
fn around(centre: i64, radius: i64) -> Range<i64> {
    centre - radius..centre + radius
}

fn ranges_are_values(space: &Subject) -> Outcome {
    assert_agrees!(space, small_pairs(), |bounds| {
        let [a, b] = bounds;
        let range = around(a, b);
        [
            range.start + range.end,
            range.contains(&3).into(),
            range.is_empty().into(),
            (a as i32..b as i32).len() as i64,
            (a..=b).contains(&3).into(),
            (a..=b).is_empty().into(),
            (0.0..0.5).contains(&(a as f64 / b as f64)).into(),
            range.clone().sum::<i64>() + range.max().unwrap_or(0),
        ]
    });
    let x = view_of(space, "x", &[1, 20, 300, 4000]);
    let middle = 1..3usize;
    let total = kernel!(|i| x[middle.clone()].iter().sum::<i32>() + middle.contains(&i) as i32);
    assert_eq!(
        parallel_reduce("captured", space.range(0..2), Sum, total)?,
        641
    );
    Ok(())
}

#[derive(Clone, Copy, Capture)]
struct Ring(i64);

#[kokkos::function]
impl Ring {
    fn visit<F>(&self, mut visit: F) -> i64
    where
        F: FnMut(i64) -> Option<i64>,
    {
        for node in 0..self.0 {
            if let Some(early) = twice(&mut visit, node) {
                return early;
            }
        }
        -1
    }
}

#[kokkos::function]
fn twice(function: &mut impl FnMut(i64) -> Option<i64>, node: i64) -> Option<i64> {
    function(node).or_else(|| function(-node))
}

#[kokkos::function]
fn integral<T: Real>(function: impl Fn(T) -> T, points: impl IntoIterator<Item = T>) -> T {
    points.into_iter().map(function).sum()
}

fn functions_take_closures_and_iterators(space: &Subject) -> Outcome {
    assert_agrees!(space, [0i64, 1, 4, 9], |size| {
        let mut trail = 0i64;
        let early = Ring(size).visit(|node| {
            trail = trail.wrapping_mul(3) + node;
            let gap = 3i64.checked_sub(node).filter(|&gap| gap != 0)?;
            (gap > 7).then_some(gap)
        });
        let square = |x: f64| x * x + size as f64;
        let nested = integral(
            |y| integral(|x| x * y, [1.0, 2.0]),
            (0..size).map(|k| k as f64),
        );
        [
            early as f64,
            trail as f64,
            integral(&square, [0.5, 2.0]),
            square(1.0),
            nested,
        ]
    });
    Ok(())
}

fn a_sum_adds_from_the_left(space: &Subject) -> Outcome {
    let rows = [[1e16, 1.0, 1.0, -1e16], [1.0, 1.0, 1e16, -1e16], [-0.0; 4]];
    assert_agrees!(space, rows, |row| [
        row.iter().sum::<f64>(),
        row.iter().rev().sum(),
        row[..0].iter().sum(),
        row.iter()
            .map(|&x| Complex::new(x, 0.1))
            .product::<Complex<f64>>()
            .im,
        row.iter()
            .map(|&x| Complex::new(x, x))
            .sum::<Complex<f64>>()
            .re,
    ]);
    Ok(())
}

/// The CPU's copy has these as `for` loops, with the closures' bodies in place.
fn chains_that_become_loops_keep_their_meaning(space: &Subject) -> Outcome {
    assert_agrees!(space, Vec::from_iter(0..200i64), |seed| {
        let k = seed % 3;
        let mut left = seed;
        let hidden: i64 = (0..4)
            .map(|k| k + 1)
            .filter(|&n| n != k)
            .map(|n| n * k)
            .sum();
        let inner: i64 = (0..4)
            .map(|n| {
                let k = n + 5;
                k
            })
            .map(|n| n * k)
            .sum();
        let ordered = left
            - (0..40)
                .map(|n| {
                    left += 1;
                    n * seed
                })
                .sum::<i64>();
        let early = (0..9).fold(0, |sum, n| {
            if n == k {
                return sum;
            }
            2 * sum + n
        });
        let copied: i64 = (0..3)
            .map(move |n| {
                left += n;
                left
            })
            .sum();
        let mut nested = (1..=k)
            .rev()
            .map(|n| (0..n).map(|m| m + 2).product::<i64>())
            .sum::<i64>();
        (0..7)
            .step_by(2)
            .filter(|n| n % 3 != k)
            .for_each(|n| nested = 2 * nested + n);
        let swapped = (0..3).fold((0, 1), |(a, b), k| (b, a + k));
        [
            hidden,
            inner,
            ordered,
            left,
            early,
            copied,
            nested,
            swapped.0 - swapped.1,
        ]
    });
    Ok(())
}

fn faults_in_a_chain_name_their_cause(space: &Subject) -> Outcome {
    let x = view_of(space, "x", &[1, 2, 3]);
    for (case, words) in [
        (0, "index 3 is out of bounds"),
        (1, "step != 0"),
        (2, "window size must be non-zero"),
        (3, "chunk size must be non-zero"),
        (4, "no odd item"),
    ] {
        let faulty = kernel!(|i| match case {
            0 => (0..4).map(|k| x[k + i]).sum(),
            1 => (0..4).step_by(i).sum(),
            2 => x[..].windows(i).count() as i32,
            3 => x[..].chunks(i).count() as i32,
            _ => *x
                .iter()
                .skip(3)
                .find(|&&item| item % 2 == 1)
                .expect("no odd item"),
        });
        let outcome = parallel_reduce("faulty", space.range(0..1), Sum, faulty);
        assert_error(outcome, ErrorKind::Fault, &[words]);
    }
    Ok(())
}
