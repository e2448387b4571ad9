// Moving values of any type between lanes, and the steps of a scan that teams and whole launches
// share.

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
