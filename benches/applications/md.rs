//! A Lennard-Jones melt with neighbour lists, in a periodic box.

use crate::geometry::{Domain, V3};
use crate::lattice::lattice;
use crate::suite::print_checksum;
use kokkos::Result;
use kokkos::prelude::*;
use std::mem::swap;

/// Atoms further apart than this exert no force.
const CUT: f64 = 2.5;
/// Atoms within this distance are listed, so that the lists stay right while the atoms move a little.
pub(crate) const REACH: f64 = 2.8;
const DT: f64 = 0.005;
pub(crate) const MASS: f64 = 2.0;
/// The steps from one rebuild of the lists to the next.
const EVERY: usize = 20;

/// The Lennard-Jones force over the distance, from the squared distance.
#[kokkos::function]
fn lj(r2: f64) -> f64 {
    let i2 = 1.0 / r2;
    let i6 = i2 * i2 * i2;
    i6 * (48.0 * i6 - 24.0) * i2
}

/// How the lists hold a pair of atoms.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Kind {
    /// Twice, so that each atom sums its own force.
    Full,
    /// Once, so that its force goes to both atoms with atomics.
    Half,
}

/// The positions `x`, velocities `v` and forces `f` of `n` atoms, and their neighbour lists.
struct Md {
    space: Space,
    n: usize,
    kind: Kind,
    dom: Domain,
    x: View<V3>,
    v: View<V3>,
    f: View<V3>,
    /// Where `bin` writes the sorted `x`.
    x2: View<V3>,
    /// Where `bin` writes the sorted `v`.
    v2: View<V3>,
    /// The number of each atom's bin.
    key: View<u32>,
    /// The place that each atom had before the sort.
    order: View<u32>,
    /// Bin `b` holds the atoms `start[b]..start[b + 1]`.
    start: View<u32>,
    /// How many neighbours each atom has.
    count: View<u32>,
    /// `list[[i, k]]` is atom `i`'s neighbour number `k`.
    list: View<u32, 2>,
    layout: Layout,
}

impl Md {
    fn new(space: &Space, cells: usize, kind: Kind) -> Result<Self> {
        let (dom, x, v) = lattice(cells);
        let n = x.len();
        let layout = space.preferred_layout();
        let vectors = |label| View::zeros(space, label, [n]);
        let numbers = |label, len| View::zeros(space, label, [len]);
        let mut md = Md {
            space: space.clone(),
            n,
            kind,
            dom,
            x: View::from_slice(space, "x", [n], &x)?,
            v: View::from_slice(space, "v", [n], &v)?,
            f: vectors("f")?,
            x2: vectors("x2")?,
            v2: vectors("v2")?,
            key: numbers("key", n)?,
            order: numbers("order", n)?,
            start: numbers("start", dom.bins.pow(3) + 1)?,
            count: numbers("count", n)?,
            list: View::zeros_with(space, "list", [n, 16], layout)?,
            layout,
        };
        md.bin()?;
        md.neighbours()?;
        md.forces()?;
        Ok(md)
    }

    fn all(&self) -> RangePolicy<Space> {
        self.space.range(0..self.n)
    }

    /// Sorts the atoms by bin.
    fn bin(&mut self) -> Result<()> {
        fill(&self.space, &mut self.start, 0)?;
        parallel_for(
            "bin",
            self.all(),
            kernel!(|i| {
                self.x[i] = self.dom.wrap(self.x[i]);
                (self.key[i], self.order[i]) =
                    (self.dom.number(self.dom.bin(self.x[i])) as u32, i as u32);
                self.start.atomic_add(self.key[i], 1);
            }),
        )?;
        parallel_scan_in_place("starts", &self.space, Sum, Scan::Exclusive, &mut self.start)?;
        sort_by_key(&self.space, &mut self.key, &mut self.order)?;
        parallel_for(
            "permute",
            self.all(),
            kernel!(|i| (self.x2[i], self.v2[i]) = (self.x[self.order[i]], self.v[self.order[i]])),
        )?;
        swap(&mut self.x, &mut self.x2);
        swap(&mut self.v, &mut self.v2);
        Ok(())
    }

