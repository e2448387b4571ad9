// Moving values of any type between lanes, and the steps of a scan that teams and whole launches share.

constexpr int WARPS = THREADS / 32;

extern __shared__ __align__(16) u8 shared[];

template <class P, class Shuffle> __forceinline__ P shuffled(const P& value, Shuffle shuffle) {
  constexpr int WORDS = (sizeof(P) + 3) / 4;
  u32 words[WORDS];
  words[WORDS - 1] = 0;
  copy_bytes<P>(words, &value);
#pragma unroll(UNROLLED_WORDS<P>)
  for (u32& word : words) word = shuffle(word);
  P result;
  copy_bytes<P>(&result, words);
  return result;
}

template <class P> __forceinline__ P shuffle(const P& value, int lane, u32 mask = ~0u, int width = 32) {
  return shuffled(value, [&](u32 word) { return __shfl_sync(mask, word, lane, width); });
}
template <class P> __forceinline__ P shuffle_up(const P& value, int distance, u32 mask = ~0u) {
  return shuffled(value, [&](u32 word) { return __shfl_up_sync(mask, word, distance); });
}
template <class P> __forceinline__ P shuffle_down(const P& value, int distance, u32 mask = ~0u) {
  return shuffled(value, [&](u32 word) { return __shfl_down_sync(mask, word, distance); });
}

// The prefix of m values is P(m) = P(m - l) + tree(m - l..m), where l is the lowest set bit of m. So an
// aligned span needs only the prefixes at its two ends. Before the very first value there is none.
template <class P> struct Ends {
  P before, after;
  bool has_before;
};

// Leaves tree(m - l..m) in the m-th of LANES lanes.
template <class R, int LANES, class P> __forceinline__ P sweep_up(Joining joining, P tree, u32 mask = ~0u) {
#pragma unroll
  for (int half = 1; half < LANES; half *= 2) {
    P left = shuffle_up(tree, half, mask);
    if ((threadIdx.x + 1) % (2 * half) == 0) tree = R::join(joining, left, tree);
  }
  return tree;
}

// From what `sweep_up` left and the ends of the whole span, gives the ends of this lane's part.
template <class R, int LANES, class P> __forceinline__ Ends<P> sweep_down(Joining joining, P tree, const Ends<P>& ends, u32 mask = ~0u) {
  u32 lane = threadIdx.x % LANES;
  if (lane == LANES - 1) tree = ends.after;
#pragma unroll
  for (int half = LANES / 2; half >= 1; half /= 2) {
    P left = shuffle_up(tree, half, mask);
    if ((lane + 1) % (2 * half) == half && (lane >= half || ends.has_before)) tree = R::join(joining, lane >= half ? left : ends.before, tree);
  }
  P before = shuffle_up(tree, 1, mask);
  return {lane > 0 ? before : ends.before, tree, lane > 0 || ends.has_before};
}
