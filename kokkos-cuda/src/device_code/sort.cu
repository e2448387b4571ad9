// One pass of a radix sort over keys of type `Key`, with values if HAS_VALUES. Runs of tiles count their
// digits, the counts become offsets, and each tile moves through shared memory, where it is sorted by digit.
// Neighbouring tiles move at the same time, so that the cache merges their writes into whole lines.

constexpr u32 THREADS = 256, WARPS = THREADS / 32, DIGITS = 256, ITEMS = sizeof(Key) < 8 ? 16 : 8, TILE = THREADS * ITEMS;

struct Pass {
  const Key* from;
  Key* to;
  const u8* values_from;
  u8* values_to;
  u64 len, run_tiles, runs, shift, flips[2], value_words, word_size;
  u64* table;   // by run and digit, then each digit's total
  u32* in_run;  // by tile and digit: the count in the run's earlier tiles

  __forceinline__ u32 digit(Key key) const { return u8((key ^ Key(key >> (8 * sizeof(Key) - 1) ? flips[1] : flips[0])) >> u32(shift)); }
};

// The sum of `value` over the earlier threads of the block.
template <class T> __forceinline__ T sum_before(T value) {
  __shared__ T of_warp[WARPS];
  T sum = value;
#pragma unroll
  for (u32 distance = 1; distance < 32; distance *= 2) {
    T left = __shfl_up_sync(~0u, sum, distance);
    if (threadIdx.x % 32 >= distance) sum += left;
  }
  __syncthreads();
  if (threadIdx.x % 32 == 31) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
#pragma unroll
  for (u32 warp = 0; warp < WARPS; ++warp) sum += warp < threadIdx.x / 32 ? of_warp[warp] : 0;
  return sum - value;
}

extern "C" __global__ void __launch_bounds__(THREADS) count_digits(const __grid_constant__ Pass pass) {
  __shared__ u32 counts[DIGITS];
  counts[threadIdx.x] = 0;
  for (u64 tile = blockIdx.x * pass.run_tiles, end = tile + pass.run_tiles; tile < end && tile * TILE < pass.len; ++tile) {
    const Key* own = pass.from + tile * TILE + threadIdx.x;
    u32 len = pass.len - tile * TILE < TILE ? u32(pass.len - tile * TILE) : TILE;
    Key keys[ITEMS];
#pragma unroll
    for (u32 k = 0; k < ITEMS; ++k) keys[k] = threadIdx.x + k * THREADS < len ? own[k * THREADS] : 0;
    pass.in_run[tile * DIGITS + threadIdx.x] = counts[threadIdx.x];
    __syncthreads();
#pragma unroll
    for (u32 k = 0; k < ITEMS; ++k)
      if (threadIdx.x + k * THREADS < len) atomicAdd(counts + pass.digit(keys[k]), 1);
    __syncthreads();
  }
  pass.table[blockIdx.x * DIGITS + threadIdx.x] = counts[threadIdx.x];
}

// One block for each digit.
extern "C" __global__ void __launch_bounds__(THREADS) sum_counts(const __grid_constant__ Pass pass) {
  u64 *column = pass.table + blockIdx.x, own = 0, each = (pass.runs - 1) / THREADS + 1;
  u64 first = threadIdx.x * each, end = first + each < pass.runs ? first + each : pass.runs;
  for (u64 run = first; run < end; ++run) own += column[run * DIGITS];
  u64 sum = sum_before(own);
  for (u64 run = first; run < end; ++run) own = column[run * DIGITS], column[run * DIGITS] = sum, sum += own;
  if (threadIdx.x == THREADS - 1) column[pass.runs * DIGITS] = sum;
}

template <class Word> __forceinline__ void move_value(const Pass& pass, u64 to, u64 from) {
#pragma unroll 1
  for (u64 k = 0; k < pass.value_words; ++k) ((Word*)pass.values_to)[to * pass.value_words + k] = ((const Word*)pass.values_from)[from * pass.value_words + k];
}