    /// Rebuilds the lists, and starts again with more room if one did not fit.
    fn neighbours(&mut self) -> Result<()> {
        let half = self.kind == Kind::Half;
        let dom = self.dom;
        loop {
            let room = self.list.extent(1) as u32;
            let most = parallel_reduce(
                "neighbours",
                self.all(),
                Max,
                kernel!(|i| {
                    let (here, mut found) = (self.x[i], 0u32);
                    let [a, b, c] = dom.bin(here);
                    for a in dom.around(a) {
                        for b in dom.around(b) {
                            for c in dom.around(c) {
                                let bin = dom.number([a, b, c]);
                                for j in self.start[bin]..self.start[bin + 1] {
                                    let wanted = if half {
                                        j as usize > i
                                    } else {
                                        j as usize != i
                                    };
                                    if wanted
                                        && dom.image(here - self.x[j]).norm2() <= REACH * REACH
                                    {
                                        if found < room {
                                            self.list[[i, found as usize]] = j
                                        }
                                        found += 1;
                                    }
                                }
                            }
                        }
                    }
                    self.count[i] = found;
                    found
                }),
            )?;
            if most <= room {
                return Ok(());
            }
            self.list = View::zeros_with(
                &self.space,
                "list",
                [self.n, most as usize * 6 / 5],
                self.layout,
            )?;
        }
    }

    fn forces(&mut self) -> Result<()> {
        let dom = self.dom;
        match self.kind {
            Kind::Full => parallel_for(
                "force full",
                self.all(),
                kernel!(|i| {
                    let (here, mut f) = (self.x[i], V3::ZERO);
                    for k in 0..self.count[i] as usize {
                        let d = dom.image(here - self.x[self.list[[i, k]]]);
                        if d.norm2() < CUT * CUT {
                            f += lj(d.norm2()) * d
                        }
                    }
                    self.f[i] = f;
                }),
            ),
            Kind::Half => {
                fill(&self.space, &mut self.f, V3::ZERO)?;
                parallel_for(
                    "force half",
                    self.all(),
                    kernel!(|i| {
                        let (here, mut f) = (self.x[i], V3::ZERO);
                        for k in 0..self.count[i] as usize {
                            let j = self.list[[i, k]];
                            let d = dom.image(here - self.x[j]);
                            if d.norm2() < CUT * CUT {
                                let push = lj(d.norm2()) * d;
                                f += push;
                                self.f.atomic_sub(j, push);
                            }
                        }
                        self.f.atomic_add(i, f);
                    }),
                )
            }
        }
    }

    /// One step of velocity Verlet.
    fn step(&mut self, step: usize) -> Result<()> {
        parallel_for(
            "drift",
            self.all(),
            kernel!(|i| {
                self.v[i] += 0.5 * DT / MASS * self.f[i];
                self.x[i] += DT * self.v[i];
            }),
        )?;
        if step.is_multiple_of(EVERY) {
            self.bin()?;
            self.neighbours()?;
        }
        self.forces()?;
        parallel_for(
            "kick",
            self.all(),
            kernel!(|i| self.v[i] += 0.5 * DT / MASS * self.f[i]),
        )
    }

    /// Kinetic and shifted potential energy per atom, and the momentum along x.
    fn thermo(&self) -> Result<[f64; 3]> {
        let dom = self.dom;
        // Full lists have each pair twice.
        let share = if self.kind == Kind::Half { 1.0 } else { 0.5 };
        let shift = 4.0 * (CUT.powi(-12) - CUT.powi(-6));
        let sums = parallel_reduce(
            "thermo",
            self.all(),
            Sum,
            kernel!(|i| {
                let mut e = 0.0;
                for k in 0..self.count[i] as usize {
                    let r2 = dom.image(self.x[i] - self.x[self.list[[i, k]]]).norm2();
                    if r2 < CUT * CUT {
                        let i6 = 1.0 / (r2 * r2 * r2);
                        e += 4.0 * i6 * (i6 - 1.0) - shift
                    }
                }
                [
                    0.5 * MASS * self.v[i].norm2(),
                    share * e,
                    MASS * self.v[i].x,
                ]
            }),
        )?;
        Ok(sums.map(|sum| sum / self.n as f64))
    }
}

/// Times a lattice of `cells` cells along each edge. Each sample rebuilds the lists once.
pub(crate) fn run(space: &Space, name: &str, cells: usize, kind: Kind) -> Result<()> {
    let mut md = Md::new(space, cells, kind)?;
    let mut step = 0;
    crate::time(space, name, EVERY, || {
        step += 1;
        md.step(step)
    })?;
    let [kinetic_energy, _, _] = md.thermo()?;
    print_checksum(name, kinetic_energy);
    Ok(())
}
