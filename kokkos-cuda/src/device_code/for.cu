// parallel_for over a range.
//
// The range is cut into tiles, at which the blocks take turns. A tile has RUNS runs of WIDTH
// indices for each thread. Neighbouring threads take neighbouring runs, so that a warp's accesses
// lie side by side. With 256 threads, WIDTH 2 and RUNS 2, thread 1 takes the positions 2, 3, 514
// and 515 of its tile.

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work,
                                const typename Kernel::Captures& captures) {
  u32 step = blockDim.x * Kernel::WIDTH;
  auto ignore_value = [](int, int, Index<1>, Unit) {};
  Kernel::bind(launch, captures, [&](const auto& bound) {
    auto run_tile = [&](u64 turn) {
      u64 tile = tile_of_turn(turn, work.tiles, work.runs_backwards);
      u64 first = tile * step * Kernel::RUNS + threadIdx.x * Kernel::WIDTH;
      evaluate<Kernel>(launch, bound, first, step, ignore_value);
    };
    // In a loop, the compiler would fill registers with all that its passes have in common.
    if constexpr (Kernel::LOOPS) {
#pragma unroll 1
      for (u64 turn = blockIdx.x; turn < work.tiles; turn += gridDim.x) {
        run_tile(turn);
      }
    } else {
      run_tile(blockIdx.x);
    }
  });
}
