// How the blocks of a parallel_reduce divide a range or a league. `reduce.cu` joins their trees.
//
// The positions are cut into tiles, and each block takes a power of two of consecutive ones. Its
// thread 0 joins their trees one after another. In shared memory, the partial results of the warps
// are followed by one for each height at which a tree of tiles can wait.
//
// A box whose partial results are too large for `reduce_box.cu` runs here too, padding and all.

// Runs the `count` positions of the tile that starts at `first`, and gives thread 0 their result,
// for a reducer that can pick the winner of all a thread's values at once.
template <class Kernel, class R, class P = typename R::Partial>
__forceinline__ P pick_in_tile(Joining joining, const Launch& launch,
                               const typename Kernel::Bound& bound, u64 first, int count) {
  constexpr int RUNS = Kernel::RUNS;
  constexpr int WIDTH = Kernel::WIDTH;
  constexpr int STEP = WARP_SIZE * WIDTH;
  int place = place_in_tile<RUNS, WIDTH>();
  typename Kernel::Value values[RUNS][WIDTH];
#pragma unroll
  for (int n = 0; n < RUNS * WIDTH; ++n) {
    values[n / WIDTH][n % WIDTH] = R::identity(joining).value_;
  }
  auto keep = [&](int run, int k, Index<1>, auto value) { values[run][k] = value; };
  evaluate<Kernel>(launch, bound, first + place, STEP, keep);
  P winner[1] = {R::pick(values, launch.indices.sides[0].start + first + place, STEP)};

  // Each thread that had a value now has one leaf.
  int whole_warps = count / (RUNS * STEP);
  int more_lanes = rust::min((count % (RUNS * STEP) + WIDTH - 1) / WIDTH, WARP_SIZE);
  return tile_tree<R, 1>(joining, winner, WARP_SIZE * whole_warps + more_lanes);
}

// Gives thread 0 the tree of this block's tiles. Every block but the last has `tiles` of them.
template <class Kernel, class R, class P = typename R::Partial>
__forceinline__ P block_tree(Joining joining, const Launch& launch, u64 tiles,
                             const typename Kernel::Bound& bound) {
  constexpr int RUNS = Kernel::RUNS;
  constexpr int WIDTH = Kernel::WIDTH;
  constexpr int STEP = WARP_SIZE * WIDTH;
  constexpr int TILE = THREADS * RUNS * WIDTH;
  P* waiting = (P*)shared + WARPS;
  u64 first = blockIdx.x * tiles * TILE;
  tiles = rust::min(tiles, (launch.indices.count - first - 1) / TILE + 1);
  P tree;
#pragma unroll 1
  for (u64 tile = 0; tile < tiles; ++tile) {
    int count = int(rust::min(launch.indices.count - first, u64(TILE)));
    if constexpr (PICKS<R>) {
      tree = pick_in_tile<Kernel, R>(joining, launch, bound, first, count);
    } else {
      int place = place_in_tile<RUNS, WIDTH>();
      P leaves[RUNS][WIDTH] = {};
      P runs[RUNS];
      auto keep = [&](int run, int k, Index<RANK> index, const typename Kernel::Value& value) {
        leaves[run][k] = R::lift(joining, value, index);
      };
      evaluate<Kernel>(launch, bound, first + place, STEP, keep);
#pragma unroll
      for (int run = 0; run < RUNS; ++run) {
        runs[run] = thread_tree<R>(joining, leaves[run], 1, count - place - run * STEP);
      }
      tree = tile_tree<R, WIDTH>(joining, runs, count);
    }

    if (threadIdx.x == 0) {
      // Carry as a binary counter does. `reducers.cu` has an example.
      u64 heights = tile + 1 == tiles ? tile : tile & ~(tile + 1);
      for (; heights != 0; heights &= heights - 1) {
        tree = R::join(joining, waiting[rust::trailing_zeros(heights)], tree);
      }
      if (tile + 1 < tiles) {
        waiting[rust::trailing_ones(tile)] = tree;
      }
    }
    first += TILE;
  }
  return tree;
}

#ifdef TEAM_SIZE
// Gives thread 0 the tree of this block's part of a league. A tile is one position here.
template <class Kernel, class R, class P>
__forceinline__ void league_tree(Joining joining, const Launch& launch, u64 tiles,
                                 const typename Kernel::Bound& bound, P& tree) {
  u64 first = blockIdx.x * tiles;
  u64 count = rust::min(tiles, launch.indices.count - first);
  auto run_team = [&](const Index<RANK>& index) {
    if (is_in_fast_box(launch, index)) {
      typename Kernel::Staged nothing_staged;
      return run_fast<Kernel>(launch, bound, index, nothing_staged, 0);
    }
    return run_checked<Kernel>(launch, bound, index);
  };
  tree = group_tree<Team, Threads<THREADS>, R>(joining, launch.indices, first, count, run_team);
  // A part that starts in a box's padding lies wholly there, so its tree does not exist.
  Index<RANK> index;
  if (!locate(launch.indices, first, index)) {
    tree = {};
  }
  gpu::sync_block();
}
#endif

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work,
                                const typename Kernel::Captures& captures) {
  using R = typename Kernel::Reducer;
  using P = typename R::Partial;
  Joining joining{launch.reporting, &work.reducer};
  P tree;
  Kernel::bind(launch, captures, [&](const auto& bound) {
#ifdef TEAM_SIZE
    league_tree<Kernel, R>(joining, launch, work.tiles_per_block, bound, tree);
#else
    tree = block_tree<Kernel, R>(joining, launch, work.tiles_per_block, bound);
#endif
  });
  // `bind` ends by adding private copies to their views. The block must not arrive before that.
  if constexpr (Kernel::HAS_PRIVATES) {
    gpu::sync_block();
  }
  Level<P> level{(P*)work.partials, work.arrivals, gridDim.x, blockIdx.x};
  join_blocks<Kernel, R>(joining, work, level, tree);
}
