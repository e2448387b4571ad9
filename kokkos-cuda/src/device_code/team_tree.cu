// How a group of threads builds the tree that `reducers.cu` describes, over any number of leaves.
//
// The group divides into units. A unit is an inner group, or if those are single threads, all the
// group's lanes in one warp. Then:
//
// 1. Each unit takes a chunk of the leaves, whose length is a power of two.
// 2. It goes through its chunk in passes, each of which gives a subtree.
// 3. Its first lane joins four passes at a time in registers, which gives a stretch. It joins the
//    stretches as a binary counter carries, in an array that has to be in memory.
// 4. The units of each warp join their chunks, and then the warps do.
//
// For example, let 128 single threads take 1100 leaves, with a WIDTH of 4. The 4 units get chunks
// of 512, and a pass has 32 * 4 leaves. Units 0 and 1 make 4 passes each. Unit 2 makes one, over
// 1024..1100, and unit 3 none. The result is (0..512 + 512..1024) + 1024..1100.
//
// A subtree exists if its first leaf does, which is when that is neither padding nor past the end.

// Joins `tree`, which is that of stretch `n`, with the trees that wait for it. The chunk begins at
// position `start`, and a stretch has STRETCH positions.
template <class R, u64 STRETCH, class P, class Exists>
__forceinline__ void carry(Joining joining, P& tree, P (&waiting)[MAX_HEIGHT], u64 start, u64 n,
                           u64 stretches, Exists& exists) {
  // The first of the stretches that `tree` covers. Each join moves it back by its lowest set bit.
  u64 first = n;
  // `reducers.cu` has an example of these.
  u64 heights = n + 1 == stretches ? n : n & ~(n + 1);
  while (heights != 0) {
    const P& left = waiting[rust::trailing_zeros(heights)];
    tree = exists(start + first * STRETCH) ? R::join(joining, left, tree) : left;
    heights &= heights - 1;
    first &= first - 1;
  }
  if (n + 1 < stretches) {
    waiting[rust::trailing_ones(n)] = tree;
  }
}

// Step 2. Gives the first of LANES lanes the tree of a pass, in which each has WIDTH leaves.
// `leaf(offset)` gives one, and `is_there(offset)` tells whether it exists.
template <class R, int LANES, int WIDTH, class Leaf, class IsThere, class P = typename R::Partial>
__forceinline__ P pass_tree(Joining joining, LaneMask mask, Leaf leaf, IsThere is_there) {
  // If the lanes take turns at the leaves, their loads lie side by side, but they need more
  // shuffles. That pays only for a whole warp.
  constexpr bool INTERLEAVES = LANES == WARP_SIZE && WIDTH > 1;
  u32 lane = threadIdx.x % LANES;
  P own[WIDTH];
#pragma unroll
  for (u32 k = 0; k < WIDTH; ++k) {
    own[k] = leaf(INTERLEAVES ? k * LANES + lane : lane * WIDTH + k);
  }

  P tree;
  if constexpr (INTERLEAVES) {
    auto exists = [&](u32 run, u32 in_lane) { return is_there(run * LANES + in_lane); };
    tree = join_each_run<R, LANES>(joining, own, exists, mask);
  } else {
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
  }

  // Each of the first TREES lanes now has a subtree.
  constexpr int TREES = INTERLEAVES ? WIDTH : LANES;
  constexpr int LEAVES = LANES * WIDTH / TREES;
#pragma unroll
  for (int distance = 1; distance < TREES; distance *= 2) {
    P right = shuffle_down(tree, distance, mask);
    if (lane % (2 * distance) == 0 && lane < TREES && is_there((lane + distance) * LEAVES)) {
      tree = R::join(joining, tree, right);
    }
  }
  return tree;
}

// As `group_tree`, where each lane takes WIDTH leaves of a pass.
template <class Inner, class Group, class R, bool IS_FORMULA, int WIDTH, int AXES, class Value,
          class P = typename R::Partial>
