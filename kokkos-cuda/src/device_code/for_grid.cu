// parallel_for over a box, and over a range whose threads run several indices together.
//
// Here an axis goes by its depth, which is 0 for the one that lies innermost in memory. A block
// spans the depths 0 and 1, as do the x and y of the grid. The z of the grid counts through all the
// deeper axes together.
//
// Each thread takes `Kernel::count_at(depth)` indices at each depth, in one of two ways:
//
// - In turn. It then has RUNS consecutive ones along a single axis, so that a stencil reuses what
//   it has loaded. That axis has depth 2, or depth 1 if the box has only two.
// - Together, if JAM_STEP is not 0. `Kernel::tile` then runs them all. Those at depth 0 are a
//   block's width apart, which is JAM_STEP, so that a warp's accesses lie side by side.
//
// `Offset` is a type that holds any index of the launch with a bit to spare.

template <class Kernel>
__forceinline__ constexpr int axis_at_depth(int depth) {
  return Kernel::FIRST_IS_INNER ? depth : RANK - 1 - depth;
}

// Runs a thread's indices together. The host has made sure that a whole tile fits in the box.
template <class Kernel>
__forceinline__ void run_together(const Launch& launch, const typename Kernel::Bound& bound,
                                  const Index<RANK>& first, const Offset (&to_edge)[RANK]) {
  Index<2 * RANK> tile;
#pragma unroll
  for (int depth = 0; depth < RANK; ++depth) {
    int axis = axis_at_depth<Kernel>(depth);
    Offset count = Kernel::count_at(depth);
    Offset step = depth == 0 ? Kernel::JAM_STEP : 1;
    // The tile moves back by as many places as would pass the edge, and those are then idle.
    Offset len = launch.indices.sides[axis].len;
    bool always_fits = count == 1 || len % (count * step) == 0;
    Offset idle = always_fits ? 0 : count - rust::min(count, (to_edge[axis] - 1) / step + 1);
    tile.at[axis] = Offset(first.at[axis]) - idle * step;
    tile.at[RANK + axis] = idle;
  }
  Faults<Solo> faults{launch.reporting};
  Kernel::tile(bound, faults, tile);
  faults.report();
}

// Finds this thread's place in the tile at (x, y, z) of the grid, and runs its indices there.
template <class Kernel, class Count>
__forceinline__ void run_tile_at(const Launch& launch, const Work& work,
                                 const typename Kernel::Bound& bound, Count x, Count y, Count z) {
  Index<RANK> first;
  Offset to_edge[RANK];
#pragma unroll
  for (int depth = 0; depth < RANK; ++depth) {
    int axis = axis_at_depth<Kernel>(depth);
    Offset len = launch.indices.sides[axis].len;
    Offset count = Kernel::count_at(depth);
    Offset offset;
    if (depth == 0) {
      // The skew puts some threads before the box. Their offsets wrap around, and so are too large.
      offset = Offset(x) * blockDim.x * count + threadIdx.x - Offset(work.skew);
    } else if (depth == 1) {
      offset = (Offset(y) * blockDim.y + threadIdx.y) * count;
    } else {
      // Each deeper axis is a digit of z, in the base that is its count of tiles.
      Offset tiles = (len - 1) / count + 1;
      offset = Offset(depth == RANK - 1 ? z : z % tiles) * count;
      z /= tiles;
    }
    if (offset >= len) {
      return;
    }
    first.at[axis] = Offset(launch.indices.sides[axis].start) + offset;
    to_edge[axis] = len - offset;
  }
  constexpr int RUN_AXIS = axis_at_depth<Kernel>(RANK > 2 ? 2 : 1);
  if constexpr (Kernel::JAM_STEP > 0) {
    run_together<Kernel>(launch, bound, first, to_edge);
  } else if constexpr (IS_FUSED<Kernel>) {
    Kernel::template run_each_in_turn<RUN_AXIS>(bound, first, to_edge[RUN_AXIS]);
  } else {
    run_in_turn<Kernel, RUN_AXIS>(launch, bound, first, to_edge[RUN_AXIS]);
  }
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
      u32 y = tile_of_turn(blockIdx.y, work.tiles[1], work.runs_backwards);
      u32 z = tile_of_turn(blockIdx.z, work.tiles[2], work.runs_backwards);
      run_tile_at<Kernel>(launch, work, bound, blockIdx.x, y, z);
    }
  });
}
