// Shared memory through which the lanes of a warp hand each other elements, and stores that use it.

inline u32 thread_in_block() { return threadIdx.y * blockDim.x + threadIdx.x; }

inline int own_lane() { return thread_in_block() % WARP_SIZE; }

// This warp's part of it, which has EXCHANGE_BYTES for each lane.
inline u8* warp_exchange() {
  __shared__ __align__(128) u8 exchange[EXCHANGE_BYTES > 0 ? THREADS * EXCHANGE_BYTES : 1];
  return exchange + thread_in_block() / WARP_SIZE * WARP_SIZE * EXCHANGE_BYTES;
}

// Copies bytes that belong to values of other types, which an assignment may not.
template <class Piece>
__forceinline__ void copy_piece(Piece* to, const Piece* from) {
  void* aligned_to = __builtin_assume_aligned((void*)to, sizeof(Piece));
  const void* aligned_from = __builtin_assume_aligned((void*)from, sizeof(Piece));
  memcpy(aligned_to, aligned_from, sizeof(Piece));
}

// Stores an element that is too large for one access.
//
// If each lane stored its own, every access would touch a part of 32 sectors, and the cache takes
// as long for a part of one as for the whole. So when a whole warp stores consecutive elements,
// its lanes take turns at the pieces of them all.
template <class T>
__forceinline__ void store_element(T& element, const T& value) {
  using Piece = typename rust::OfSize<(alignof(T) < 8 ? alignof(T) : 8)>::Unsigned;
  constexpr int PIECES = sizeof(T) / sizeof(Piece);
  static_assert(sizeof(T) <= EXCHANGE_BYTES);
  u64 first = u64(&element) - own_lane() * sizeof(T);
  if (gpu::active_lanes() != ALL_LANES ||
      gpu::any_lane(first != gpu::shuffle(first, 0, ALL_LANES, WARP_SIZE), ALL_LANES)) {
    element = value;
    return;
  }

  T* elements = (T*)warp_exchange();
  gpu::sync_warp();
  elements[own_lane()] = value;
  gpu::sync_warp();
  const Piece* from = (const Piece*)elements + own_lane();
  Piece* to = (Piece*)(&element - own_lane()) + own_lane();
#pragma unroll
  for (int turn = 0; turn < PIECES; ++turn) {
    copy_piece(to + turn * WARP_SIZE, from + turn * WARP_SIZE);
  }
  gpu::sync_warp();
}
