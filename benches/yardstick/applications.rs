//! The main kernels of three kinds of application.

use crate::harness::{mix, noise};
use crate::timing::median;
use kokkos::Result;
use kokkos::prelude::*;
use std::array::from_fn;

const WEIGHTS: [f64; 9] = [
    1. / 36.,
    1. / 9.,
    1. / 36.,
    1. / 9.,
    4. / 9.,
    1. / 9.,
    1. / 36.,
    1. / 9.,
    1. / 36.,
];
const RELAXATION_RATE: f64 = 1.1;

/// Relaxes a D2Q9 cell towards its equilibrium. Direction `q` is `[q / 3 - 1, q % 3 - 1]`.
#[kokkos::function]
fn collide(cell: [f64; 9]) -> [f64; 9] {
    let (below, above) = (cell[0] + cell[1] + cell[2], cell[6] + cell[7] + cell[8]);
    let density = below + above + cell[3] + cell[4] + cell[5];
    let v = (above - below) / density;
    let u = (cell[2] + cell[5] + cell[8] - (cell[0] + cell[3] + cell[6])) / density;
    from_fn(|q| {
        let along = ((q / 3) as f64 - 1.0) * v + ((q % 3) as f64 - 1.0) * u;
        let equilibrium =
            density * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (u * u + v * v));
        cell[q] + RELAXATION_RATE * (WEIGHTS[q] * equilibrium - cell[q])
    })
}

#[kokkos::function]
fn population(n: usize, q: usize, y: usize, x: usize) -> f64 {
    WEIGHTS[q] * (1.0 + (mix(((q * n + y) * n + x) as u32) % 1000) as f64 * 1e-5)
}

/// One step of streaming and collision, inside a square of side `n`.
pub(crate) fn lattice_boltzmann(space: &Space, n: usize) -> Result<f64> {
    let lattice = |label| View::<f64, 3>::zeros(space, label, [9, n, n]);
    let (mut f, mut next) = (lattice("f")?, lattice("next")?);
    let start = kernel!(|q, y, x| f[[q, y, x]] = population(n, q, y, x));
    parallel_for("start", space.md_range([0..9, 0..n, 0..n]), start)?;
    let time = median(space, 9, 1, || {
        let step = kernel!(|y, x| {
            let cell = collide(from_fn(|q| f[[q, y + 1 - q / 3, x + 1 - q % 3]]));
            for q in 0..9 {
                next[[q, y, x]] = cell[q];
            }
        });
        parallel_for("step", space.md_range([1..n - 1, 1..n - 1]), step)
    })?;
    for y in [1, n / 2, n - 2] {
        let row = next.slice((.., y, ..))?.to_vec()?;
        for x in 1..n - 1 {
            let serial = collide(from_fn(|q| population(n, q, y + 1 - q / 3, x + 1 - q % 3)));
            assert_eq!(from_fn(|q| row[q * n + x]), serial);
        }
    }
    Ok(time)
}

const SPACING: f64 = 1.1;
const CUTOFF: f64 = 2.5;
/// Each atom lists those within this squared distance on the lattice: up to 80.
const LISTED: i32 = 6;

#[kokkos::function]
fn position_of(side: usize, atom: usize) -> [f64; 3] {
    let site = [atom / (side * side), atom / side % side, atom % side];
    from_fn(|axis| {
        site[axis] as f64 * SPACING + (mix((3 * atom + axis) as u32) % 1000) as f64 * 2e-4
    })
}

/// The force on an atom from another that is `offset` away.
#[kokkos::function]
fn pair_force(offset: [f64; 3]) -> [f64; 3] {
    let squared = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
    if squared >= CUTOFF * CUTOFF {
        return [0.0; 3];
    }
    let inverse = 1.0 / squared;
    let sixth = inverse * inverse * inverse;
    let pull = 24.0 * sixth * (1.0 - 2.0 * sixth) * inverse;
    offset.map(|part| pull * part)
}

