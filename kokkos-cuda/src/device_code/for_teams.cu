// parallel_for over a league.
//
// A tile has one index of the league for each team of a block, and the blocks take turns at the
// tiles. All the threads of a team run the body for its index. See `team.cu`.

template <class Kernel>
__forceinline__ void run_tile(const Launch& launch, const typename Kernel::Bound& bound, u64 tile) {
  constexpr int TEAMS = THREADS / Team::SIZE;
  Index<RANK> index;
  if (!locate(launch.indices, tile * TEAMS + threadIdx.x / Team::SIZE, index)) {
    return;
  }
  if constexpr (!Kernel::IS_WHOLE) {
    if (!is_in_fast_box(launch, index)) {
      run_checked<Kernel>(launch, bound, index);
      return;
    }
  }
  typename Kernel::Staged nothing_staged;
  run_fast<Kernel>(launch, bound, index, nothing_staged, 0);
}

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work,
                                const typename Kernel::Captures& captures) {
  Kernel::bind(launch, captures, [&](const auto& bound) {
    // In a loop, the compiler would fill registers with all that its passes have in common.
    if constexpr (Kernel::LOOPS) {
#pragma unroll 1
      for (u64 tile = blockIdx.x; tile < work.tiles; tile += gridDim.x) {
        run_tile<Kernel>(launch, bound, tile);
      }
    } else {
      run_tile<Kernel>(launch, bound, tile_of_turn(blockIdx.x, work.tiles, work.runs_backwards));
    }
  });
}
