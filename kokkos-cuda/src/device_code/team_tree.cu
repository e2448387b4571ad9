// How a group of threads builds the tree that `reducers.cu` describes, over any number of leaves.
//
// The group divides into units. A unit is an inner group, or if those are single threads, all the
// group's lanes in one warp. Then:
//
// 1. Each unit takes a chunk of the leaves, whose length is a power of two.
// 2. It goes through its chunk in passes, each of which gives a subtree.
// 3. Its first lane joins the passes as a binary counter carries.
// 4. The units of each warp join their chunks, and then the warps do.
//
// For example, let 128 single threads take 1100 leaves, with a WIDTH of 4. The 4 units get chunks
// of 512, and a pass has 32 * 4 leaves. Units 0 and 1 make 4 passes each. Unit 2 makes one, over
// 1024..1100, and unit 3 none. The result is (0..512 + 512..1024) + 1024..1100.
//
// A subtree exists if its first leaf does, which is when that is neither padding nor past the end.

// No loop gets through 2^MAX_HEIGHT passes.
constexpr int MAX_HEIGHT = 40;

// Joins `tree`, which is that of pass `n`, with the trees that wait for it. The chunk begins at
// position `start`, and a pass has PASS positions.
template <class R, u64 PASS, class P, class Exists>
__forceinline__ void carry(Joining joining, P& tree, P (&waiting)[MAX_HEIGHT], u64 start, u64 n,
                           u64 passes, Exists& exists) {
  // The first of the passes that `tree` covers. Each join moves it back by its lowest set bit.
  u64 first_pass = n;
  // `reducers.cu` has an example of these.
  u64 heights = n + 1 == passes ? n : n & ~(n + 1);
  while (heights != 0) {
    const P& left = waiting[rust::trailing_zeros(heights)];
    tree = exists(start + first_pass * PASS) ? R::join(joining, left, tree) : left;
    heights &= heights - 1;
    first_pass &= first_pass - 1;
  }
  if (n + 1 < passes) {
    waiting[rust::trailing_ones(n)] = tree;
  }
}

// As `group_tree`, where each lane takes WIDTH leaves of a pass. The steps share one function,
// because moving them into helpers changes how the compiler allocates registers.
template <class Inner, class Group, class R, int WIDTH, int AXES, class Value,
          class P = typename R::Partial>
__forceinline__ P tree_in_passes(Joining joining, const Leaves<AXES>& box, u64 first, u64 count,
                                 Value value) {
  // How many lanes of a unit have leaves of their own, and how many threads it has in all.
  constexpr int LANES = Inner::SIZE > 1 ? 1 : Group::LANES;
  constexpr int UNIT = Inner::SIZE * LANES;
  constexpr int UNITS = Group::SIZE / UNIT;
  constexpr u64 PASS = LANES * WIDTH;

  // Positions count from `first` here.
  auto exists = [&](u64 position) {
    Index<AXES> index;
    return position < count && (AXES == 1 || locate(box, first + position, index));
  };
  auto leaf = [&](u64 position) {
    Index<AXES> index;
    locate(box, first + position, index);
    return R::lift(joining, value(index), index);
  };

  u32 lane = threadIdx.x % LANES;
  u64 chunk =
      UNITS == 1 ? count : rust::max(PASS, rust::next_power_of_two((count - 1) / UNITS + 1));
  u64 start = Group::rank() / UNIT * chunk;
  u64 passes = start < count ? (rust::min(chunk, count - start) - 1) / PASS + 1 : 0;

  P tree{};
  P previous{};
  P first_pair{};
  P waiting[MAX_HEIGHT];
#pragma unroll 1
  for (u64 n = 0; n < passes; ++n) {
    u64 base = start + n * PASS;
    u32 pass_len = rust::min(count - base, PASS);
    auto is_there = [&](u32 offset) {
      return offset < pass_len && (AXES == 1 || exists(base + offset));
    };

    // Step 2. Each lane joins WIDTH consecutive leaves, and then the lanes join into the first.
    // Interleaving the lanes' leaves is slower, because that is bound by the L2 cache.
    P own[WIDTH] = {};
#pragma unroll
    for (u32 k = 0; k < WIDTH; ++k) {
      u32 offset = lane * WIDTH + k;
      if (is_there(offset)) {
        own[k] = leaf(base + offset);
      }
    }
#pragma unroll
    for (int half = 1; half < WIDTH; half *= 2) {
#pragma unroll
      for (int k = 0; k < WIDTH; k += 2 * half) {
        if (is_there(lane * WIDTH + k + half)) {
          own[k] = R::join(joining, own[k], own[k + half]);
        }
      }
    }
    tree = own[0];
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2) {
      P right = shuffle_down(tree, distance, Group::mask());
      if (lane % (2 * distance) == 0 && is_there((lane + distance) * WIDTH)) {
        tree = R::join(joining, tree, right);
      }
    }

    // Step 3.
    if (lane != 0) {
      continue;
    }
    if (AXES == 1 && passes <= 4) {
      // So few trees can wait in registers. An array with a variable index has to be in memory.
      if (n % 2 == 1) {
        tree = R::join(joining, previous, tree);
      }
      if (n == 1) {
        first_pair = tree;
      }
      if (n >= 2 && n + 1 == passes) {
        tree = R::join(joining, first_pair, tree);
      }
      previous = tree;
    } else {
      carry<R, PASS>(joining, tree, waiting, start, n, passes, exists);
    }
  }

// Step 4. The units of each warp join into the first.
#pragma unroll
  for (int distance = UNIT; distance < Group::LANES; distance *= 2) {
    P right = shuffle_down(tree, distance, Group::mask());
    if (threadIdx.x % (2 * distance) == 0 && exists(start + distance / UNIT * chunk)) {
      tree = R::join(joining, tree, right);
    }
  }

  // If the group is the whole block, the warps' trees meet in shared memory.
  if constexpr (Group::SIZE > WARP_SIZE && UNIT <= WARP_SIZE) {
    constexpr int UNITS_IN_WARP = WARP_SIZE / UNIT;
    Group::sync();
    if (threadIdx.x % WARP_SIZE == 0) {
      slots<P>()[threadIdx.x / WARP_SIZE] = tree;
    }
    Group::sync();
    if (threadIdx.x >= WARP_SIZE) {
      return tree;
    }
    // Lane k of warp 0 now stands for warp k.
    tree = slots<P>()[threadIdx.x % WARPS];
#pragma unroll
    for (int distance = 1; distance < WARPS; distance *= 2) {
      P right = shuffle_down(tree, distance);
      u32 right_warp = threadIdx.x + distance;
      if (threadIdx.x % (2 * distance) == 0 && right_warp < WARPS &&
          exists(right_warp * UNITS_IN_WARP * chunk)) {
        tree = R::join(joining, tree, right);
      }
    }
  }
  return tree;
}

// Gives the group's first thread the tree over `count` positions of `box`. They start at `first`,
// where a subtree that holds them all must start. `value` gives the value of an index.
template <class Inner, class Group, class R, int AXES, class Value>
__forceinline__ auto group_tree(Joining joining, const Leaves<AXES>& box, u64 first, u64 count,
                                Value value) {
  // Wide passes need fewer shuffles for each leaf, but in a short loop they leave lanes idle.
  if constexpr (Inner::SIZE == 1 && Group::LANES > 1) {
    if (count > 2 * Group::SIZE) {
      return tree_in_passes<Inner, Group, R, 4>(joining, box, first, count, value);
    }
  }
  return tree_in_passes<Inner, Group, R, 1>(joining, box, first, count, value);
}
