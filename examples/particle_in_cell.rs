//! The two-stream instability: two cold beams of electrons that pass through each other in a ring.
//!
//! `cargo run --release --example particle_in_cell`. It checks how fast the instability grows against
//! linear theory, and prints a checksum of the particles long after they have turned chaotic. That is the
//! same on every back end, although the run has random numbers, sines and scattered sums.
//!
//! The unit of time is one over the plasma frequency, and the beams have speeds of ±1.

use kokkos::prelude::*;
use kokkos::{Result, ScatterSum};
use std::f64::consts::{SQRT_2, TAU};

const PARTICLES: usize = 1 << 14;
const CELLS: usize = 128;
const STEPS: usize = 500;
const TIME_STEP: f64 = 0.1;

/// The wave that grows fastest has the number √(3/8), and the ring holds one such wave.
const WAVE_NUMBER: f64 = 0.612_372_435_695_794_5;
const GROWTH_RATE: f64 = 1.0 / (2.0 * SQRT_2);
const LENGTH: f64 = TAU / WAVE_NUMBER;
const SPACING: f64 = LENGTH / CELLS as f64;

/// How far the particles start from even spacing, and the spread of their speeds.
const RIPPLE: f64 = 1e-7;
const THERMAL_SPEED: f64 = 1e-7;
/// Between these steps the wave has outgrown the others, and is still small.
const LINEAR_STEPS: [usize; 2] = [200, 330];

struct Plasma {
    space: Space,
    position: View<f64>,
    velocity: View<f64>,
    /// How many electrons each node has, counting shares of them.
    shares: ScatterSum<f64>,
    electrons: View<f64>,
    /// The field between each node and the next, apart from a constant.
    rise: View<f64>,
    /// The field at each node.
    field: View<f64>,
}

/// The nodes on both sides of `position`, and the share of a particle there that the second has.
#[kokkos::function]
fn nodes_around(position: f64) -> (usize, usize, f64) {
    let cells = position / SPACING;
    let left = cells as usize % CELLS;
    (left, (left + 1) % CELLS, cells.fract())
}

impl Plasma {
    fn new(space: Space) -> Result<Self> {
        let mut position = View::zeros(&space, "position", [PARTICLES])?;
        let mut velocity = View::zeros(&space, "velocity", [PARTICLES])?;
        let start = kernel!(|i| {
            let even = (i as f64 + 0.5) * LENGTH / PARTICLES as f64;
            let beam = if i % 2 == 0 { 1.0 } else { -1.0 };
            position[i] = even + RIPPLE * (WAVE_NUMBER * even).sin();
            velocity[i] = beam + THERMAL_SPEED * Random::new(7, i as u64).normal::<f64>();
        });
        parallel_for("start", space.range(0..PARTICLES), start)?;
        Ok(Self {
            position,
            velocity,
            // No share is more than a whole electron.
            shares: ScatterSum::new(&space, "shares", [CELLS], 1.0)?,
            electrons: View::zeros(&space, "electrons", [CELLS])?,
            rise: View::zeros(&space, "rise", [CELLS])?,
            field: View::zeros(&space, "field", [CELLS])?,
            space,
        })
    }

    fn deposit(&mut self) -> Result<()> {
        self.shares.clear(&self.space)?;
        let share_out = kernel!(|i| {
            let (left, right, share) = nodes_around(self.position[i]);
            self.shares.atomic_add(left, 1.0 - share);
            self.shares.atomic_add(right, share);
        });
        parallel_for("deposit", self.space.range(0..PARTICLES), share_out)?;
        self.shares.copy_to(&self.space, &mut self.electrons)
    }

    /// In one dimension, Gauss's law makes the field the running sum of the charge.
    fn solve(&mut self) -> Result<()> {
        let nodes = || self.space.range(0..CELLS);
        // The ions are an even background, which cancels the electrons' mean.
        let mean = PARTICLES as f64 / CELLS as f64;
        let charge = kernel!(|j| (1.0 - self.electrons[j] / mean) * SPACING);
        parallel_scan(
            "gauss",
            nodes(),
            Sum,
            charge,
            Scan::Inclusive,
            &mut self.rise,
        )?;
        // The field around a ring adds up to zero.
        let offset = parallel_reduce(
            "offset",
            nodes(),
            Sum,
            kernel!(|j| self.rise[j] / CELLS as f64),
        )?;
        let centre = kernel!(|j| {
            self.field[j] = 0.5 * (self.rise[(j + CELLS - 1) % CELLS] + self.rise[j]) - offset;
        });
        parallel_for("field", nodes(), centre)
    }

    fn push(&mut self) -> Result<()> {
        let leap = kernel!(|i| {
            let (left, right, share) = nodes_around(self.position[i]);
            let field = (1.0 - share) * self.field[left] + share * self.field[right];
            self.velocity[i] -= TIME_STEP * field;
            self.position[i] = (self.position[i] + TIME_STEP * self.velocity[i]).rem_euclid(LENGTH);
        });
        parallel_for("push", self.space.range(0..PARTICLES), leap)
    }

    /// The strength of the field's longest wave.
    fn amplitude(&self) -> Result<f64> {
        let wave = kernel!(|j| Complex::from_polar(self.field[j], TAU * j as f64 / CELLS as f64));
        let sum = parallel_reduce("amplitude", self.space.range(0..CELLS), Sum, wave)?;
        Ok(2.0 * sum.norm() / CELLS as f64)
    }

    fn checksum(&self) -> Result<u64> {
        let bits = kernel!(|i| {
            let both = self.position[i].to_bits() ^ self.velocity[i].to_bits().rotate_left(32);
            both.wrapping_mul(2 * i as u64 + 1)
        });
        parallel_reduce("checksum", self.space.range(0..PARTICLES), BitXor, bits)
    }
}

fn main() -> Result<()> {
    let mut plasma = Plasma::new(Space::auto()?)?;
    let mut amplitudes = Vec::new();
    for step in 0..STEPS {
        plasma.deposit()?;
        plasma.solve()?;
        if LINEAR_STEPS.contains(&step) {
            amplitudes.push(plasma.amplitude()?);
        }
        plasma.push()?;
    }

    let duration = (LINEAR_STEPS[1] - LINEAR_STEPS[0]) as f64 * TIME_STEP;
    let rate = (amplitudes[1] / amplitudes[0]).ln() / duration;
    println!("{PARTICLES} particles on {}", plasma.space.name());
    println!("growth rate {rate:.4}, where theory has {GROWTH_RATE:.4}");
    println!("checksum: {:016x}", plasma.checksum()?);
    assert!(
        (rate / GROWTH_RATE - 1.0).abs() < 0.01,
        "the growth rate is off by over 1%"
    );
    Ok(())
}
