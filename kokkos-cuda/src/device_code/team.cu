// Teams. All threads of a group run the code around its loops with the same values, so none needs to be told
// where to go. They do each side effect once, between barriers.

// One for each warp of the block.
template <class P> inline P* slots() {
  __shared__ P of_warp[WARPS];
  return of_warp;
}

// N consecutive threads: a part of a warp, or the whole block.
template <int N> struct Threads {
  static_assert(N <= 32 || N == THREADS);
  static constexpr int SIZE = N, LANES = N < 32 ? N : 32;

  static u32 rank() { return threadIdx.x % N; }
  static u32 mask() { return ~0u >> (32 - LANES) << (threadIdx.x % 32 / LANES * LANES); }

  static __forceinline__ void sync() {
    if constexpr (N == THREADS) __syncthreads();
    else if constexpr (N > 1) __syncwarp(mask());
  }

  // A barrier too.
  static __forceinline__ bool any(bool holds) {
    if constexpr (N == THREADS) return __syncthreads_or(holds);
    else return sync(), __any_sync(mask(), holds);
  }

  template <class P> static __forceinline__ P broadcast(const P& value, u32 from) {
    if constexpr (sizeof(P) > 256) {
      u64 words[(sizeof(P) + 7) / 8];
      memcpy(words, &value, sizeof(P));
#pragma unroll 1
      for (u64& word : words) word = broadcast(word, from);
      return bit_cast<P>(words);
    } else if constexpr (N <= 32) {
      return shuffle(value, from, mask(), N);
    } else {
      P* slot = slots<P>();
      sync();
      if (rank() == from) *slot = value;
      sync();
      return *slot;
    }
  }

  template <class F> static __forceinline__ auto once(F effect) {
    decltype(effect()) result{};
    sync();
    if (rank() == 0) result = effect();
    if constexpr (N <= 32 || IS_UNIT<decltype(result)>) sync();
    if constexpr (IS_UNIT<decltype(result)>) return result;
    else return broadcast(result, 0);
  }
};

using Team = Threads<TEAM_SIZE>;
using Lanes = Threads<VECTOR_LENGTH>;

inline Leaves<1> leaves_of(Side only) { return {{only}, only.len}; }

inline Leaves<2> leaves_of(Side rows, Side columns) {
  columns.bits = columns.len > 1 ? rust::min(rust::ilog2(columns.len - 1) + 1, 63u) : 0;
  return {{rows, columns}, rows.len == 0 || columns.len == 0 ? 0 : ((rows.len - 1) << columns.bits) + columns.len};
}

// Where this thread's team has its scratch, which is in global memory if it SPILLS.
template <bool SPILLS> __forceinline__ u8* scratch_of_team(const Launch& launch) {
  u64 each = launch.scratch_offsets[SCRATCHES];
  u8* of_block = SPILLS ? launch.spill + u64(blockIdx.x) * (THREADS / Team::SIZE) * each : shared + launch.scratch_start;
  return of_block + threadIdx.x / Team::SIZE * each;
}

// Makes `view` a row-major array of `value` between `offsets[0]` and `offsets[1]` of the team's scratch, if it fits.
template <class T, int N>
__forceinline__ bool make_scratch(Span<T, N>& view, u8* scratch, const u64* offsets, const Index<N>& extents, const T& value) {
  view.data = (T*)(scratch + offsets[0]);
  // No view of the launch has this number, which is how a fault tells that it is scratch.
  view.number = ~0ull;
  u64 len = 1;
  if constexpr (N > 0) {
#pragma unroll
    for (int axis = N - 1; axis >= 0; --axis) {
      view.axes[axis] = {extents.at[axis], len};
      len = rust::saturating_mul(len, extents.at[axis]);
    }
  }
  if (len > (offsets[1] - offsets[0]) / sizeof(T)) return false;
  Team::sync();
  for (u64 k = Team::rank(); k < len; k += Team::SIZE) view.data[k] = value;
  Team::sync();
  return true;
}

// Runs one index of a loop on the threads `Inner`, reports its failure, and notes that in `failed`.
template <class Inner, class Body, class... Arguments>
__forceinline__ auto run_index(const Reporting& to, bool& failed, Body& body, const Arguments&... arguments) {
  return run_reporting<Inner>(to, failed, [&](Faults<Inner>& faults) { return body(faults, arguments...); });
}

// In each loop, the threads of `Group` divide into groups `Inner`, each of which runs an index at a time.
template <class Inner, class Group, int AXES, class Body>
__forceinline__ Unit team_for_each(Faults<Group>& faults, const Leaves<AXES>& box, Body body) {
  bool failed = false;
  u64 columns = box.sides[AXES - 1].len, count = AXES == 1 ? columns : columns * box.sides[0].len;
  Group::sync();
  for (u64 k = Group::rank() / Inner::SIZE; k < count && !failed; k += Group::SIZE / Inner::SIZE) {
    if constexpr (AXES == 1) run_index<Inner>(faults.to, failed, body, Index<1>{{box.sides[0].start + k}});
    else run_index<Inner>(faults.to, failed, body, Index<2>{{box.sides[0].start + k / columns, box.sides[1].start + k % columns}});
  }
  faults.failed = Group::any(failed);
  return {};
}

