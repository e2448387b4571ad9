// What the three applications share.
#pragma once
#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "../timing.hpp"

using Exec = Kokkos::DefaultExecutionSpace;

// A GPU's default layout has the first index contiguous, and a CPU's the last.
constexpr bool ON_GPU = std::is_same_v<Exec::array_layout, Kokkos::LayoutLeft>;
