// A value in zeroed memory that others wait for. Each 32 bits share a word with a flag, so it needs no fence.
template <class P> struct Published {
  static constexpr int WORDS = (sizeof(P) + 3) / 4;
  volatile u64 words[WORDS];

  __forceinline__ void write(const P& tree) {
    u32 halves[WORDS];
    halves[WORDS - 1] = 0;
    copy_bytes<P>(halves, &tree);
#pragma unroll(UNROLLED_WORDS<P>)
    for (int k = 0; k < WORDS; ++k) words[k] = 1ull << 32 | halves[k];
  }

  __forceinline__ P wait() const {
    u32 halves[WORDS];
    for (bool is_whole = false; !is_whole;) {
      is_whole = true;
#pragma unroll(UNROLLED_WORDS<P>)
      for (int k = 0; k < WORDS; ++k) {
        u64 word = words[k];
        halves[k] = u32(word), is_whole &= word >> 32 != 0;
      }
    }
    P tree;
    copy_bytes<P>(&tree, halves);
    return tree;
  }
};

// Hands `total` to the host if that waits for it, and else stores it in the views of `sink`.
template <class R, class Sink, class P> __forceinline__ void deliver(const Sink& sink, const P& total) {
  const ResultAddress* next = sink.targets;
  if (sink.mailbox) ((Published<P>*)sink.mailbox)->write(total);
  else R::store(total, next, 0);
}
