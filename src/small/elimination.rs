//! Determinants, inverses and solutions, by Gaussian elimination with partial pivoting.

use super::{Matrix, Vector};
use crate::Real;

#[crate::function]
impl<T: Real, const N: usize> Matrix<T, N, N> {
    /// Its determinant. Up to three rows, that is the usual sum of products.
    pub fn determinant(self) -> T {
        let a = self.0;
        if N == 2 {
            return a[0][0] * a[1][1] - a[0][1] * a[1][0];
        }
        if N == 3 {
            return a[0][0] * (a[1][1] * a[2][2] - a[1][2] * a[2][1])
                - a[0][1] * (a[1][0] * a[2][2] - a[1][2] * a[2][0])
                + a[0][2] * (a[1][0] * a[2][1] - a[1][1] * a[2][0]);
        }
        let mut upper = self;
        let mut unused = [[T::ZERO]; N];
        let Some(mut product) = upper.eliminate(&mut unused) else {
            return T::ZERO;
        };
        for k in 0..N {
            product *= upper.0[k][k];
        }
        product
    }

    /// Its inverse, or `None` as for [`solve`](Self::solve).
    pub fn inverse(self) -> Option<Self> {
        let columns = self.solve_for(Self::IDENTITY.0)?;
        Some(Self(columns))
    }

    /// The `x` for which `self * x` is `right`.
    ///
    /// It is `None` if a pivot is exactly zero. Rounding can hide that a matrix is singular, and the
    /// result is then huge.
    pub fn solve(self, right: Vector<T, N>) -> Option<Vector<T, N>> {
        let solution = self.solve_for(right.0.map(|number| [number]))?;
        Some(Vector(solution.map(|[number]| number)))
    }

    /// The solution for each column of `right`.
    fn solve_for<const M: usize>(mut self, mut right: [[T; M]; N]) -> Option<[[T; M]; N]> {
        self.eliminate(&mut right)?;
        for step in 0..N {
            let row = N - 1 - step;
            for column in 0..M {
                let mut rest = right[row][column];
                for known in row + 1..N {
                    rest -= self.0[row][known] * right[known][column];
                }
                right[row][column] = rest / self.0[row][row];
            }
        }
        Some(right)
    }

    /// Makes it upper triangular, and does the same to the rows of `right`. What is below the
    /// diagonal is left as rubbish. It gives the sign of its swaps, unless a pivot is zero.
    fn eliminate<const M: usize>(&mut self, right: &mut [[T; M]; N]) -> Option<T> {
        let mut sign = T::ONE;
        for pivot in 0..N {
            // A swap with each larger row in turn finds the largest too. Unlike one swap with that,
            // it needs no computed subscript, so the numbers can stay in registers.
            for row in pivot + 1..N {
                if self.0[row][pivot].abs() > self.0[pivot][pivot].abs() {
                    (self.0[pivot], self.0[row]) = (self.0[row], self.0[pivot]);
                    (right[pivot], right[row]) = (right[row], right[pivot]);
                    sign = -sign;
                }
            }
            if self.0[pivot][pivot] == T::ZERO {
                return None;
            }
            for row in pivot + 1..N {
                let factor = self.0[row][pivot] / self.0[pivot][pivot];
                for column in pivot + 1..N {
                    let term = factor * self.0[pivot][column];
                    self.0[row][column] -= term;
                }
                for column in 0..M {
                    let term = factor * right[pivot][column];
                    right[row][column] -= term;
                }
            }
        }
        Some(sign)
    }
}
