// The timing that the C++ Kokkos peers share. It matches ../common/timing.rs.
#pragma once
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdio>
#include <vector>

// Prints the median, over `samples`, of the mean microseconds of `batch` calls followed by one fence.
// Two more samples come first, to warm up.
template <class F> void report(const char* name, int samples, int batch, F work) {
  std::vector<double> times;
  for (int s = -2; s < samples; ++s) {
    Kokkos::Timer timer;
    for (int b = 0; b < batch; ++b) work();
    Kokkos::fence();
    if (s >= 0) times.push_back(timer.seconds() * 1e6 / batch);
  }
  std::sort(times.begin(), times.end());
  std::printf("%-18s %12.2f\n", name, times[times.size() / 2]);
}

// Prints a number that sums up a row's result, which ../compare.py compares with the other side's.
inline void print_checksum(const char* name, double checksum) { std::printf("# %s %.5e\n", name, checksum); }
