// One V-cycle for the 3-D Poisson equation, with red-black Gauss-Seidel smoothing in place.
#pragma once
#include "common.hpp"

// The first index is contiguous.
using Cube = Kokkos::View<double***, Kokkos::LayoutLeft>;
using Cells = Kokkos::MDRangePolicy<Kokkos::Rank<3, Kokkos::Iterate::Left, Kokkos::Iterate::Left>>;

// A box of indices, with the tiles that suit each machine.
Cells cells(int first, int end, int from, int to) {
  return Cells({first, from, from}, {end, to, to}, {ON_GPU ? 32 : end, 4, 2});
}

KOKKOS_INLINE_FUNCTION double neighbours(const Cube& u, int k, int j, int i) {
  return u(k, j, i - 1) + u(k, j, i + 1) + u(k, j - 1, i) + u(k, j + 1, i) + u(k - 1, j, i) + u(k + 1, j, i);
}

// One grid, with its solution, right-hand side and residual.
struct Level {
  int n;
  Cube u, f, r;
};

// One Gauss-Seidel sweep over the points of one colour.
void smooth(Level l, int colour) {
  double h2 = 1.0 / (l.n * l.n);
  Kokkos::parallel_for(
      cells(0, l.n / 2, 1, l.n), KOKKOS_LAMBDA(int half, int j, int i) {
        int k = 1 + 2 * half + (i + j + 1 + colour) % 2;
        if (k < l.n) l.u(k, j, i) = (h2 * l.f(k, j, i) + neighbours(l.u, k, j, i)) * (1.0 / 6);
      });
}

// One V-cycle from `levels[0]` down.
void cycle(const Level* levels) {
  Level fine = levels[0];
  Kokkos::deep_copy(Exec(), fine.u, 0.0);
  for (int colour : {0, 1, 0, 1}) smooth(fine, colour);
  if (fine.n > 2) {
    Level coarse = levels[1];
    double scale = fine.n * fine.n;
    Kokkos::parallel_for(
        cells(1, fine.n, 1, fine.n), KOKKOS_LAMBDA(int k, int j, int i) {
          fine.r(k, j, i) = fine.f(k, j, i) - (6 * fine.u(k, j, i) - neighbours(fine.u, k, j, i)) * scale;
        });
    Kokkos::parallel_for(
        cells(1, coarse.n, 1, coarse.n), KOKKOS_LAMBDA(int k, int j, int i) {
          constexpr double W[3] = {0.25, 0.5, 0.25};
          double sum = 0;
          for (int a = 0; a < 3; ++a)
            for (int b = 0; b < 3; ++b)
              for (int c = 0; c < 3; ++c)
                sum += W[a] * W[b] * W[c] * fine.r(2 * k + c - 1, 2 * j + b - 1, 2 * i + a - 1);
          coarse.f(k, j, i) = sum;
        });
    cycle(levels + 1);
    Kokkos::parallel_for(
        cells(0, coarse.n, 0, coarse.n), KOKKOS_LAMBDA(int k, int j, int i) {
          const Cube& e = coarse.u;
          for (int a = 0; a < 2; ++a)
            for (int b = 0; b < 2; ++b)
              for (int c = 0; c < 2; ++c)
                fine.u(2 * k + c, 2 * j + b, 2 * i + a) +=
                    0.125 *
                    (e(k, j, i) + e(k, j, i + a) + e(k, j + b, i) + e(k + c, j, i) + e(k, j + b, i + a) +
                     e(k + c, j, i + a) + e(k + c, j + b, i) + e(k + c, j + b, i + a));
        });
  }
  for (int colour : {1, 0, 1, 0}) smooth(fine, colour);
}

void multigrid(const char* name, int n, int cycles) {
  std::vector<Level> levels;
  for (int m = n; m >= 2; m /= 2)
    levels.push_back(
        {m, Cube("u", m + 1, m + 1, m + 1), Cube("f", m + 1, m + 1, m + 1), Cube("r", m + 1, m + 1, m + 1)});
  Kokkos::deep_copy(levels[0].f, 1.0);
  report(name, 5, cycles, [&] { cycle(levels.data()); });
  double centre;
  Kokkos::deep_copy(centre, Kokkos::subview(levels[0].u, n / 2, n / 2, n / 2));
  print_checksum(name, centre);
}
