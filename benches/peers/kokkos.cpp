// The yardstick workloads, written as a C++ Kokkos user would write them.
// Link against an installed Kokkos (OpenMP or CUDA). Prints "workload median_microseconds".
// Its arguments are those of the Rust yardstick: [shift] [--odd] [name...].
#include <Kokkos_Core.hpp>
#include <Kokkos_Sort.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "timing.hpp"

using Kokkos::DefaultExecutionSpace, Kokkos::HostSpace, Kokkos::LayoutLeft, Kokkos::LayoutRight,
    Kokkos::MDRangePolicy, Kokkos::MinLoc, Kokkos::RangePolicy, Kokkos::Rank, Kokkos::ScopeGuard,
    Kokkos::SpaceAccessibility, Kokkos::View, Kokkos::atomic_add, Kokkos::deep_copy,
    Kokkos::parallel_for, Kokkos::parallel_reduce, Kokkos::parallel_scan, Kokkos::subview,
    Kokkos::view_alloc;
using Space = DefaultExecutionSpace;
using Range = RangePolicy<Space>;
template <class T> using Vec = View<T*>;
constexpr bool on_host = SpaceAccessibility<Space, HostSpace>::accessible;

// 1 with --odd: the k-th vector of a workload then starts k elements into its allocation.
int skew = 0;

KOKKOS_INLINE_FUNCTION uint32_t mix(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7feb352du;
  x = (x ^ (x >> 15)) * 0x846ca68bu;
  return x ^ (x >> 16);
}

template <class T> Vec<T> noise(int n, uint32_t seed) {
  Vec<T> v("noise", n);
  parallel_for(n, KOKKOS_LAMBDA(int i) { v(i) = T(mix(i + seed) % 1000 + 1) / T(1000); });
  return v;
}

template <class T> Vec<T> from(int start, Vec<T> v) { return subview(v, std::pair(start, v.extent_int(0))); }
template <class T> Vec<T> skewed_noise(int n, int k) { return from(k * skew, noise<T>(n + k * skew, k)); }

template <class T> void triad(const char* name, int n, int batch) {
  auto a = skewed_noise<T>(n, 1), b = skewed_noise<T>(n, 2), c = skewed_noise<T>(n, 3);
  auto kernel = KOKKOS_LAMBDA(int i) { a(i) = b(i) + T(0.4) * c(i); };
  report(name, 15, batch, [&] { parallel_for(n, kernel); });
}

void dot(const char* name, int n, int batch) {
  auto x = skewed_noise<double>(n, 1), y = skewed_noise<double>(n, 2);
  auto kernel = KOKKOS_LAMBDA(int i, double& sum) { sum += x(i) * y(i); };
  double sum;
  report(name, 15, batch, [&] { parallel_reduce(n, kernel, sum); });
}

void min_loc(int n) {
  using Reducer = MinLoc<float, int>;
  auto x = skewed_noise<float>(n, 1);
  auto kernel = KOKKOS_LAMBDA(int i, Reducer::value_type& m) { if (x(i) < m.val) m = {x(i), i}; };
  Reducer::value_type out;
  report("minloc_f32", 15, 1, [&] { parallel_reduce(n, kernel, Reducer(out)); });
}

void integers(int n) {
  Vec<uint32_t> words("words", n + skew), bins("bins", 256);
  parallel_for(n + skew, KOKKOS_LAMBDA(int i) { words(i) = mix(i); });
  auto in = from(skew, words), out = from(2 * skew, Vec<uint32_t>("out", n + 2 * skew));
  auto scan = KOKKOS_LAMBDA(int i, uint32_t& sum, bool last) { sum += in(i) & 7; if (last) out(i) = sum; };
  report("scan_u32", 15, 1, [&] { parallel_scan(n, scan); });
  auto count = KOKKOS_LAMBDA(int i) { atomic_add(&bins(in(i) & 255), 1u); };
  report("histogram_256", 5, 1, [&] { parallel_for(n / 8, count); });
  auto keys = subview(out, std::pair(0, n / 8));
  report("sort_u32", 3, 1, [&] { deep_copy(Space(), keys, subview(in, std::pair(0, n / 8))); Kokkos::sort(Space(), keys); });
}