// One warp's keys with one digit: the lanes that have one now, and how many came before.
struct alignas(8) Bucket {
  u32 lanes, count;
};

struct Room {
  Key sorted[TILE];
  u16 sources[HAS_VALUES ? TILE : 1];
  Bucket buckets[WARPS][DIGITS];
  u64 shifts[DIGITS];
};

// Each thread looks after one digit. Places beyond `len` sort last.
template <bool IS_WHOLE> __forceinline__ void move_tile(const Pass& pass, Room& room, u64 first, u32 len) {
  u32 lane = threadIdx.x % 32, place = threadIdx.x / 32 * 32 * ITEMS + lane, ranks[ITEMS];
  Bucket* buckets = room.buckets[threadIdx.x / 32];
  Key keys[ITEMS];
#pragma unroll
  for (u32 k = 0; k < ITEMS; ++k) keys[k] = IS_WHOLE || place + 32 * k < len ? (pass.from + first + place)[32 * k] : 0;
  u64 earlier = pass.table[blockIdx.x / u32(pass.run_tiles) * DIGITS + threadIdx.x] + pass.in_run[u64(blockIdx.x) * DIGITS + threadIdx.x];
  earlier += sum_before(pass.table[pass.runs * DIGITS + threadIdx.x]);
#pragma unroll
  for (u32 digit = 0; digit < DIGITS; digit += 32) buckets[digit + lane] = {};
#pragma unroll
  for (u32 k = 0; k < ITEMS; ++k) {
    u32 digit = IS_WHOLE || place + 32 * k < len ? pass.digit(keys[k]) : DIGITS - 1;
    __syncwarp();
    atomicOr(&buckets[digit].lanes, 1u << lane);
    __syncwarp();
    Bucket seen = buckets[digit];
    u32 rank = seen.count + __popc(seen.lanes & (1u << lane) - 1);
    __syncwarp();
    if (seen.lanes >> lane == 1) buckets[digit] = {0, rank + 1};
    ranks[k] = rank << 8 | digit;
  }
  __syncthreads();
  u32 counts[WARPS], total = 0;
#pragma unroll
  for (u32 warp = 0; warp < WARPS; ++warp) total += counts[warp] = room.buckets[warp][threadIdx.x].count;
  u32 start = sum_before(total);
  room.shifts[threadIdx.x] = earlier - start;
#pragma unroll
  for (u32 warp = 0; warp < WARPS; ++warp) room.buckets[warp][threadIdx.x].count = start, start += counts[warp];
  __syncthreads();
#pragma unroll
  for (u32 k = 0; k < ITEMS; ++k) {
    u32 at = buckets[ranks[k] & 255].count + (ranks[k] >> 8);
    room.sorted[at] = keys[k];
    if constexpr (HAS_VALUES) room.sources[at] = place + 32 * k;
  }
  __syncthreads();
#pragma unroll 4
  for (u32 k = 0; k < ITEMS; ++k) {
    u32 at = k * THREADS + threadIdx.x;
    if (!IS_WHOLE && at >= len) break;
    u64 to = room.shifts[pass.digit(room.sorted[at])] + at;
    pass.to[to] = room.sorted[at];
    if constexpr (HAS_VALUES) {
      if (pass.word_size == 8) move_value<u64>(pass, to, first + room.sources[at]);
      else if (pass.word_size == 4) move_value<u32>(pass, to, first + room.sources[at]);
      else move_value<u8>(pass, to, first + room.sources[at]);
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, 4) move_keys(const __grid_constant__ Pass pass) {
  __shared__ Room room;
  u64 first = u64(blockIdx.x) * TILE;
  if (pass.len - first >= TILE) move_tile<true>(pass, room, first, TILE);
  else move_tile<false>(pass, room, first, u32(pass.len - first));
}
