//! Rare corners of the language, each of which a device must take as the CPU does.
// The tests write on purpose what clippy would simplify.
#![allow(clippy::correctness, clippy::style, clippy::complexity)]

use crate::harness::{Outcome, Subject, assert_error};
use kokkos::ErrorKind;
use kokkos::prelude::*;

suite!(
    complex_remainders,
    arrays_of_no_elements,
    an_enums_own_equality,
    values_are_copied_and_never_cloned,
    a_reducer_whose_method_is_configured,
    operators_on_unusual_operands,
    fields_whose_names_cpp_could_confuse,
    a_counter_compared_with_its_own_start,
    references_to_literals_and_in_empty_options,
);

/// NVRTC ends each of these loops after one pass, unless the comparison is hidden from it.
fn a_counter_compared_with_its_own_start(space: &Subject) -> Outcome {
    let bounds = [[0usize, 9], [3, 40], [1000, 1007]];
    assert_agrees!(space, &bounds, |range| {
        let [start, end] = range;
        let mut sums = [0; 6];
        let mut k = start;
        while k < end {
            assert!(k >= start);
            sums[0] += k;
            k += 1;
        }
        k = start;
        while k < end {
            let Some(distance) = k.checked_sub(start) else {
                break;
            };
            sums[1] += distance;
            k += 1;
        }
        for step in 0..end - start {
            let Some(sum) = start.checked_add(step) else {
                break;
            };
            sums[2] += sum;
        }
        k = end;
        while k <= end && k != start {
            sums[3] += k;
            k -= 1;
        }
        k = start;
        while k < end {
            sums[4] += 10usize.clamp(start, k);
            k += 1;
        }
        let mut small = start as u8;
        while small != end as u8 && small >= start as u8 {
            sums[5] += 1;
            small += 1;
        }
        sums
    });
    Ok(())
}

#[kokkos::function]
fn weights(is_wide: bool) -> &'static [u32; 3] {
    if is_wide { &[1, 4, 1] } else { &[0, 6, 0] }
}

fn references_to_literals_and_in_empty_options(space: &Subject) -> Outcome {
    assert_agrees!(space, &[0usize, 1, 2, 3], |k| {
        let wide = weights(true);
        let narrow = weights(false);
        let first = (k > 0).then_some(&wide[k % 3]);
        let second = (k > 1).then_some(&narrow[k % 3]);
        [
            wide[k % 3],
            narrow[k % 3],
            u32::from(first == second),
            u32::from(first > second),
        ]
    });
    Ok(())
}

fn complex_remainders(space: &Subject) -> Outcome {
    let parts = [7.5f64, -3.25, 0.0, -0.0, 1e300, f64::INFINITY];
    let pairs = parts
        .iter()
        .flat_map(|&re| parts.map(|im| Complex::new(re, im)));
    let numbers: Vec<Complex<f64>> = pairs.collect();
    let modulus = Complex::new(2.0, -1.5);
    assert_agrees!(space, &numbers, |z| {
        let mut by_complex = z;
        by_complex %= modulus;
        let mut by_real = z;
        by_real %= 2.0;
        [
            z % modulus,
            modulus % z,
            z % 2.0,
            9.0 % z,
            &z % &modulus,
            by_complex,
            by_real,
        ]
    });
    Ok(())
}

#[kokkos::function]
fn total<const N: usize>(items: [i32; N]) -> i32 {
    let mut copy = items;
    for item in &mut copy {
        *item *= 2;
    }
    let mut total = 100;
    for item in copy.map(|item| item + 1) {
        total += item;
    }
    total + items.len() as i32
}

fn arrays_of_no_elements(space: &Subject) -> Outcome {
    const NOTHING: [i32; 0] = [];
    let captured = [0i32; 0];
    assert_agrees!(space, [1, 2], |x| {
        let mut written: [i32; 0] = [];
        written = if x > 1 { written } else { [] };
        let [] = written;
        let mut passes = 0;
        'outer: for _ in 0..2 {
            for _ in &written {
                break 'outer;
            }
            passes += 1;
        }
        let is_equal = written == captured && written <= [];
        [
            total([]),
            total(written),
            total(captured),
            total(NOTHING),
            total([x]),
            passes,
            is_equal as i32,
        ]
    });
    let pair = parallel_reduce(
        "pair",
        space.range(0..9),
        (Sum, Sum),
        kernel!(|i| ([0.5; 0], i)),
    )?;
    assert_eq!(pair, ([], 36));
    let first = kernel!(|i| {
        let written: [i32; 0] = [];
        written[i]
    });
    assert_error(
        parallel_reduce("first", space.range(0..1), Sum, first),
        ErrorKind::Fault,
        &["len is 0"],
    );
    Ok(())
}

#[derive(Clone, Copy, Capture)]
enum Wall {
    Open,
    Fixed,
    Clamped,
    Unknown,
}

impl PartialEq for Wall {
    fn eq(&self, other: &Self) -> bool {
        use Wall::{Clamped, Fixed, Open};
        matches!(
            (self, other),
            (Open, Open) | (Fixed | Clamped, Fixed | Clamped)
        )
    }
}

fn an_enums_own_equality(space: &Subject) -> Outcome {
    let walls = [Wall::Open, Wall::Fixed, Wall::Clamped, Wall::Unknown];
    assert_agrees!(space, Vec::from_iter(0..16usize), |k| {
        let left = walls[k / 4];
        [
            left == walls[k % 4],
            left != walls[k % 4],
            left == Wall::Fixed,
        ]
    });
    Ok(())
}

