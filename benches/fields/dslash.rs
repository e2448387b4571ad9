//! Lattice field theory: the staggered Dirac operator of QCD, on a periodic 4-D lattice.

use crate::harness::{Summary, check, complex_noise, time};
use kokkos::Result;
use kokkos::prelude::*;

/// A quark field's value at one site.
#[derive(Clone, Copy, Element)]
struct ColourVector {
    c: [Complex<f64>; 3],
}

/// The gauge field on the link from a site to its next neighbour.
#[derive(Clone, Copy, Element)]
struct Link {
    u: [[Complex<f64>; 3]; 3],
}

#[kokkos::function]
impl ColourVector {
    fn zero() -> Self {
        Self {
            c: [Complex::new(0.0, 0.0); 3],
        }
    }
}

#[kokkos::function]
impl Summary for ColourVector {
    fn summary(&self) -> f64 {
        self.c[0].summary() + 2.0 * self.c[1].summary() + 3.0 * self.c[2].summary()
    }
}

#[kokkos::function]
impl Link {
    fn times(&self, v: &ColourVector) -> ColourVector {
        let mut product = ColourVector::zero();
        for a in 0..3 {
            for b in 0..3 {
                product.c[a] += self.u[a][b] * v.c[b];
            }
        }
        product
    }

    fn adjoint_times(&self, v: &ColourVector) -> ColourVector {
        let mut product = ColourVector::zero();
        for a in 0..3 {
            for b in 0..3 {
                product.c[a] += self.u[b][a].conj() * v.c[b];
            }
        }
        product
    }
}

pub(crate) fn run(space: &Space, side: usize) -> Result<()> {
    let extents = [side; 4];
    let lattice = || space.md_range([0..side, 0..side, 0..side, 0..side]);
    let mut links = View::<[Link; 4], 4>::zeros(space, "links", extents)?;
    let mut quark = View::<ColourVector, 4>::zeros(space, "quark", extents)?;
    let mut result = View::<ColourVector, 4>::zeros(space, "result", extents)?;

    // The links are random matrices. Making them unitary would not change the work.
    parallel_for(
        "random_fields",
        lattice(),
        kernel!(|t, z, y, x| {
            let site = ((t * side + z) * side + y) * side + x;
            for a in 0..3 {
                quark[[t, z, y, x]].c[a] = complex_noise(3 * site + a, 1);
                for mu in 0..4 {
                    for b in 0..3 {
                        let entry = 36 * site + 9 * mu + 3 * a + b;
                        links[[t, z, y, x]][mu].u[a][b] = complex_noise(entry, 2);
                    }
                }
            }
        }),
    )?;

    time(space, "dslash", || {
        parallel_for(
            "dslash",
            lattice(),
            kernel!(|t, z, y, x| {
                let site = [t, z, y, x];
                let mut sum = ColourVector::zero();
                let mut phase: f64 = 1.0;
                for mu in 0..4 {
                    let mut ahead = site;
                    let mut behind = site;
                    ahead[mu] = (site[mu] + 1) % side;
                    behind[mu] = (site[mu] + side - 1) % side;
                    let forward = links[site][mu].times(&quark[ahead]);
                    let backward = links[behind][mu].adjoint_times(&quark[behind]);
                    for a in 0..3 {
                        sum.c[a] += (forward.c[a] - backward.c[a]).scale(0.5 * phase);
                    }

                    // A direction's phase is the parity of the coordinates before it.
                    if site[mu] % 2 == 1 {
                        phase = -phase;
                    }
                }
                result[[t, z, y, x]] = sum;
            }),
        )
    })?;
    check(space, "dslash", &result)
}
