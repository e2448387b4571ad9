// The C++ Kokkos peer of ../everyday, with the same sizes, results and output.
// Its views have the first index contiguous and its tiles are chosen by hand, as suits Kokkos 4.7.
#include <Kokkos_Core.hpp>
#include <cstdint>
#include <utility>

#include "timing.hpp"

namespace K = Kokkos;
using K::parallel_for, K::parallel_reduce;
using Space = K::DefaultExecutionSpace;
template <class T> using V = K::View<T, K::LayoutLeft>;
template <int N> using Box = K::MDRangePolicy<K::Rank<N, K::Iterate::Left, K::Iterate::Left>>;
using Teams = K::TeamPolicy<Space>;

constexpr bool gpu = !K::SpaceAccessibility<Space, K::HostSpace>::accessible;

int pick(int on_gpu, int on_cpu) { return gpu ? on_gpu : on_cpu; }

// A square and a cube of indices, with the tiles that suit each machine.
Box<2> box2(int from, int to) { return Box<2>({from, from}, {to, to}, {pick(64, to), pick(4, 2)}); }

Box<3> box3(int from, int to) {
  return Box<3>({from, from, from}, {to, to, to}, {pick(32, to), pick(4, 8), pick(2, 8)});
}

// Thousandths from 0.001 to 1, in a scrambled order.
KOKKOS_INLINE_FUNCTION double noise(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7feb352du;
  x = (x ^ (x >> 15)) * 0x846ca68bu;
  return ((x ^ (x >> 16)) % 1000 + 1) / 1000.0;
}

template <class T> void scramble(T* data, int n, int seed) {
  parallel_for(n, KOKKOS_LAMBDA(int i) { data[i] = noise(i + seed); });
}

// A new view, filled with noise in the order of its memory.
template <class T, class... N> V<T> filled(int seed, N... n) {
  V<T> v("v", n...);
  scramble(v.data(), v.size(), seed);
  return v;
}

template <class F> void timed(const char* name, F work) { report(name, 7, 1, work); }

// Prints the sum of a view's elements as a row's checksum.
template <class W> void check(const char* name, W v) {
  auto h = K::create_mirror_view_and_copy(K::HostSpace(), v);
  double sum = 0;
  for (size_t i = 0; i < h.size(); ++i) sum += h.data()[i];
  print_checksum(name, sum);
}

struct Particle {
  double x[3], v[3];
};

// The flux of the Euler equations along x, from the four conserved fields.
KOKKOS_INLINE_FUNCTION K::Array<double, 4> flux(const V<double** [4]>& u, int i, int j) {
  double rho = u(i, j, 0) + 1, mx = u(i, j, 1), my = u(i, j, 2), e = u(i, j, 3) + 3;
  double vx = mx / rho, p = 0.4 * (e - 0.5 * (mx * mx + my * my) / rho);
  return {mx, mx * vx + p, my * vx, (e + p) * vx};
}

void vectors(int n) {
  auto spot = filled<double*>(1, n);
  auto years = filled<double*>(2, n);
  auto price = filled<double*>(3, n);
  auto option = KOKKOS_LAMBDA(int i) {
    double x = 0.5 + spot(i), t = years(i), d = (K::log(x) + 0.065 * t) / (0.3 * K::sqrt(t));
    price(i) = x * 0.5 * (1 + K::erf(d * 0.7071)) -
               K::exp(-0.02 * t) * 0.5 * (1 + K::erf((d - 0.3 * K::sqrt(t)) * 0.7071));
  };
  timed("black_scholes", [&] { parallel_for(n, option); });
  check("black_scholes", price);

  double sum;
  auto sine = KOKKOS_LAMBDA(int i, double& s) { s += K::sin(9 * spot(i)) * K::exp(-years(i)); };
  timed("sine_sum", [&] { parallel_reduce(n, sine, sum); });
  print_checksum("sine_sum", sum);

  V<double*> charge("charge", n / 16 + 9);
  auto deposit = KOKKOS_LAMBDA(int i) {
    double x = i / 16 + 7 * spot(i), w = x - K::floor(x);
    K::atomic_add(&charge(int(x)), 1 - w);
    K::atomic_add(&charge(int(x) + 1), w);
  };
  timed("deposit", [&] { parallel_for(n, deposit); });
  check("deposit", charge);

  V<Particle*> p("particles", n / 2);
  auto push = KOKKOS_LAMBDA(int i) {
    for (int d = 0; d < 3; ++d) {
      p(i).v[d] += 0.01 * (1 - p(i).x[d]);
      p(i).x[d] += 0.01 * p(i).v[d];
    }
  };
  timed("push_structs", [&] { parallel_for(n / 2, push); });
  Particle one;
  K::deep_copy(one, K::subview(p, 5));
  print_checksum("push_structs", one.x[1]);
}