void grids(int n) {
  View<double***> u("u", n, n, n), v("v", n, n, n);
  parallel_for(MDRangePolicy<Rank<3>>({0, 0, 0}, {n, n, n}),
               KOKKOS_LAMBDA(int i, int j, int k) { u(i, j, k) = mix((i * n + j) * n + k) * 1e-9; });
  auto kernel = KOKKOS_LAMBDA(int i, int j, int k) {
    v(i, j, k) = 0.4 * u(i, j, k) + 0.1 * (u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) +
                                           u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1));
  };
  report("stencil_3d", 9, 1, [&] { parallel_for(MDRangePolicy<Rank<3>>({1, 1, 1}, {n - 1, n - 1, n - 1}), kernel); });
  auto tiled = on_host ? MDRangePolicy<Rank<3>>({1, 1, 1}, {n - 1, n - 1, n - 1}, {16, 16, n})
                       : MDRangePolicy<Rank<3>>({1, 1, 1}, {n - 1, n - 1, n - 1}, {64, 2, 2});
  report("stencil_3d_tiled", 9, 1, [&] { parallel_for(tiled, kernel); });
  int m = 16 * n + skew;
  View<double**, LayoutLeft> left("left", m, m);
  View<double**, LayoutRight> right("right", m, m);
  deep_copy(right, 1.5);
  report("relayout_2d", 9, 1, [&] { deep_copy(Space(), left, right); });
}

struct Step {
  Vec<double> x, r, p, q;
  double factor;
  KOKKOS_FUNCTION void operator()(int i, double& s) const { x(i) += factor * p(i); r(i) -= factor * q(i); s += r(i) * r(i); }
  KOKKOS_FUNCTION void operator()(int i) const { p(i) = r(i) + factor * p(i); }
};

// Conjugate-gradient iterations on the 7-point Laplacian in CSR form, one row per index.
// As `Step`, whose factor is `above / below`.
struct StepInto {
  Vec<double> x, r, p, q;
  View<double> above, below;
  KOKKOS_FUNCTION void operator()(int i, double& s) const {
    double alpha = above() / below();
    x(i) += alpha * p(i);
    r(i) -= alpha * q(i);
    s += r(i) * r(i);
  }
  KOKKOS_FUNCTION void operator()(int i) const { p(i) = r(i) + above() / below() * p(i); }
};

// With `keeps_scalars`, the results of reductions stay in views, so that the host never waits.
void sparse(const char* name, int side, int batch, bool keeps_scalars = false) {
  int n = side * side * side;
  std::vector<int> starts{0}, columns;
  for (int r = 0; r < n; ++r) {
    int i = r / (side * side), j = r / side % side, k = r % side;
    if (i > 0) columns.push_back(r - side * side);
    if (j > 0) columns.push_back(r - side);
    if (k > 0) columns.push_back(r - 1);
    columns.push_back(r);
    if (k + 1 < side) columns.push_back(r + 1);
    if (j + 1 < side) columns.push_back(r + side);
    if (i + 1 < side) columns.push_back(r + side * side);
    starts.push_back(columns.size());
  }
  Vec<int> row("row", n + 1), col("col", columns.size());
  deep_copy(row, View<int*, HostSpace>(starts.data(), starts.size()));
  deep_copy(col, View<int*, HostSpace>(columns.data(), columns.size()));
  Vec<double> val("val", columns.size()), x("x", n), q("q", n), p("p", n), r("r", n), b = noise<double>(n, 1);
  parallel_for(n, KOKKOS_LAMBDA(int i) { for (int k = row(i); k < row(i + 1); ++k) val(k) = col(k) == i ? 6 : -1; });
  auto reset = KOKKOS_LAMBDA(int i, double& s) { x(i) = 0; r(i) = p(i) = b(i); s += b(i) * b(i); };
  auto apply = KOKKOS_LAMBDA(int i, double& s) {
    double sum = 0;
    for (int k = row(i); k < row(i + 1); ++k) sum += val(k) * p(col(k));
    q(i) = sum;
    s += p(i) * sum;
  };
  if (keeps_scalars) {
    View<double> rr("rr"), pq("pq"), next("next");
    report(name, 9, batch, [&] {
      parallel_reduce(n, reset, rr);
      for (int it = 0; it < 20; ++it, std::swap(rr, next)) {
        parallel_reduce(n, apply, pq);
        parallel_reduce(n, StepInto{x, r, p, q, rr, pq}, next);
        parallel_for(n, StepInto{x, r, p, q, next, rr});
      }
    });
    return;
  }
  report(name, 9, batch, [&] {
    double rr, pq, next;
    parallel_reduce(n, reset, rr);
    for (int it = 0; it < 20; ++it, rr = next) {
      parallel_reduce(n, apply, pq);
      parallel_reduce(n, Step{x, r, p, q, rr / pq}, next);
      parallel_for(n, Step{x, r, p, q, next / rr});
    }
  });
}

void nbody(int n) {
  auto x = noise<float>(n, 1), y = noise<float>(n, 2000), z = noise<float>(n, 40000);
  Vec<float> ax("ax", n), ay("ay", n), az("az", n);
  auto kernel = KOKKOS_LAMBDA(int i) {
    float fx = 0, fy = 0, fz = 0;
    for (int j = 0; j < n; ++j) {
      float dx = x(j) - x(i), dy = y(j) - y(i), dz = z(j) - z(i);
      float d2 = dx * dx + dy * dy + dz * dz + 1e-3f, w = 1.0f / (d2 * Kokkos::sqrt(d2));
      fx += dx * w, fy += dy * w, fz += dz * w;
    }
    ax(i) = fx, ay(i) = fy, az(i) = fz;
  };
  report("nbody_f32", 5, 1, [&] { parallel_for(n, kernel); });
}

