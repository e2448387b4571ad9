// Kernels that the back end launches for itself.

// Writes a piece of data that is too large to be one launch's argument.
struct Upload {
  u8* to;
  u64 len;
  u8 bytes[3968];
};

extern "C" __global__ void upload(const __grid_constant__ Upload upload) {
  for (u32 k = threadIdx.x; k < upload.len; k += blockDim.x) upload.to[k] = upload.bytes[k];
}

// Writes `words` words of `word_size` bytes, repeating `period` of them. A long pattern is at `far`.
struct Fill {
  void* to;
  u64 words, word_size, period;
  const void* far;
  u64 near[32];
};

template <class Word> inline void fill_words(const Fill& fill) {
  const Word* pattern = (const Word*)(fill.far ? fill.far : fill.near);
  for (u64 k = u64(blockIdx.x) * blockDim.x + threadIdx.x; k < fill.words; k += u64(gridDim.x) * blockDim.x)
    ((Word*)fill.to)[k] = pattern[fill.period == 1 ? 0 : k % fill.period];
}

extern "C" __global__ void fill(const __grid_constant__ Fill fill) {
  if (fill.word_size == 8) fill_words<u64>(fill);
  else if (fill.word_size == 4) fill_words<u32>(fill);
  else fill_words<u8>(fill);
}

// Copies a grid of words. Steps are in bytes, and the destination's fastest axis is first.
struct Copy {
  u8* to;
  const u8* from;
  u64 word_size, count, rank;
  struct {
    u64 extent, to, from;
  } axes[9];
};

struct alignas(16) Wide {
  u64 halves[2];
};

template <class Act> __forceinline__ void with_word(u64 size, Act act) {
  if (size == 16) act(Wide{});
  else if (size == 8) act(u64{});
  else if (size == 4) act(u32{});
  else if (size == 2) act(u16{});
  else act(u8{});
}

// Moves both addresses to `position` of the axes from `first` on.
__forceinline__ void locate(const Copy& copy, u32 first, u64 position, u8*& to, const u8*& from) {
  for (u32 axis = first; axis < copy.rank; ++axis) {
    u64 rest = axis + 1 < copy.rank ? position / copy.axes[axis].extent : 0, at = position - rest * copy.axes[axis].extent;
    to += at * copy.axes[axis].to, from += at * copy.axes[axis].from, position = rest;
  }
}

// `count` is of words.
extern "C" __global__ void copy(const __grid_constant__ Copy copy) {
  for (u64 k = u64(blockIdx.x) * blockDim.x + threadIdx.x; k < copy.count; k += u64(gridDim.x) * blockDim.x) {
    u8* to = copy.to;
    const u8* from = copy.from;
    locate(copy, 0, k, to, from);
    with_word(copy.word_size, [&](auto word) { *(decltype(word)*)to = *(const decltype(word)*)from; });
  }
}

// The source's fastest axis is second. Tiles turn in shared memory, and `count` is of tiles.
extern "C" __global__ void __launch_bounds__(256) transpose(const __grid_constant__ Copy copy) {
  constexpr u32 TILE = 32;
  __shared__ Wide room[TILE * (TILE + 1)];
  auto &first = copy.axes[0], &second = copy.axes[1];
  u32 lane = threadIdx.x % TILE, warp = threadIdx.x / TILE;
  u64 along = (first.extent - 1) / TILE + 1, across = (second.extent - 1) / TILE + 1;
  for (u64 tile = blockIdx.x; tile < copy.count; tile += gridDim.x) {
    u64 a = tile % along * TILE, b = tile / along % across * TILE;
    u8* to = copy.to + (a + lane) * first.to + b * second.to;
    const u8* from = copy.from + a * first.from + (b + lane) * second.from;
    locate(copy, 2, tile / along / across, to, from);
    with_word(copy.word_size, [&](auto word) {
      using Word = decltype(word);
      Word* turned = (Word*)room;
      Word loaded[TILE / 8] = {};
#pragma unroll
      for (u32 n = 0, k = warp; n < TILE / 8; ++n, k += 8)
        if (a + k < first.extent && b + lane < second.extent) loaded[n] = *(const Word*)(from + k * first.from);
#pragma unroll
      for (u32 n = 0, k = warp; n < TILE / 8; ++n, k += 8) turned[k * (TILE + 1) + lane] = loaded[n];
      __syncthreads();
#pragma unroll
      for (u32 n = 0, k = warp; n < TILE / 8; ++n, k += 8)
        if (a + lane < first.extent && b + k < second.extent) *(Word*)(to + k * second.to) = turned[lane * (TILE + 1) + k];
      __syncthreads();
    });
  }
}
