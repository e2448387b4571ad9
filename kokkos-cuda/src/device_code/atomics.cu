// Relaxed atomics on an element, one primitive field at a time, and blocks' private copies of small views.

enum class Atomic { Load, Store, Exchange, Add, Sub, Min, Max, And, Or, Xor };

template <class T> struct FieldAt {
  u64 offset;
  T* of(const void* element) const { return (T*)((u8*)element + offset); }
};

// The layout of an element. `each` visits its primitive fields.
template <u64 AT, class T> struct Field {
  template <class Visit> static __forceinline__ void each(u64 start, Visit visit) { visit(FieldAt<T>{start + AT}); }
};
template <class... Each> struct Fields {
  template <class Visit> static __forceinline__ void each(u64 start, Visit visit) { (Each::each(start, visit), ...); }
};
template <u64 AT, u64 LEN, u64 SIZE, class Item> struct Items {
  template <class Visit> static __forceinline__ void each(u64 start, Visit visit) {
#pragma unroll(LEN > 0 && LEN * SIZE <= 256 ? LEN : 1)
    for (u64 k = 0; k != LEN; ++k) Item::each(start + AT + k * SIZE, visit);
  }
};

// Replaces `*at` with what `next` makes of it. A small field is updated through the word around it.
template <class T, class Next> inline T swap_until_done(T* at, Next next) {
  using Word = rust::Word<T>;
  using Bits = rust::Unsigned<T>;
  u32 offset = u64(at) % sizeof(Word), shift = 8 * offset;
  Word* word = (Word*)((u8*)at - offset);
  for (Word seen = *(volatile Word*)word;;) {
    Bits old = Bits(seen >> shift);
    Word expected = seen, wanted = seen ^ Word(old ^ bit_cast<Bits>(T(next(bit_cast<T>(old))))) << shift;
    if (wanted == expected || (seen = atomicCAS(word, expected, wanted)) == expected) return bit_cast<T>(old);
  }
}

template <class T> inline T compare_exchange(T* at, T expected, T value) {
  using Bits = rust::Unsigned<T>;
  return swap_until_done(at, [&](T old) { return bit_cast<Bits>(old) == bit_cast<Bits>(expected) ? value : old; });
}

template <Atomic OP, class T> __forceinline__ T update_field(T* at, T value) {
  using Bits = rust::Unsigned<T>;
  constexpr bool IS_WORD = sizeof(T) >= 4, IS_BOOL = T(2) == T(1);
  Bits bits = bit_cast<Bits>(value);
  if constexpr (OP == Atomic::Load) return *(volatile T*)at;
  else if constexpr (OP == Atomic::Store) return *(volatile T*)at = value, value;
  else if constexpr (IS_BOOL) return update_field<OP == Atomic::Add || OP == Atomic::Sub ? Atomic::Xor : OP>((u8*)at, u8(value));
  else if constexpr (OP == Atomic::Sub && IS_FLOAT<T>) return update_field<Atomic::Add>(at, -value);
  else if constexpr (OP == Atomic::Sub) return update_field<Atomic::Add>(at, rust::wrapping_neg(value));
  else if constexpr (OP == Atomic::Add && IS_FLOAT<T>) {
    // The hardware's `f32` addition flushes subnormal numbers, which matter only beside a tiny operand.
    if (sizeof(T) == 4 && ::fabs(value) < T(0x1p-100)) return swap_until_done(at, [&](T old) { return old + value; });
    return atomicAdd(at, value);
  } else if constexpr (OP == Atomic::Min || OP == Atomic::Max) {
    constexpr bool MAX = OP == Atomic::Max;
    if constexpr (IS_WORD && !IS_FLOAT<T>) return MAX ? atomicMax(at, value) : atomicMin(at, value);
    else return swap_until_done(at, [&](T old) { return key<MAX>(value) < key<MAX>(old) ? value : old; });
  } else if constexpr (IS_WORD) {
    Bits* word = (Bits*)at;
    return bit_cast<T>(OP == Atomic::Add ? atomicAdd(word, bits) : OP == Atomic::And ? atomicAnd(word, bits)
                     : OP == Atomic::Or ? atomicOr(word, bits) : OP == Atomic::Xor ? atomicXor(word, bits) : atomicExch(word, bits));
  } else {
    return swap_until_done(at, [&](T old) {
      return OP == Atomic::Add ? old + value : OP == Atomic::And ? old & value : OP == Atomic::Or ? old | value : OP == Atomic::Xor ? old ^ value : value;
    });
  }
}

template <Atomic OP, class T, class Layout> __forceinline__ T update(Layout, T* at, const T& value) {
  T old{};
  Layout::each(0, [&](auto field) { *field.of(&old) = update_field<OP>(field.of(at), *field.of(&value)); });
  return old;
}

template <class T, int N> inline u32 reach(const Span<T, N>& view) {
  u32 last = 0;
  if constexpr (N > 0)
    for (const Axis& axis : view.axes) last += (axis.extent - 1) * axis.stride;
  return last + 1;
}

inline u32 thread_in_block() { return threadIdx.y * blockDim.x + threadIdx.x; }

// What a field of a private copy starts as. Adding it changes no bit, so for a float it is -0: -0 + 0 is +0.
template <class T> inline T neutral_term(const T*) {
  if constexpr (IS_FLOAT<T>) return T(-0.0);
  else return T(0);
}

// Points `view` at neutral terms in shared memory, from `used` on. A barrier follows.
template <class T, int N, class Layout> __forceinline__ void make_private(Layout, Span<T, N>& view, u32& used) {
  view.data = (T*)(shared + used);
  used += (reach(view) * sizeof(T) + 15) / 16 * 16;
  for (u32 k = thread_in_block(); k < reach(view); k += blockDim.x * blockDim.y)
    Layout::each(0, [&](auto field) {
      auto* sum = field.of(view.data + k);
      *sum = neutral_term(sum);
    });
}

// Neutral terms are passed over, so the gaps of a strided view stay untouched. It follows a barrier.
template <class T, int N, class Layout> __forceinline__ void merge_private(Layout, const Span<T, N>& copy, T* view) {
  for (u32 k = thread_in_block(); k < reach(copy); k += blockDim.x * blockDim.y)
    Layout::each(0, [&](auto field) {
      auto sum = *field.of(copy.data + k);
      using Bits = rust::Unsigned<decltype(sum)>;
      if (bit_cast<Bits>(sum) != bit_cast<Bits>(neutral_term(&sum))) update_field<Atomic::Add>(field.of(view + k), sum);
    });
}
