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
