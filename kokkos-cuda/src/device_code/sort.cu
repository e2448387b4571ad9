// One pass of a stable radix sort, by one 8-bit digit. The host defines `Key`, an unsigned integer,
// and HAS_VALUES, which says whether a value moves with each key.
//
// The keys are cut into tiles, and consecutive tiles form runs. A pass is three launches:
//
//   1. `count_digits` counts the keys with each digit, with a block for each run.
//   2. `sum_counts` turns the counts into offsets, with a block for each digit.
//   3. `move_keys` sorts each tile by digit in shared memory, and writes it out from there, so that
//      keys with one digit go out together. It has a block for each tile. Neighbouring tiles move
//      at the same time, so the cache merges their writes into whole lines.
//
// A block has as many threads as there are digits, so each thread can look after one digit.

constexpr u32 THREADS = 256;
constexpr u32 WARPS = THREADS / WARP_SIZE;
constexpr u32 DIGITS = 256;
// How many keys of a tile each thread takes.
constexpr u32 ITEMS = sizeof(Key) < 8 ? 16 : 8;
constexpr u32 TILE = THREADS * ITEMS;

struct Pass {
  const Key* from;
  Key* to;
  const u8* values_from;
  u8* values_to;
  u64 len;
  // The tiles in each run, and the number of runs.
  u64 run_tiles;
  u64 runs;
  // The position of the digit's lowest bit.
  u64 shift;
  // The bits to flip in a key whose top bit is clear, and in one whose top bit is set. That gives
  // signed integers and floats the order of unsigned integers.
  u64 flips[2];
  // A value moves as `value_words` words of `word_size` bytes.
  u64 value_words;
  u64 word_size;
  // By run and digit: first the run's count, and later that of all earlier runs. One more row then
  // has each digit's total.
  u64* table;
  // By tile and digit: the count in the earlier tiles of the tile's run.
  u32* in_run;

  __forceinline__ u32 digit(Key key) const {
    Key flip = Key(key >> (8 * sizeof(Key) - 1) ? flips[1] : flips[0]);
    return u8((key ^ flip) >> u32(shift));
  }
};

