//! What people write first and a kernel cannot have. An error on each line names its cure.
use kokkos::prelude::*;

#[derive(Clone, Copy, PartialEq, Element)]
struct Particle {
    x: f64,
}

#[derive(Capture)]
struct Mesh {
    starts: View<usize>,
    values: View<f64>,
}

#[kokkos::function]
impl Particle {
    fn drift(&mut self) {
        self.x += 1.0;
    }
}

#[kokkos::function]
impl Mesh {
    fn find(&self, row: usize) -> usize {
        self.starts[row]
    }

    fn kick(&mut self, _: usize) {}

    fn deposit(&self, row: usize) {
        self.values.atomic_add(row, 1.0);
    }
}

#[kokkos::function]
fn peek(bins: SharedSpan<u32>, k: usize) -> u32 {
    bins[k]
}

#[kokkos::function]
fn mean<T: Real>(x: T, y: &[T]) -> T {
    let sum = x + y[0];
    0.5 * sum.abs()
}

fn views_behind_brackets(levels: &mut [Mesh], buffers: &mut [View<f64, 2>; 2], l: usize) {
    let _ = kernel!(|i| levels[l].values[i] = 1.0);
    let _ = kernel!(|j, i| buffers[1 - l][[j, i]] = 1.0);
}

fn blocks(fine: &mut ViewRef<f64, 2>, coarse: &ViewRef<f64, 2>) {
    let _ = kernel!(|i, j| fine[[2 * i + 1, 2 * j]] += coarse[[i, j]]);
}

fn methods(p: &mut ViewRef<Particle>, mesh: &mut Mesh) {
    let _ = kernel!(|i| p[i].drift());
    let _ = kernel!(|i| mesh.kick(i));
    let _ = kernel!(|i| mesh.values.atomic_add(mesh.find(i), 1.0));
    let _ = kernel!(|i| p[i] == p[0]);
}

fn foreign_types(x: &mut ViewRef<f64>, wind: std::num::Wrapping<i32>) {
    let _ = kernel!(|i| {
        let local = wind;
        x[i] = f64::from(local.0);
    });
}

fn lacking_methods(x: &mut ViewRef<f64>, rows: &ViewRef<[u32; 3]>) {
    let _ = kernel!(|i| x[i] = x[i].next_up());
    let _ = kernel!(|i| x[i] = (0..i).collect::<Vec<_>>().len() as f64);
    let _ = kernel!(|i| {
        let mut row = rows[i];
        row.sort();
    });
    let _ = kernel!(|i| x[i] = (0..i).map(|k| Particle { x: k as f64 }).last().map(Wrapper::from).unwrap().0);
}

#[derive(Clone, Copy, Element)]
struct Wrapper(f64);

impl From<Particle> for Wrapper {
    fn from(particle: Particle) -> Self {
        Self(particle.x)
    }
}

#[derive(Clone, Copy, Element)]
#[element(sum)]
struct Flagged {
    x: f64,
    is_set: bool,
}

fn closures_from_outside(x: &mut ViewRef<f64>, given: impl Fn(f64) -> f64) {
    let double = |value: f64| 2.0 * value;
    let _ = kernel!(|i| x[i] = double(x[i]));
    let _ = kernel!(|i| x[i] = given(x[i]));
    let _ = device_fn!(|particle: &Particle| particle.x > 0.0);
}

impl std::ops::Neg for Wrapper {
    type Output = Self;

    #[kokkos::function]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

#[kokkos::function]
impl Wrapper {
    fn steps(self) -> impl Iterator<Item = usize> {
        0..self.0 as usize
    }

    fn is_fine(self) -> bool {
        self.0 > 0.0
    }
}

fn sums(space: &Space, p: &ViewRef<Particle>, w: &ViewRef<Wrapper>) {
    let _ = parallel_reduce("sum", space.range(0..1), Sum, kernel!(|i| p[i]));
    let _ = kernel!(|i| w[i].is_fine());
}

fn main() {}
