// The 2-D Euler equations: an implosion between reflecting walls.
#pragma once
#include "common.hpp"

using Square = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;

// A square of indices, with the tiles that suit each machine.
Square box(int from, int to) { return Square({from, from}, {to, to}, {ON_GPU ? 64 : 1, ON_GPU ? 2 : to}); }

// The maximum and minimum, each in the form that suits the machine.
template <class T> KOKKOS_INLINE_FUNCTION T larger(T a, T b) {
  if constexpr (ON_GPU)
    return Kokkos::fmax(a, b);
  else
    return a > b ? a : b;
}

template <class T> KOKKOS_INLINE_FUNCTION T smaller(T a, T b) {
  if constexpr (ON_GPU)
    return Kokkos::fmin(a, b);
  else
    return a < b ? a : b;
}

// Conserved (rho, mx, my, E) or primitive (rho, u, v, p) variables.
template <class T> struct State {
  T a[4];

  KOKKOS_INLINE_FUNCTION State operator+(State o) const {
    return {{a[0] + o.a[0], a[1] + o.a[1], a[2] + o.a[2], a[3] + o.a[3]}};
  }

  KOKKOS_INLINE_FUNCTION State operator-(State o) const {
    return {{a[0] - o.a[0], a[1] - o.a[1], a[2] - o.a[2], a[3] - o.a[3]}};
  }

  KOKKOS_INLINE_FUNCTION State operator*(T s) const { return {{a[0] * s, a[1] * s, a[2] * s, a[3] * s}}; }

  KOKKOS_INLINE_FUNCTION State turned() const { return {{a[0], a[2], a[1], a[3]}}; }

  KOKKOS_INLINE_FUNCTION State primitive(T g) const {
    T r = a[0], u = a[1] / r, v = a[2] / r;
    return {{r, u, v, larger((g - 1) * (a[3] - T(0.5) * r * (u * u + v * v)), T(1e-10))}};
  }
};

// A state for each cell, in the default layout of the machine.
template <class T> struct Grid {
  Kokkos::View<T** [4]> v;

  Grid(const char* l, int m) : v(std::string(l), m, m) {}

  KOKKOS_INLINE_FUNCTION T& at(int j, int i, int k) const {
    if constexpr (ON_GPU)
      return v(i, j, k);
    else
      return v(j, i, k);
  }

  KOKKOS_INLINE_FUNCTION State<T> operator()(int j, int i) const {
    return {{at(j, i, 0), at(j, i, 1), at(j, i, 2), at(j, i, 3)}};
  }

  KOKKOS_INLINE_FUNCTION void set(int j, int i, State<T> s) const {
    for (int k = 0; k < 4; k++) at(j, i, k) = s.a[k];
  }
};

// Half of the monotonised central slope.
template <class T> KOKKOS_INLINE_FUNCTION State<T> half_slope(State<T> l, State<T> c, State<T> r) {
  State<T> d;
  for (int k = 0; k < 4; k++) {
    T a = c.a[k] - l.a[k], b = r.a[k] - c.a[k], m = T(0.25) * (r.a[k] - l.a[k]);
    d.a[k] = a * b <= 0
                 ? T(0)
                 : Kokkos::copysign(smaller(smaller(Kokkos::fabs(a), Kokkos::fabs(b)), Kokkos::fabs(m)), m);
  }
  return d;
}

// The centre after half a step, and the half slopes.
template <class T> struct Trace {
  State<T> c, dx, dy;
};

template <class T> KOKKOS_INLINE_FUNCTION Trace<T> trace(const Grid<T>& q, int j, int i, T g, T dtdx) {
  State<T> c = q(j, i), dx = half_slope(q(j, i - 1), c, q(j, i + 1)),
           dy = half_slope(q(j - 1, i), c, q(j + 1, i));
  T r = c.a[0], u = c.a[1], v = c.a[2], p = c.a[3];
  const T *x = dx.a, *y = dy.a;
  State<T> s{{(u * x[0] + r * x[1]) + (v * y[0] + r * y[2]), (u * x[1] + x[3] / r) + v * y[1],
              (v * y[2] + y[3] / r) + u * x[2], (u * x[3] + g * p * x[1]) + (v * y[3] + g * p * y[2])}};
  return {c - s * dtdx, dx, dy};
}

