// parallel_for over a league.
//
// A tile has one index of the league for each team of a block, and the blocks take turns at the
// tiles. All the threads of a team run the body for its index. See `team.cu`.

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work,
                                const typename Kernel::Captures& captures) {
  constexpr int TEAMS = THREADS / Team::SIZE;
  Kernel::bind(launch, captures, [&](const auto& bound) {
#pragma unroll 1
    for (u64 tile = blockIdx.x; tile < work.tiles; tile += gridDim.x) {
      u64 position = tile * TEAMS + threadIdx.x / Team::SIZE;
      Index<RANK> index;
      if (!locate(launch.indices, position, index)) {
        continue;
      }
      if (is_in_fast_box(launch, index)) {
        typename Kernel::Staged nothing_staged;
        run_fast<Kernel>(launch, bound, index, nothing_staged, 0);
      } else {
        run_checked<Kernel>(launch, bound, index);
      }
    }
  });
}
