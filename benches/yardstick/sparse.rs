//! Twenty iterations of conjugate gradients on the 7-point Laplacian in CSR form, one row per index.

use crate::harness::noise;
use crate::timing::median;
use kokkos::Result;
use kokkos::prelude::*;

/// Where each row starts, and the columns.
fn laplacian(side: i32) -> (Vec<i32>, Vec<i32>) {
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..side.pow(3) {
        let exists =
            |step: &i32| (0..side).contains(&(row / step.abs().max(1) % side + step.signum()));
        columns.extend(
            [-side * side, -side, -1, 0, 1, side, side * side]
                .into_iter()
                .filter(exists)
                .map(|step| row + step),
        );
        starts.push(columns.len() as i32);
    }
    (starts, columns)
}

/// The system A·x = b.
struct System {
    starts: Vec<i32>,
    columns: Vec<i32>,
    row: View<i32>,
    col: View<i32>,
    val: View<f64>,
    b: View<f64>,
}

impl System {
    fn new(space: &Space, side: usize) -> Result<Self> {
        let n = side.pow(3);
        let (starts, columns) = laplacian(side as i32);
        let row = View::from_slice(space, "row", [n + 1], &starts)?;
        let col = View::from_slice(space, "col", [columns.len()], &columns)?;
        let mut val = View::<f64>::zeros(space, "val", [columns.len()])?;
        let assemble = kernel!(|i| for k in row[i]..row[i + 1] {
            val.store(k, if col[k] as usize == i { 6.0 } else { -1.0 });
        });
        parallel_for("assemble", space.range(0..n), assemble)?;
        Ok(Self {
            starts,
            columns,
            row,
            col,
            val,
            b: noise::<f64>(space, n, 1)?,
        })
    }

    /// Asserts that `rr` is the square of the residual of `x`.
    fn check(&self, x: &ViewRef<f64>, rr: f64) -> Result<()> {
        let x = x.to_vec()?;
        let b = self.b.to_vec()?;
        let product = |i: usize| {
            let entries = self.starts[i] as usize..self.starts[i + 1] as usize;
            let neighbours = self.columns[entries].iter().map(|&j| x[j as usize]);
            7.0 * x[i] - neighbours.sum::<f64>()
        };
        let residual: f64 = (0..x.len()).map(|i| (b[i] - product(i)).powi(2)).sum();
        assert!(
            (residual - rr).abs() <= 1e-6 * rr + 1e-20,
            "the recurrence gives {rr}, but the residual is {residual}"
        );
        Ok(())
    }
}

pub(crate) fn conjugate_gradients(space: &Space, side: usize, batch: usize) -> Result<f64> {
    let n = side.pow(3);
    let system = System::new(space, side)?;
    let System {
        row, col, val, b, ..
    } = &system;
    let all = || space.range(0..n);
    let vector = |label| View::<f64>::zeros(space, label, [n]);
    let mut x = vector("x")?;
    let mut r = vector("r")?;
    let mut p = vector("p")?;
    let mut q = vector("q")?;
    let mut rr = 0.0;
    let time = median(space, 9, batch, || {
        let reset = kernel!(|i| {
            (x[i], r[i], p[i]) = (0.0, b[i], b[i]);
            b[i] * b[i]
        });
        rr = parallel_reduce("reset", all(), Sum, reset)?;
        for _ in 0..20 {
            let apply = kernel!(|i| {
                let mut sum = 0.0;
                for k in row[i]..row[i + 1] {
                    sum += val[k] * p[col[k]];
                }
                q[i] = sum;
                p[i] * sum
            });
            let alpha = rr / parallel_reduce("apply", all(), Sum, apply)?;
            let step = kernel!(|i| {
                x[i] += alpha * p[i];
                r[i] -= alpha * q[i];
                r[i] * r[i]
            });
            let next = parallel_reduce("step", all(), Sum, step)?;
            let beta = next / std::mem::replace(&mut rr, next);
            parallel_for("turn", all(), kernel!(|i| p[i] = r[i] + beta * p[i]))?;
        }
        Ok(())
    })?;
    system.check(&x, rr)?;
    Ok(time)
}

/// The same with its scalars in views, so that the host never waits.
pub(crate) fn conjugate_gradients_into(space: &Space, side: usize, batch: usize) -> Result<f64> {
    let n = side.pow(3);
    let system = System::new(space, side)?;
    let System {
        row, col, val, b, ..
    } = &system;
    let all = || space.range(0..n);
    let vector = |label| View::<f64>::zeros(space, label, [n]);
    let mut x = vector("x")?;
    let mut r = vector("r")?;
    let mut p = vector("p")?;
    let mut q = vector("q")?;
    let scalar = |label| View::<f64, 0>::zeros(space, label, []);
    let mut rr = scalar("rr")?;
    let mut pq = scalar("pq")?;
    let mut next = scalar("next")?;
    let time = median(space, 9, batch, || {
        let reset = kernel!(|i| {
            (x[i], r[i], p[i]) = (0.0, b[i], b[i]);
            b[i] * b[i]
        });
        parallel_reduce_into("reset", all(), Sum, reset, &mut rr)?;
        for _ in 0..20 {
            let apply = kernel!(|i| {
                let mut sum = 0.0;
                for k in row[i]..row[i + 1] {
                    sum += val[k] * p[col[k]];
                }
                q[i] = sum;
                p[i] * sum
            });
            parallel_reduce_into("apply", all(), Sum, apply, &mut pq)?;
            let step = kernel!(|i| {
                let alpha = rr[[]] / pq[[]];
                x[i] += alpha * p[i];
                r[i] -= alpha * q[i];
                r[i] * r[i]
            });
            parallel_reduce_into("step", all(), Sum, step, &mut next)?;
            let turn = kernel!(|i| p[i] = r[i] + next[[]] / rr[[]] * p[i]);
            parallel_for("turn", all(), turn)?;
            std::mem::swap(&mut rr, &mut next);
        }
        Ok(())
    })?;
    system.check(&x, rr.get([])?)?;
    Ok(time)
}
