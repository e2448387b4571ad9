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
