// parallel_for over a league.

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work, const typename Kernel::Captures& captures) {
  Kernel::bind(launch, captures, [&](const auto& bound) {
#pragma unroll 1
    for (u64 block = blockIdx.x; block < work.tiles; block += gridDim.x) {
      Index<RANK> index;
      if (locate(launch.indices, block * (THREADS / Team::SIZE) + threadIdx.x / Team::SIZE, index)) run_checked<Kernel>(launch, bound, index);
    }
  });
}