void planes(int m) {
  auto u = filled<double**>(1, m, m);
  auto v = filled<double**>(2, m, m);
  auto periodic = KOKKOS_LAMBDA(int i, int j) {
    v(i, j) = 0.25 * (u(i, (j + m - 1) % m) + u(i, (j + 1) % m) + u((i + m - 1) % m, j) + u((i + 1) % m, j));
  };
  timed("periodic_2d", [&] { parallel_for(box2(0, m), periodic); });
  check("periodic_2d", v);

  V<double*> sums("sums", m);
  V<double*> a(u.data(), m * m);
  V<double*> b(v.data(), m * m);
  auto rows = KOKKOS_LAMBDA(const Teams::member_type& t) {
    double sum;
    parallel_reduce(K::TeamVectorRange(t, m), [&](int i, double& s) { s += u(i, t.league_rank()); }, sum);
    K::single(K::PerTeam(t), [&] { sums(t.league_rank()) = sum; });
  };
  timed("row_sums", [&] { parallel_for(Teams(m, K::AUTO), rows); });
  check("row_sums", sums);

  auto flat = KOKKOS_LAMBDA(int k) { b(k) = 0.25 * (a(k - m) + a(k + m) + a(k - 1) + a(k + 1)); };
  timed("flat_stencil", [&] { parallel_for(K::RangePolicy<>(m, m * m - m), flat); });
  check("flat_stencil", b);

  int lines = m * m / 100;
  V<double**> d(u.data(), lines, 100);
  V<double**> x(v.data(), lines, 100);
  auto recur = KOKKOS_LAMBDA(int i) {
    x(i, 0) = d(i, 0);
    for (int k = 1; k < 100; ++k) x(i, k) = (d(i, k) + x(i, k - 1)) / (2 + d(i, k - 1));
  };
  timed("recurrences", [&] { parallel_for(lines, recur); });
  check("recurrences", x);
}

void cells(int h) {
  auto u = filled<double** [4]>(1, h, h);
  V<double** [4]> next("next", h, h);
  auto step = KOKKOS_LAMBDA(int i, int j) {
    auto left = flux(u, i - 1, j), right = flux(u, i + 1, j);
    for (int q = 0; q < 4; ++q)
      next(i, j, q) = 0.5 * (u(i - 1, j, q) + u(i + 1, j, q)) - 0.1 * (right[q] - left[q]);
  };
  timed("flux_helper", [&] { parallel_for(box2(1, h - 1), step); });
  check("flux_helper", next);

  V<float**> counts("counts", h / 2, h / 2);
  auto escape = KOKKOS_LAMBDA(int i, int j) {
    double a = 6.0 * i / h - 2, b = 6.0 * j / h - 1.5, x = 0, y = 0;
    int k = 0;
    for (; k < 200 && x * x + y * y < 4; ++k) {
      double t = x * x - y * y + a;
      y = 2 * x * y + b;
      x = t;
    }
    counts(i, j) = k;
  };
  timed("mandelbrot", [&] { parallel_for(box2(0, h / 2), escape); });
  check("mandelbrot", counts);
}