__forceinline__ P tree_in_passes(Joining joining, const Leaves<AXES>& box, u64 first, u64 count,
                                 Value value) {
  // How many lanes of a unit have leaves of their own, and how many threads it has in all.
  constexpr int LANES = Inner::SIZE > 1 ? 1 : Group::LANES;
  constexpr int UNIT = Inner::SIZE * LANES;
  constexpr int UNITS = Group::SIZE / UNIT;
  constexpr u32 PASS = LANES * WIDTH;
  constexpr u32 STRETCH = 4 * PASS;

  // Positions count from `first` here.
  auto is_index = [&](u64 position) {
    Index<AXES> index;
    return AXES == 1 || locate(box, first + position, index);
  };
  auto exists = [&](u64 position) { return position < count && is_index(position); };
  auto index_at = [&](u64 position) {
    Index<AXES> index;
    locate(box, first + position, index);
    return index;
  };

  // The tree of the `len` positions from `base` on.
  auto run_pass = [&](u64 base, u32 len) {
    auto is_there = [&](u32 offset) { return offset < len && is_index(base + offset); };
    auto leaf = [&](u32 offset) {
      if constexpr (IS_FORMULA && AXES == 1) {
        // Repeating the last index does no harm, and leaves no branch between the leaves' loads.
        Index<AXES> index = index_at(base + rust::min(offset, len - 1));
        return R::lift(joining, value(index), index);
      } else {
        Index<AXES> index = index_at(base + offset);
        return is_there(offset) ? R::lift(joining, value(index), index) : P{};
      }
    };
    return pass_tree<R, LANES, WIDTH>(joining, Group::mask(), leaf, is_there);
  };

  bool is_first_lane = threadIdx.x % LANES == 0;
  u64 chunk =
      UNITS == 1 ? count : rust::max(u64(PASS), rust::next_power_of_two((count - 1) / UNITS + 1));
  u64 start = Group::rank() / UNIT * chunk;
  u64 own_count = UNITS == 1 ? count : rust::min(chunk, count - rust::min(start, count));
  u64 stretches = own_count / STRETCH + (own_count % STRETCH != 0);

  P tree{};
  P waiting[MAX_HEIGHT];
#pragma unroll 1
  for (u64 n = 0; n < stretches; ++n) {
    u64 base = start + n * STRETCH;
    u32 len = rust::min(own_count - n * STRETCH, u64(STRETCH));
    P previous{};
    P first_pair{};
#pragma unroll 1
    for (u32 done = 0; done < len; done += PASS) {
      // A whole pass needs no tests. It gets its own code only where no lanes would wait for that.
      if (IS_FORMULA && LANES == WARP_SIZE && len - done >= PASS) {
        tree = run_pass(base + done, PASS);
      } else {
        tree = run_pass(base + done, rust::min(len - done, PASS));
      }

      // Step 3.
      if (is_first_lane && done / PASS % 2 == 1) {
        tree = is_index(base + done) ? R::join(joining, previous, tree) : previous;
      }
      if (done == PASS) {
        first_pair = tree;
      }
      previous = tree;
    }
    if (is_first_lane && len > 2 * PASS) {
      tree = is_index(base + 2 * PASS) ? R::join(joining, first_pair, tree) : first_pair;
    }
    if (is_first_lane && stretches > 1) {
      carry<R, STRETCH>(joining, tree, waiting, start, n, stretches, exists);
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

// R, for values that are partial results already.
template <class R>
struct Lifted : R {
  template <class I>
  static typename R::Partial lift(Joining, const typename R::Partial& partial, I) {
    return partial;
  }
};

// As `group_tree`, where any order of joins will do. Each thread first joins all its own values, so
// that the threads meet only once.
template <class Group, class R, bool IS_FORMULA, class Value>
__forceinline__ auto tree_in_any_order(Joining joining, const Leaves<1>& range, u64 first,
                                       u64 count, Value value) {
  u64 start = range.sides[0].start + first;
  auto own_values = [&](Index<1> index) {
    typename R::Partial own = R::lift(joining, value(index), index);
    u64 later = (count - 1 - (index.at[0] - start)) / Group::SIZE;
#pragma unroll(IS_FORMULA ? 4 : 1)
    for (; later > 0; --later) {
      index.at[0] += Group::SIZE;
      own = R::join(joining, own, R::lift(joining, value(index), index));
    }
    return own;
  };
  u64 threads = rust::min(count, u64(Group::SIZE));
  return tree_in_passes<Solo, Group, Lifted<R>, false, 1>(joining, range, first, threads,
                                                          own_values);
}

// Gives the group's first thread the tree over `count` positions of `box`. They start at `first`,
// where a subtree that holds them all must start. `value` gives the value of an index. If it
// IS_FORMULA, it is cheap and has no effects, so it may be called for an index more than once.
template <class Inner, class Group, class R, bool IS_FORMULA = false, int AXES, class Value>
__forceinline__ auto group_tree(Joining joining, const Leaves<AXES>& box, u64 first, u64 count,
                                Value value) {
  if constexpr (R::EXACT && Inner::SIZE == 1 && AXES == 1) {
    return tree_in_any_order<Group, R, IS_FORMULA>(joining, box, first, count, value);
  } else if constexpr (Inner::SIZE == 1 && Group::LANES > 1) {
    // Wide passes need fewer shuffles for each leaf. In a short loop they leave lanes idle, which
    // matters only if the leaves are costly.
    constexpr int WIDTH = IS_FORMULA && Group::SIZE > WARP_SIZE ? 8 : 4;
    if (IS_FORMULA || count > 2 * Group::SIZE) {
      return tree_in_passes<Inner, Group, R, IS_FORMULA, WIDTH>(joining, box, first, count, value);
    }
    return tree_in_passes<Inner, Group, R, IS_FORMULA, 1>(joining, box, first, count, value);
  } else {
    return tree_in_passes<Inner, Group, R, IS_FORMULA, 1>(joining, box, first, count, value);
  }
}
