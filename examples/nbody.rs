//! A cluster of bodies under gravity, in `f32` and `f64`.
//!
//! `cargo run --release --example nbody`. It runs on `Space::auto()` and on one thread, and compares the bits.

use kokkos::Vector;
use kokkos::prelude::*;

const BODIES: usize = 512;
const STEPS: usize = 200;
const TIME_STEP: f64 = 0.005;
/// Keeps close pairs from needing a shorter step.
const SOFTENING: f64 = 0.01;

type Vec3<T> = Vector<T, 3>;

#[kokkos::function]
fn inverse_distance<T: Real>(offset: Vec3<T>) -> T {
    (offset.norm_squared() + T::lit(SOFTENING)).sqrt().recip()
}

struct Cluster<T: Real> {
    space: Space,
    position: View<Vec3<T>>,
    velocity: View<Vec3<T>>,
    /// Of each body. All together weigh 1.
    mass: T,
}

impl<T: Real> Cluster<T> {
    /// A cube of bodies, spinning slowly.
    fn new(space: Space) -> kokkos::Result<Self> {
        let mut position = View::zeros(&space, "position", [BODIES])?;
        let mut velocity = View::zeros(&space, "velocity", [BODIES])?;
        let scatter = kernel!(|i| {
            let [x, y, z] = [0.819_172_513, 0.671_043_607, 0.549_700_478]
                .map(|step: f64| T::lit((i as f64 * step).fract() * 2.0 - 1.0));
            position[i] = Vector([x, y, z]);
            velocity[i] = Vector([-y, x, T::ZERO]) * T::lit(0.4);
        });
        parallel_for("scatter", space.range(0..BODIES), scatter)?;
        Ok(Self {
            space,
            position,
            velocity,
            mass: T::lit(1.0 / BODIES as f64),
        })
    }

    fn drift(&mut self, time: T) -> kokkos::Result<()> {
        let drift = kernel!(|i| self.position[i] += self.velocity[i] * time);
        parallel_for("drift", self.space.range(0..BODIES), drift)
    }

    fn kick(&mut self, time: T) -> kokkos::Result<()> {
        let kick = kernel!(|i| {
            let offsets = (0..BODIES).map(|j| self.position[j] - self.position[i]);
            let pulls = offsets.map(|offset| offset * inverse_distance(offset).powi(3));
            self.velocity[i] += pulls.sum::<Vec3<T>>() * (self.mass * time);
        });
        parallel_for("kick", self.space.range(0..BODIES), kick)
    }

    fn energy(&self) -> kokkos::Result<T> {
        let share = kernel!(|i| {
            let closeness = (0..i).map(|j| inverse_distance(self.position[j] - self.position[i]));
            let potential = -self.mass * closeness.sum::<T>();
            self.mass * (T::lit(0.5) * self.velocity[i].norm_squared() + potential)
        });
        parallel_reduce("energy", self.space.range(0..BODIES), Sum, share)
    }
}

/// Takes leapfrog steps. Gives the energy before and after, and the final positions.
fn simulate<T: Real>(space: Space) -> kokkos::Result<(T, T, Vec<Vec3<T>>)> {
    let mut cluster = Cluster::<T>::new(space)?;
    let before = cluster.energy()?;
    for _ in 0..STEPS {
        cluster.drift(T::lit(TIME_STEP / 2.0))?;
        cluster.kick(T::lit(TIME_STEP))?;
        cluster.drift(T::lit(TIME_STEP / 2.0))?;
    }
    Ok((before, cluster.energy()?, cluster.position.to_vec()?))
}

fn check<T: Real>() -> kokkos::Result<()> {
    let space = Space::auto()?;
    let outcome = simulate::<T>(space.clone())?;
    let (before, after, _) = outcome;
    let drift = ((after - before) / before).abs().as_f64();
    println!(
        "{} on {}: energy {before} -> {after}, off by {drift:.1e}",
        std::any::type_name::<T>(),
        space.name()
    );
    assert!(drift < 1e-4, "energy is not conserved");
    assert!(
        outcome == simulate(Threads::with_threads(1)?.into())?,
        "one CPU thread gives other bits"
    );
    Ok(())
}

fn main() -> kokkos::Result<()> {
    check::<f32>()?;
    check::<f64>()?;
    println!("one CPU thread gives the same bits");
    Ok(())
}
