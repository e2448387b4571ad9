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

pub(crate) fn conjugate_gradients(space: &Space, side: usize, batch: usize) -> Result<f64> {
    let (n, (starts, columns)) = (side.pow(3), laplacian(side as i32));
    let (row, col) = (
        View::from_slice(space, "row", [n + 1], &starts)?,
        View::from_slice(space, "col", [columns.len()], &columns)?,
    );
    let (vector, all, b) = (
        |label| View::<f64>::zeros(space, label, [n]),
        || space.range(0..n),
        noise::<f64>(space, n, 1)?,
    );
    let (mut x, mut r, mut p, mut q) = (vector("x")?, vector("r")?, vector("p")?, vector("q")?);
    let mut val = View::<f64>::zeros(space, "val", [columns.len()])?;
    let assemble = kernel!(|i| for k in row[i]..row[i + 1] {
        val.store(k, if col[k] as usize == i { 6.0 } else { -1.0 });
    });
    parallel_for("assemble", all(), assemble)?;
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
    let (x, b) = (x.to_vec()?, b.to_vec()?);
    let product = |i: usize| {
        7.0 * x[i]
            - columns[starts[i] as usize..starts[i + 1] as usize]
                .iter()
                .map(|&j| x[j as usize])
                .sum::<f64>()
    };
    let residual: f64 = (0..n).map(|i| (b[i] - product(i)).powi(2)).sum();
    assert!(
        (residual - rr).abs() <= 1e-6 * rr + 1e-20,
        "the recurrence gives {rr}, but the residual is {residual}"
    );
    Ok(time)
}
