//! A Lennard-Jones fluid in a periodic box, with cell lists built by a sort and a scan. It conserves energy.
//!
//! `cargo run --release --example molecular_dynamics`

use kokkos::Result;
use kokkos::prelude::*;
use std::array::from_fn;

/// The atoms start on a cubic lattice with this many along each edge.
const SIDE: usize = 14;
const ATOMS: usize = SIDE * SIDE * SIDE;
const SPACING: f64 = 1.1;
const EDGE: f64 = SIDE as f64 * SPACING;
const CUTOFF: f64 = 2.5;
/// Cells along each edge. None is narrower than the cutoff.
const CELLS: usize = (EDGE / CUTOFF) as usize;
const TIME_STEP: f64 = 0.002;
const STEPS: usize = 500;

type Vector = [f64; 3];

#[kokkos::function]
fn cell_of(position: Vector) -> [usize; 3] {
    position.map(|x| ((x / EDGE * CELLS as f64) as usize).min(CELLS - 1))
}

#[kokkos::function]
fn number_of(cell: [usize; 3]) -> usize {
    (cell[0] % CELLS * CELLS + cell[1] % CELLS) * CELLS + cell[2] % CELLS
}

/// The force on an atom from another `offset` away, and their energy, which is zero at the cutoff.
#[kokkos::function]
fn interaction(offset: Vector) -> (Vector, f64) {
    let nearest = offset.map(|x| x - EDGE * (x / EDGE).round());
    let squared = nearest[0] * nearest[0] + nearest[1] * nearest[1] + nearest[2] * nearest[2];
    if squared >= CUTOFF * CUTOFF {
        return ([0.0; 3], 0.0);
    }
    let (sixth, at_cutoff) = (squared.powi(-3), CUTOFF.powi(-6));
    let push = 24.0 * sixth * (2.0 * sixth - 1.0) / squared;
    (
        nearest.map(|x| -push * x),
        4.0 * (sixth * (sixth - 1.0) - at_cutoff * (at_cutoff - 1.0)),
    )
}

struct Fluid {
    space: Space,
    position: View<Vector>,
    velocity: View<Vector>,
    force: View<Vector>,
    /// Each atom's share of the potential energy.
    potential: View<f64>,
    /// The atoms in the order of their cells, and the cell of each.
    sorted: View<usize>,
    cells: View<u16>,
    /// Where each cell starts in `sorted`, and where the last ends.
    starts: View<u32>,
}

impl Fluid {
    fn new(space: Space) -> Result<Self> {
        let vectors = |label| View::<Vector>::zeros(&space, label, [ATOMS]);
        let (mut position, mut velocity, force) = (
            vectors("position")?,
            vectors("velocity")?,
            vectors("force")?,
        );
        let place = kernel!(|i| {
            let mut random = Random::new(2024, i as u64);
            position[i] = [i / (SIDE * SIDE), i / SIDE % SIDE, i % SIDE]
                .map(|step| (step as f64 + 0.5) * SPACING);
            velocity[i] = from_fn(|_| random.normal());
        });
        parallel_for("place", space.range(0..ATOMS), place)?;
        let (sorted, cells) = (
            View::zeros(&space, "sorted", [ATOMS])?,
            View::zeros(&space, "cells", [ATOMS])?,
        );
        let (potential, starts) = (
            View::zeros(&space, "potential", [ATOMS])?,
            View::zeros(&space, "starts", [CELLS.pow(3) + 1])?,
        );
        let mut fluid = Self {
            space,
            position,
            velocity,
            force,
            potential,
            sorted,
            cells,
            starts,
        };
        fluid.find_forces()?;
        Ok(fluid)
    }

    fn build_cell_lists(&mut self) -> Result<()> {
        fill(&self.space, &mut self.starts, 0)?;
        let count = kernel!(|i| {
            (self.sorted[i], self.cells[i]) = (i, number_of(cell_of(self.position[i])) as u16);
            self.starts.atomic_add(self.cells[i], 1);
        });
        parallel_for("count", self.space.range(0..ATOMS), count)?;
        sort_by_key(&self.space, &mut self.cells, &mut self.sorted)?;
        parallel_scan_in_place(
            "starts",
            &self.space,
            Sum,
            Scan::Exclusive,
            &mut self.starts,
        )
        .map(drop)
    }

    fn find_forces(&mut self) -> Result<()> {
        self.build_cell_lists()?;
        let gather = kernel!(|i| {
            let (here, [a, b, c]) = (
                self.position[i],
                cell_of(self.position[i]).map(|cell| cell + CELLS - 1),
            );
            let (mut force, mut potential) = ([0.0; 3], 0.0);
            for neighbour in 0..27 {
                let cell = number_of([a + neighbour / 9, b + neighbour / 3 % 3, c + neighbour % 3]);
                for slot in self.starts[cell]..self.starts[cell + 1] {
                    let j = self.sorted[slot];
                    if j != i {
                        let (push, energy) =
                            interaction(from_fn(|axis| self.position[j][axis] - here[axis]));
                        (force, potential) = (
                            from_fn(|axis| force[axis] + push[axis]),
                            potential + energy / 2.0,
                        );
                    }
                }
            }
            (self.force[i], self.potential[i]) = (force, potential);
        });
        parallel_for("forces", self.space.range(0..ATOMS), gather)
    }

    /// One step of velocity Verlet.
    fn step(&mut self) -> Result<()> {
        let drift = kernel!(|i| for axis in 0..3 {
            self.velocity[i][axis] += TIME_STEP / 2.0 * self.force[i][axis];
            self.position[i][axis] =
                (self.position[i][axis] + TIME_STEP * self.velocity[i][axis]).rem_euclid(EDGE);
        });
        parallel_for("kick and drift", self.space.range(0..ATOMS), drift)?;
        self.find_forces()?;
        let kick = kernel!(|i| for axis in 0..3 {
            self.velocity[i][axis] += TIME_STEP / 2.0 * self.force[i][axis];
        });
        parallel_for("kick", self.space.range(0..ATOMS), kick)
    }

    /// The kinetic and the potential energy of an average atom.
    fn energies(&self) -> Result<[f64; 2]> {
        let own = kernel!(|i| {
            let [u, v, w] = self.velocity[i];
            [(u * u + v * v + w * w) / 2.0, self.potential[i]]
        });
        Ok(
            parallel_reduce("energies", self.space.range(0..ATOMS), Sum, own)?
                .map(|sum| sum / ATOMS as f64),
        )
    }
}

fn main() -> Result<()> {
    let mut fluid = Fluid::new(Space::auto()?)?;
    let start: f64 = fluid.energies()?.iter().sum();
    println!(
        "{ATOMS} atoms on {}\nstep   kinetic  potential      total",
        fluid.space.name()
    );
    for step in 1..=STEPS {
        fluid.step()?;
        if step % 100 == 0 {
            let [kinetic, potential] = fluid.energies()?;
            println!(
                "{step:4} {kinetic:9.5} {potential:10.5} {:10.5}",
                kinetic + potential
            );
            assert!(
                (kinetic + potential - start).abs() < 1e-3,
                "the total has drifted from {start}"
            );
        }
    }
    Ok(())
}
