// Groups of threads that act as one: a team, or the lanes that share an index of a team's loop.
//
// All the threads of a group run the code around its loops with the same values, so they take the
// same branches, and none needs to be told where to go. They do each side effect once, between
// barriers. The files `team_*.cu` have a team's scratch and its loops.

// Shared memory with room for a P from each warp of the block.
template <class P>
inline P* slots() {
  __shared__ P of_warp[WARPS];
  return of_warp;
}

// N consecutive threads, which are a part of a warp or else the whole block.
template <int N>
struct Threads {
  static_assert(N <= WARP_SIZE || N == THREADS);
  static constexpr int SIZE = N;
  // How many of the threads are in one warp.
  static constexpr int LANES = N < WARP_SIZE ? N : WARP_SIZE;

  // This thread's place in its group.
  static u32 rank() { return threadIdx.x % N; }

  // The group's lanes in this thread's warp. If N is 8, that is 0xff00 for the lanes 8..16.
  static LaneMask mask() {
    u32 first_lane = threadIdx.x % WARP_SIZE / LANES * LANES;
    return (ALL_LANES >> (WARP_SIZE - LANES)) << first_lane;
  }

  static __forceinline__ void sync() {
    if constexpr (N == THREADS) {
      gpu::sync_block();
    } else if constexpr (N > 1) {
      gpu::sync_warp(mask());
    }
  }

  // Whether `holds` is true in any of the threads. This is a barrier too.
  static __forceinline__ bool any(bool holds) {
    if constexpr (N == THREADS) {
      return gpu::sync_block_any(holds);
    } else {
      sync();
      return gpu::any_lane(holds, mask());
    }
  }

  // Gives all the threads the `value` of the one whose rank is `from`.
  template <class P>
  static __forceinline__ P broadcast(const P& value, u32 from) {
    if constexpr (sizeof(P) > 256) {
      // A large value goes a word at a time, which keeps the code and the slots small.
      u64 words[(sizeof(P) + 7) / 8];
      memcpy(words, &value, sizeof(P));
#pragma unroll 1
      for (u64& word : words) {
        word = broadcast(word, from);
      }
      return bit_cast<P>(words);
    } else if constexpr (N <= WARP_SIZE) {
      return shuffle(value, from, mask(), N);
    } else {
      P* slot = slots<P>();
      // The first barrier waits for those who still read what the slot had before.
      sync();
      if (rank() == from) {
        *slot = value;
      }
      sync();
      return *slot;
    }
  }

  // Has one thread do `effect`, and gives them all its result. The effect comes after all that the
  // threads did before, and before all that they do next.
  template <class F>
  static __forceinline__ auto once(F effect) {
    using Result = decltype(effect());
    Result result{};
    sync();
    if (rank() == 0) {
      result = effect();
    }
    // A broadcast through shared memory has barriers of its own.
    if constexpr (N <= WARP_SIZE || IS_UNIT<Result>) {
      sync();
    }
    if constexpr (IS_UNIT<Result>) {
      return result;
    } else {
      return broadcast(result, 0);
    }
  }
};

using Team = Threads<TEAM_SIZE>;

// The threads that run one index of a team's loop together, if it has loops inside.
using Lanes = Threads<VECTOR_LENGTH>;
