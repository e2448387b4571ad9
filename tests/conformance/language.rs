//! Statements and control flow mean what rustc makes of them.
#![allow(
    clippy::needless_range_loop,
    clippy::needless_late_init,
    unused_assignments
)]

use crate::harness::*;
use kokkos::prelude::*;

fn loops_labels_and_values_of_blocks(space: &Subject) -> Outcome {
    assert_agrees!(space, Vec::from_iter(0..200u32), |n| {
        let mut total = 0;
        'rows: for row in 0..n {
            let mut column = 0;
            while column < 9 {
                column += 1;
                if (row + column) % 7 == 0 {
                    continue 'rows;
                } else if column % 2 == 0 {
                    continue;
                } else if row * column > 600 {
                    break 'rows;
                }
                total += row ^ column;
            }
        }
        let mut rest = n;
        let odd_part = loop {
            if rest % 2 == 1 || rest == 0 {
                break rest;
            }
            rest /= 2;
        };
        let class = 'class: {
            for divisor in 2..=5 {
                if n % divisor == 0 {
                    break 'class divisor;
                }
            }
            1
        };
        let mut steps = 0;
        for mut byte in (n as u8 | 0xf0)..=u8::MAX {
            byte /= 2;
            steps += byte as u32;
        }
        [total, odd_part, class, steps]
    });
    Ok(())
}

fn patterns_shadowing_and_references(space: &Subject) -> Outcome {
    assert_agrees!(space, Vec::from_iter(-20..20i64), |n| {
        let (a, (b, _), [c, .., d]) = (n, (n * 2, 0.5), [n + 1, 0, 0, n + 2]);
        let (mut a, mut b) = (b, a);
        (a, b) = (b + c, a - d);
        let late;
        if n > 0 {
            late = a
        } else {
            late = -b
        }
        let mut grid = [[0i64; 3]; 2];
        for k in 0..6 {
            grid[k % 2][k / 2] = late + k as i64;
        }
        let chosen = if n % 2 == 0 {
            &mut grid[0]
        } else {
            &mut grid[1]
        };
        chosen[1] *= 3;
        let [first, second, _] = chosen;
        *first -= *second;
        let &fallback = if n < 0 { &7 } else { &grid[0][0] };
        let ordered = ((a, b) < (b, 3)) as i64
            + 2 * (grid[0] != grid[1]) as i64
            + 4 * ([a, 1] >= [a, n]) as i64;
        [
            a,
            b,
            grid[0][0],
            grid[1][0],
            fallback,
            ordered,
            grid.len() as i64,
        ]
    });
    Ok(())
}

fn operands_run_from_left_to_right(space: &Subject) -> Outcome {
    assert_agrees!(space, Vec::from_iter(0..8i32), |n| {
        let (mut a, mut k, mut cells) = (n, 0, [[1, 2], [3, 4]]);
        let sum = a + {
            a += 10;
            a
        } * a.max({
            a -= 3;
            a
        });
        cells[k][{
            k += 1;
            k
        }] += {
            a *= 2;
            a
        };
        cells[{
            a += 1;
            0
        }][0] = a;
        a += {
            a = 5;
            1
        };
        let skipped = n > 3 && {
            a += 100;
            n > 5
        } || {
            a += 1000;
            false
        };
        let pair = (a, {
            a = 0;
            a
        });
        [
            sum,
            cells[0][0],
            cells[0][1],
            cells[1][1],
            skipped as i32,
            pair.0,
            pair.1,
        ]
    });
    Ok(())
}

#[allow(clippy::unnecessary_cast)]
fn literals_under_casts_keep_rusts_types(space: &Subject) -> Outcome {
    assert_agrees!(space, [1u64], |one| [
        3_000_000_000 as u64 * one,
        (1 << 31) as u64,
        !0 as u8 as u64,
        { 5_000_000_000 } as u64,
        -128i8 as u64,
        (0.1 as f32 as f64).to_bits(),
        (7 as f64 / 2.9) as u64 + 2.9 as u64 + b'a' as u64,
        1f32.to_bits() as u64,
    ]);
    Ok(())
}

fn return_ends_one_index(space: &Subject) -> Outcome {
    let first_factor = kernel!(|i| {
        for factor in 2..i {
            if i % factor == 0 {
                return factor;
            }
        }
        0
    });
    assert_eq!(
        parallel_reduce("factors", space.range(0..10), Sum, first_factor)?,
        2 + 2 + 2 + 3
    );
    Ok(())
}

/// An optimised CPU build runs these in lockstep where the loop is long and enough indices remain.
fn a_loop_that_all_indices_share(space: &Subject) -> Outcome {
    let values = noise(300);
    let x = view_of(space, "x", &values);
    for passes in [0, 31, 32, 300] {
        let mut out = View::<[f64; 3]>::zeros(space, "out", [300])?;
        let pairs = kernel!(|i| {
            let here = x[i];
            let (here, mut sum) = (here.abs(), [0.0, 1.0]);
            let mut last = i;
            for mut j in 0..passes {
                let here = here - x[j];
                sum = [sum[0] + here, sum[1].max(here)];
                j += i;
                last ^= j;
                out[i][2] += 0.1;
            }
            (out[i][0], out[i][1]) = (sum[0] + here, sum[1]);
            last
        });
        let total = parallel_reduce("pairs", space.range(0..300), Sum, pairs)?;
        let serial = |here: f64| {
            let [sum, most, count] = values[..passes]
                .iter()
                .fold([0.0, 1.0, 0.0], |[a, b, c]: [f64; 3], x| {
                    [a + (here - x), b.max(here - x), c + 0.1]
                });
            [sum + here, most, count]
        };
        assert!(
            out.to_vec()?
                .into_iter()
                .eq(values.iter().map(|value| serial(value.abs()))),
            "{passes} passes"
        );
        assert_eq!(
            total,
            (0..300)
                .map(|i| (0..passes).fold(i, |last, j| last ^ (i + j)))
                .sum::<usize>()
        );
    }
    let overrun = kernel!(|i| {
        let mut sum = 0.0;
        for j in 0..x.len() {
            sum += x[i + j];
        }
        sum
    });
    assert_error(
        parallel_reduce("overrun", space.range(0..256), Sum, overrun),
        kokkos::ErrorKind::Fault,
        &["`x`", "extent 300"],
    );
    Ok(())
}

suite!(
    a_loop_that_all_indices_share,
    loops_labels_and_values_of_blocks,
    patterns_shadowing_and_references,
    operands_run_from_left_to_right,
    literals_under_casts_keep_rusts_types,
    return_ends_one_index,
);
