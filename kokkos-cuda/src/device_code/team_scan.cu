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