// The sum of `value` over the earlier threads of the block. The whole block calls it.
template <class T>
__forceinline__ T sum_before(T value) {
  __shared__ T of_warp[WARPS];
  T sum = value;
#pragma unroll
  for (u32 distance = 1; distance < WARP_SIZE; distance *= 2) {
    T left = gpu::shuffle_up(sum, distance, ALL_LANES);
    if (threadIdx.x % WARP_SIZE >= distance) {
      sum += left;
    }
  }
  // Some threads may still be reading what an earlier call left in `of_warp`.
  gpu::sync_block();
  if (threadIdx.x % WARP_SIZE == WARP_SIZE - 1) {
    of_warp[threadIdx.x / WARP_SIZE] = sum;
  }
  gpu::sync_block();
#pragma unroll
  for (u32 warp = 0; warp < WARPS; ++warp) {
    sum += warp < threadIdx.x / WARP_SIZE ? of_warp[warp] : 0;
  }
  return sum - value;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    count_digits(const __grid_constant__ Pass pass) {
  __shared__ u32 counts[DIGITS];
  counts[threadIdx.x] = 0;
  u64 first_tile = blockIdx.x * pass.run_tiles;
  u64 end_tile = first_tile + pass.run_tiles;
  for (u64 tile = first_tile; tile < end_tile && tile * TILE < pass.len; ++tile) {
    const Key* own = pass.from + tile * TILE + threadIdx.x;
    u32 len = pass.len - tile * TILE < TILE ? u32(pass.len - tile * TILE) : TILE;
    // All the loads are issued before any key is used, so that they overlap.
    Key keys[ITEMS];
#pragma unroll
    for (u32 k = 0; k < ITEMS; ++k) {
      keys[k] = threadIdx.x + k * THREADS < len ? own[k * THREADS] : 0;
    }
    pass.in_run[tile * DIGITS + threadIdx.x] = counts[threadIdx.x];
    gpu::sync_block();
#pragma unroll
    for (u32 k = 0; k < ITEMS; ++k) {
      if (threadIdx.x + k * THREADS < len) {
        atomicAdd(counts + pass.digit(keys[k]), 1);
      }
    }
    gpu::sync_block();
  }
  pass.table[blockIdx.x * DIGITS + threadIdx.x] = counts[threadIdx.x];
}

// Replaces each count in one digit's column with the sum of those above it. Each thread takes some
// consecutive runs.
extern "C" __global__ void __launch_bounds__(THREADS)
    sum_counts(const __grid_constant__ Pass pass) {
  u64* column = pass.table + blockIdx.x;
  u64 runs_each = (pass.runs - 1) / THREADS + 1;
  u64 first = threadIdx.x * runs_each;
  u64 end = first + runs_each < pass.runs ? first + runs_each : pass.runs;
  u64 own = 0;
  for (u64 run = first; run < end; ++run) {
    own += column[run * DIGITS];
  }
  u64 sum = sum_before(own);
  for (u64 run = first; run < end; ++run) {
    u64 count = column[run * DIGITS];
    column[run * DIGITS] = sum;
    sum += count;
  }
  if (threadIdx.x == THREADS - 1) {
    column[pass.runs * DIGITS] = sum;
  }
}

template <class Word>
__forceinline__ void move_value(const Pass& pass, u64 to, u64 from) {
#pragma unroll 1
  for (u64 k = 0; k < pass.value_words; ++k) {
    Word word = ((const Word*)pass.values_from)[from * pass.value_words + k];
    ((Word*)pass.values_to)[to * pass.value_words + k] = word;
  }
}

// One warp's keys with one digit.
struct alignas(8) Bucket {
  // The lanes whose present key has the digit.
  LaneMask lanes;
  // While keys are ranked, how many came before. After that, where they start in the sorted tile.
  u32 count;
};

// The shared memory of `move_keys`.
struct Workspace {
  Key sorted[TILE];
  // Where in the tile each sorted key came from, and so where its value is.
  u16 sources[HAS_VALUES ? TILE : 1];
  Bucket buckets[WARPS][DIGITS];
  // By digit: what to add to a key's place in the sorted tile to get its place in the output.
  u64 offsets[DIGITS];
};

// Each lane of a warp brings the digit of one key. This counts those keys in the warp's `buckets`,
// and gives how many keys with the caller's digit came in earlier calls or from lower lanes.
__forceinline__ u32 rank_in_warp(Bucket* buckets, u32 lane, u32 digit) {
  gpu::sync_warp();
  atomicOr(&buckets[digit].lanes, LaneMask(1) << lane);
  gpu::sync_warp();
  Bucket seen = buckets[digit];
  LaneMask lower_lanes = (LaneMask(1) << lane) - 1;
  u32 rank = seen.count + gpu::count_ones(seen.lanes & lower_lanes);
  gpu::sync_warp();
  // The highest lane with the digit gets the bucket ready for the next call.
  if ((seen.lanes >> lane) == 1) {
    buckets[digit] = {0, rank + 1};
  }
  return rank;
}

// Turns the warps' counts of this thread's digit into their starts in the sorted tile. The tile's
// keys with that digit go to the output from `output_start` on.
__forceinline__ void place_buckets(Workspace& workspace, u64 output_start) {
  u32 counts[WARPS];
  u32 total = 0;
#pragma unroll
  for (u32 warp = 0; warp < WARPS; ++warp) {
    counts[warp] = workspace.buckets[warp][threadIdx.x].count;
    total += counts[warp];
  }
  u32 start = sum_before(total);
  workspace.offsets[threadIdx.x] = output_start - start;
#pragma unroll
  for (u32 warp = 0; warp < WARPS; ++warp) {
    workspace.buckets[warp][threadIdx.x].count = start;
    start += counts[warp];
  }
}

// Writes out the sorted tile, whose `len` keys came from `first` on, and moves their values.
template <bool IS_WHOLE>
__forceinline__ void write_tile(const Pass& pass, const Workspace& workspace, u64 first, u32 len) {
#pragma unroll 4
  for (u32 k = 0; k < ITEMS; ++k) {
    u32 at = k * THREADS + threadIdx.x;
    if (!IS_WHOLE && at >= len) {
      break;
    }
    u64 to = workspace.offsets[pass.digit(workspace.sorted[at])] + at;
    pass.to[to] = workspace.sorted[at];
    if constexpr (HAS_VALUES) {
      if (pass.word_size == 8) {
        move_value<u64>(pass, to, first + workspace.sources[at]);
      } else if (pass.word_size == 4) {
        move_value<u32>(pass, to, first + workspace.sources[at]);
      } else {
        move_value<u8>(pass, to, first + workspace.sources[at]);
      }
    }
  }
}

// Moves the `len` keys from `first` on. IS_WHOLE says that they fill the tile, which saves checks.
template <bool IS_WHOLE>
__forceinline__ void move_tile(const Pass& pass, Workspace& workspace, u64 first, u32 len) {
  // Each warp takes consecutive keys, one for each lane at a time. So the order of warps, items and
  // lanes is that of the keys, which makes the sort stable.
  u32 lane = threadIdx.x % WARP_SIZE;
  u32 place = threadIdx.x / WARP_SIZE * WARP_SIZE * ITEMS + lane;
  Bucket* buckets = workspace.buckets[threadIdx.x / WARP_SIZE];
  const Key* own = pass.from + first + place;
  Key keys[ITEMS];
#pragma unroll
  for (u32 k = 0; k < ITEMS; ++k) {
    keys[k] = IS_WHOLE || place + WARP_SIZE * k < len ? own[WARP_SIZE * k] : 0;
  }

  // In the output, this thread's digit comes after its keys in earlier runs, its keys in earlier
  // tiles of this run, and all keys with lower digits.
  u32 run = blockIdx.x / u32(pass.run_tiles);
  u64 output_start = pass.table[run * DIGITS + threadIdx.x];
  output_start += pass.in_run[u64(blockIdx.x) * DIGITS + threadIdx.x];
  output_start += sum_before(pass.table[pass.runs * DIGITS + threadIdx.x]);

#pragma unroll
  for (u32 digit = 0; digit < DIGITS; digit += WARP_SIZE) {
    buckets[digit + lane] = {};
  }
  // Each key's rank and digit share a register, with the digit in the lowest byte.
  u32 ranked[ITEMS];
#pragma unroll
  for (u32 k = 0; k < ITEMS; ++k) {
    // Places beyond `len` get the highest digit, so they sort last.
    u32 digit = IS_WHOLE || place + WARP_SIZE * k < len ? pass.digit(keys[k]) : DIGITS - 1;
    ranked[k] = (rank_in_warp(buckets, lane, digit) << 8) | digit;
  }
  gpu::sync_block();

  place_buckets(workspace, output_start);
  gpu::sync_block();

#pragma unroll
  for (u32 k = 0; k < ITEMS; ++k) {
    u32 at = buckets[ranked[k] & 255].count + (ranked[k] >> 8);
    workspace.sorted[at] = keys[k];
    if constexpr (HAS_VALUES) {
      workspace.sources[at] = place + WARP_SIZE * k;
    }
  }
  gpu::sync_block();

  write_tile<IS_WHOLE>(pass, workspace, first, len);
}

// The second bound limits its registers, so that a multiprocessor can hold four blocks.
extern "C" __global__ void __launch_bounds__(THREADS, 4)
    move_keys(const __grid_constant__ Pass pass) {
  __shared__ Workspace workspace;
  u64 first = u64(blockIdx.x) * TILE;
  if (pass.len - first >= TILE) {
    move_tile<true>(pass, workspace, first, TILE);
  } else {
    move_tile<false>(pass, workspace, first, u32(pass.len - first));
  }
}
