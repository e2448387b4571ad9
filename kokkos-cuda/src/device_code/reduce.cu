// parallel_reduce, in one launch.
//
// Runs, warps, tiles, blocks and groups of blocks each cover an aligned power of two of the indices, so
// each is a subtree of the one tree that the CPU builds too. A right child beyond the end is left out.

constexpr int GROUP = 1024, GROUP_RUNS = GROUP / THREADS;

// Shared memory starts with a partial result for each warp, then one for each height of a block's tiles.

// Joins LANES subtrees of `width` leaves into lane 0. `present` leaves exist from this lane's first on.
template <class R, int LANES, class P> __forceinline__ P warp_tree(Joining joining, P tree, int width, int present) {
#pragma unroll
  for (int distance = 1; distance < LANES; distance *= 2) {
    P right = shuffle_down(tree, distance);
    if (threadIdx.x % (2 * distance) == 0 && distance * width < present) tree = R::join(joining, tree, right);
  }
  return tree;
}

// Joins N subtrees, whose first leaves are `step` apart, into the first.
template <class R, int N, class P> __forceinline__ P thread_tree(Joining joining, P (&trees)[N], int step, int present) {
#pragma unroll
  for (int distance = 1; distance < N; distance *= 2)
#pragma unroll
    for (int left = 0; left < N; left += 2 * distance)
      if ((left + distance) * step < present) trees[left] = R::join(joining, trees[left], trees[left + distance]);
  return trees[0];
}

// Where this thread's first run starts in a tile. A warp's runs lie one after another.
template <int RUNS, int WIDTH> inline int place_in_tile() { return (threadIdx.x / 32 * RUNS * 32 + threadIdx.x % 32) * WIDTH; }

// Joins a tile of `leaves` leaves into thread 0, from each thread's subtree of each of its runs.
template <class R, int WIDTH, int RUNS, class P> __forceinline__ P tile_tree(Joining joining, P (&runs)[RUNS], int leaves) {
  P* of_warp = (P*)shared;
  constexpr int STEP = 32 * WIDTH;
  int present = leaves - place_in_tile<RUNS, WIDTH>();
  P tree;
  if constexpr (R::EXACT) {
    tree = warp_tree<R, 32>(joining, thread_tree<R>(joining, runs, STEP, present), WIDTH, present);
  } else {
#pragma unroll
    for (int run = 0; run < RUNS; ++run) runs[run] = warp_tree<R, 32>(joining, runs[run], WIDTH, present - run * STEP);
    tree = thread_tree<R>(joining, runs, STEP, threadIdx.x % 32 == 0 ? present : 0);
  }
  __syncthreads();
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = tree;
  __syncthreads();
  if (threadIdx.x >= 32) return tree;
  return warp_tree<R, WARPS>(joining, of_warp[threadIdx.x % WARPS], RUNS * STEP, leaves - int(threadIdx.x) * RUNS * STEP);
}

