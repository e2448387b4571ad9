//! Preconditioned conjugate gradients, whose scalars stay where the kernels run.
//!
//! Waiting for each sum would take a GPU longer than a small system's kernels do. So the sums go
//! into views of rank 0, and the host looks at their log only once in a round of iterations. In
//! between, a batch replays the iterations as a graph.

use crate::matrix::Matrix;
use kokkos::prelude::*;
use std::error::Error;

/// The solver stops when ‖r‖ ≤ TOLERANCE · ‖b‖.
const TOLERANCE: f64 = 1e-10;
/// The iterations of a round.
const ROUND: usize = 24;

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
    /// Sets q = A·p, and `curvature` to p·q.
    fn apply(
        &self,
        space: &Space,
        p: &ViewRef<f64>,
        q: &mut ViewRef<f64>,
        curvature: &mut ViewRef<f64, 0>,
    ) -> kokkos::Result<()> {
        let rows = space.range(0..q.len());
        let multiply = kernel!(|row| {
            let mut sum = 0.0;
            for k in self.starts[row]..self.starts[row + 1] {
                sum += self.values[k] * p[self.columns[k]];
            }
            q[row] = sum;
            p[row] * sum
        });
        parallel_reduce_into("apply", rows, Sum, multiply, curvature)
    }
}

/// What the host must know of one iteration.
#[derive(Clone, Copy, Element)]
struct Progress {
    /// p·Ap
    curvature: f64,
    /// ‖r‖ / ‖b‖
    residual: f64,
}

/// The vectors and the scalars of the iteration.
struct Iteration {
    space: Space,
    operator: Operator,
    diagonal: View<f64>,
    x: View<f64>,
    r: View<f64>,
    p: View<f64>,
    q: View<f64>,
    /// b·b
    bb: f64,
    curvature: View<f64, 0>,
    /// r·r and r·z, where z is r divided by the diagonal.
    sums: View<[f64; 2], 0>,
    next_sums: View<[f64; 2], 0>,
}

impl Iteration {
    /// Starts from x = 0.
    fn new(space: &Space, matrix: &Matrix) -> kokkos::Result<Self> {
        let n = matrix.rows();
        let operator = Operator {
            starts: upload(space, "starts", &matrix.starts)?,
            columns: upload(space, "columns", &matrix.columns)?,
            values: upload(space, "values", &matrix.values)?,
        };
        let diagonal = upload(space, "diagonal", &matrix.diagonal())?;
        let mut r = View::zeros(space, "r", [n])?;
        let mut p = View::zeros(space, "p", [n])?;
        let mut curvature = View::zeros(space, "curvature", [])?;
        let mut sums = View::zeros(space, "sums", [])?;

        // The residual starts as b = A·1.
        fill(space, &mut p, 1.0)?;
        operator.apply(space, &p, &mut r, &mut curvature)?;
        let start = kernel!(|i| {
            p[i] = r[i] / diagonal[i];
            [r[i] * r[i], r[i] * p[i]]
        });
        parallel_reduce_into("start", space.range(0..n), Sum, start, &mut sums)?;
        Ok(Self {
            space: space.clone(),
            operator,
            diagonal,
            x: View::zeros(space, "x", [n])?,
            r,
            p,
            q: View::zeros(space, "q", [n])?,
            bb: sums.get([])?[0],
            curvature,
            sums,
            next_sums: View::zeros(space, "next sums", [])?,
        })
    }

    /// Queues one iteration, which writes entry `k` of `log`.
    fn advance(&mut self, log: &mut ViewRef<Progress>, k: usize) -> kokkos::Result<()> {
        let n = self.x.len();
        self.operator
            .apply(&self.space, &self.p, &mut self.q, &mut self.curvature)?;

        // The rest of a round may come after the solution has been found, and must not change it.
        let step = kernel!(|i| {
            let [rr, rz] = self.sums[[]];
            if relative(rr, self.bb) > TOLERANCE {
                let alpha = rz / self.curvature[[]];
                self.x[i] += alpha * self.p[i];
                self.r[i] -= alpha * self.q[i];
            }
            let r = self.r[i];
            [r * r, r * (r / self.diagonal[i])]
        });
        let all = self.space.range(0..n);
        parallel_reduce_into("step", all, Sum, step, &mut self.next_sums)?;

        let turn = kernel!(|i| {
            let beta = self.next_sums[[]][1] / self.sums[[]][1];
            self.p[i] = self.r[i] / self.diagonal[i] + beta * self.p[i];
        });
        parallel_for("direction", self.space.range(0..n), turn)?;

        let note = kernel!(|k| {
            log[k] = Progress {
                curvature: self.curvature[[]],
                residual: relative(self.next_sums[[]][0], self.bb),
            };
        });
        parallel_for("note", self.space.range(k..k + 1), note)?;
        std::mem::swap(&mut self.sums, &mut self.next_sums);
        Ok(())
    }
}

/// ‖r‖ / ‖b‖, from their squares.
#[kokkos::function]
fn relative(rr: f64, bb: f64) -> f64 {
    (rr / bb).sqrt()
}

fn upload<T: Element>(space: &Space, label: &str, data: &[T]) -> kokkos::Result<View<T>> {
    View::from_slice(space, label, [data.len()], data)
}

pub(crate) fn solve(space: &Space, matrix: &Matrix) -> Result<Solution, Box<dyn Error>> {
    let mut iteration = Iteration::new(space, matrix)?;
    let bb = iteration.bb;
    if !bb.is_normal() {
        let cause = "the matrix is singular, or its entries need scaling";
        return Err(format!("|A·1|² is {bb:e}: {cause}").into());
    }

    let _batch = space.batch();
    let mut log = View::<Progress>::zeros(space, "log", [ROUND])?;
    let mut round = Vec::new();
    let limit = 100 * matrix.rows();
    for iterations in 1..=limit {
        let position = (iterations - 1) % ROUND;
        if position == 0 {
            for k in 0..ROUND {
                iteration.advance(&mut log, k)?;
            }
            round = log.to_vec()?;
        }
        let Progress {
            curvature,
            residual,
        } = round[position];
        if !(curvature > 0.0 && curvature.is_finite()) {
            let found = format!("p·Ap is {curvature:e} in iteration {iterations}");
            let cause = "the matrix is not positive definite, or its entries need scaling";
            return Err(format!("{found}: {cause}").into());
        }
        if residual <= TOLERANCE {
            let x = &iteration.x;
            let misfit = kernel!(|i| (x[i] - 1.0).abs());
            let largest_error = parallel_reduce("error", space.range(0..x.len()), Max, misfit)?;
            return Ok(Solution {
                iterations,
                residual,
                largest_error,
            });
        }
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
