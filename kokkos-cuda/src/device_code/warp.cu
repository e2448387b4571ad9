// Moving values of any type between lanes, and the steps of a tree and of a scan that teams and
// whole launches share.

constexpr int WARPS = THREADS / WARP_SIZE;

// The block's dynamic shared memory, whose size the launch gives.
extern __shared__ __align__(16) u8 shared[];

// Passes each 32-bit word of `value` through `shuffle_word`.
template <class P, class Shuffle>
__forceinline__ P shuffled(const P& value, Shuffle shuffle_word) {
  constexpr int WORDS = (sizeof(P) + 3) / 4;
  u32 words[WORDS];
  // The value may not fill the last word.
  words[WORDS - 1] = 0;
  copy_bytes<P>(words, &value);
#pragma unroll(UNROLLED_WORDS<P>)
  for (u32& word : words) {
    word = shuffle_word(word);
  }
  P result;
  copy_bytes<P>(&result, words);
  return result;
}

// The shuffles of `platform.cu`, for values of any type.

template <class P>
__forceinline__ P shuffle(const P& value, int lane, LaneMask mask = ALL_LANES,
                          int width = WARP_SIZE) {
  return shuffled(value, [&](u32 word) { return gpu::shuffle(word, lane, mask, width); });
}

template <class P>
__forceinline__ P shuffle_up(const P& value, int distance, LaneMask mask = ALL_LANES) {
  return shuffled(value, [&](u32 word) { return gpu::shuffle_up(word, distance, mask); });
}

template <class P>
__forceinline__ P shuffle_down(const P& value, int distance, LaneMask mask = ALL_LANES) {
  return shuffled(value, [&](u32 word) { return gpu::shuffle_down(word, distance, mask); });
}

template <class P>
__forceinline__ P shuffle_xor(const P& value, int bits, LaneMask mask = ALL_LANES) {
  return shuffled(value, [&](u32 word) { return gpu::shuffle_xor(word, bits, mask); });
}

// The number of this thread's warp, in a block of one row. The whole warp calls this. The shuffle
// shows the compiler that all lanes have the same, so that it works out once what follows from it.
__forceinline__ u32 warp_in_block() { return shuffle(u32(threadIdx.x / WARP_SIZE), 0); }

// Trees.

// No loop gets through 2^MAX_HEIGHT passes, so no binary counter needs more heights.
constexpr int MAX_HEIGHT = 40;

// The height of a tree over `leaves`, which is a power of two.
constexpr int height_of(int leaves) { return leaves > 1 ? 1 + height_of(leaves / 2) : 0; }

// Each of LANES lanes brings a subtree of each of RUNS runs. This joins each run across the lanes,
// and gives lane k the tree of run k. `exists(run, lane)` tells whether a subtree does.
//
// Joining the runs one by one would leave more lanes idle at each level. Here two lanes swap, so
// that one joins their subtrees of the even runs and the other those of the odd runs, and each goes
// on with half as many. So 8 runs across 32 lanes take 4 + 2 + 1 + 1 + 1 shuffles instead of 40.
template <class R, int LANES, int RUNS, class P, class Exists>
__forceinline__ P join_each_run(Joining joining, P (&trees)[RUNS], Exists exists,
                                LaneMask mask = ALL_LANES) {
  static_assert(RUNS <= LANES);
  u32 lane = threadIdx.x % LANES;
#pragma unroll
  for (int distance = 1; distance < RUNS; distance *= 2) {
    bool is_right = lane & distance;
    u32 in_pair = lane % (2 * distance);
#pragma unroll
    for (int pair = 0; pair < RUNS / (2 * distance); ++pair) {
      P even = trees[2 * pair];
      P odd = trees[2 * pair + 1];
      P received = shuffle_xor<P>(is_right ? P(even) : P(odd), distance, mask);
      P left = is_right ? P(received) : P(even);
      P right = is_right ? P(odd) : P(received);
      bool has_right = exists(pair * 2 * distance + in_pair, lane - in_pair + distance);
      trees[pair] = has_right ? R::join(joining, left, right) : left;
    }
  }
  P tree = trees[0];
#pragma unroll
  for (int distance = RUNS; distance < LANES; distance *= 2) {
    P right = shuffle_down(tree, distance, mask);
    u32 run = lane % (2 * distance);
    if (run < RUNS && exists(run, lane - run + distance)) {
      tree = R::join(joining, tree, right);
    }
  }
  return tree;
}

// Scans.
//
// Every back end must join values in the same order, or floats would round differently. Let
// tree(a..b) be the values from a up to b, joined as a balanced binary tree. The prefix of the
// first m values is then
//
//     prefix(m) = prefix(m - l) + tree(m - l..m),  where l is the lowest set bit of m.
//
// For example, prefix(7) = (tree(0..4) + tree(4..6)) + tree(6..7). So all the prefixes within an
// aligned span follow from the span's own trees and the prefixes at its two ends.

// The prefixes at the two ends of a span. Before the very first value there is none.
template <class P>
struct Ends {
  P before;
  P after;
  bool has_before;
};

// Each of LANES lanes brings the tree of its own part of a span. This leaves tree(m - l..m) of
// those parts in the m-th lane, counting from 1. Four lanes get 0..1, 0..2, 2..3 and 0..4.
template <class R, int LANES, class P>
__forceinline__ P sweep_up(Joining joining, P tree, LaneMask mask = ALL_LANES) {
#pragma unroll
  for (int half = 1; half < LANES; half *= 2) {
    P left = shuffle_up(tree, half, mask);
    if ((threadIdx.x + 1) % (2 * half) == 0) {
      tree = R::join(joining, left, tree);
    }
  }
  return tree;
}

// From what `sweep_up` left and the ends of the whole span, gives the ends of this lane's part.
template <class R, int LANES, class P>
__forceinline__ Ends<P> sweep_down(Joining joining, P tree, const Ends<P>& ends,
                                   LaneMask mask = ALL_LANES) {
  u32 lane = threadIdx.x % LANES;
  if (lane == LANES - 1) {
    tree = ends.after;
  }
  // Each step turns the trees of the lanes whose l is `half` into prefixes. The prefix that such a
  // lane needs is `half` lanes below, from an earlier step, or else is the one before the span.
#pragma unroll
  for (int half = LANES / 2; half >= 1; half /= 2) {
    P left = shuffle_up(tree, half, mask);
    if ((lane + 1) % (2 * half) == half && (lane >= half || ends.has_before)) {
      tree = R::join(joining, lane >= half ? left : ends.before, tree);
    }
  }
  P before = shuffle_up(tree, 1, mask);
  return {lane > 0 ? before : ends.before, tree, lane > 0 || ends.has_before};
}
