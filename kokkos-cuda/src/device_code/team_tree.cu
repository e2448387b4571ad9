// No loop gets through 2^MAX_HEIGHT passes.
constexpr int MAX_HEIGHT = 40;

// The tree over `count` positions of `box` from `first`, which is aligned. Thread 0 of the group has it.
//
// Each unit of threads takes an aligned chunk, in passes that it joins as a binary counter carries. A unit
// is an inner group, or if those are single threads, a warp of them. A subtree exists if its first leaf does.
// Each lane takes WIDTH consecutive leaves of a pass: interleaved lanes were slower, bound by the L2 cache.
template <class Inner, class Group, class R, int WIDTH, int AXES, class Value, class P = typename R::Partial>
__forceinline__ P tree_in_passes(Joining joining, const Leaves<AXES>& box, u64 first, u64 count, Value value) {
  constexpr int LANES = Inner::SIZE > 1 ? 1 : Group::LANES, UNIT = Inner::SIZE * LANES, UNITS = Group::SIZE / UNIT;
  auto exists = [&](u64 position) {
    Index<AXES> index;
    return position < count && (AXES == 1 || locate(box, first + position, index));
  };
  auto leaf = [&](u64 position) {
    Index<AXES> index;
    locate(box, first + position, index);
    return R::lift(joining, value(index), index);
  };
  constexpr u64 PASS = LANES * WIDTH;
  u32 lane = threadIdx.x % LANES;
  u64 chunk = UNITS == 1 ? count : rust::max(PASS, rust::next_power_of_two((count - 1) / UNITS + 1));
  u64 start = Group::rank() / UNIT * chunk;
  u64 passes = start < count ? (rust::min(chunk, count - start) - 1) / PASS + 1 : 0;
  P tree{}, previous{}, first_pair{}, waiting[MAX_HEIGHT];
#pragma unroll 1
  for (u64 n = 0; n < passes; ++n) {
    u64 base = start + n * PASS;
    u32 left = rust::min(count - base, PASS);
    auto is_there = [&](u32 offset) { return offset < left && (AXES == 1 || exists(base + offset)); };
    P own[WIDTH] = {};
#pragma unroll
    for (u32 k = 0; k < WIDTH; ++k) {
      u32 offset = lane * WIDTH + k;
      if (is_there(offset)) own[k] = leaf(base + offset);
    }
#pragma unroll
    for (int half = 1; half < WIDTH; half *= 2)
#pragma unroll
      for (int k = 0; k < WIDTH; k += 2 * half)
        if (is_there(lane * WIDTH + k + half)) own[k] = R::join(joining, own[k], own[k + half]);
    tree = own[0];
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2) {
      P right = shuffle_down(tree, distance, Group::mask());
      if (lane % (2 * distance) == 0 && is_there((lane + distance) * WIDTH)) tree = R::join(joining, tree, right);
    }
    if (lane != 0) continue;
    // So few subtrees can wait in registers.
    if (AXES == 1 && passes <= 4) {
      if (n % 2 == 1) tree = R::join(joining, previous, tree);
      if (n == 1) first_pair = tree;
      if (n >= 2 && n + 1 == passes) tree = R::join(joining, first_pair, tree);
      previous = tree;
      continue;
    }
    u64 begins = n;
    for (u64 heights = n + 1 == passes ? n : n & ~(n + 1); heights != 0; heights &= heights - 1, begins &= begins - 1) {
      const P& left = waiting[rust::trailing_zeros(heights)];
      tree = exists(start + begins * PASS) ? R::join(joining, left, tree) : left;
    }
    if (n + 1 < passes) waiting[rust::trailing_ones(n)] = tree;
  }
#pragma unroll
  for (int distance = UNIT; distance < Group::LANES; distance *= 2) {
    P right = shuffle_down(tree, distance, Group::mask());
    if (threadIdx.x % (2 * distance) == 0 && exists(start + distance / UNIT * chunk)) tree = R::join(joining, tree, right);
  }
  if constexpr (Group::SIZE > 32 && UNIT <= 32) {
    Group::sync();
    if (threadIdx.x % 32 == 0) slots<P>()[threadIdx.x / 32] = tree;
    Group::sync();
    if (threadIdx.x >= 32) return tree;
    tree = slots<P>()[threadIdx.x % WARPS];
#pragma unroll
    for (int distance = 1; distance < WARPS; distance *= 2) {
      P right = shuffle_down(tree, distance);
      u32 warp = threadIdx.x + distance;
      if (threadIdx.x % (2 * distance) == 0 && warp < WARPS && exists(warp * (32 / UNIT) * chunk)) tree = R::join(joining, tree, right);
    }
  }
  return tree;
}

template <class Inner, class Group, class R, int AXES, class Value>
__forceinline__ auto group_tree(Joining joining, const Leaves<AXES>& box, u64 first, u64 count, Value value) {
  if constexpr (Inner::SIZE == 1 && Group::LANES > 1) {
    if (count > 2 * Group::SIZE) return tree_in_passes<Inner, Group, R, 4>(joining, box, first, count, value);
  }
  return tree_in_passes<Inner, Group, R, 1>(joining, box, first, count, value);
}
