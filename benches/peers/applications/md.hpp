// A Lennard-Jones melt with neighbour lists, in a periodic box.
#pragma once
#include "common.hpp"

constexpr double CUT = 2.5, REACH = 2.8, DT = 0.005, MASS = 2.0;

struct V3 {
  double x, y, z;

  KOKKOS_INLINE_FUNCTION V3 operator-(V3 o) const { return {x - o.x, y - o.y, z - o.z}; }

  KOKKOS_INLINE_FUNCTION void operator+=(V3 o) {
    x += o.x;
    y += o.y;
    z += o.z;
  }

  KOKKOS_INLINE_FUNCTION double norm2() const { return x * x + y * y + z * z; }
};

KOKKOS_INLINE_FUNCTION V3 operator*(double s, V3 o) { return {s * o.x, s * o.y, s * o.z}; }

// A periodic cube, cut into `bins` bins along each edge.
struct Domain {
  double edge;
  int bins;

  KOKKOS_INLINE_FUNCTION double near(double d) const {
    return d > 0.5 * edge ? d - edge : d < -0.5 * edge ? d + edge : d;
  }

  KOKKOS_INLINE_FUNCTION V3 image(V3 d) const { return {near(d.x), near(d.y), near(d.z)}; }

  KOKKOS_INLINE_FUNCTION double inside(double x) const { return x < 0 ? x + edge : x >= edge ? x - edge : x; }

  KOKKOS_INLINE_FUNCTION int bin(double x) const {
    int b = int(x * (bins / edge));
    return b < bins ? b : bins - 1;
  }

  KOKKOS_INLINE_FUNCTION int around(int a) const { return a < 0 ? bins - 1 : a == bins ? 0 : a; }
};

// The Lennard-Jones force over the distance, from the squared distance.
KOKKOS_INLINE_FUNCTION double lj(double r2) {
  double i2 = 1 / r2, i6 = i2 * i2 * i2;
  return i6 * (48 * i6 - 24) * i2;
}

// The atoms. With `half`, each pair is listed once and pushes both atoms with atomics.
struct Md {
  int n;
  bool half;
  Domain dom;
  Kokkos::View<V3*> x, v, f, x2, v2;
  Kokkos::View<int*> key, rank, start, count;
  Kokkos::View<int**> list;

  // Sorts the atoms by bin. It is a counting sort with atomics, as Kokkos::BinSort is.
  void bin() {
    Kokkos::deep_copy(start, 0);
    Kokkos::parallel_for(
        "bin", n, KOKKOS_CLASS_LAMBDA(int i) {
          V3 p{dom.inside(x(i).x), dom.inside(x(i).y), dom.inside(x(i).z)};
          x(i) = p;
          key(i) = (dom.bin(p.x) * dom.bins + dom.bin(p.y)) * dom.bins + dom.bin(p.z);
          rank(i) = Kokkos::atomic_fetch_add(&start(key(i)), 1);
        });
    Kokkos::parallel_scan(
        "starts", start.extent(0), KOKKOS_CLASS_LAMBDA(int b, int& s, bool last) {
          int c = start(b);
          if (last) start(b) = s;
          s += c;
        });
    Kokkos::parallel_for(
        "permute", n, KOKKOS_CLASS_LAMBDA(int i) {
          int to = start(key(i)) + rank(i);
          x2(to) = x(i);
          v2(to) = v(i);
        });
    std::swap(x, x2);
    std::swap(v, v2);
  }

  // Rebuilds the lists, and starts again with more room if one did not fit.
  void neighbours() {
    for (;;) {
      int room = list.extent(1), most;
      Kokkos::parallel_reduce(
          "neighbours", n,
          KOKKOS_CLASS_LAMBDA(int i, int& top) {
            V3 here = x(i);
            int found = 0, a = dom.bin(here.x), b = dom.bin(here.y), c = dom.bin(here.z);
            for (int p = -1; p < 2; p++)
              for (int q = -1; q < 2; q++)
                for (int r = -1; r < 2; r++) {
                  int bin = (dom.around(a + p) * dom.bins + dom.around(b + q)) * dom.bins + dom.around(c + r);
                  for (int j = start(bin), end = start(bin + 1); j < end; j++)
                    if ((half ? j > i : j != i) && dom.image(here - x(j)).norm2() <= REACH * REACH) {
                      if (found < room) list(i, found) = j;
                      found++;
                    }
                }
            count(i) = found;
            if (found > top) top = found;
          },
          Kokkos::Max<int>(most));
      if (most <= room) return;
      list = Kokkos::View<int**>("list", n, most * 6 / 5);
    }
  }