struct Chain {
  Vec<double> v;
  KOKKOS_FUNCTION void operator()(int i) const { double s = v(i); for (int k = 0; k < 200000; ++k) s = s * 0.999 + 0.5; v(i) = s; }
};

// Four independent kernels of one index each: in turn on one instance, then on four.
void overlap() {
  std::vector<Vec<double>> out;
  for (int p = 0; p < 4; ++p) out.push_back(noise<double>(1, p));
  report("overlap_serial", 9, 1, [&] { for (auto& v : out) parallel_for(1, Chain{v}); });
  if (Space().concurrency() < 4) return;
  auto parts = Kokkos::Experimental::partition_space(Space(), 1, 1, 1, 1);
  report("overlap_4", 9, 1, [&] { for (int p = 0; p < 4; ++p) parallel_for(Range(parts[p], 0, 1), Chain{out[p]}); });
}

void memory(int n) {
  report("alloc_free_8mb", 9, 20, [&] { Vec<double> v(view_alloc(Space(), "v"), 1 << 20); });
  auto device = noise<double>(n, 1);
  std::vector<double> host(n, 1.5);
  View<double*, HostSpace> pageable(host.data(), n);
  report("upload_pageable", 5, 1, [&] { deep_copy(Space(), device, pageable); });
  report("download_pageable", 5, 1, [&] { deep_copy(Space(), pageable, device); });
}

KOKKOS_INLINE_FUNCTION double weight(int q) { return q == 4 ? 4. / 9 : q % 2 ? 1. / 9 : 1. / 36; }

// x has stride 1 and is the inner index on both machines.
void lattice_boltzmann(int n) {
  using Box = MDRangePolicy<Rank<2, Kokkos::Iterate::Left, Kokkos::Iterate::Left>>;
  View<double** [9], LayoutLeft> f("f", n, n), next("next", n, n);
  parallel_for(Box({0, 0}, {n, n}), KOKKOS_LAMBDA(int x, int y) {
    for (int q = 0; q < 9; ++q) f(x, y, q) = weight(q) * (1 + mix((q * n + y) * n + x) % 1000 * 1e-5);
  });
  auto step = KOKKOS_LAMBDA(int x, int y) {
    double cell[9];
#pragma unroll
    for (int q = 0; q < 9; ++q) cell[q] = f(x + 1 - q % 3, y + 1 - q / 3, q);
    double below = cell[0] + cell[1] + cell[2], above = cell[6] + cell[7] + cell[8];
    double density = below + above + cell[3] + cell[4] + cell[5], v = (above - below) / density;
    double u = (cell[2] + cell[5] + cell[8] - (cell[0] + cell[3] + cell[6])) / density;
#pragma unroll
    for (int q = 0; q < 9; ++q) {
      double along = (q / 3 - 1.0) * v + (q % 3 - 1.0) * u;
      double equilibrium = density * (1 + 3 * along + 4.5 * along * along - 1.5 * (u * u + v * v));
      next(x, y, q) = cell[q] + 1.1 * (weight(q) * equilibrium - cell[q]);
    }
  };
  Box inside({1, 1}, {n - 1, n - 1}, {on_host ? n : 128, on_host ? 4 : 2});
  report("lattice_boltzmann", 9, 1, [&] { parallel_for(inside, step); });
}

void lennard_jones(int side) {
  int n = side * side * side;
  View<double* [3], LayoutRight> position("position", n), force("force", n);
  View<int* [80]> lists("lists", n);
  Vec<int> counts("counts", n);
  parallel_for(n, KOKKOS_LAMBDA(int i) {
    int own[3] = {i / (side * side), i / side % side, i % side};
    for (int axis = 0; axis < 3; ++axis) position(i, axis) = own[axis] * 1.1 + mix(3 * i + axis) % 1000 * 2e-4;
    for (int near = 0; near < 125; ++near) {
      int a = near / 25 - 2, b = near / 5 % 5 - 2, c = near % 5 - 2, squared = a * a + b * b + c * c;
      int x = own[0] + a, y = own[1] + b, z = own[2] + c;
      if (squared > 0 && squared <= 6 && Kokkos::min({x, y, z}) >= 0 && Kokkos::max({x, y, z}) < side)
        lists(i, counts(i)++) = (x * side + y) * side + z;
    }
  });
  View<const double* [3], LayoutRight, Kokkos::MemoryTraits<Kokkos::RandomAccess>> at = position;
  auto gather = KOKKOS_LAMBDA(int i) {
    double x = at(i, 0), y = at(i, 1), z = at(i, 2), fx = 0, fy = 0, fz = 0;
    for (int k = 0, count = counts(i); k < count; ++k) {
      int j = lists(i, k);
      double dx = at(j, 0) - x, dy = at(j, 1) - y, dz = at(j, 2) - z, squared = dx * dx + dy * dy + dz * dz;
      if (squared >= 2.5 * 2.5) continue;
      double inverse = 1 / squared, sixth = inverse * inverse * inverse, pull = 24 * sixth * (1 - 2 * sixth) * inverse;
      fx += pull * dx, fy += pull * dy, fz += pull * dz;
    }
    force(i, 0) = fx, force(i, 1) = fy, force(i, 2) = fz;
  };
  report("lennard_jones", 9, 1, [&] { parallel_for(n, gather); });
}

