// parallel_for over a box.
//
// Here an axis goes by its depth, which is 0 for the one that lies innermost in memory. A block
// spans the depths 0 and 1, as do the x and y of the grid. The z of the grid counts through all the
// deeper axes together.
//
// Each thread takes RUNS consecutive indices along one axis, so that a stencil reuses what it has
// loaded. That axis has depth 2, or depth 1 if the box has only two.

template <class Kernel>
__forceinline__ constexpr int axis_at_depth(int depth) {
  return Kernel::FIRST_IS_INNER ? depth : RANK - 1 - depth;
}

// Runs this thread's indices of a tile. The first is `offsets[depth]` into the box at each depth.
template <class Kernel>
__forceinline__ void run_tile(const Launch& launch, const typename Kernel::Bound& bound,
                              u64 (&offsets)[RANK]) {
  constexpr int RUNS = Kernel::RUNS;
  constexpr int RUN_DEPTH = RANK > 2 ? 2 : 1;
  constexpr int RUN_AXIS = axis_at_depth<Kernel>(RUN_DEPTH);

  Index<RANK> index;
#pragma unroll
  for (int depth = 0; depth < RANK; ++depth) {
    int axis = axis_at_depth<Kernel>(depth);
    if (offsets[depth] >= launch.indices.sides[axis].len) {
      return;
    }
    index.at[axis] = launch.indices.sides[axis].start + offsets[depth];
  }

  // If both ends are in the fast box, so is all between them, unless the last has wrapped around.
  Index<RANK> last = index;
  last.at[RUN_AXIS] += RUNS - 1;
  if (is_in_fast_box(launch, index) && is_in_fast_box(launch, last) &&
      last.at[RUN_AXIS] >= index.at[RUN_AXIS]) {
    typename Kernel::Staged nothing_staged;
#pragma unroll
    for (int run = 0; run < RUNS; ++run) {
      run_fast<Kernel>(launch, bound, index, nothing_staged, 0);
      ++index.at[RUN_AXIS];
    }
  } else {
    u64 to_edge = launch.indices.sides[RUN_AXIS].len - offsets[RUN_DEPTH];
#pragma unroll 1
    for (u64 remaining = rust::min(u64(RUNS), to_edge); remaining > 0; --remaining) {
      run_checked<Kernel>(launch, bound, index);
      ++index.at[RUN_AXIS];
    }
  }
}

// Finds this thread's place in the tile at (x, y, z) of the grid, and runs its indices there.
template <class Kernel>
__forceinline__ void run_tile_at(const Launch& launch, const Work& work,
                                 const typename Kernel::Bound& bound, u64 x, u64 y, u64 z) {
  // The skew puts some threads before the box. Their offsets wrap around, and so are too large.
  u64 offsets[RANK] = {
      x * blockDim.x + threadIdx.x - work.skew,
      (y * blockDim.y + threadIdx.y) * (RANK == 2 ? Kernel::RUNS : 1),
  };
  // Each deeper axis is a digit of z, in the base that is its count of tiles.
#pragma unroll
  for (int depth = 2; depth < RANK; ++depth) {
    u64 runs = depth == 2 ? Kernel::RUNS : 1;
    u64 tiles = (launch.indices.sides[axis_at_depth<Kernel>(depth)].len - 1) / runs + 1;
    u64 digit = depth == RANK - 1 ? z : z % tiles;
    offsets[depth] = digit * runs;
    z /= tiles;
  }
  run_tile<Kernel>(launch, bound, offsets);
}

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work,
                                const typename Kernel::Captures& captures) {
  Kernel::bind(launch, captures, [&](const auto& bound) {
    // A variant loops only if its grid may have fewer blocks than there are tiles.
    if constexpr (Kernel::LOOPS) {
#pragma unroll 1
      for (u64 z = blockIdx.z; z < work.tiles[2]; z += gridDim.z) {
#pragma unroll 1
        for (u64 y = blockIdx.y; y < work.tiles[1]; y += gridDim.y) {
#pragma unroll 1
          for (u64 x = blockIdx.x; x < work.tiles[0]; x += gridDim.x) {
            run_tile_at<Kernel>(launch, work, bound, x, y, z);
          }
        }
      }
    } else {
      run_tile_at<Kernel>(launch, work, bound, blockIdx.x, blockIdx.y, blockIdx.z);
    }
  });
}
