// A team's scratch arrays.

// Where this thread's team has its scratch. That is in global memory if it SPILLS, and else in
// shared memory. Either way, the parts of a block's teams lie one after another.
template <bool SPILLS>
__forceinline__ u8* scratch_of_team(const Launch& launch) {
  constexpr int TEAMS = THREADS / Team::SIZE;
  u64 team_bytes = launch.scratch_offsets[SCRATCHES];
  u8* of_block =
      SPILLS ? launch.spill + u64(blockIdx.x) * TEAMS * team_bytes : shared + launch.scratch_start;
  return of_block + threadIdx.x / Team::SIZE * team_bytes;
}

// Makes `view` a row-major array that is filled with `value`, in the bytes from `offsets[0]` to
// `offsets[1]` of the team's scratch. Returns whether it fits there.
template <class T, int N>
__forceinline__ bool make_scratch(Span<T, N>& view, u8* scratch, const u64* offsets,
                                  const Index<N>& extents, const T& value) {
  view.data = (T*)(scratch + offsets[0]);
  // The host starts every array at such a multiple.
  gpu::assume_aligned<16>(view.data);
  // No view of the launch has this number, which is how a fault tells that it is scratch.
  view.number = ~0ull;
  // The two agree if the array fits. The compiler can work out only the first from constants, and
  // only the second is sure not to wrap around.
  u64 len = 1;
  u64 saturated_len = 1;
  if constexpr (N > 0) {
#pragma unroll
    for (int axis = N - 1; axis >= 0; --axis) {
      view.axes[axis] = {extents.at[axis], len};
      len *= extents.at[axis];
      saturated_len = rust::saturating_mul(saturated_len, extents.at[axis]);
    }
  }
  if (saturated_len > (offsets[1] - offsets[0]) / sizeof(T)) {
    return false;
  }

  // The first barrier waits for those who still use the array that was here before.
  Team::sync();
  for (u64 k = Team::rank(); k < len; k += Team::SIZE) {
    view.data[k] = value;
  }
  Team::sync();
  return true;
}
