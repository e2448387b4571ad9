// Handing a result to another block or to the host, while the kernel still runs.

// A value that one thread writes once and others wait for. Its memory must start as zeros.
//
// Each 32 bits of the value share a 64-bit word with a flag, so 0xabcd is stored as 0x1'0000abcd.
// A word arrives whole, so a reader that has seen every flag has the value, and needs no fence.
template <class P>
struct Published {
  static constexpr int WORDS = (sizeof(P) + 3) / 4;
  volatile u64 words[WORDS];

  __forceinline__ void write(const P& value) {
    constexpr u64 FLAG = 1ull << 32;
    u32 halves[WORDS];
    // The value may not fill the last half.
    halves[WORDS - 1] = 0;
    copy_bytes<P>(halves, &value);
#pragma unroll(UNROLLED_WORDS<P>)
    for (int k = 0; k < WORDS; ++k) {
      words[k] = FLAG | halves[k];
    }
  }

  // Leaves the memory as the next launch needs it.
  __forceinline__ void clear() {
#pragma unroll(UNROLLED_WORDS<P>)
    for (int k = 0; k < WORDS; ++k) {
      words[k] = 0;
    }
  }

  // With ACQUIRES, the caller then also sees what the writer stored before its last `fence_device`.
  template <bool ACQUIRES = false>
  __forceinline__ P wait() const {
    u32 halves[WORDS];
    bool is_whole = false;
    while (!is_whole) {
      is_whole = true;
#pragma unroll(UNROLLED_WORDS<P>)
      for (int k = 0; k < WORDS; ++k) {
        // One word is enough for that, and later loads would have to wait for it.
        bool is_acquired = ACQUIRES && k == WORDS - 1;
        u64 word = is_acquired ? gpu::load_acquiring(&words[k]) : words[k];
        halves[k] = u32(word);
        is_whole &= (word >> 32) != 0;
      }
    }
    P value;
    copy_bytes<P>(&value, halves);
    return value;
  }
};

// Hands `total` to the host if that waits for it, and else stores it in the views of `sink`. The
// type of that is `ResultSink`, which is declared later, and only for reductions and scans.
template <class R, class Sink, class P>
__forceinline__ void deliver(const Sink& sink, const P& total) {
  const ResultAddress* targets = sink.targets;
  if (sink.mailbox) {
    ((Published<P>*)sink.mailbox)->write(total);
  } else {
    R::store(total, targets, 0);
  }
}
