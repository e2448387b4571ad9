//! A Lennard-Jones fluid in a periodic box, with cell lists. It conserves energy.
//!
//! `cargo run --release --example molecular_dynamics`

use kokkos::prelude::*;
use kokkos::{Result, Rows, Vector, group_by_key};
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

type Vector3 = Vector<f64, 3>;

/// What other atoms do to one.
#[derive(Clone, Copy, Element)]
struct Influence {
    force: Vector3,
    /// The atom's share of the potential energy.
    potential: f64,
}

#[kokkos::function]
fn cell_of(position: Vector3) -> Vector<usize, 3> {
    position.map(|x| ((x / EDGE * CELLS as f64) as usize).min(CELLS - 1))
}

/// Numbers the cells. One that lies beyond an edge is the one at the opposite edge.
#[kokkos::function]
fn number_of(cell: Vector<usize, 3>) -> usize {
    cell.0
        .iter()
        .fold(0, |number, c| number * CELLS + c % CELLS)
}

/// Visits the atoms in the 27 cells around `position`.
#[kokkos::function]
fn for_each_atom_near(position: Vector3, cells: &Rows<usize>, mut visit: impl FnMut(usize)) {
    let corner = cell_of(position).map(|c| c + CELLS - 1);
    for k in 0..27 {
        let cell = number_of(corner + Vector([k / 9, k / 3 % 3, k % 3]));
        for &atom in &cells[cell] {
            visit(atom);
        }
    }
}

/// The influence of an atom that is `offset` away, if it is within the cutoff.
#[kokkos::function]
fn influence_from(offset: Vector3) -> Option<Influence> {
    let nearest = offset.map(|x| x - EDGE * (x / EDGE).round());
    let squared = nearest.norm_squared();
    if squared >= CUTOFF * CUTOFF {
        return None;
    }
    let sixth = squared.powi(-3);
    let at_cutoff = CUTOFF.powi(-6);
    let push = 24.0 * sixth * (2.0 * sixth - 1.0) / squared;
    // The energy is shifted to be zero at the cutoff, and the two atoms share it.
    let energy = 4.0 * (sixth * (sixth - 1.0) - at_cutoff * (at_cutoff - 1.0));
    Some(Influence {
        force: -push * nearest,
        potential: energy / 2.0,
    })
}

struct Fluid {
    space: Space,
    position: View<Vector3>,
    velocity: View<Vector3>,
    influence: View<Influence>,
    /// The number of each atom's cell.
    cell: View<usize>,
}

impl Fluid {
    fn new(space: Space) -> Result<Self> {
        let mut fluid = Self {
            position: View::zeros(&space, "position", [ATOMS])?,
            velocity: View::zeros(&space, "velocity", [ATOMS])?,
            influence: View::zeros(&space, "influence", [ATOMS])?,
            cell: View::zeros(&space, "cell", [ATOMS])?,
            space,
        };
        let place = kernel!(|i| {
            let site = Vector([i / (SIDE * SIDE), i / SIDE % SIDE, i % SIDE]);
            fluid.position[i] = site.map(|step| (step as f64 + 0.5) * SPACING);
            let mut random = Random::new(2024, i as u64);
            fluid.velocity[i] = Vector(from_fn(|_| random.normal()));
        });
        parallel_for("place", fluid.space.range(0..ATOMS), place)?;
        fluid.find_forces()?;
        Ok(fluid)
    }

    fn find_forces(&mut self) -> Result<()> {
        let bin = kernel!(|i| self.cell[i] = number_of(cell_of(self.position[i])));
        parallel_for("bin", self.space.range(0..ATOMS), bin)?;
        let (offsets, members) = group_by_key(&self.space, &self.cell, CELLS.pow(3))?;
        let cells = members.rows(&offsets)?;

        let add_up = kernel!(|i| {
            let here = self.position[i];
            let mut force = Vector3::ZERO;
            let mut potential = 0.0;
            for_each_atom_near(here, &cells, |j| {
                if j != i
                    && let Some(influence) = influence_from(self.position[j] - here)
                {
                    force += influence.force;
                    potential += influence.potential;
                }
            });
            self.influence[i] = Influence { force, potential };
        });
        parallel_for("forces", self.space.range(0..ATOMS), add_up)
    }

    /// Half a step of the velocities.
    fn kick(&mut self) -> Result<()> {
        let kick = kernel!(|i| self.velocity[i] += TIME_STEP / 2.0 * self.influence[i].force);
        parallel_for("kick", self.space.range(0..ATOMS), kick)
    }

    /// One step of velocity Verlet.
    fn step(&mut self) -> Result<()> {
        self.kick()?;
        let drift = kernel!(|i| {
            let moved = self.position[i] + TIME_STEP * self.velocity[i];
            self.position[i] = moved.map(|x| x.rem_euclid(EDGE));
        });
        parallel_for("drift", self.space.range(0..ATOMS), drift)?;
        self.find_forces()?;
        self.kick()
    }

    /// The kinetic and the potential energy of an average atom.
    fn energies(&self) -> Result<[f64; 2]> {
        let own = kernel!(|i| {
            let kinetic = self.velocity[i].norm_squared() / 2.0;
            [kinetic, self.influence[i].potential]
        });
        let sums = parallel_reduce("energies", self.space.range(0..ATOMS), Sum, own)?;
        Ok(sums.map(|sum| sum / ATOMS as f64))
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
