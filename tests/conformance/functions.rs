//! The user's own functions, operators, traits and closures.

use crate::harness::*;
use kokkos::prelude::*;
use physics::{Potential, Spring, Vector, work};

#[kokkos::function]
fn order<T: Scalar>(low: &mut T, high: &mut T) -> bool {
    if *low <= *high {
        return false;
    }
    std::mem::swap(low, high);
    true
}

#[kokkos::function]
fn horner<const N: usize>(coefficients: &[f32; N], x: f32) -> f32 {
    let mut value = 0.0;
    for k in (0..N).rev() {
        value = value * x + coefficients[k];
    }
    value
}

#[kokkos::function]
const fn double((a, b): (u8, u8)) -> u16 {
    (a as u16 + b as u16) * 2
}

#[kokkos::function]
fn trace(matrix: &Span<'_, i32, 2>) -> i32 {
    let mut sum = 0;
    for k in 0..matrix.extent(0) {
        sum += matrix[[k, k]];
    }
    sum
}

fn functions_take_generics_references_and_spans(space: &Subject) -> Outcome {
    assert_agrees!(space, Vec::from_iter(0..20u8), |n| {
        let (mut a, mut b, mut pair) = (n, 7, [n as f32, 2.5]);
        let [first, second] = &mut pair;
        let swaps = order(&mut a, &mut b) as u8 + 2 * order::<f32>(first, second) as u8;
        [
            horner(&pair, 0.3),
            horner::<3>(&[1.0, 2.0, 3.0], a as f32),
            double((b, swaps)) as f32,
        ]
    });
    let matrix = View::from_slice(space, "matrix", [2, 2], &[1, 2, 3, 4])?;
    let mut x = view_of(space, "x", &[9, 0]);
    parallel_for(
        "order",
        space.range(0..2),
        kernel!(|i| _ = order(&mut x[i], &mut trace(&matrix))),
    )?;
    assert_eq!(x.to_vec()?, [5, 0]);
    Ok(())
}

fn operators_of_another_crate(space: &Subject) -> Outcome {
    let inputs = Vec::from_iter(
        noise(60)
            .chunks(3)
            .map(|three| Vector([three[0], three[1], three[2]])),
    );
    assert_agrees!(space, inputs, |v| {
        let mut sum = -v * 0.3 + Vector([1.0; 3]);
        sum += v * v.dot(&sum);
        [
            sum,
            Vector([
                (sum == v) as u8 as f64,
                (v != -v) as u8 as f64,
                Vector::dot(&v, &v),
            ]),
        ]
    });
    Ok(())
}

#[derive(Clone, Copy, Capture)]
struct Slope;

#[kokkos::function]
impl Potential for Slope {
    fn energy(&self, x: f64) -> f64 {
        x
    }

    fn force(&self, _: f64) -> f64 {
        100.0
    }
}

fn traits_reach_defaults_and_overrides(space: &Subject) -> Outcome {
    fn total_work(space: &Subject, potential: impl Potential + Capture) -> kokkos::Result<f64> {
        parallel_reduce(
            "work",
            space.range(0..4),
            Sum,
            kernel!(|i| work(&potential, i as u32) + potential.energy(1.0)),
        )
    }
    assert_eq!(
        (total_work(space, Spring(2.0))?, total_work(space, Slope)?),
        (-8.0 + 4.0, 600.0 + 4.0)
    );
    Ok(())
}

fn libraries_take_functions_and_kernels(space: &Subject) -> Outcome {
    let (table, gain) = (view_of(space, "table", &[1.0, 3.0]), 4.0);
    let lookup = device_fn!(|x: f64| table[(2.0 * x) as usize]);
    let composed = device_fn!(|x: f64| gain * lookup.call((x,)) + x);
    assert_eq!(
        (
            physics::integrate(space, &lookup)?,
            physics::integrate(space, &composed)?
        ),
        (2.0, 8.5)
    );
    assert_eq!(
        physics::total(space, 2, kernel!(|i| table[i] * gain))?,
        16.0
    );
    assert_eq!(
        device_fn!(|a: u8, b: u8| f64::from(a + b) * gain).call((1, 2)),
        12.0
    );
    Ok(())
}

fn local_closures_borrow_or_copy(space: &Subject) -> Outcome {
    assert_agrees!(space, Vec::from_iter(0..9i32), |n| {
        let (mut calls, mut base) = (0, n);
        let mut counted = |x: i32| {
            calls += 1;
            if x > 4 {
                return -x;
            }
            x * calls
        };
        let mut counter = move || {
            base += 1;
            base
        };
        base = 100;
        let first = counter();
        let mut copy = move || counter() * 2;
        let squares: [i32; 3] = std::array::from_fn(|k| counted(n + k as i32));
        let [a, b, c] = squares.map(i32::abs).map(|x| x + base);
        [first, copy(), counter(), copy(), a, b, c, calls]
    });
    Ok(())
}

#[kokkos::function]
fn factorial(n: usize) -> usize {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

#[test]
#[cfg(feature = "cuda")]
fn recursion_is_refused_before_any_compiler_sees_it() {
    let source = kokkos::__private::backend::HostSource::of(&kernel!(|i| factorial(i)));
    assert_error(
        source,
        kokkos::ErrorKind::InvalidArgument,
        &["`factorial`", "functions.rs", "calls itself"],
    );
}

suite!(
    functions_take_generics_references_and_spans,
    operators_of_another_crate,
    traits_reach_defaults_and_overrides,
    libraries_take_functions_and_kernels,
    local_closures_borrow_or_copy,
);