#[derive(Clone, Copy, Capture)]
struct Configured;

#[kokkos::function]
impl Reducer<usize> for Configured {
    type Partial = usize;
    type Output = usize;

    fn identity(&self) -> usize {
        0
    }

    #[cfg(any())]
    fn lift(&self, _: usize, _: usize) -> usize {
        1
    }

    #[cfg(not(any()))]
    fn lift(&self, value: usize, _: usize) -> usize {
        value
    }

    fn join(&self, left: usize, right: usize) -> usize {
        left + right
    }

    fn finish(&self, total: usize) -> usize {
        total
    }
}

fn a_reducer_whose_method_is_configured(space: &Subject) -> Outcome {
    assert_eq!(
        parallel_reduce("sum", space.range(0..10), Configured, kernel!(|i| i))?,
        45
    );
    Ok(())
}

#[derive(Copy, Element)]
struct Counted(u32);

#[allow(clippy::non_canonical_clone_impl)]
impl Clone for Counted {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

fn values_are_copied_and_never_cloned(space: &Subject) -> Outcome {
    let zero = Counted(0);
    let mut filled = View::from_slice(space, "filled", [2], &[zero; 2])?;
    assert_eq!(filled.to_vec()?[0].0, 0);
    fill(space, &mut filled, zero)?;
    let total = team_kernel!(|team, _| {
        let whole = zero;
        let scratch = team.scratch([4], whole);
        whole.0 + filled[0].0 + team.reduce(0..4, Sum, |c| scratch[c].0)
    });
    assert_eq!(parallel_reduce("total", space.teams(3), Sum, total)?, 0);
    Ok(())
}

fn operators_on_unusual_operands(space: &Subject) -> Outcome {
    assert_agrees!(space, [0u8, 1, 200], |x| {
        let big = x > 0;
        let mut flag = big;
        flag ^= true;
        flag |= &big;
        let z = Complex::new(f32::from(x), f32::from(big));
        let mut none: Option<()> = None;
        let mut some = Some(());
        std::mem::swap(&mut none, &mut some);
        [
            big < true,
            (big & flag) | !&big,
            () == (),
            none > some,
            Some(&x) == Some(&1),
            (x, ()) < (1, ()),
            [[x; 2]; 2] >= [[1, 1], [1, 2]],
            -&z == z.conj(),
            &z * &2.0 == &2.0 * z,
            Some(z) != None,
            &x << &1i64 == 2,
            matches!(&(x, big), (1..=9, true)),
            x as i8 == 1,
            big as bool,
            i64::from(big) == 1,
            big.then_some(&x).map(|x| *x).unwrap_or(7) == 7,
        ]
    });
    Ok(())
}

#[derive(Clone, Copy, Debug, Element)]
#[allow(non_snake_case)]
struct Angles {
    é: f32,
    ue9: f32,
    r#type: f32,
    _1: f32,
    __device_: f32,
    __LINE_: f32,
}

fn fields_whose_names_cpp_could_confuse(space: &Subject) -> Outcome {
    assert_agrees!(space, [1.0f32], |x| {
        let angles = Angles {
            é: x,
            ue9: 2.0,
            r#type: 3.0,
            _1: 4.0,
            __device_: 5.0,
            __LINE_: 6.0,
        };
        Angles {
            é: angles.ue9,
            ue9: angles.é,
            ..angles
        }
    });
    Ok(())
}

#[derive(Clone, Copy, Capture)]
struct Triple([usize; 3]);

impl std::ops::Deref for Triple {
    type Target = [usize; 3];

    fn deref(&self) -> &[usize; 3] {
        &self.0
    }
}

impl From<Triple> for usize {
    fn from(triple: Triple) -> Self {
        triple.0[0]
    }
}

#[kokkos::function]
fn last(items: &[usize; 3]) -> usize {
    items[2]
}

mod hiding {
    #[allow(unused_imports)]
    pub(super) use super::*;

    pub(super) fn last(_: &[usize; 3]) -> usize {
        0
    }
}

/// A device cannot see the code that the CPU runs for these, so it must not run other code in its place.
#[test]
#[cfg(feature = "cuda")]
fn unmarked_code_that_rustc_finds_is_refused_by_name() {
    use kokkos::__private::backend::HostSource;
    let triple = Triple([7, 8, 9]);
    let through_deref = [
        HostSource::of(&kernel!(|i| triple[i])),
        HostSource::of(&kernel!(|i| (*triple)[i])),
        HostSource::of(&kernel!(|_| triple.len())),
        HostSource::of(&kernel!(|_| triple.map(|item| item + 1))),
        HostSource::of(&kernel!(|_| last(&triple))),
    ];
    for source in through_deref {
        assert_error(source, ErrorKind::InvalidArgument, &["`Deref`"]);
    }

    let converted = HostSource::of(&kernel!(|_| usize::from(triple)));
    assert_error(converted, ErrorKind::InvalidArgument, &["`From`"]);

    let by_path = HostSource::of(&kernel!(|_| hiding::last(&triple.0)));
    assert_error(
        by_path,
        ErrorKind::InvalidArgument,
        &["corners::hiding::last", "hides a marked"],
    );
    assert!(HostSource::of(&kernel!(|_| last(&triple.0))).is_ok());
    {
        fn last(_: &[usize; 3]) -> usize {
            0
        }
        let by_name = HostSource::of(&kernel!(|_| last(&triple.0)));
        assert_error(
            by_name,
            ErrorKind::InvalidArgument,
            &["last`", "hides a marked"],
        );
    }
}