// The tree of this block's tiles, in thread 0, which joins them as a binary counter carries.
template <class Kernel, class R, class P = typename R::Partial>
__forceinline__ P block_tree(Joining joining, const Launch& launch, u64 tiles, const typename Kernel::Bound& bound) {
  constexpr int RUNS = Kernel::RUNS, WIDTH = Kernel::WIDTH, TILE = THREADS * RUNS * WIDTH;
  P* waiting = (P*)shared + WARPS;
  u64 first = blockIdx.x * tiles * TILE;
  tiles = rust::min(tiles, (launch.indices.count - first - 1) / TILE + 1);
  P tree;
#pragma unroll 1
  for (u64 tile = 0; tile < tiles; ++tile, first += TILE) {
    int count = int(rust::min(launch.indices.count - first, u64(TILE))), place = place_in_tile<RUNS, WIDTH>();
    if constexpr (PICKS<R>) {
      typename Kernel::Value values[RUNS][WIDTH];
#pragma unroll
      for (int n = 0; n < RUNS * WIDTH; ++n) values[n / WIDTH][n % WIDTH] = R::identity(joining).value_;
      evaluate<Kernel>(launch, bound, first + place, 32 * WIDTH, [&](int run, int k, Index<1>, auto value) { values[run][k] = value; });
      P winner[1] = {R::pick(values, launch.indices.sides[0].start + first + place, 32 * WIDTH)};
      int whole_warps = count / (32 * RUNS * WIDTH), lanes = rust::min((count % (32 * RUNS * WIDTH) + WIDTH - 1) / WIDTH, 32);
      tree = tile_tree<R, 1>(joining, winner, 32 * whole_warps + lanes);
    } else {
      P leaves[RUNS][WIDTH] = {}, runs[RUNS];
      evaluate<Kernel>(launch, bound, first + place, 32 * WIDTH, [&](int run, int k, Index<RANK> index, const typename Kernel::Value& value) {
        leaves[run][k] = R::lift(joining, value, index);
      });
#pragma unroll
      for (int run = 0; run < RUNS; ++run) runs[run] = thread_tree<R>(joining, leaves[run], 1, count - place - run * 32 * WIDTH);
      tree = tile_tree<R, WIDTH>(joining, runs, count);
    }
    if (threadIdx.x == 0) {
      // The last tile joins everything that waits; another only the subtrees that it completes.
      u64 heights = tile + 1 == tiles ? tile : tile & ~(tile + 1);
      for (; heights != 0; heights &= heights - 1) tree = R::join(joining, waiting[rust::trailing_zeros(heights)], tree);
      if (tile + 1 < tiles) waiting[rust::trailing_ones(tile)] = tree;
    }
  }
  return tree;
}

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work, const typename Kernel::Captures& captures) {
  using R = typename Kernel::Reducer;
  using P = typename R::Partial;
  __shared__ bool is_last;
  Joining joining{launch.reporting, &work.reducer};
  P tree;
  Kernel::bind(launch, captures, [&](const auto& bound) {
#ifdef TEAM_SIZE
    // A tile is one position here.
    u64 first = blockIdx.x * work.tiles_per_block, count = rust::min(work.tiles_per_block, launch.indices.count - first);
    tree = group_tree<Team, Threads<THREADS>, R>(joining, launch.indices, first, count, [&](const Index<RANK>& index) {
      return run_checked<Kernel>(launch, bound, index);
    });
    if (Index<RANK> index; !locate(launch.indices, first, index)) tree = {};
    __syncthreads();
#else
    tree = block_tree<Kernel, R>(joining, launch, work.tiles_per_block, bound);
#endif
  });
  if constexpr (Kernel::HAS_PRIVATES) __syncthreads();

  // The last block of each group to arrive joins the group, and goes on a level higher.
  P* level = (P*)work.partials;
  u32* arrivals = work.arrivals;
#pragma unroll 1
  for (u32 count = gridDim.x, position = blockIdx.x; count > 1;) {
    u32 group = position / GROUP, members = rust::min(count - group * GROUP, u32(GROUP));
    if (threadIdx.x == 0) {
      level[position] = tree;
      __threadfence();
      is_last = atomicInc(arrivals + group, members - 1) == members - 1;
    }
    __syncthreads();
    if (!is_last) return;
    __threadfence();
    P runs[GROUP_RUNS] = {};
#pragma unroll
    for (int run = 0; run < GROUP_RUNS; ++run) {
      u32 member = place_in_tile<GROUP_RUNS, 1>() + run * 32;
      if (member < members) runs[run] = level[group * GROUP + member];
    }
    tree = tile_tree<R, 1>(joining, runs, members);
    count = (count + GROUP - 1) / GROUP;
    position = group, level += count * GROUP, arrivals += count;
  }

  if (threadIdx.x != 0) return;
  // The host takes the mailbox as word that the kernel's writes are done.
  if (Kernel::WRITES && work.sink.mailbox) __threadfence_system();
  if constexpr (RANK > 1) deliver<typename R::Inner>(work.sink, tree._0);
  else deliver<R>(work.sink, tree);
}
