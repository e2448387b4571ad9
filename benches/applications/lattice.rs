//! The atoms with which the melt starts, made on the host.

use crate::geometry::{Domain, V3};
use crate::md::{MASS, REACH};

const DENSITY: f64 = 0.8442;
const TEMPERATURE: f64 = 1.4;

/// Where a face-centred cubic cell has its atoms, as fractions of its edge.
const BASIS: [[f64; 3]; 4] = [
    [0.0, 0.0, 0.0],
    [0.5, 0.5, 0.0],
    [0.5, 0.0, 0.5],
    [0.0, 0.5, 0.5],
];

/// The box, positions and velocities of a lattice with `cells` cells along each edge.
pub(crate) fn lattice(cells: usize) -> (Domain, Vec<V3>, Vec<V3>) {
    let spacing = (4.0 / DENSITY).cbrt();
    let atoms = 4 * cells.pow(3);
    let position = |atom: usize| {
        let cell = atom / 4;
        let offset = BASIS[atom % 4];
        let in_cells = V3 {
            x: (cell / cells / cells) as f64 + offset[0],
            y: (cell / cells % cells) as f64 + offset[1],
            z: (cell % cells) as f64 + offset[2],
        };
        spacing * in_cells
    };
    let edge = spacing * cells as f64;
    let domain = Domain {
        edge,
        bins: (edge / REACH) as usize,
    };
    (
        domain,
        (0..atoms).map(position).collect(),
        velocities(atoms),
    )
}

/// Random velocities at the starting temperature, with no net momentum.
fn velocities(atoms: usize) -> Vec<V3> {
    // The peer has the same generator and seed, so that both sides start from the same atoms.
    let mut seed = 87287u64;
    let mut draw = || {
        seed = seed
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (seed >> 11) as f64 / (1u64 << 53) as f64 - 0.5
    };
    let mut velocities: Vec<_> = (0..atoms)
        .map(|_| V3 {
            x: draw(),
            y: draw(),
            z: draw(),
        })
        .collect();

    let mut sum = V3::ZERO;
    for &velocity in &velocities {
        sum += velocity;
    }
    let mean = 1.0 / atoms as f64 * sum;
    for velocity in &mut velocities {
        *velocity = *velocity - mean;
    }

    let squares: f64 = velocities.iter().map(|velocity| velocity.norm2()).sum();
    let degrees_of_freedom = (3 * atoms - 3) as f64;
    let scale = (TEMPERATURE * degrees_of_freedom / (MASS * squares)).sqrt();
    for velocity in &mut velocities {
        *velocity = scale * *velocity;
    }
    velocities
}
