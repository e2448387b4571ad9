// parallel_scan, in one pass. `warp.cu` defines the prefixes, and the sweeps that find them.
//
// Each block takes one tile, laid out among its threads as in `reduce.cu`, and does this:
//
// 1. It runs the kernel, and keeps the values in registers.
// 2. It sweeps up: within each run, over a warp's lanes, over a warp's runs, and over the warps.
// 3. It looks back at the trees of earlier tiles, to find the prefixes at the ends of its own.
// 4. It sweeps down through the same steps in reverse, and stores the prefixes.

// The look-back.
//
// The prefix before tile t is the join of one tree for each set bit of t. To find those, blocks
// publish trees in levels. Level 0 has the tree of each tile. The block that completes 32 trees of
// one level publishes their tree a level higher. So the digits of t in base 32 tell how many trees
// it needs from each level, and a warp reads those at once, one in each lane.
//
// For example, tile 70 has the digits 2 and 6, and the bits 64 + 4 + 2. From level 0 it reads the
// six tiles 64..70, and a sweep gives tree(64..68) and tree(68..70). From level 1 it reads
// tree(0..32) and tree(32..64), and a sweep gives tree(0..64). The prefix before it is then
//
//     (tree(0..64) + tree(64..68)) + tree(68..70).
//
// A block reads only trees, never another's prefix. So its joins do not depend on timing, and no
// chain of waiting blocks is longer than the number of levels. Blocks start in order, so those that
// it waits for are running or done.

// Publishes the tree `own` of this block's tile, and gives the tile's ends. Warp 0 calls it.
template <class R, class P>
__forceinline__ Ends<P> look_back(Joining joining, Published<P>* level, P own, const P& identity) {
  // The host sizes the levels by this too.
  constexpr u32 DIGIT_BITS = 5;
  constexpr u32 BASE = 1 << DIGIT_BITS;
  static_assert(BASE == WARP_SIZE);

  u32 tile = blockIdx.x;
  u32 lane = threadIdx.x;
  u32 lowest_zero = rust::trailing_ones(tile);
  P of_bit = identity;
  // This level's digit starts at bit `shift` of `tile`, and its tree at `position` holds the tile.
  u32 shift = 0;
  u32 position = tile;
#pragma unroll 1
  while (true) {
    u32 digit = position % BASE;
    // The bit of the digit that this lane stands for. It is out of range for all but five lanes.
    u32 bit = lane - shift;
    // If all the lower bits are ones, this tile is the last of that tree, and `own` is that tree.
    bool completes = shift <= lowest_zero;
    if (completes && lane == 0) {
      level[position].write(own);
    }

    auto own_or_identity = [&]() -> const P& { return lane == digit ? own : identity; };
    P tree = lane < digit ? level[position - digit + lane].wait() : own_or_identity();
    tree = sweep_up<R, BASE>(joining, tree);

    // The tree of a bit ends where the digit does with its lower bits cleared. The remainder only
    // keeps the shifts defined in the lanes that stand for no bit.
    u32 end = (digit >> (bit % 8)) << (bit % 8);
    P wanted = shuffle(tree, end - 1);
    P closing = shuffle(tree, digit);
    if (bit < DIGIT_BITS) {
      of_bit = wanted;
    }
    if (completes) {
      own = closing;
    }

    // Stop if there is nothing to read or to publish at the next level.
    if (position < BASE && shift + DIGIT_BITS > lowest_zero) {
      break;
    }
    level += (u64(gridDim.x) >> shift) + 1;
    shift += DIGIT_BITS;
    position /= BASE;
  }

  // Lane b now has the tree of bit b in `of_bit`, and `own` is the largest tree that ends with this
  // tile. Join the trees of the set bits, from the highest down.
  Ends<P> ends{identity, own, false};
  u32 bits = tile;
  while (bits != 0) {
    u32 bit = rust::ilog2(bits);
    P tree = shuffle(of_bit, bit);
    ends.before = ends.has_before ? R::join(joining, ends.before, tree) : tree;
    ends.has_before = true;
    bits ^= 1u << bit;
    // `own` covers the trailing ones, so it follows the last of the bits above them. After tile
    // 71, for example, the prefix is tree(0..64) + tree(64..72).
    if (bit > lowest_zero && (bits >> lowest_zero) == 0) {
      ends.after = R::join(joining, ends.before, own);
    }
  }
  return ends;
}

// As `sweep_up`, for N trees of one thread.
template <class R, int N, class P>
__forceinline__ void sweep_own_up(Joining joining, P (&trees)[N]) {
#pragma unroll
  for (int half = 1; half < N; half *= 2) {
#pragma unroll
    for (int k = 2 * half - 1; k < N; k += 2 * half) {
      trees[k] = R::join(joining, trees[k - half], trees[k]);
    }
  }
}

// As `sweep_down`, for what `sweep_own_up` left. It turns each tree into the prefix after it.
template <class R, int N, class P>
__forceinline__ void sweep_own_down(Joining joining, P (&trees)[N], const Ends<P>& ends) {
  trees[N - 1] = ends.after;
#pragma unroll
  for (int half = N / 2; half >= 1; half /= 2) {
    if (ends.has_before) {
      trees[half - 1] = R::join(joining, ends.before, trees[half - 1]);
    }
#pragma unroll
    for (int k = 3 * half - 1; k < N; k += 2 * half) {
      trees[k] = R::join(joining, trees[k - half], trees[k]);
    }
  }
}