// The HLLC flux through a face, from the primitive states on its left and right.
template <class T> KOKKOS_INLINE_FUNCTION State<T> hllc(State<T> l, State<T> r, T g) {
  const T tiny = T(1e-10), h = T(0.5), inv = 1 / (g - 1);
  T rl = larger(l.a[0], tiny), ul = l.a[1], vl = l.a[2], pl = larger(l.a[3], tiny), rr = larger(r.a[0], tiny),
    ur = r.a[1], vr = r.a[2], pr = larger(r.a[3], tiny);
  T el = pl * inv + h * rl * (ul * ul + vl * vl), er = pr * inv + h * rr * (ur * ur + vr * vr);
  T c = larger(Kokkos::sqrt(g * pl / rl), Kokkos::sqrt(g * pr / rr)), sl = smaller(ul, ur) - c,
    sr = larger(ul, ur) + c, ml = rl * (ul - sl), mr = rr * (sr - ur);
  T us = (mr * ur + ml * ul + (pl - pr)) / (mr + ml),
    ps = (mr * pl + ml * pr + ml * mr * (ul - ur)) / (mr + ml), ro, uo, po, eo;
  if (sl > 0) {
    ro = rl;
    uo = ul;
    po = pl;
    eo = el;
  } else if (us > 0) {
    ro = rl * (sl - ul) / (sl - us);
    uo = us;
    po = ps;
    eo = ((sl - ul) * el - pl * ul + ps * us) / (sl - us);
  } else if (sr > 0) {
    ro = rr * (sr - ur) / (sr - us);
    uo = us;
    po = ps;
    eo = ((sr - ur) * er - pr * ur + ps * us) / (sr - us);
  } else {
    ro = rr;
    uo = ur;
    po = pr;
    eo = er;
  }
  T m = ro * uo;
  return {{m, m * uo + po, m * (m > 0 ? vl : vr), (eo + po) * uo}};
}

// Names the row j and the column i from a lambda's indices, so that i is the one that varies fastest.
#define ROW_AND_COLUMN const int j = ON_GPU ? b : a, i = ON_GPU ? a : b

// Advances `u` by one step, into `u2`.
template <class T> void euler_step(Grid<T> u, Grid<T> u2, Grid<T> q, Grid<T> fx, Grid<T> fy, int n) {
  const int m = n + 4;
  const T g = T(1.4);
  T top;
  Kokkos::parallel_reduce(
      "cfl", box(2, n + 2),
      KOKKOS_LAMBDA(int a, int b, T& t) {
        ROW_AND_COLUMN;
        State<T> p = u(j, i).primitive(g);
        T c = Kokkos::sqrt(g * p.a[3] / p.a[0]);
        t = larger(t, (c + Kokkos::fabs(p.a[1])) + (c + Kokkos::fabs(p.a[2])));
      },
      Kokkos::Max<T>(top));
  const T dtdx = T(0.8) / top;
  Kokkos::parallel_for(
      "walls x", Kokkos::RangePolicy<>(2, n + 2), KOKKOS_LAMBDA(int j) {
        for (int k = 0; k < 2; k++) {
          u.set(j, k, u(j, 3 - k));
          u.at(j, k, 1) *= -1;
          u.set(j, n + 2 + k, u(j, n + 1 - k));
          u.at(j, n + 2 + k, 1) *= -1;
        }
      });
  Kokkos::parallel_for(
      "walls y", m, KOKKOS_LAMBDA(int i) {
        for (int k = 0; k < 2; k++) {
          u.set(k, i, u(3 - k, i));
          u.at(k, i, 2) *= -1;
          u.set(n + 2 + k, i, u(n + 1 - k, i));
          u.at(n + 2 + k, i, 2) *= -1;
        }
      });
  Kokkos::parallel_for(
      "primitives", box(0, m), KOKKOS_LAMBDA(int a, int b) {
        ROW_AND_COLUMN;
        q.set(j, i, u(j, i).primitive(g));
      });
  Kokkos::parallel_for(
      "fluxes", box(2, n + 3), KOKKOS_LAMBDA(int a, int b) {
        ROW_AND_COLUMN;
        Trace<T> c = trace(q, j, i, g, dtdx), w = trace(q, j, i - 1, g, dtdx),
                 s = trace(q, j - 1, i, g, dtdx);
        fx.set(j, i, hllc(w.c + w.dx, c.c - c.dx, g));
        fy.set(j, i, hllc((s.c + s.dy).turned(), (c.c - c.dy).turned(), g).turned());
      });
  Kokkos::parallel_for(
      "update", box(2, n + 2), KOKKOS_LAMBDA(int a, int b) {
        ROW_AND_COLUMN;
        u2.set(j, i, u(j, i) + ((fx(j, i) - fx(j, i + 1)) + (fy(j, i) - fy(j + 1, i))) * dtdx);
      });
}

// The sum of variable `k` over the interior.
template <class T> double total(Grid<T> u, int n, int k) {
  double s;
  Kokkos::parallel_reduce(
      "total", box(2, n + 2), KOKKOS_LAMBDA(int j, int i, double& t) { t += u.at(j, i, k); }, s);
  return s;
}

template <class T> void euler(const char* name, int n, int steps) {
  const int m = n + 4;
  Grid<T> u("u", m), u2("u2", m), q("q", m), fx("fx", m), fy("fy", m);
  Kokkos::parallel_for(
      "init", box(0, m), KOKKOS_LAMBDA(int j, int i) {
        bool low = i + j < n / 2 + 4;
        u.set(j, i, State<T>{{T(low ? 0.125 : 1.0), 0, 0, T(low ? 0.14 : 1.0) / (T(1.4) - 1)}});
      });
  report(name, 5, steps, [&] {
    euler_step(u, u2, q, fx, fy, n);
    std::swap(u, u2);
  });
  print_checksum(name, total(u, n, 1));
}
