//! A user's library. It renames the dependency, and has strict lints that generated code must pass.
#![forbid(unsafe_code)]
#![warn(missing_docs, unreachable_pub, unused_qualifications, clippy::pedantic)]
#![allow(
    clippy::missing_errors_doc,
    clippy::must_use_candidate,
    clippy::cast_precision_loss
)]

use renamed::prelude::*;
use std::ops::{Add, AddAssign, Mul, Neg};

/// A vector of any length.
#[derive(Clone, Copy, Debug, Element)]
pub struct Vector<T: Real, const N: usize>(pub [T; N]);

#[renamed::function]
impl<T: Real, const N: usize> Vector<T, N> {
    /// The inner product.
    pub fn dot(&self, other: &Self) -> T {
        let mut sum = T::ZERO;
        for k in 0..N {
            sum += self.0[k] * other.0[k];
        }
        sum
    }
}

#[renamed::function]
impl<T: Real, const N: usize> Add for Vector<T, N> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self(std::array::from_fn(|k| self.0[k] + other.0[k]))
    }
}

#[renamed::function]
impl<T: Real, const N: usize> Mul<T> for Vector<T, N> {
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        Self(self.0.map(|component| component * factor))
    }
}

#[renamed::function]
impl<T: Real, const N: usize> Neg for Vector<T, N> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -T::ONE
    }
}

#[renamed::function]
impl<T: Real, const N: usize> AddAssign for Vector<T, N> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[renamed::function]
impl<T: Real, const N: usize> PartialEq for Vector<T, N> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// A potential in one dimension.
#[renamed::function]
pub trait Potential {
    /// Its value.
    fn energy(&self, x: f64) -> f64;

    /// Minus its slope, by differences unless overridden.
    fn force(&self, x: f64) -> f64 {
        self.energy(x - 0.5) - self.energy(x + 0.5)
    }
}

/// A spring of this stiffness.
#[derive(Clone, Copy, Capture)]
pub struct Spring(pub f64);

#[renamed::function]
impl Potential for Spring {
    fn energy(&self, x: f64) -> f64 {
        0.5 * self.0 * x.powi(2)
    }
}

/// The work done by moving from 0 to `steps`.
#[renamed::function]
pub fn work(potential: &impl Potential, steps: u32) -> f64 {
    let mut total = 0.0;
    for step in 0..steps {
        total += potential.force(f64::from(step));
    }
    total
}

/// The midpoint rule over the unit interval.
pub fn integrate(
    space: &impl ExecutionSpace,
    f: &impl DeviceFn<(f64,), Output = f64>,
) -> renamed::Result<f64> {
    let cells = 64;
    let area = kernel!(|i| f.call(((i as f64 + 0.5) / cells as f64,)) / cells as f64);
    parallel_reduce("integrate", space.range(0..cells), Sum, area)
}

/// Sums a kernel that the caller wrote.
pub fn total(
    space: &impl ExecutionSpace,
    len: usize,
    term: Kernel<'_, impl KernelBody<Output = f64>>,
) -> renamed::Result<f64> {
    parallel_reduce("total", space.range(0..len), Sum, term)
}
