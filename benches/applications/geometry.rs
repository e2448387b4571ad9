//! Vectors, and the periodic box that holds the melt.

use kokkos::prelude::*;
use std::ops::{AddAssign, Mul, Sub};

#[derive(Clone, Copy, Debug, Element)]
pub(crate) struct V3 {
    pub(crate) x: f64,
    pub(crate) y: f64,
    pub(crate) z: f64,
}

#[kokkos::function]
impl Sub for V3 {
    type Output = V3;
    fn sub(self, o: V3) -> V3 {
        V3 {
            x: self.x - o.x,
            y: self.y - o.y,
            z: self.z - o.z,
        }
    }
}

#[kokkos::function]
impl Mul<V3> for f64 {
    type Output = V3;
    fn mul(self, o: V3) -> V3 {
        V3 {
            x: self * o.x,
            y: self * o.y,
            z: self * o.z,
        }
    }
}

#[kokkos::function]
impl AddAssign for V3 {
    fn add_assign(&mut self, o: V3) {
        self.x += o.x;
        self.y += o.y;
        self.z += o.z
    }
}

#[kokkos::function]
impl V3 {
    pub(crate) const ZERO: V3 = V3 {
        x: 0.0,
        y: 0.0,
        z: 0.0,
    };

    /// The square of the length.
    pub(crate) fn norm2(self) -> f64 {
        self.x * self.x + self.y * self.y + self.z * self.z
    }
}

/// A periodic cube, cut into `bins` bins along each edge.
#[derive(Clone, Copy, Capture)]
pub(crate) struct Domain {
    pub(crate) edge: f64,
    pub(crate) bins: usize,
}

#[kokkos::function]
impl Domain {
    /// The shortest of the periodic images of a difference of positions.
    pub(crate) fn image(self, d: V3) -> V3 {
        let near = |d: f64| {
            if d > 0.5 * self.edge {
                d - self.edge
            } else if d < -0.5 * self.edge {
                d + self.edge
            } else {
                d
            }
        };
        V3 {
            x: near(d.x),
            y: near(d.y),
            z: near(d.z),
        }
    }

    /// Brings back a position that has just left the box.
    pub(crate) fn wrap(self, p: V3) -> V3 {
        let inside = |x: f64| {
            if x < 0.0 {
                x + self.edge
            } else if x >= self.edge {
                x - self.edge
            } else {
                x
            }
        };
        V3 {
            x: inside(p.x),
            y: inside(p.y),
            z: inside(p.z),
        }
    }

    /// The bin that holds a position.
    pub(crate) fn bin(self, p: V3) -> [usize; 3] {
        [p.x, p.y, p.z].map(|x| ((x * (self.bins as f64 / self.edge)) as usize).min(self.bins - 1))
    }

    /// A bin's place in row-major order.
    pub(crate) fn number(self, [a, b, c]: [usize; 3]) -> usize {
        (a * self.bins + b) * self.bins + c
    }

    /// A bin and its two neighbours along one axis.
    pub(crate) fn around(self, a: usize) -> [usize; 3] {
        [
            if a == 0 { self.bins - 1 } else { a - 1 },
            a,
            if a + 1 == self.bins { 0 } else { a + 1 },
        ]
    }
}