  void forces() {
    if (!half)
      Kokkos::parallel_for(
          "force full", n, KOKKOS_CLASS_LAMBDA(int i) {
            V3 here = x(i), s{0, 0, 0};
            for (int k = 0, e = count(i); k < e; k++) {
              V3 d = dom.image(here - x(list(i, k)));
              if (d.norm2() < CUT * CUT) s += lj(d.norm2()) * d;
            }
            f(i) = s;
          });
    else {
      Kokkos::deep_copy(Exec(), f, V3{0, 0, 0});
      Kokkos::parallel_for(
          "force half", n, KOKKOS_CLASS_LAMBDA(int i) {
            V3 here = x(i), s{0, 0, 0};
            for (int k = 0, e = count(i); k < e; k++) {
              int j = list(i, k);
              V3 d = dom.image(here - x(j));
              if (d.norm2() < CUT * CUT) {
                V3 p = lj(d.norm2()) * d;
                s += p;
                Kokkos::atomic_add(&f(j).x, -p.x);
                Kokkos::atomic_add(&f(j).y, -p.y);
                Kokkos::atomic_add(&f(j).z, -p.z);
              }
            }
            Kokkos::atomic_add(&f(i).x, s.x);
            Kokkos::atomic_add(&f(i).y, s.y);
            Kokkos::atomic_add(&f(i).z, s.z);
          });
    }
  }

  // One step of velocity Verlet.
  void step(int s) {
    Kokkos::parallel_for(
        "drift", n, KOKKOS_CLASS_LAMBDA(int i) {
          v(i) += 0.5 * DT / MASS * f(i);
          x(i) += DT * v(i);
        });
    if (s % 20 == 0) {
      bin();
      neighbours();
    }
    forces();
    Kokkos::parallel_for("kick", n, KOKKOS_CLASS_LAMBDA(int i) { v(i) += 0.5 * DT / MASS * f(i); });
  }

  // The kinetic and shifted potential energy per atom.
  void thermo(double& ke, double& pe) {
    const double shift = 4 * (std::pow(CUT, -12) - std::pow(CUT, -6));
    Kokkos::parallel_reduce(
        "thermo", n,
        KOKKOS_CLASS_LAMBDA(int i, double& k, double& p) {
          k += 0.5 * MASS * v(i).norm2();
          for (int c = 0; c < count(i); c++) {
            double r2 = dom.image(x(i) - x(list(i, c))).norm2(), i6 = 1 / (r2 * r2 * r2);
            if (r2 < CUT * CUT) p += (half ? 1 : 0.5) * (4 * i6 * (i6 - 1) - shift);
          }
        },
        ke, pe);
    ke /= n;
    pe /= n;
  }
};

// Melts a face-centred cubic lattice with `cells` cells along each edge.
void md(const char* name, int cells, bool half) {
  const int n = 4 * cells * cells * cells;
  const double a = std::cbrt(4 / 0.8442), basis[4][3] = {{0, 0, 0}, {.5, .5, 0}, {.5, 0, .5}, {0, .5, .5}};
  Md m;
  m.n = n;
  m.half = half;
  m.dom = {a * cells, int(a * cells / REACH)};
  for (auto* p : {&m.x, &m.v, &m.f, &m.x2, &m.v2}) *p = Kokkos::View<V3*>("vector", n);
  for (auto* p : {&m.key, &m.rank, &m.count}) *p = Kokkos::View<int*>("number", n);
  m.start = Kokkos::View<int*>("start", m.dom.bins * m.dom.bins * m.dom.bins + 1);
  m.list = Kokkos::View<int**>("list", n, 16);
  auto x = Kokkos::create_mirror_view(m.x);
  auto v = Kokkos::create_mirror_view(m.v);
  uint64_t seed = 87287;
  V3 sum{0, 0, 0};
  double v2 = 0;
  auto draw = [&] {
    seed = seed * 6364136223846793005ull + 1442695040888963407ull;
    return double(seed >> 11) / double(1ull << 53) - 0.5;
  };
  for (int k = 0; k < n; k++) {
    int c = k / 4;
    const double* b = basis[k % 4];
    x(k) = a * V3{c / cells / cells + b[0], c / cells % cells + b[1], c % cells + b[2]};
    v(k).x = draw();
    v(k).y = draw();
    v(k).z = draw();
    sum += v(k);
  }
  for (int k = 0; k < n; k++) {
    v(k) = v(k) - 1.0 / n * sum;
    v2 += v(k).norm2();
  }
  for (int k = 0; k < n; k++) v(k) = std::sqrt(1.4 * (3 * n - 3) / (MASS * v2)) * v(k);
  Kokkos::deep_copy(m.x, x);
  Kokkos::deep_copy(m.v, v);
  m.bin();
  m.neighbours();
  m.forces();
  int step = 0;
  double kinetic, potential;
  report(name, 5, 20, [&] { m.step(++step); });
  m.thermo(kinetic, potential);
  print_checksum(name, kinetic);
}
