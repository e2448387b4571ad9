// parallel_reduce, in one launch.
//
// This builds the tree that `reducers.cu` describes, in steps that each cover an aligned power of
// two of the indices, and so give a subtree:
//
// 1. A thread joins each of its runs.
// 2. A warp joins its threads' runs, with shuffles.
// 3. A block joins its warps' trees through shared memory, which gives the tree of a tile.
// 4. The block joins its tiles, as `reduce_range.cu` says. `reduce_box.cu` has other steps for a
// box.
// 5. The last block of a group to finish joins that group's trees. This repeats until one is left.
//
// Shared memory starts with a partial result for each warp (step 3).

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
    // Only the lanes that hold a left child need to join. An exact reducer is one of the library's,
    // which cannot fail, so all lanes may join and spare the branch.
    bool joins = (R::EXACT && !IS_BULKY<P>) || threadIdx.x % (2 * distance) == 0;
    if (joins && distance * width < present) {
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
  } else if constexpr (!IS_BULKY<P>) {
    // A run's neighbours are in other lanes, so the lanes join first. Lane k then has run k.
    int in_warp = present + int(threadIdx.x % WARP_SIZE) * WIDTH;
    auto exists = [&](int run, int lane) { return run * STEP + lane * WIDTH < in_warp; };
    tree = join_each_run<R, WARP_SIZE>(joining, runs, exists);
    int run_start = threadIdx.x % WARP_SIZE * STEP;
    tree = warp_tree<R, RUNS>(joining, tree, STEP, rust::min(in_warp, RUNS * STEP) - run_start);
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

// Hands over the tree of the whole launch. One thread calls it.
template <class Kernel, class R, class P>
__forceinline__ void deliver_total(const Work& work, const P& tree) {
  // The host takes the mailbox as word that the kernel's writes are done, so they must be first.
  if (Kernel::WRITES && work.sink.mailbox) {
    gpu::fence_system();
  }
  // The flag of a padded tree is no part of the result.
  if constexpr (IS_PADDED<R>) {
    deliver<typename R::Inner>(work.sink, tree._0);
  } else {
    deliver<R>(work.sink, tree);
  }
}

// Counts this block in `arrivals`, and tells whether it is the last of `blocks` to do so. That one
// then sees what thread 0 of each has stored or has seen. The whole block calls this.
__forceinline__ bool arrives_last(u32* arrivals, u32 blocks) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    // This fence and the one below make sure that a block that sees the arrival sees the stores.
    gpu::fence_device();
    // The last arrival wraps the counter around to zero, ready for the next launch.
    is_last = atomicInc(arrivals, blocks - 1) == blocks - 1;
  }
  gpu::sync_block();
  if (!is_last) {
    return false;
  }
  gpu::fence_device();
  return true;
}

// One level of the tree over the blocks, as one of them sees it.
template <class P>
struct Level {
  // Room for the trees, in whole groups, and then for those of the levels above.
  P* trees;
  // A counter for each group, and then those of the levels above.
  u32* arrivals;
  u32 count;
  u32 position;
};

// Joins the `tree` that thread 0 has with those of the other blocks, of which there are so few that
// the last block has a thread for each. Those wait for the trees to be published, which takes half
// as many trips to memory as counting arrivals does. Only one block waits, so all others can run.
template <class Kernel, class R, class P>
__forceinline__ void join_few_blocks(Joining joining, const Work& work, Level<P> level, P& tree) {
  if (level.count > 1) {
    auto* published = (Published<P>*)work.published;
    if (threadIdx.x == 0) {
      // The host takes the total as word that the writes of all blocks are done.
      if (Kernel::WRITES && work.sink.mailbox) {
        gpu::fence_device();
      }
      published[level.position].write(tree);
    }
    if (level.position + 1 < level.count) {
      return;
    }
    P leaves[1] = {};
    if (threadIdx.x < level.count) {
      leaves[0] = published[threadIdx.x].template wait<Kernel::WRITES>();
      published[threadIdx.x].clear();
    }
    tree = tile_tree<R, 1>(joining, leaves, level.count);
  }
  if (threadIdx.x == 0) {
    deliver_total<Kernel, R>(work, tree);
  }
}

// The same for any number of blocks.
//
// No block waits for another. Each stores its tree, and counts itself in its group's counter of
// arrivals. The one that completes the count joins the group, and goes on to the next level with
// the group's number as its position. The others are done.
//
// For example, 2500 blocks make groups of 1024, 1024 and 452. The last to arrive of each goes on,
// and those three make one group. The last of them has the total. Which blocks these are varies
// from run to run, but the tree does not.
template <class Kernel, class R, class P>
__forceinline__ void join_many_blocks(Joining joining, const Work& work, Level<P> level, P& tree) {
#pragma unroll 1
  while (level.count > 1) {
    u32 group = level.position / GROUP;
    u32 members = rust::min(level.count - group * GROUP, u32(GROUP));
    if (threadIdx.x == 0) {
      level.trees[level.position] = tree;
    }
    if (!arrives_last(level.arrivals + group, members)) {
      return;
    }

    // The trees of the group are the leaves of one more tile.
    P runs[GROUP_RUNS] = {};
#pragma unroll
    for (int run = 0; run < GROUP_RUNS; ++run) {
      u32 member = place_in_tile<GROUP_RUNS, 1>() + run * WARP_SIZE;
      if (member < members) {
        runs[run] = level.trees[group * GROUP + member];
      }
    }
    tree = tile_tree<R, 1>(joining, runs, members);

    u32 groups = (level.count + GROUP - 1) / GROUP;
    level = {level.trees + groups * GROUP, level.arrivals + groups, groups, group};
  }

  if (threadIdx.x == 0) {
    deliver_total<Kernel, R>(work, tree);
  }
}

template <class Kernel, class R, class P>
__forceinline__ void join_blocks(Joining joining, const Work& work, Level<P> level, P& tree) {
  if constexpr (Kernel::HAS_FEW_BLOCKS) {
    join_few_blocks<Kernel, R>(joining, work, level, tree);
  } else {
    join_many_blocks<Kernel, R>(joining, work, level, tree);
  }
}