void cubes(int c) {
  auto u = filled<float***>(1, c, c, c);
  auto speed = filled<float***>(2, c, c, c);
  auto old = filled<float***>(3, c, c, c);
  auto wave = KOKKOS_LAMBDA(int i, int j, int k) {
    constexpr float W[5] = {-8.54f, 1.6f, -0.2f, 0.0254f, -0.00179f};
    float sum = W[0] * u(i, j, k);
    for (int r = 1; r < 5; ++r)
      sum += W[r] * (u(i, j, k - r) + u(i, j, k + r) + u(i, j - r, k) + u(i, j + r, k) + u(i - r, j, k) +
                     u(i + r, j, k));
    old(i, j, k) = 2 * u(i, j, k) - old(i, j, k) + speed(i, j, k) * sum;
  };
  timed("wave_radius_4", [&] { parallel_for(box3(4, c - 4), wave); });
  check("wave_radius_4", old);

  auto e = filled<double***>(4, c, c, c);
  auto norm = KOKKOS_LAMBDA(int i, int j, int k, double& s) {
    s += K::abs(e(i, j, k) - e(i, j, k - 1)) + K::abs(e(i, j, k) - e(i, j - 1, k)) +
         K::abs(e(i, j, k) - e(i - 1, j, k));
  };
  double sum;
  timed("gradient_norm", [&] { parallel_reduce(box3(1, c), norm, sum); });
  print_checksum("gradient_norm", sum);
}

void products(int p, int elements) {
  auto a = filled<double**>(1, p, p);
  auto b = filled<double**>(2, p, p);
  auto out = filled<double**>(3, p, p);
  auto product = KOKKOS_LAMBDA(int i, int j) {
    double sum = 0;
    for (int k = 0; k < p; ++k) sum += a(k, j) * b(i, k);
    out(i, j) = sum;
  };
  timed("plain_matmul", [&] { parallel_for(box2(0, p), product); });
  check("plain_matmul", out);

  auto d = filled<double**>(1, 8, 8);
  auto u = filled<double****>(2, 8, 8, 8, elements);
  auto du = filled<double****>(3, 8, 8, 8, elements);
  using Own = K::View<double[8][8][8], K::LayoutLeft, Space::scratch_memory_space, K::MemoryUnmanaged>;
  auto derive = KOKKOS_LAMBDA(const Teams::member_type& t) {
    Own own(t.team_scratch(0));
    int e = t.league_rank();
    parallel_for(K::TeamThreadRange(t, 64), [&](int n) {
      for (int k = 0; k < 8; ++k) own(n % 8, n / 8, k) = u(n % 8, n / 8, k, e);
    });
    t.team_barrier();
    parallel_for(K::TeamThreadRange(t, 64), [&](int n) {
      for (int k = 0, i = n % 8, j = n / 8; k < 8; ++k) {
        double sum = 0;
        for (int l = 0; l < 8; ++l)
          sum += d(l, i) * own(l, j, k) + d(l, j) * own(i, l, k) + d(l, k) * own(i, j, l);
        du(i, j, k, e) = sum;
      }
    });
  };
  auto teams = Teams(elements, pick(64, 1)).set_scratch_size(0, K::PerTeam(Own::shmem_size()));
  timed("spectral_element", [&] { parallel_for(teams, derive); });
  check("spectral_element", du);
}

// One Jacobi step, after copying the nearest interior values to the edges.
void step(V<double**> u, V<double**> v, int w) {
  parallel_for(
      w, KOKKOS_LAMBDA(int i) {
        u(i, 0) = u(i, 1);
        u(i, w - 1) = u(i, w - 2);
      });
  parallel_for(
      w, KOKKOS_LAMBDA(int j) {
        u(0, j) = u(1, j);
        u(w - 1, j) = u(w - 2, j);
      });
  parallel_for(
      box2(1, w - 1), KOKKOS_LAMBDA(int i, int j) {
        v(i, j) = 0.25 * (u(i, j - 1) + u(i, j + 1) + u(i - 1, j) + u(i + 1, j));
      });
}

int main(int argc, char** argv) {
  K::ScopeGuard guard(argc, argv);
  int n = pick(30000000, 4000000);
  int m = pick(6000, 3000);
  int w = 256;
  vectors(n);
  planes(m);
  cells(m / 2);
  cubes(pick(400, 200));
  products(pick(2000, 500), n / 512);

  auto u = filled<double**>(1, w, w);
  auto v = filled<double**>(2, w, w);
  timed("small_steps", [&] {
    for (int s = 0; s < 100; ++s) {
      step(u, v, w);
      std::swap(u, v);
    }
  });
  check("small_steps", u);
}
