//! MUSCL-Hancock and HLLC on one cell.
//!
//! The applications benchmark uses this too, as code that nobody tuned. So it stays as it is.

use kokkos::prelude::*;
use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

/// The layers of ghost cells beyond each wall.
pub(crate) const NG: usize = 2;

/// The least density and pressure.
const SMALL: f64 = 1e-10;

/// Conserved (rho, mx, my, E) or primitive (rho, u, v, p).
#[derive(Clone, Copy, Debug, PartialEq, Element)]
pub(crate) struct State<T: Real>(pub(crate) [T; 4]);

/// Implements an operator on each of the four variables.
macro_rules! binop {
    ($t:ident, $m:ident, $op:tt) => {
        #[kokkos::function]
        impl<T: Real> $t for State<T> {
            type Output = Self;
            fn $m(self, o: Self) -> Self {
                State(from_fn(|k| self.0[k] $op o.0[k]))
            }
        }
    };
}

binop!(Add, add, +);
binop!(Sub, sub, -);

#[kokkos::function]
impl<T: Real> Mul<T> for State<T> {
    type Output = Self;
    fn mul(self, s: T) -> Self {
        Self(self.0.map(|x| x * s))
    }
}

#[kokkos::function]
impl<T: Real> State<T> {
    /// The primitive form of a conserved state.
    pub(crate) fn primitive(self, gamma: T) -> Self {
        let [rho, mx, my, e] = self.0;
        let (u, v) = (mx / rho, my / rho);
        State([
            rho,
            u,
            v,
            ((gamma - T::ONE) * (e - T::lit(0.5) * rho * (u * u + v * v))).max(T::lit(SMALL)),
        ])
    }

    /// The same state with x and y exchanged, so that one Riemann solver serves both axes.
    fn turned(self) -> Self {
        let [a, b, c, d] = self.0;
        State([a, c, b, d])
    }

    /// The sum of a primitive state's fastest wave speeds along x and y, which limits the time step.
    pub(crate) fn signal(self, gamma: T) -> T {
        let [rho, u, v, p] = self.0;
        let c = (gamma * p / rho).sqrt();
        (c + u.abs()) + (c + v.abs())
    }

    /// The same primitive state, with density and pressure of at least `SMALL`.
    fn floored(self) -> Self {
        let [a, b, c, d] = self.0;
        State([a.max(T::lit(SMALL)), b, c, d.max(T::lit(SMALL))])
    }
}

/// Half of the monotonised central slope.
#[kokkos::function]
fn half_slope<T: Real>(l: State<T>, c: State<T>, r: State<T>) -> State<T> {
    State(from_fn(|k| {
        let a = c.0[k] - l.0[k];
        let b = r.0[k] - c.0[k];
        let m = T::lit(0.25) * (r.0[k] - l.0[k]);
        if a * b <= T::ZERO {
            T::ZERO
        } else {
            a.abs().min(b.abs()).min(m.abs()).copysign(m)
        }
    }))
}

/// The centre after half a step, and the half slopes.
#[kokkos::function]
fn trace<T: Real>(
    c: State<T>,
    w: State<T>,
    e: State<T>,
    s: State<T>,
    n: State<T>,
    gamma: T,
    dtdx: T,
) -> [State<T>; 3] {
    let (dx, dy) = (half_slope(w, c, e), half_slope(s, c, n));
    let ([r, u, v, p], [rx, ux, vx, px], [ry, uy, vy, py]) = (c.0, dx.0, dy.0);
    let source = State([
        (u * rx + r * ux) + (v * ry + r * vy),
        (u * ux + px / r) + v * uy,
        (v * vy + py / r) + u * vx,
        (u * px + gamma * p * ux) + (v * py + gamma * p * vy),
    ]);
    [c - source * dtdx, dx, dy]
}

/// The flux through a face, from the primitive states on its left and right.
#[kokkos::function]
fn hllc<T: Real>(l: State<T>, r: State<T>, gamma: T) -> State<T> {
    let ([rl, ul, vl, pl], [rr, ur, vr, pr]) = (l.floored().0, r.floored().0);
    let (half, inv) = (T::lit(0.5), T::ONE / (gamma - T::ONE));
    let el = pl * inv + half * rl * (ul * ul + vl * vl);
    let er = pr * inv + half * rr * (ur * ur + vr * vr);
    let c = (gamma * pl / rl).sqrt().max((gamma * pr / rr).sqrt());
    let (sl, sr) = (ul.min(ur) - c, ul.max(ur) + c);
    let (ml, mr) = (rl * (ul - sl), rr * (sr - ur));
    let us = (mr * ur + ml * ul + (pl - pr)) / (mr + ml);
    let ps = (mr * pl + ml * pr + ml * mr * (ul - ur)) / (mr + ml);
    let (ro, uo, po, eo) = if sl > T::ZERO {
        (rl, ul, pl, el)
    } else if us > T::ZERO {
        (
            rl * (sl - ul) / (sl - us),
            us,
            ps,
            ((sl - ul) * el - pl * ul + ps * us) / (sl - us),
        )
    } else if sr > T::ZERO {
        (
            rr * (sr - ur) / (sr - us),
            us,
            ps,
            ((sr - ur) * er - pr * ur + ps * us) / (sr - us),
        )
    } else {
        (rr, ur, pr, er)
    };
    let m = ro * uo;
    State([
        m,
        m * uo + po,
        m * if m > T::ZERO { vl } else { vr },
        (eo + po) * uo,
    ])
}

/// The `trace` of the cell in row `j` and column `i`.
#[kokkos::function]
fn trace_at<T: Real>(
    q: &Span<State<T>, 2>,
    j: usize,
    i: usize,
    gamma: T,
    dtdx: T,
) -> [State<T>; 3] {
    trace(
        q[[j, i]],
        q[[j, i - 1]],
        q[[j, i + 1]],
        q[[j - 1, i]],
        q[[j + 1, i]],
        gamma,
        dtdx,
    )
}

/// The west and south fluxes, from the traces of a cell and of its west and south neighbours.
#[kokkos::function]
fn riemann<T: Real>(
    [c, cx, cy]: [State<T>; 3],
    [w, wx, _]: [State<T>; 3],
    [s, _, sy]: [State<T>; 3],
    gamma: T,
) -> (State<T>, State<T>) {
    (
        hllc(w + wx, c - cx, gamma),
        hllc((s + sy).turned(), (c - cy).turned(), gamma).turned(),
    )
}

/// The fluxes through a cell's west and south faces.
#[kokkos::function]
pub(crate) fn fluxes<T: Real>(
    q: &Span<State<T>, 2>,
    j: usize,
    i: usize,
    gamma: T,
    dtdx: T,
) -> (State<T>, State<T>) {
    riemann(
        trace_at(q, j, i, gamma, dtdx),
        trace_at(q, j, i - 1, gamma, dtdx),
        trace_at(q, j - 1, i, gamma, dtdx),
        gamma,
    )
}