void sparse_product(int n) {
  std::vector<int> starts{0}, columns;
  for (int r = 0; r < n; ++r) {
    for (int k = 0, entries = 32 + mix(r) % 64; k < entries; ++k) columns.push_back((r + k / 4 * 64 + k % 4) % n);
    starts.push_back(columns.size());
  }
  Vec<int> row("row", n + 1), col("col", columns.size());
  deep_copy(row, View<int*, HostSpace>(starts.data(), starts.size()));
  deep_copy(col, View<int*, HostSpace>(columns.data(), columns.size()));
  Vec<double> val = noise<double>(columns.size(), 1), x = noise<double>(n, 2), y("y", n);
  using Teams = Kokkos::TeamPolicy<Space>;
  auto product = KOKKOS_LAMBDA(const Teams::member_type& team) {
    int first = team.league_rank() * 32;
    parallel_for(Kokkos::TeamThreadRange(team, first, Kokkos::min(n, first + 32)), [&](int r) {
      double sum;
      parallel_reduce(Kokkos::ThreadVectorRange(team, row(r), row(r + 1)), [&](int k, double& s) { s += val(k) * x(col(k)); }, sum);
      Kokkos::single(Kokkos::PerThread(team), [&] { y(r) = sum; });
    });
  };
  Teams teams((n + 31) / 32, on_host ? 1 : 32, on_host ? 1 : 8);
  report("spmv_teams", 9, 1, [&] { parallel_for(teams, product); });
}

int main(int argc, char** argv) {
  ScopeGuard guard(argc, argv);
  int shift = on_host ? 3 : 0;
  std::vector<std::string> prefixes;
  for (std::string argument : std::vector<std::string>(argv + 1, argv + argc)) {
    if (argument == "--odd") skew = 1;
    else if (std::isdigit(argument[0])) shift = std::stoi(argument);
    else prefixes.push_back(argument);
  }
  auto wants = [&](auto... names) {
    auto matches = [&](const std::string& prefix) { return ((std::string(names).rfind(prefix, 0) == 0) || ...); };
    return prefixes.empty() || std::any_of(prefixes.begin(), prefixes.end(), matches);
  };
  auto size = [](int round) { return skew ? round - round / 16 - 1 : round; };
  int n = size((1 << 28) >> shift), small = size(1024), side = size(std::lround(512 / std::cbrt(1 << shift)));
  std::printf("# %s, concurrency %d\n", Space::name(), Space().concurrency());
  if (wants("triad_f64")) triad<double>("triad_f64", n, 1);
  if (wants("triad_f32")) triad<float>("triad_f32", n, 1);
  if (wants("launch_batched")) triad<double>("launch_batched", small, 1000);
  if (wants("launch_and_fence")) triad<double>("launch_and_fence", small, 1);
  if (wants("dot_f64")) dot("dot_f64", n, 1);
  if (wants("dot_cached")) dot("dot_cached", size(1 << 18), 100);
  if (wants("dot_latency")) dot("dot_latency", small, 200);
  if (wants("minloc_f32")) min_loc(n);
  if (wants("scan_u32", "histogram_256", "sort_u32")) integers(n);
  if (wants("stencil_3d", "relayout_2d")) grids(side);
  if (wants("cg20_large")) sparse("cg20_large", side / 2, 1);
  if (wants("cg20_small")) sparse("cg20_small", size(32), 5);
  if (wants("nbody_f32")) nbody(size((1 << 17) >> shift));
  if (wants("overlap_serial", "overlap_4")) overlap();
  if (wants("alloc_free_8mb", "upload_pageable", "download_pageable")) memory(n / 8);
  if (wants("lattice_boltzmann")) lattice_boltzmann(8 * side);
  if (wants("lennard_jones")) lennard_jones(side / 4);
  if (wants("spmv_teams")) sparse_product(n / 256);
  if (!prefixes.empty() && wants("into_cg20_small")) sparse("into_cg20_small", size(32), 5, true);
}
