// One pass of a radix sort over keys of type `Key`. Each block has a run of tiles: it counts their digits,
// the counts become offsets, and it moves each tile through shared memory, where it is sorted by digit.

constexpr u32 THREADS = 256, WARPS = THREADS / 32, DIGITS = 256, ITEMS = 16, TILE = THREADS * ITEMS;

struct Pass {
  const Key* from;
  Key* to;
  const u8* values_from;
  u8* values_to;
  u64 len, block_len, blocks, shift, flips[2], value_words, word_size;
  u64* table;  // by digit and block, then each digit's total

  __forceinline__ u32 digit(Key key) const { return u8((key ^ Key(key >> (8 * sizeof(Key) - 1) ? flips[1] : flips[0])) >> u32(shift)); }
  __forceinline__ u64 start() const { return blockIdx.x * block_len; }
  __forceinline__ u64 end() const { return len - start() < block_len ? len : start() + block_len; }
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
  __syncthreads();
  for (u64 first = pass.start() + threadIdx.x, end = pass.end(); first < end; first += TILE) {
    Key keys[ITEMS];
#pragma unroll
    for (u32 k = 0; k < ITEMS; ++k) keys[k] = first + k * THREADS < end ? pass.from[first + k * THREADS] : 0;
#pragma unroll
    for (u32 k = 0; k < ITEMS; ++k)
      if (first + k * THREADS < end) atomicAdd(counts + pass.digit(keys[k]), 1);
  }
  __syncthreads();
  pass.table[threadIdx.x * pass.blocks + blockIdx.x] = counts[threadIdx.x];
}

// One block for each digit.
extern "C" __global__ void __launch_bounds__(THREADS) sum_counts(const __grid_constant__ Pass pass) {
  u64 *row = pass.table + blockIdx.x * pass.blocks, own = 0, each = (pass.blocks - 1) / THREADS + 1;
  u64 first = threadIdx.x * each, end = first + each < pass.blocks ? first + each : pass.blocks;
  for (u64 k = first; k < end; ++k) own += row[k];
  u64 sum = sum_before(own);
  for (u64 k = first; k < end; ++k) own = row[k], row[k] = sum, sum += own;
  if (threadIdx.x == THREADS - 1) pass.table[DIGITS * pass.blocks + blockIdx.x] = sum;
}

template <class Word> __forceinline__ void move_value(const Pass& pass, u64 to, u64 from) {
  for (u64 k = 0; k < pass.value_words; ++k) ((Word*)pass.values_to)[to * pass.value_words + k] = ((const Word*)pass.values_from)[from * pass.value_words + k];
}

extern "C" __global__ void __launch_bounds__(THREADS, 3) move_keys(const __grid_constant__ Pass pass) {
  __shared__ Key sorted[TILE];
  __shared__ u16 sources[TILE], counts[WARPS][DIGITS];
  __shared__ u64 shifts[DIGITS];
  u32 lane = threadIdx.x % 32, warp = threadIdx.x / 32, place = warp * 32 * ITEMS + lane;
  // Each thread looks after one digit: this is where its next key goes.
  u64 next = sum_before(pass.table[DIGITS * pass.blocks + threadIdx.x]) + pass.table[threadIdx.x * pass.blocks + blockIdx.x];
  for (u64 first = pass.start(), end = pass.end(); first < end; first += TILE) {
    u32 len = end - first < TILE ? u32(end - first) : TILE, ranks[ITEMS];
    Key keys[ITEMS];
#pragma unroll
    for (u32 k = 0; k < ITEMS; ++k) keys[k] = place + 32 * k < len ? pass.from[first + place + 32 * k] : 0;
    for (u32 digit = lane; digit < DIGITS; digit += 32) counts[warp][digit] = 0;
    __syncwarp();
#pragma unroll
    for (u32 k = 0; k < ITEMS; ++k) {
      // Places beyond the end sort last.
      u32 digit = place + 32 * k < len ? pass.digit(keys[k]) : DIGITS - 1, peers = ~0u;
#pragma unroll
      for (u32 bit = 1; bit < DIGITS; bit *= 2) {
        u32 set = __ballot_sync(~0u, digit & bit);
        peers &= digit & bit ? set : ~set;
      }
      u32 rank = counts[warp][digit] + __popc(peers & (1u << lane) - 1);
      __syncwarp();
      if (peers >> lane == 1) counts[warp][digit] = rank + 1;
      __syncwarp();
      ranks[k] = rank << 8 | digit;
    }
    __syncthreads();
    u32 total = 0;
#pragma unroll
    for (u32 w = 0; w < WARPS; ++w) total += counts[w][threadIdx.x];
    u32 start = sum_before(total);
    shifts[threadIdx.x] = next - start, next += total;
#pragma unroll
    for (u32 w = 0; w < WARPS; ++w) total = counts[w][threadIdx.x], counts[w][threadIdx.x] = start, start += total;
    __syncthreads();
#pragma unroll
    for (u32 k = 0; k < ITEMS; ++k) {
      u32 at = counts[warp][ranks[k] & 255] + (ranks[k] >> 8);
      sorted[at] = keys[k];
      if (pass.value_words != 0) sources[at] = place + 32 * k;
    }
    __syncthreads();
#pragma unroll 4
    for (u32 at = threadIdx.x; at < len; at += THREADS) {
      u64 to = shifts[pass.digit(sorted[at])] + at;
      pass.to[to] = sorted[at];
      if (pass.value_words == 0) continue;
      if (pass.word_size == 8) move_value<u64>(pass, to, first + sources[at]);
      else if (pass.word_size == 4) move_value<u32>(pass, to, first + sources[at]);
      else move_value<u8>(pass, to, first + sources[at]);
    }
  }
}
