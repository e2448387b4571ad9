// The C++ Kokkos peer of ../applications, with the same sizes, results and output.
// Its layouts and tiles are chosen by hand for each machine.
#include "applications/euler.hpp"
#include "applications/md.hpp"
#include "applications/multigrid.hpp"

int main(int argc, char** argv) {
  Kokkos::ScopeGuard guard(argc, argv);
  euler<double>("euler_f64", ON_GPU ? 2000 : 1000, 5);
  euler<float>("euler_f32", ON_GPU ? 2000 : 1000, 5);
  euler<double>("euler_small", 128, 50);
  md("md_full", ON_GPU ? 40 : 24, false);
  md("md_half", ON_GPU ? 40 : 24, true);
  multigrid("multigrid_large", ON_GPU ? 256 : 128, 2);
  multigrid("multigrid_small", 32, 20);
}