// Fetches the start of what a loop will read at its own index. Bounds checks keep its loads from overlapping.
template <class Group, class T> __forceinline__ void prefetch_range(Faults<Group>&, const Span<T, 1>& view, Side range) {
  constexpr u32 PER_LINE = sizeof(T) < 128 ? 128 / sizeof(T) : 1;
  u64 at = range.start + rust::min(u64(Group::rank() * PER_LINE), range.len - 1);
  if (range.len > 0 && at < view.axes[0].extent) gpu::prefetch_line(view.data + at * view.axes[0].stride);
}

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

template <class Inner, class R, class Group, int AXES, class Body>
__forceinline__ auto team_reduce(Faults<Group>& faults, Joining joining, const Leaves<AXES>& box, Body body) {
  if (box.count == 0) return R::identity(joining);
  bool failed = false;
  Group::sync();
  auto tree = group_tree<Inner, Group, R>(joining, box, 0, box.count, [&](const Index<AXES>& index) {
    using Value = decltype(run_index<Inner>(faults.to, failed, body, index));
    return failed ? Value{} : run_index<Inner>(faults.to, failed, body, index);
  });
  faults.failed = Group::any(failed);
  return Group::broadcast(tree, 0);
}

template <class T> __forceinline__ T load_or_flag(Faults<Solo>& faults, bool is_outside, const T* element) {
  faults.failed |= is_outside;
  return is_outside ? T{} : *element;
}

// `draft` is `body` with no fault reports. If it fails, `body` runs to give one.
template <class R, class Group, int AXES, class Draft, class Body>
__forceinline__ auto team_reduce_drafted(Faults<Group>& faults, Joining joining, const Leaves<AXES>& box, Draft draft, Body body) {
  if (box.count == 0) return R::identity(joining);
  Faults<Solo> inner{faults.to};
  Group::sync();
  auto tree = group_tree<Solo, Group, R>(joining, box, 0, box.count, [&](const Index<AXES>& index) { return draft(inner, index); });
  if (Group::any(inner.failed)) team_for_each<Solo>(faults, box, body);
  return Group::broadcast(tree, 0);
}

// Each pass takes one index for each thread.
template <class R, class Group, class Body, class Store, class P = typename R::Partial>
__forceinline__ P team_scan(Faults<Group>& faults, Joining joining, const Leaves<1>& box, bool is_inclusive, Body body, Store store) {
  constexpr int LANES = Group::LANES, GROUP_WARPS = Group::SIZE / LANES;
  bool failed = false;
  P identity = R::identity(joining), total = identity, trees[MAX_HEIGHT], prefixes[MAX_HEIGHT];
  Ends<P> pass{identity, identity, false};
  u64 count = box.count;
  Group::sync();
#pragma unroll 1
  for (u64 n = 0; n * Group::SIZE < count; ++n) {
    u64 position = n * Group::SIZE + Group::rank();
    Index<1> index{{box.sides[0].start + position}};
    P own = position < count && !failed ? R::lift(joining, run_index<Solo>(faults.to, failed, body, index), index) : identity;
    own = sweep_up<R, LANES>(joining, own, Group::mask());
    P of_warp = shuffle(own, LANES - 1, Group::mask(), LANES);
    if constexpr (GROUP_WARPS > 1) {
      Group::sync();
      if (threadIdx.x % 32 == 0) slots<P>()[threadIdx.x / 32] = of_warp;
      Group::sync();
      of_warp = sweep_up<R, GROUP_WARPS>(joining, slots<P>()[threadIdx.x % GROUP_WARPS]);
    }
    P tree = shuffle(of_warp, GROUP_WARPS - 1, Group::mask(), LANES);
    u32 height = rust::trailing_ones(n);
    for (u32 lower = 0; lower < height; ++lower) tree = R::join(joining, trees[lower], tree);
    u64 earlier = n & (n + 1);
    pass = {pass.after, earlier != 0 ? R::join(joining, prefixes[rust::trailing_zeros(earlier)], tree) : tree, n > 0};
    trees[height] = tree, prefixes[height] = pass.after;
    Ends<P> ends = pass;
    if constexpr (GROUP_WARPS > 1) ends = shuffle(sweep_down<R, GROUP_WARPS>(joining, of_warp, pass), Group::rank() / 32);
    ends = sweep_down<R, LANES>(joining, own, ends, Group::mask());
    if (position < count && !failed) run_index<Solo>(faults.to, failed, store, index, is_inclusive ? ends.after : ends.before);
    total = ends.after;
  }
  faults.failed = Group::any(failed);
  return count == 0 ? identity : Group::broadcast(total, (count - 1) % Group::SIZE);
}