/// The forces on `side`³ atoms of a shaken lattice, from full neighbour lists.
pub(crate) fn lennard_jones(space: &Space, side: usize) -> Result<f64> {
    let (n, edge) = (side.pow(3), side as i32);
    let vectors = |label| View::<[f64; 3]>::zeros(space, label, [n]);
    let (mut position, mut force) = (vectors("position")?, vectors("force")?);
    let mut counts = View::<u32>::zeros(space, "counts", [n])?;
    let mut lists = View::<u32, 2>::zeros_with(space, "lists", [n, 80], space.preferred_layout())?;
    let list = kernel!(|i| {
        position[i] = position_of(side, i);
        let own = [i / (side * side), i / side % side, i % side].map(|at| at as i32);
        for near in 0..125 {
            let [a, b, c] = [near / 25 - 2, near / 5 % 5 - 2, near % 5 - 2];
            let ([x, y, z], squared) =
                ([own[0] + a, own[1] + b, own[2] + c], a * a + b * b + c * c);
            if squared > 0 && squared <= LISTED && x.min(y).min(z) >= 0 && x.max(y).max(z) < edge {
                lists[[i, counts[i] as usize]] = ((x * edge + y) * edge + z) as u32;
                counts[i] += 1;
            }
        }
    });
    parallel_for("list", space.range(0..n), list)?;
    let time = median(space, 9, 1, || {
        let gather = kernel!(|i| {
            let (here, mut sum) = (position[i], [0.0; 3]);
            for k in 0..counts[i] as usize {
                let there = position[lists[[i, k]]];
                let pair = pair_force(from_fn(|axis| there[axis] - here[axis]));
                sum = from_fn(|axis| sum[axis] + pair[axis]);
            }
            force[i] = sum;
        });
        parallel_for("forces", space.range(0..n), gather)
    })?;
    for atom in [0, n / 2 + side / 2, n - 1] {
        let (here, mut serial) = (position_of(side, atom), [0.0; 3]);
        for &other in &lists
            .slice((atom, ..counts.get(atom)? as usize))?
            .to_vec()?
        {
            let there = position_of(side, other as usize);
            let pair = pair_force(from_fn(|axis| there[axis] - here[axis]));
            serial = from_fn(|axis| serial[axis] + pair[axis]);
        }
        assert!(serial != [0.0; 3] && force.get(atom)? == serial);
    }
    Ok(time)
}

const ROWS_PER_TEAM: usize = 32;

/// A product with a banded CSR matrix of 32 to 95 entries a row. A team's threads take rows, and their lanes entries.
pub(crate) fn sparse_product(space: &Space, n: usize) -> Result<f64> {
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..n {
        let entries = 32 + mix(row as u32) as usize % 64;
        columns.extend((0..entries).map(|k| ((row + k / 4 * 64 + k % 4) % n) as u32));
        starts.push(columns.len() as u32);
    }
    let row = View::from_slice(space, "row", [n + 1], &starts)?;
    let col = View::from_slice(space, "col", [columns.len()], &columns)?;
    let (val, x) = (
        noise::<f64>(space, columns.len(), 1)?,
        noise::<f64>(space, n, 2)?,
    );
    let mut y = View::<f64>::zeros(space, "y", [n])?;
    let time = median(space, 9, 1, || {
        let product = team_kernel!(|team, t| {
            team.for_each(t * ROWS_PER_TEAM..n.min((t + 1) * ROWS_PER_TEAM), |r| {
                y.store(
                    r,
                    team.reduce(row[r]..row[r + 1], Sum, |k| val[k] * x[col[k]]),
                );
            });
        });
        parallel_for("product", space.teams(n.div_ceil(ROWS_PER_TEAM)), product)
    })?;
    let (val, x) = (val.to_vec()?, x.to_vec()?);
    for (ends, found) in starts.windows(2).zip(y.to_vec()?) {
        let serial: f64 = (ends[0] as usize..ends[1] as usize)
            .map(|k| val[k] * x[columns[k] as usize])
            .sum();
        assert!(
            (found - serial).abs() < 1e-12 * serial,
            "{found} is not {serial}"
        );
    }
    Ok(time)
}
