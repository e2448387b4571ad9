//! A small vector.

use super::Matrix;
use crate::{Element, Real, Scalar};
use std::array::from_fn;
use std::ops::{Index, IndexMut};

/// A vector of `N` numbers, which views hold and kernels compute with.
///
/// It has `+`, `-` and their assignments, `*` and `/` by a number, `==`, and subscripts. The reducer
/// [`Sum`](crate::Sum), an iterator's `sum` and `atomic_add` all add vectors. With the feature
/// `mint`, it converts to and from the vectors of that crate, as those of glam and nalgebra do.
///
/// ```
/// use kokkos::Vector;
/// use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let r = View::from_slice(&space, "r", [2], &[Vector([3.0, 0.0, 0.0]), Vector([0.0, 4.0, 0.0])])?;
/// let wind = Vector([0.0, 0.0, 2.0]);
/// let torque = parallel_reduce("torque", space.range(0..2), Sum, kernel!(|i| r[i].cross(0.5 * wind)))?;
/// assert_eq!(torque, Vector([4.0, -3.0, 0.0]));
/// assert_eq!(torque.norm(), 5.0);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Element)]
#[element(sum)]
#[repr(transparent)]
pub struct Vector<T, const N: usize>(pub [T; N]);

impl<T: Scalar, const N: usize> Vector<T, N> {
    /// The vector of zeros.
    pub const ZERO: Self = Self([T::ZERO; N]);
}

#[crate::function]
impl<T: Scalar, const N: usize> Vector<T, N> {
    /// The sum of the products of their components.
    pub fn dot(self, other: Self) -> T {
        let mut sum = self.0[0] * other.0[0];
        for k in 1..N {
            sum += self.0[k] * other.0[k];
        }
        sum
    }

    /// Its product with itself.
    pub fn norm_squared(self) -> T {
        self.dot(self)
    }

    /// The matrix that has `self[r] * other[c]` in row `r` and column `c`.
    pub fn outer<const M: usize>(self, other: Vector<T, M>) -> Matrix<T, N, M> {
        Matrix(from_fn(|row| (other * self.0[row]).0))
    }
}

#[crate::function]
impl<T: Element, const N: usize> Vector<T, N> {
    /// The vector of what `change` gives for each component.
    pub fn map<U: Element>(self, change: impl FnMut(T) -> U) -> Vector<U, N> {
        Vector(self.0.map(change))
    }
}

#[crate::function]
impl<T: Real, const N: usize> Vector<T, N> {
    /// Its length, which is the root of [`norm_squared`](Self::norm_squared).
    pub fn norm(self) -> T {
        self.norm_squared().sqrt()
    }
}

#[crate::function]
impl<T: Scalar> Vector<T, 3> {
    /// The cross product, in a right-handed system.
    pub fn cross(self, other: Self) -> Self {
        let [x, y, z] = self.0;
        let [other_x, other_y, other_z] = other.0;
        Self([
            y * other_z - z * other_y,
            z * other_x - x * other_z,
            x * other_y - y * other_x,
        ])
    }
}

#[crate::function]
impl<T: Element, const N: usize> Index<usize> for Vector<T, N> {
    type Output = T;

    #[track_caller]
    fn index(&self, axis: usize) -> &T {
        &self.0[axis]
    }
}

#[crate::function]
impl<T: Element, const N: usize> IndexMut<usize> for Vector<T, N> {
    #[track_caller]
    fn index_mut(&mut self, axis: usize) -> &mut T {
        &mut self.0[axis]
    }
}

#[crate::function]
impl<T: Element, const N: usize> From<[T; N]> for Vector<T, N> {
    fn from(components: [T; N]) -> Self {
        Self(components)
    }
}

#[crate::function]
impl<T: Element, const N: usize> From<Vector<T, N>> for [T; N] {
    fn from(vector: Vector<T, N>) -> Self {
        vector.0
    }
}
