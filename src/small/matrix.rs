//! A small matrix.

use super::Vector;
use crate::{Element, Scalar};
use std::array::from_fn;
use std::ops::{Index, IndexMut, Mul};

/// A matrix of `R` rows and `C` columns, which views hold and kernels compute with. It is an array of
/// its rows, and is subscripted as `m[r][c]` or `m[[r, c]]`.
///
/// It has all the arithmetic and the conversions of a [`Vector`], and `*` with a vector or a matrix.
///
/// ```
/// use kokkos::prelude::*;
/// use kokkos::{Matrix, Vector};
/// # let space = Space::auto()?;
/// let mut x = View::<Vector<f64, 2>>::zeros(&space, "x", [1])?;
/// parallel_for("solve", space.range(0..1), kernel!(|i| {
///     let a = Matrix([[0.0, 2.0], [4.0, 1.0]]);
///     x[i] = a.solve(Vector([6.0, 7.0])).expect("it is not singular");
/// }))?;
/// assert_eq!(x.get(0)?, Vector([1.0, 3.0]));
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Element)]
#[element(sum)]
#[repr(transparent)]
pub struct Matrix<T, const R: usize, const C: usize>(pub [[T; C]; R]);

impl<T: Scalar, const R: usize, const C: usize> Matrix<T, R, C> {
    /// The matrix of zeros.
    pub const ZERO: Self = Self([[T::ZERO; C]; R]);
}

impl<T: Scalar, const N: usize> Matrix<T, N, N> {
    /// The matrix with ones on its diagonal, and zeros elsewhere.
    pub const IDENTITY: Self = {
        let mut matrix = Self::ZERO;
        let mut k = 0;
        while k < N {
            matrix.0[k][k] = T::ONE;
            k += 1;
        }
        matrix
    };
}

#[crate::function]
impl<T: Scalar, const R: usize, const C: usize> Matrix<T, R, C> {
    /// The row with this number.
    #[track_caller]
    pub fn row(self, row: usize) -> Vector<T, C> {
        Vector(self.0[row])
    }

    /// The column with this number.
    #[track_caller]
    pub fn column(self, column: usize) -> Vector<T, R> {
        let mut vector = Vector::ZERO;
        for row in 0..R {
            vector.0[row] = self.0[row][column];
        }
        vector
    }

    /// The matrix whose rows are its columns.
    pub fn transpose(self) -> Matrix<T, C, R> {
        Matrix(from_fn(|column| self.column(column).0))
    }
}

#[crate::function]
impl<T: Scalar, const R: usize, const C: usize> Mul<Vector<T, C>> for Matrix<T, R, C> {
    type Output = Vector<T, R>;

    fn mul(self, vector: Vector<T, C>) -> Vector<T, R> {
        Vector(from_fn(|row| self.row(row).dot(vector)))
    }
}

#[crate::function]
impl<T: Scalar, const R: usize, const K: usize, const C: usize> Mul<Matrix<T, K, C>>
    for Matrix<T, R, K>
{
    type Output = Matrix<T, R, C>;

    fn mul(self, right: Matrix<T, K, C>) -> Matrix<T, R, C> {
        let columns = right.transpose();
        Matrix(from_fn(|row| (columns * self.row(row)).0))
    }
}

#[crate::function]
impl<T: Element, const R: usize, const C: usize> Index<usize> for Matrix<T, R, C> {
    type Output = [T; C];

    #[track_caller]
    fn index(&self, row: usize) -> &[T; C] {
        &self.0[row]
    }
}

#[crate::function]
impl<T: Element, const R: usize, const C: usize> IndexMut<usize> for Matrix<T, R, C> {
    #[track_caller]
    fn index_mut(&mut self, row: usize) -> &mut [T; C] {
        &mut self.0[row]
    }
}

#[crate::function]
impl<T: Element, const R: usize, const C: usize> Index<[usize; 2]> for Matrix<T, R, C> {
    type Output = T;

    #[track_caller]
    fn index(&self, [row, column]: [usize; 2]) -> &T {
        &self.0[row][column]
    }
}

#[crate::function]
impl<T: Element, const R: usize, const C: usize> IndexMut<[usize; 2]> for Matrix<T, R, C> {
    #[track_caller]
    fn index_mut(&mut self, [row, column]: [usize; 2]) -> &mut T {
        &mut self.0[row][column]
    }
}

#[crate::function]
impl<T: Element, const R: usize, const C: usize> From<[[T; C]; R]> for Matrix<T, R, C> {
    fn from(rows: [[T; C]; R]) -> Self {
        Self(rows)
    }
}

#[crate::function]
impl<T: Element, const R: usize, const C: usize> From<Matrix<T, R, C>> for [[T; C]; R] {
    fn from(matrix: Matrix<T, R, C>) -> Self {
        matrix.0
    }
}
