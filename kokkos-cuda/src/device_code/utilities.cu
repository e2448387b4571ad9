// Kernels that the back end launches for itself. `runtime/kernel/utilities.rs` writes their
// arguments field by field. Each may be started early, and so first waits for the work before it.

constexpr u32 THREADS = 256;

// A grid may have fewer threads than there are words. Each thread starts at its own number, and
// goes on in steps of the grid's size.
__forceinline__ u64 thread_in_grid() { return u64(blockIdx.x) * blockDim.x + threadIdx.x; }
__forceinline__ u64 threads_in_grid() { return u64(gridDim.x) * blockDim.x; }

// One piece of data that is too large to be a single launch's argument.
struct Upload {
  u8* to;
  u64 len;
  u8 bytes[3968];
};

extern "C" __global__ void upload(const __grid_constant__ Upload upload) {
  gpu::wait_for_earlier_work();
  for (u32 k = threadIdx.x; k < upload.len; k += blockDim.x) {
    upload.to[k] = upload.bytes[k];
  }
}

// The last node of a graph moves the faults of its pieces to the host. See `batch/replay.rs`.
struct Collect {
  u64* cursor;
  u64* claims;
  const u64* staged;
  u64* ring;
  u64 ring_len;
  u64 record_words;
};

// It has one block, with a thread for each piece.
extern "C" __global__ void collect(const Collect collect) {
  gpu::wait_for_earlier_work();
  u64 cursor = *collect.cursor;
  u64& claim = collect.claims[threadIdx.x];
  if (claim != 0) {
    claim = 0;
    const u64* from = collect.staged + threadIdx.x * collect.record_words;
    u64* to = collect.ring + (cursor + threadIdx.x) % collect.ring_len * collect.record_words;
    for (u64 word = 0; word < collect.record_words; ++word) {
      to[word] = from[word];
    }
  }
  gpu::sync_block();
  if (threadIdx.x == 0) {
    *collect.cursor = cursor + blockDim.x;
  }
}

// Copies of one element, which are written as `words` words of `word_size` bytes.
struct Fill {
  void* to;
  u64 words;
  u64 word_size;
  // The words in the element.
  u64 period;
  // The element is at `far` if it is too large for `near`. Otherwise `far` is null.
  const void* far;
  u64 near[32];
};

template <class Word>
inline void fill_words(const Fill& fill) {
  const Word* element = (const Word*)(fill.far ? fill.far : fill.near);
  for (u64 k = thread_in_grid(); k < fill.words; k += threads_in_grid()) {
    // Division is slow, and most elements are one word.
    ((Word*)fill.to)[k] = element[fill.period == 1 ? 0 : k % fill.period];
  }
}

extern "C" __global__ void fill(const __grid_constant__ Fill fill) {
  gpu::wait_for_earlier_work();
  if (fill.word_size == 8) {
    fill_words<u64>(fill);
  } else if (fill.word_size == 4) {
    fill_words<u32>(fill);
  } else {
    fill_words<u8>(fill);
  }
}

// One axis of a copy: its length, and its stride in bytes on each side.
struct Step {
  u64 extent;
  u64 to;
  u64 from;
};

// A copy of an array of words with `rank` axes. The destination's fastest axis is first.
struct Copy {
  u8* to;
  const u8* from;
  u64 word_size;
  // How many words there are for `copy`, or how many tiles for `transpose`.
  u64 count;
  u64 rank;
  Step axes[9];
};

// The widest word that a thread can move in one access.
struct alignas(16) Wide {
  u64 halves[2];
};

// Calls `act` with a word of `size` bytes, of which only the type matters.
template <class Act>
__forceinline__ void with_word(u64 size, Act act) {
  if (size == 16) {
    act(Wide{});
  } else if (size == 8) {
    act(u64{});
  } else if (size == 4) {
    act(u32{});
  } else if (size == 2) {
    act(u16{});
  } else {
    act(u8{});
  }
}

// Moves both addresses to `position`, which counts through the axes from `first` on.
__forceinline__ void locate(const Copy& copy, u32 first, u64 position, u8*& to, const u8*& from) {
  for (u32 axis = first; axis < copy.rank; ++axis) {
    // The last axis takes all that is left, which saves a division.
    u64 rest = axis + 1 < copy.rank ? position / copy.axes[axis].extent : 0;
    u64 index = position - rest * copy.axes[axis].extent;
    to += index * copy.axes[axis].to;
    from += index * copy.axes[axis].from;
    position = rest;
  }
}

extern "C" __global__ void copy(const __grid_constant__ Copy copy) {
  gpu::wait_for_earlier_work();
  for (u64 k = thread_in_grid(); k < copy.count; k += threads_in_grid()) {
    u8* to = copy.to;
    const u8* from = copy.from;
    locate(copy, 0, k, to, from);
    with_word(copy.word_size, [&](auto word) {
      using Word = decltype(word);
      *(Word*)to = *(const Word*)from;
    });
  }
}

// A copy in which the source's fastest axis is the second. `copy` would read words that are far
// apart. Here a block reads a square tile along the second axis into shared memory, and writes it
// along the first, so that neighbouring threads touch neighbouring words on both sides.
extern "C" __global__ void __launch_bounds__(THREADS) transpose(const __grid_constant__ Copy copy) {
  gpu::wait_for_earlier_work();
  constexpr u32 TILE = 32;
  // The block takes this many lines of a tile at once, and so needs several steps for all of them.
  constexpr u32 LINES = THREADS / TILE;
  constexpr u32 STEPS = TILE / LINES;
  // One spare word in each line puts the words of a column in different banks of shared memory.
  constexpr u32 PITCH = TILE + 1;
  __shared__ Wide room[TILE * PITCH];

  const Step& first = copy.axes[0];
  const Step& second = copy.axes[1];
  u32 in_line = threadIdx.x % TILE;
  u32 first_line = threadIdx.x / TILE;
  u64 tiles_along = (first.extent - 1) / TILE + 1;
  u64 tiles_across = (second.extent - 1) / TILE + 1;
  for (u64 tile = blockIdx.x; tile < copy.count; tile += gridDim.x) {
    // The tile's corner is at `a` on the first axis and `b` on the second.
    u64 a = tile % tiles_along * TILE;
    u64 b = tile / tiles_along % tiles_across * TILE;
    u8* to = copy.to + (a + in_line) * first.to + b * second.to;
    const u8* from = copy.from + a * first.from + (b + in_line) * second.from;
    locate(copy, 2, tile / tiles_along / tiles_across, to, from);
    with_word(copy.word_size, [&](auto word) {
      using Word = decltype(word);
      Word* turned = (Word*)room;
      // All the loads are issued before any word is used, so that they overlap.
      Word loaded[STEPS] = {};
#pragma unroll
      for (u32 step = 0; step < STEPS; ++step) {
        u32 line = first_line + step * LINES;
        if (a + line < first.extent && b + in_line < second.extent) {
          loaded[step] = *(const Word*)(from + line * first.from);
        }
      }
#pragma unroll
      for (u32 step = 0; step < STEPS; ++step) {
        u32 line = first_line + step * LINES;
        turned[line * PITCH + in_line] = loaded[step];
      }
      gpu::sync_block();
#pragma unroll
      for (u32 step = 0; step < STEPS; ++step) {
        u32 line = first_line + step * LINES;
        if (a + in_line < first.extent && b + line < second.extent) {
          *(Word*)(to + line * second.to) = turned[in_line * PITCH + line];
        }
      }
      // The next tile must not overwrite this one while it is being read.
      gpu::sync_block();
    });
  }
}
