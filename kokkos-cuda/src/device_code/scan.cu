// parallel_scan, in one pass.
//
// A block takes a tile and publishes its tree. The block that completes 32 trees of one level publishes
// theirs a level higher. So a block finds its prefix among fewer than 32 trees per level, always the same
// ones, and waits for no chain longer than the levels. Blocks start in order, so earlier ones are running.

// The ends of this block's tile, whose tree is `own`. One warp calls it.
template <class R, class P> __forceinline__ Ends<P> look_back(Joining joining, Published<P>* level, P own, const P& identity) {
  u32 tile = blockIdx.x, lane = threadIdx.x, lowest_zero = rust::trailing_ones(tile);
  P of_bit = identity;  // lane b has the tree that bit b of `tile` stands for
#pragma unroll 1
  for (u32 shift = 0, rest = tile;; shift += 5, rest /= 32) {
    u32 digit = rest % 32, bit = lane - shift;
    bool completes = shift <= lowest_zero;
    if (completes && lane == 0) level[rest].write(own);
    P tree = lane < digit ? level[rest - digit + lane].wait() : lane == digit ? own : identity;
    tree = sweep_up<R, 32>(joining, tree);
    P wanted = shuffle(tree, (digit >> bit % 8 << bit % 8) - 1), closing = shuffle(tree, digit);
    if (bit < 5) of_bit = wanted;
    if (completes) own = closing;
    if (rest < 32 && shift + 5 > lowest_zero) break;
    level += (u64(gridDim.x) >> shift) + 1;
  }
  Ends<P> ends{identity, own, false};
  for (u32 bits = tile; bits != 0;) {
    u32 bit = rust::ilog2(bits);
    P tree = shuffle(of_bit, bit);
    ends.before = ends.has_before ? R::join(joining, ends.before, tree) : tree, ends.has_before = true;
    bits ^= 1u << bit;
    if (bit > lowest_zero && bits >> lowest_zero == 0) ends.after = R::join(joining, ends.before, own);
  }
  return ends;
}

// As `sweep_up` and `sweep_down`, within a thread. The second leaves inclusive prefixes.
template <class R, int N, class P> __forceinline__ void sweep_own_up(Joining joining, P (&trees)[N]) {
#pragma unroll
  for (int half = 1; half < N; half *= 2)
#pragma unroll
    for (int k = 2 * half - 1; k < N; k += 2 * half) trees[k] = R::join(joining, trees[k - half], trees[k]);
}

template <class R, int N, class P> __forceinline__ void sweep_own_down(Joining joining, P (&trees)[N], const Ends<P>& ends) {
  trees[N - 1] = ends.after;
#pragma unroll
  for (int half = N / 2; half >= 1; half /= 2) {
    if (ends.has_before) trees[half - 1] = R::join(joining, ends.before, trees[half - 1]);
#pragma unroll
    for (int k = 3 * half - 1; k < N; k += 2 * half) trees[k] = R::join(joining, trees[k - half], trees[k]);
  }
}

template <class R, int WIDTH, class P>
__forceinline__ void store_run(const Launch& launch, const Work& work, u64 first, const P& before, P (&inclusive)[WIDTH]) {
  if (first >= launch.indices.count) return;
  u64 index = launch.indices.sides[0].start + first, left = launch.indices.count - first;
  Pack<P, WIDTH> run;
#pragma unroll
  for (int k = 0; k < WIDTH; ++k) {
    run.at[k] = work.is_inclusive ? inclusive[k] : k > 0 ? inclusive[k > 0 ? k - 1 : 0] : before;
  }
  P* to = (P*)work.prefixes[0].data + index;
  if (TARGETS == 1 && left > WIDTH && work.prefixes[0].stride == 1 && u64(to) % alignof(Pack<P, WIDTH>) == 0) {
    *(Pack<P, WIDTH>*)to = run;
    return;
  }
#pragma unroll
  for (int k = 0; k < WIDTH; ++k) {
    const ResultAddress* targets = work.prefixes;
    if (k < left) R::store(run.at[k], targets, index + k);
    if (k + 1 == left) deliver<R>(work.sink, inclusive[k]);
  }
}

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work, const typename Kernel::Captures& captures) {
  using R = typename Kernel::Reducer;
  using P = typename R::Partial;
  constexpr int RUNS = Kernel::RUNS, WIDTH = Kernel::WIDTH, STEP = 32 * WIDTH;
  __shared__ P of_warp[WARPS];
  __shared__ Ends<P> ends_of_warp[WARPS];
  Joining joining{launch.reporting, &work.reducer};
  u32 warp = threadIdx.x / 32;
  u64 first = (u64(blockIdx.x) * WARPS + warp) * RUNS * STEP + threadIdx.x % 32 * WIDTH;
  P identity = R::identity(joining), own[RUNS][WIDTH], of_run[RUNS];
#pragma unroll
  for (int n = 0; n < RUNS * WIDTH; ++n) own[n / WIDTH][n % WIDTH] = identity;
  Kernel::bind(launch, captures, [&](const auto& bound) {
    evaluate<Kernel>(launch, bound, first, STEP, [&](int run, int k, Index<1> index, const auto& value) { own[run][k] = R::lift(joining, value, index); });
    // A block that waits for its prefix loads nothing, so it first fetches a later tile into the cache.
    Index<1> later{{launch.indices.sides[0].start + ((u64(blockIdx.x) + work.tiles_ahead) * THREADS + threadIdx.x) * RUNS * WIDTH}};
    if (RUNS > 2 && is_in_fast_box(launch, later)) Kernel::prefetch(bound, later.at[0]);
  });
#pragma unroll
  for (int run = 0; run < RUNS; ++run) {
    sweep_own_up<R>(joining, own[run]);
    own[run][WIDTH - 1] = sweep_up<R, 32>(joining, own[run][WIDTH - 1]);
    of_run[run] = shuffle(own[run][WIDTH - 1], 31);
  }
  sweep_own_up<R>(joining, of_run);
  if (threadIdx.x % 32 == 0) of_warp[warp] = of_run[RUNS - 1];
  __syncthreads();
  if (warp == 0) {
    P tree = sweep_up<R, WARPS>(joining, of_warp[threadIdx.x % WARPS]);
    Ends<P> ends = look_back<R>(joining, (Published<P>*)work.trees, shuffle(tree, WARPS - 1), identity);
    ends = sweep_down<R, WARPS>(joining, tree, ends);
    if (threadIdx.x < WARPS) ends_of_warp[threadIdx.x] = ends;
  }
  __syncthreads();
  Ends<P> ends = ends_of_warp[warp];
  sweep_own_down<R>(joining, of_run, ends);
#pragma unroll
  for (int run = 0; run < RUNS; ++run) {
    ends.after = of_run[run];
    Ends<P> of_lane = sweep_down<R, 32>(joining, own[run][WIDTH - 1], ends);
    sweep_own_down<R>(joining, own[run], of_lane);
    store_run<R>(launch, work, first + run * STEP, of_lane.before, own[run]);
    ends.before = ends.after, ends.has_before = true;
  }
}
