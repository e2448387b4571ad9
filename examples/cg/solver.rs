//! Preconditioned conjugate gradients, in three kernels an iteration.

use crate::matrix::Matrix;
use kokkos::prelude::*;
use std::error::Error;

/// The solver stops when ‖r‖ ≤ TOLERANCE · ‖b‖.
const TOLERANCE: f64 = 1e-10;

#[derive(Debug, PartialEq)]
pub(crate) struct Solution {
    pub(crate) iterations: usize,
    /// ‖r‖ / ‖b‖, of the residual that the iteration carries.
    pub(crate) residual: f64,
    /// The exact solution is all ones.
    pub(crate) largest_error: f64,
}

struct Operator {
    starts: View<usize>,
    columns: View<u32>,
    values: View<f64>,
}

impl Operator {
    /// Sets q = A·p, and returns p·q.
    fn apply(&self, space: &Space, p: &ViewRef<f64>, q: &mut ViewRef<f64>) -> kokkos::Result<f64> {
        let rows = space.range(0..q.len());
        let multiply = kernel!(|row| {
            let mut sum = 0.0;
            for k in self.starts[row]..self.starts[row + 1] {
                sum += self.values[k] * p[self.columns[k]];
            }
            q[row] = sum;
            p[row] * sum
        });
        parallel_reduce("apply", rows, Sum, multiply)
    }
}

fn upload<T: Element>(space: &Space, label: &str, data: &[T]) -> kokkos::Result<View<T>> {
    View::from_slice(space, label, [data.len()], data)
}

pub(crate) fn solve(space: &Space, matrix: &Matrix) -> Result<Solution, Box<dyn Error>> {
    let n = matrix.rows();
    let (all, vector) = (
        || space.range(0..n),
        |label| View::<f64>::zeros(space, label, [n]),
    );
    let operator = Operator {
        starts: upload(space, "starts", &matrix.starts)?,
        columns: upload(space, "columns", &matrix.columns)?,
        values: upload(space, "values", &matrix.values)?,
    };
    let diagonal = upload(space, "diagonal", &matrix.diagonal())?;
    let (mut x, mut r, mut p, mut q) = (vector("x")?, vector("r")?, vector("p")?, vector("q")?);

    // With x = 0, the residual starts as b = A·1.
    fill(space, &mut p, 1.0)?;
    operator.apply(space, &p, &mut r)?;
    let start = kernel!(|i| {
        p[i] = r[i] / diagonal[i];
        (r[i] * r[i], r[i] * p[i])
    });
    let (bb, mut rz) = parallel_reduce("start", all(), (Sum, Sum), start)?;
    if !bb.is_normal() {
        return Err(format!(
            "|A·1|² is {bb:e}: the matrix is singular, or its entries need scaling"
        )
        .into());
    }

    let limit = 100 * n;
    for iterations in 1..=limit {
        let curvature = operator.apply(space, &p, &mut q)?;
        if !(curvature > 0.0 && curvature.is_finite()) {
            let found = format!("p·Ap is {curvature:e} in iteration {iterations}");
            return Err(format!(
                "{found}: the matrix is not positive definite, or its entries need scaling"
            )
            .into());
        }
        let alpha = rz / curvature;
        let step = kernel!(|i| {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            (r[i] * r[i], r[i] * (r[i] / diagonal[i]))
        });
        let (rr, next_rz) = parallel_reduce("step", all(), (Sum, Sum), step)?;
        let residual = (rr / bb).sqrt();
        if residual <= TOLERANCE {
            let largest_error =
                parallel_reduce("error", all(), Max, kernel!(|i| (x[i] - 1.0).abs()))?;
            return Ok(Solution {
                iterations,
                residual,
                largest_error,
            });
        }
        let beta = next_rz / rz;
        parallel_for(
            "direction",
            all(),
            kernel!(|i| p[i] = r[i] / diagonal[i] + beta * p[i]),
        )?;
        rz = next_rz;
    }
    Err(format!("no convergence in {limit} iterations: the matrix is too ill-conditioned").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn threads(count: usize) -> Space {
        Threads::with_threads(count).unwrap().into()
    }

    #[test]
    fn poisson_converges_to_the_same_bits_on_any_number_of_threads() {
        let matrix = Matrix::poisson(17);
        let solution = solve(&threads(1), &matrix).unwrap();
        assert!(
            solution.residual <= TOLERANCE && solution.largest_error < 1e-9,
            "{solution:?}"
        );
        assert_eq!(solve(&threads(7), &matrix).unwrap(), solution);
    }

    #[test]
    #[cfg(feature = "cuda")]
    #[ignore = "needs a CUDA GPU"]
    fn poisson_converges_to_the_same_bits_on_cuda() {
        let (gpu, matrix) = (Cuda::new(0).unwrap().into(), Matrix::poisson(17));
        assert_eq!(
            solve(&gpu, &matrix).unwrap(),
            solve(&threads(1), &matrix).unwrap()
        );
    }

    #[test]
    fn indefinite_and_singular_matrices_are_named_as_such() {
        for (coupling, second, words) in [
            (-5.0, 2.0, "not positive definite"),
            (-1.0, 1.0, "singular"),
        ] {
            let entries = vec![
                (0, 0, 1.0),
                (0, 1, coupling),
                (1, 0, coupling),
                (1, 1, second),
            ];
            let error = solve(&threads(1), &Matrix::from_entries(2, entries)).unwrap_err();
            assert!(error.to_string().contains(words), "{error}");
        }
    }
}
