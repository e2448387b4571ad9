// parallel_for over a range.

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work, const typename Kernel::Captures& captures) {
  u32 step = blockDim.x * Kernel::WIDTH;
  Kernel::bind(launch, captures, [&](const auto& bound) {
#pragma unroll 1
    for (u64 tile = blockIdx.x; tile < work.tiles; tile += gridDim.x)
      evaluate<Kernel>(launch, bound, tile * step * Kernel::RUNS + threadIdx.x * Kernel::WIDTH, step, [](int, int, Index<1>, Unit) {});
  });
}