// Stores the prefixes of the run at position `first`. The launch's last run delivers the total too.
template <class R, int WIDTH, class P>
__forceinline__ void store_run(const Launch& launch, const Work& work, u64 first, const P& before,
                               P (&inclusive)[WIDTH]) {
  if (first >= launch.indices.count) {
    return;
  }
  u64 index = launch.indices.sides[0].start + first;
  u64 remaining = launch.indices.count - first;
  Pack<P, WIDTH> run;
#pragma unroll
  for (int k = 0; k < WIDTH; ++k) {
    const P& exclusive = k > 0 ? inclusive[k - 1] : before;
    run.at[k] = work.is_inclusive ? inclusive[k] : exclusive;
  }

  // One wide store does for a run that is not the last, if its place is contiguous and aligned.
  P* to = (P*)work.prefixes[0].data + index;
  if (TARGETS == 1 && remaining > WIDTH && work.prefixes[0].stride == 1 &&
      u64(to) % alignof(Pack<P, WIDTH>) == 0) {
    *(Pack<P, WIDTH>*)to = run;
    return;
  }
#pragma unroll
  for (int k = 0; k < WIDTH; ++k) {
    const ResultAddress* targets = work.prefixes;
    if (k < remaining) {
      R::store(run.at[k], targets, index + k);
    }
    if (k + 1 == remaining) {
      deliver<R>(work.sink, inclusive[k]);
    }
  }
}

// A block loads nothing while it waits for its prefix, so it first asks the cache for a later tile.
template <class Kernel>
__forceinline__ void prefetch_later_tile(const Launch& launch, const Work& work,
                                         const typename Kernel::Bound& bound) {
  u64 tile = u64(blockIdx.x) + work.tiles_ahead;
  u64 position = (tile * THREADS + threadIdx.x) * Kernel::RUNS * Kernel::WIDTH;
  Index<1> index{{launch.indices.sides[0].start + position}};
  if (Kernel::RUNS > 2 && is_in_fast_box(launch, index)) {
    Kernel::prefetch(bound, index.at[0]);
  }
}

// Sweeps up a warp's leaves `own` in place. Then `of_run` has what a sweep leaves of the trees of
// the warp's runs, where such a run is that of all lanes together. Its last is the warp's tree.
template <class R, int RUNS, int WIDTH, class P>
__forceinline__ void sweep_warp_up(Joining joining, P (&own)[RUNS][WIDTH], P (&of_run)[RUNS]) {
#pragma unroll
  for (int run = 0; run < RUNS; ++run) {
    sweep_own_up<R>(joining, own[run]);
    own[run][WIDTH - 1] = sweep_up<R, WARP_SIZE>(joining, own[run][WIDTH - 1]);
    of_run[run] = shuffle(own[run][WIDTH - 1], WARP_SIZE - 1);
  }
  sweep_own_up<R>(joining, of_run);
}

// From the tree of each warp, finds the ends of each warp. Warp 0 calls it.
template <class R, class P>
__forceinline__ void find_ends_of_warps(Joining joining, const Work& work, const P& identity,
                                        const P* of_warp, Ends<P>* ends_of_warp) {
  P tree = sweep_up<R, WARPS>(joining, of_warp[threadIdx.x % WARPS]);
  Ends<P> ends =
      look_back<R>(joining, (Published<P>*)work.trees, shuffle(tree, WARPS - 1), identity);
  ends = sweep_down<R, WARPS>(joining, tree, ends);
  if (threadIdx.x < WARPS) {
    ends_of_warp[threadIdx.x] = ends;
  }
}

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work,
                                const typename Kernel::Captures& captures) {
  using R = typename Kernel::Reducer;
  using P = typename R::Partial;
  constexpr int RUNS = Kernel::RUNS;
  constexpr int WIDTH = Kernel::WIDTH;
  constexpr int STEP = WARP_SIZE * WIDTH;
  __shared__ P of_warp[WARPS];
  __shared__ Ends<P> ends_of_warp[WARPS];
  Joining joining{launch.reporting, &work.reducer};
  u32 warp = threadIdx.x / WARP_SIZE;
  u64 first = (u64(blockIdx.x) * WARPS + warp) * RUNS * STEP + threadIdx.x % WARP_SIZE * WIDTH;

  // Run the kernel. Positions beyond the end keep the identity.
  P identity = R::identity(joining);
  P own[RUNS][WIDTH];
  P of_run[RUNS];
#pragma unroll
  for (int n = 0; n < RUNS * WIDTH; ++n) {
    own[n / WIDTH][n % WIDTH] = identity;
  }
  Kernel::bind(launch, captures, [&](const auto& bound) {
    auto keep = [&](int run, int k, Index<1> index, const auto& value) {
      own[run][k] = R::lift(joining, value, index);
    };
    evaluate<Kernel>(launch, bound, first, STEP, keep);
    prefetch_later_tile<Kernel>(launch, work, bound);
  });

  // Sweep up, and look back.
  sweep_warp_up<R>(joining, own, of_run);
  if (threadIdx.x % WARP_SIZE == 0) {
    of_warp[warp] = of_run[RUNS - 1];
  }
  gpu::sync_block();
  if (warp == 0) {
    find_ends_of_warps<R>(joining, work, identity, of_warp, ends_of_warp);
  }
  gpu::sync_block();

  // Sweep down. Each of the warp's runs starts with the prefix that the one before ended with.
  Ends<P> ends = ends_of_warp[warp];
  sweep_own_down<R>(joining, of_run, ends);
#pragma unroll
  for (int run = 0; run < RUNS; ++run) {
    ends.after = of_run[run];
    Ends<P> of_lane = sweep_down<R, WARP_SIZE>(joining, own[run][WIDTH - 1], ends);
    sweep_own_down<R>(joining, own[run], of_lane);
    store_run<R>(launch, work, first + run * STEP, of_lane.before, own[run]);
    ends.before = ends.after;
    ends.has_before = true;
  }
}
