// parallel_reduce, in one launch.
//
// This builds the tree that `reducers.cu` describes, in steps that each cover an aligned power of
// two of the indices, and so give a subtree:
//
// 1. A thread joins each of its runs.
// 2. A warp joins its threads' runs, with shuffles.
// 3. A block joins its warps' trees through shared memory, which gives the tree of a tile.
// 4. Thread 0 joins the block's tiles, one after another.
// 5. The last block of a group to finish joins that group's trees. This repeats until one is left.
//
// Shared memory starts with a partial result for each warp (step 3), followed by one for each
// height at which a tree of tiles can wait (step 4).

// How many blocks make a group, and how many of their trees each thread takes to join them.
constexpr int GROUP = 1024;
constexpr int GROUP_RUNS = GROUP / THREADS;

// Joins LANES subtrees of `width` leaves into lane 0. `present` tells how many leaves exist from
// this lane's first on, and so whether a right child does.
template <class R, int LANES, class P>
__forceinline__ P warp_tree(Joining joining, P tree, int width, int present) {
#pragma unroll
  for (int distance = 1; distance < LANES; distance *= 2) {
    P right = shuffle_down(tree, distance);
    if (threadIdx.x % (2 * distance) == 0 && distance * width < present) {
      tree = R::join(joining, tree, right);
    }
  }
  return tree;
}

// Joins N subtrees of one thread, whose first leaves are `step` apart. It overwrites `trees`.
template <class R, int N, class P>
__forceinline__ P thread_tree(Joining joining, P (&trees)[N], int step, int present) {
#pragma unroll
  for (int distance = 1; distance < N; distance *= 2) {
#pragma unroll
    for (int left = 0; left < N; left += 2 * distance) {
      if ((left + distance) * step < present) {
        trees[left] = R::join(joining, trees[left], trees[left + distance]);
      }
    }
  }
  return trees[0];
}

// Where this thread's first run starts in a tile. A warp takes consecutive leaves, and its lanes
// take turns at the runs of those. With WIDTH 4 and RUNS 2, warp 0 has the leaves 0..256, and its
// lane 1 has 4..8 and 132..136.
template <int RUNS, int WIDTH>
inline int place_in_tile() {
  return (threadIdx.x / WARP_SIZE * RUNS * WARP_SIZE + threadIdx.x % WARP_SIZE) * WIDTH;
}

// Joins a tile of `leaves` leaves into thread 0. Each thread brings the trees of its runs.
template <class R, int WIDTH, int RUNS, class P>
__forceinline__ P tile_tree(Joining joining, P (&runs)[RUNS], int leaves) {
  constexpr int STEP = WARP_SIZE * WIDTH;
  P* of_warp = (P*)shared;
  int present = leaves - place_in_tile<RUNS, WIDTH>();
  P tree;
  if constexpr (R::EXACT) {
    // Any order will do, and joining a thread's own runs first takes the fewest shuffles.
    tree = warp_tree<R, WARP_SIZE>(joining, thread_tree<R>(joining, runs, STEP, present), WIDTH,
                                   present);
  } else {
    // A run's neighbours are in other lanes, so the lanes join first. Only lane 0 goes on.
#pragma unroll
    for (int run = 0; run < RUNS; ++run) {
      runs[run] = warp_tree<R, WARP_SIZE>(joining, runs[run], WIDTH, present - run * STEP);
    }
    tree = thread_tree<R>(joining, runs, STEP, threadIdx.x % WARP_SIZE == 0 ? present : 0);
  }

  // The first barrier waits for warp 0 to have read the trees of the tile before.
  gpu::sync_block();
  if (threadIdx.x % WARP_SIZE == 0) {
    of_warp[threadIdx.x / WARP_SIZE] = tree;
  }
  gpu::sync_block();
  if (threadIdx.x >= WARP_SIZE) {
    return tree;
  }
  // Lane k of warp 0 now stands for warp k.
  return warp_tree<R, WARPS>(joining, of_warp[threadIdx.x % WARPS], RUNS * STEP,
                             leaves - int(threadIdx.x) * RUNS * STEP);
}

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

// Hands over the tree of the whole launch. One thread calls it.
template <class Kernel, class R, class P>
__forceinline__ void deliver_total(const Work& work, const P& tree) {
  // The host takes the mailbox as word that the kernel's writes are done, so they must be first.
  if (Kernel::WRITES && work.sink.mailbox) {
    gpu::fence_system();
  }
  // The reducer of a box is `Padded`, whose flag is no part of the result.
  if constexpr (RANK > 1) {
    deliver<typename R::Inner>(work.sink, tree._0);
  } else {
    deliver<R>(work.sink, tree);
  }
}

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work,
                                const typename Kernel::Captures& captures) {
  using R = typename Kernel::Reducer;
  using P = typename R::Partial;
  __shared__ bool is_last;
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

  // No block waits for another. Each stores its tree, and counts itself in its group's counter of
  // arrivals. The one that completes the count joins the group, and goes on to the next level with
  // the group's number as its position. The others are done.
  //
  // For example, 2500 blocks make groups of 1024, 1024 and 452. The last to arrive of each goes on,
  // and those three make one group. The last of them has the total. Which blocks these are varies
  // from run to run, but the tree does not.
  P* level = (P*)work.partials;
  u32* arrivals = work.arrivals;
  u32 count = gridDim.x;
  u32 position = blockIdx.x;
#pragma unroll 1
  while (count > 1) {
    u32 group = position / GROUP;
    u32 members = rust::min(count - group * GROUP, u32(GROUP));
    if (threadIdx.x == 0) {
      level[position] = tree;
      // This fence and the one below make sure that a block that sees the arrival sees the tree.
      gpu::fence_device();
      // The last arrival wraps the counter around to zero, ready for the next launch.
      is_last = atomicInc(arrivals + group, members - 1) == members - 1;
    }
    gpu::sync_block();
    if (!is_last) {
      return;
    }
    gpu::fence_device();

    // The trees of the group are the leaves of one more tile.
    P runs[GROUP_RUNS] = {};
#pragma unroll
    for (int run = 0; run < GROUP_RUNS; ++run) {
      u32 member = place_in_tile<GROUP_RUNS, 1>() + run * WARP_SIZE;
      if (member < members) {
        runs[run] = level[group * GROUP + member];
      }
    }
    tree = tile_tree<R, 1>(joining, runs, members);

    // This level has room for whole groups, and the next has a tree for each.
    count = (count + GROUP - 1) / GROUP;
    position = group;
    level += count * GROUP;
    arrivals += count;
  }

  if (threadIdx.x == 0) {
    deliver_total<Kernel, R>(work, tree);
  }
}
