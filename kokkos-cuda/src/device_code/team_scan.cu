// A team's scans. `warp.cu` defines the prefixes, and the sweeps that find them.
//
// The group goes through the range in passes, each of which has one index for each thread. A pass
// sweeps up to its tree, finds the prefixes at its two ends, and sweeps down from those.

// Moves `pass` on from the ends of the pass before to those of pass `n`, whose tree is `tree`.
//
// Counting in passes, let m be n + 1, and l its lowest set bit. Pass n leaves tree(m - l..m) in
// `trees` and prefix(m) in `prefixes`, at the height of l. For example, pass 5 finds tree(4..5) at
// height 0, and joins its own to give tree(4..6). It finds prefix(4) at height 2, and joins those
// two to give prefix(6). It leaves both results at height 1.
template <class R, class P>
__forceinline__ void advance_ends(Joining joining, Ends<P>& pass, u64 n, P& tree,
                                  P (&trees)[MAX_HEIGHT], P (&prefixes)[MAX_HEIGHT]) {
  u32 height = rust::trailing_ones(n);
  for (u32 lower = 0; lower < height; ++lower) {
    tree = R::join(joining, trees[lower], tree);
  }
  // This is m - l, the number of passes before those that `tree` now covers.
  u64 earlier = n & (n + 1);
  pass = {
      pass.after,
      earlier != 0 ? R::join(joining, prefixes[rust::trailing_zeros(earlier)], tree) : tree,
      n > 0,
  };
  trees[height] = tree;
  prefixes[height] = pass.after;
}

// Calls `store` with each index and its prefix, and gives all the threads the total.
template <class R, class Group, class Body, class Store, class P = typename R::Partial>
__forceinline__ P team_scan(Faults<Group>& faults, Joining joining, const Leaves<1>& box,
                            bool is_inclusive, Body body, Store store) {
  constexpr int LANES = Group::LANES;
  constexpr int GROUP_WARPS = Group::SIZE / LANES;
  bool failed = false;
  P identity = R::identity(joining);
  P total = identity;
  P trees[MAX_HEIGHT];
  P prefixes[MAX_HEIGHT];
  Ends<P> pass{identity, identity, false};
  u64 count = box.count;
  Group::sync();
#pragma unroll 1
  for (u64 n = 0; n * Group::SIZE < count; ++n) {
    // A thread that is past the end or has failed must still take part in the sweeps.
    u64 position = n * Group::SIZE + Group::rank();
    Index<1> index{{box.sides[0].start + position}};
    P own = position < count && !failed
                ? R::lift(joining, run_index<Solo>(faults.to, failed, body, index), index)
                : identity;

    // Sweep up the lanes, and then the warps. Every warp does the latter, with lane k for warp k.
    own = sweep_up<R, LANES>(joining, own, Group::mask());
    P of_warp = shuffle(own, LANES - 1, Group::mask(), LANES);
    if constexpr (GROUP_WARPS > 1) {
      Group::sync();
      if (threadIdx.x % WARP_SIZE == 0) {
        slots<P>()[threadIdx.x / WARP_SIZE] = of_warp;
      }
      Group::sync();
      of_warp = sweep_up<R, GROUP_WARPS>(joining, slots<P>()[threadIdx.x % GROUP_WARPS]);
    }
    P tree = shuffle(of_warp, GROUP_WARPS - 1, Group::mask(), LANES);
    advance_ends<R>(joining, pass, n, tree, trees, prefixes);

    // Sweep down to the ends of this warp, and then to those of this thread's index.
    Ends<P> ends = pass;
    if constexpr (GROUP_WARPS > 1) {
      u32 warp = Group::rank() / WARP_SIZE;
      ends = shuffle(sweep_down<R, GROUP_WARPS>(joining, of_warp, pass), warp);
    }
    ends = sweep_down<R, LANES>(joining, own, ends, Group::mask());
    if (position < count && !failed) {
      run_index<Solo>(faults.to, failed, store, index, is_inclusive ? ends.after : ends.before);
    }
    total = ends.after;
  }
  faults.failed = Group::any(failed);
  // The total is the prefix after the last index.
  return count == 0 ? identity : Group::broadcast(total, (count - 1) % Group::SIZE);
}
