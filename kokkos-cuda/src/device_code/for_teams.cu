// parallel_for over a league.

struct Pattern {
  u64 blocks;
};

template <class Kernel>
__forceinline__ void run_pattern(const Launch& launch, const Pattern& pattern, const typename Kernel::Captures& captures) {
  Kernel::bind(launch, captures, [&](const auto& bound) {
#pragma unroll 1
    for (u64 block = blockIdx.x; block < pattern.blocks; block += gridDim.x) {
      Index<RANK> index;
      if (launch.box.locate(block * (THREADS / Team::SIZE) + threadIdx.x / Team::SIZE, index)) Kernel::checked(bound, launch.reporting, index);
    }
  });
}
