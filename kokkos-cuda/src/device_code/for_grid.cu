// parallel_for over a box. A block spans the two inner axes, and each thread takes RUNS indices along the
// third, or else the second, so that a stencil reuses what it has loaded.

template <class Kernel>
__forceinline__ void run_tile(const Launch& launch, const typename Kernel::Bound& bound, u64 (&offsets)[RANK]) {
  constexpr int DEEP = RANK > 2 ? 2 : 1, RUNS = Kernel::RUNS;
  constexpr int DEEP_AXIS = Kernel::FIRST_IS_INNER ? DEEP : RANK - 1 - DEEP;
  Index<RANK> index;
#pragma unroll
  for (int level = 0; level < RANK; ++level) {
    int axis = Kernel::FIRST_IS_INNER ? level : RANK - 1 - level;
    if (offsets[level] >= launch.indices.sides[axis].len) return;
    index.at[axis] = launch.indices.sides[axis].start + offsets[level];
  }
  Index<RANK> last = index;
  last.at[DEEP_AXIS] += RUNS - 1;
  if (is_in_fast_box(launch, index) && is_in_fast_box(launch, last) && last.at[DEEP_AXIS] >= index.at[DEEP_AXIS]) {
    typename Kernel::Staged none;
#pragma unroll
    for (int run = 0; run < RUNS; ++run, ++index.at[DEEP_AXIS]) run_fast<Kernel>(launch, bound, index, none, 0);
  } else {
#pragma unroll 1
    for (u64 left = rust::min(u64(RUNS), launch.indices.sides[DEEP_AXIS].len - offsets[DEEP]); left > 0; --left, ++index.at[DEEP_AXIS])
      run_checked<Kernel>(launch, bound, index);
  }
}

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work, const typename Kernel::Captures& captures) {
  Kernel::bind(launch, captures, [&](const auto& bound) {
    auto run = [&](u64 x, u64 y, u64 z) {
      u64 offsets[RANK] = {x * blockDim.x + threadIdx.x - work.skew, (y * blockDim.y + threadIdx.y) * (RANK == 2 ? Kernel::RUNS : 1)};
#pragma unroll
      for (int level = 2; level < RANK; ++level) {
        u64 runs = level == 2 ? Kernel::RUNS : 1;
        u64 count = (launch.indices.sides[Kernel::FIRST_IS_INNER ? level : RANK - 1 - level].len - 1) / runs + 1;
        offsets[level] = (level == RANK - 1 ? z : z % count) * runs;
        z /= count;
      }
      run_tile<Kernel>(launch, bound, offsets);
    };
    if constexpr (Kernel::LOOPS) {
#pragma unroll 1
      for (u64 z = blockIdx.z; z < work.tiles[2]; z += gridDim.z)
#pragma unroll 1
        for (u64 y = blockIdx.y; y < work.tiles[1]; y += gridDim.y)
#pragma unroll 1
          for (u64 x = blockIdx.x; x < work.tiles[0]; x += gridDim.x) run(x, y, z);
    } else {
      run(blockIdx.x, blockIdx.y, blockIdx.z);
    }
  });
}
