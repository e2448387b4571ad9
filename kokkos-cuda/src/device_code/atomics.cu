// Relaxed atomics on an element, one primitive field at a time, and blocks' private copies of small
// views.

enum class Atomic { Load, Store, Exchange, Add, Sub, Min, Max, And, Or, Xor };

// The fields of an element.
//
// Generated code describes an element as a type that is built from `Field`, `Fields` and `Items`.
// For the tuple `(f64, [u32; 2])` it is `Fields<Field<0, f64>, Items<8, 2, 4, Field<0, u32>>>`. The
// function `each` of such a type calls `visit` with a `FieldAt` for every primitive field, given
// that the element starts at byte `start`. `BYTES_OF<Number>` is the size of its fields of one
// type.

// A field of type T, `offset` bytes into its element.
template <class T>
struct FieldAt {
  u64 offset;

  T* of(const void* element) const { return (T*)((u8*)element + offset); }
};

// A primitive at byte AT.
template <u64 AT, class T>
struct Field {
  template <class Number>
  static constexpr u64 BYTES_OF = IS_SAME<T, Number> ? sizeof(T) : 0;

  template <class Visit>
  static __forceinline__ void each(u64 start, Visit visit) {
    visit(FieldAt<T>{start + AT});
  }
};

// The parts of a struct or a tuple.
template <class... Each>
struct Fields {
  template <class Number>
  static constexpr u64 BYTES_OF = (0 + ... + Each::template BYTES_OF<Number>);

  template <class Visit>
  static __forceinline__ void each(u64 start, Visit visit) {
    // This fold expression makes one call for each part, in order.
    (Each::each(start, visit), ...);
  }
};

// An array at byte AT, with LEN items of SIZE bytes.
template <u64 AT, u64 LEN, u64 SIZE, class Item>
struct Items {
  template <class Number>
  static constexpr u64 BYTES_OF = LEN * Item::template BYTES_OF<Number>;

  template <class Visit>
  static __forceinline__ void each(u64 start, Visit visit) {
    // Unrolling lets a small array stay in registers. For a large one it would only bloat the code.
#pragma unroll(LEN > 0 && LEN * SIZE <= 256 ? LEN : 1)
    for (u64 k = 0; k != LEN; ++k) {
      Item::each(start + AT + k * SIZE, visit);
    }
  }
};

// Atomic operations. Each returns the old value, except a store.

// Replaces `*at` with what `next` makes of it, trying again whenever another thread came between.
// The hardware swaps only whole words, so a small field is updated through the word around it.
template <class T, class Next>
inline T swap_until_done(T* at, Next next) {
  using Word = rust::Word<T>;
  using Bits = rust::Unsigned<T>;
  u32 offset = u64(at) % sizeof(Word);
  u32 shift = 8 * offset;
  Word* word = (Word*)((u8*)at - offset);
  Word seen = *(volatile Word*)word;
  while (true) {
    Bits old = Bits(seen >> shift);
    Bits updated = bit_cast<Bits>(T(next(bit_cast<T>(old))));
    // Flipping only the bits that differ leaves the field's neighbours as they were.
    Word expected = seen;
    Word wanted = seen ^ (Word(old ^ updated) << shift);
    if (wanted == expected) {
      return bit_cast<T>(old);
    }
    seen = atomicCAS(word, expected, wanted);
    if (seen == expected) {
      return bit_cast<T>(old);
    }
  }
}

// This compares bits, so a NaN can match, and -0 does not match +0.
template <class T>
inline T compare_exchange(T* at, T expected, T value) {
  using Bits = rust::Unsigned<T>;
  return swap_until_done(
      at, [&](T old) { return bit_cast<Bits>(old) == bit_cast<Bits>(expected) ? value : old; });
}

// The hardware's `f32` addition flushes subnormal numbers to zero. That changes a sum only when the
// operand is tiny, so such an operand takes the slow way.
template <class T>
__forceinline__ bool is_too_tiny(T value) {
  return sizeof(T) == 4 && ::fabs(value) < T(0x1p-100);
}

template <class T>
__forceinline__ T add_float(T* at, T value) {
  if (is_too_tiny(value)) {
    return swap_until_done(at, [&](T old) { return old + value; });
  }
  return atomicAdd(at, value);
}

// Keeps the larger value if MAX, or else the smaller, in the order that the reducers use.
template <bool MAX, class T>
__forceinline__ T keep_extreme(T* at, T value) {
  if constexpr (sizeof(T) < 4 || IS_FLOAT<T>) {
    return swap_until_done(at,
                           [&](T old) { return key<MAX>(value) < key<MAX>(old) ? value : old; });
  } else if constexpr (MAX) {
    return atomicMax(at, value);
  } else {
    return atomicMin(at, value);
  }
}

// The hardware's own operations, on an unsigned word of 32 or 64 bits.
template <Atomic OP, class Word>
__forceinline__ Word update_word(Word* at, Word value) {
  if constexpr (OP == Atomic::Add) {
    return atomicAdd(at, value);
  } else if constexpr (OP == Atomic::And) {
    return atomicAnd(at, value);
  } else if constexpr (OP == Atomic::Or) {
    return atomicOr(at, value);
  } else if constexpr (OP == Atomic::Xor) {
    return atomicXor(at, value);
  } else {
    return atomicExch(at, value);
  }
}

// The same operations on an integer of 8 or 16 bits, for which the hardware has none.
template <Atomic OP, class T>
__forceinline__ T update_part_of_word(T* at, T value) {
  return swap_until_done(at, [&](T old) {
    if constexpr (OP == Atomic::Add) {
      return old + value;
    } else if constexpr (OP == Atomic::And) {
      return old & value;
    } else if constexpr (OP == Atomic::Or) {
      return old | value;
    } else if constexpr (OP == Atomic::Xor) {
      return old ^ value;
    } else {
      return value;
    }
  });
}

// Applies OP to one primitive field.
template <Atomic OP, class T>
__forceinline__ T update_field(T* at, T value) {
  using Bits = rust::Unsigned<T>;
  constexpr bool IS_BOOL = T(2) == T(1);
  if constexpr (OP == Atomic::Load) {
    return *(volatile T*)at;
  } else if constexpr (OP == Atomic::Store) {
    *(volatile T*)at = value;
    return value;
  } else if constexpr (IS_BOOL) {
    // A `bool` must stay 0 or 1, so it is added modulo 2.
    constexpr Atomic ON_BYTE = OP == Atomic::Add || OP == Atomic::Sub ? Atomic::Xor : OP;
    return update_field<ON_BYTE>((u8*)at, u8(value));
  } else if constexpr (OP == Atomic::Sub && IS_FLOAT<T>) {
    return update_field<Atomic::Add>(at, -value);
  } else if constexpr (OP == Atomic::Sub) {
    return update_field<Atomic::Add>(at, rust::wrapping_neg(value));
  } else if constexpr (OP == Atomic::Add && IS_FLOAT<T>) {
    return add_float(at, value);
  } else if constexpr (OP == Atomic::Min || OP == Atomic::Max) {
    return keep_extreme<OP == Atomic::Max>(at, value);
  } else if constexpr (sizeof(T) >= 4) {
    return bit_cast<T>(update_word<OP>((Bits*)at, bit_cast<Bits>(value)));
  } else {
    return update_part_of_word<OP>(at, value);
  }
}

// Applies OP to each field of an element. The element as a whole does not change in one step.
template <Atomic OP, class T, class ElementFields>
__forceinline__ T update(ElementFields, T* at, const T& value) {
  T old{};
  ElementFields::each(
      0, [&](auto field) { *field.of(&old) = update_field<OP>(field.of(at), *field.of(&value)); });
  return old;
}

// Adds to one primitive field, where nobody needs its old value. IS_GLOBAL promises that it is not
// in shared memory.
template <bool IS_GLOBAL, class T>
__forceinline__ void add_to_field(T* at, T term) {
  if constexpr (!IS_GLOBAL || sizeof(T) < 4) {
    update_field<Atomic::Add>(at, term);
  } else if constexpr (!IS_FLOAT<T>) {
    using Bits = rust::Unsigned<T>;
    gpu::add_without_reply((Bits*)at, Bits(term));
  } else if (is_too_tiny(term)) {
    add_float(at, term);
  } else {
    gpu::add_without_reply(at, term);
  }
}

// Adds the integer of WORDS words at `term` to that at `at`. Whoever makes a word wrap around passes
// that on, so the sum is whole once all have done so. The upper words of a small term, with their
// carry, mostly come to zero and are spared.
template <class Word, int WORDS>
__forceinline__ void add_with_carries(void* at, const void* term) {
  Word addends[WORDS];
  memcpy(addends, term, sizeof(addends));
  bool carry = false;
#pragma unroll
  for (int k = 0; k < WORDS; ++k) {
    Word addend = addends[k] + carry;
    if (addend != 0) {
      carry = Word(atomicAdd((Word*)at + k, addend) + addend) < addend;
    }
  }
}

template <bool IS_GLOBAL>
__forceinline__ void add_to_field(FixedSum* at, FixedSum term) {
  u64 wide[2] = {term.main_, term.carries_};
  if constexpr (IS_GLOBAL) {
    if (term.fine_ != 0) {
      gpu::add_without_reply(&at->fine_, term.fine_);
    }
    add_with_carries<u64, 2>(&at->main_, wide);
  } else {
    // Shared memory adds 32 bits by itself, but 64 only by trying again.
    add_with_carries<u32, 2>(&at->fine_, &term.fine_);
    add_with_carries<u32, 4>(&at->main_, wide);
  }
}

// Private copies.
//
// When a kernel only adds to a small view, all its threads contend for a few addresses. So each
// block adds to a copy of its own in shared memory, and adds that to the view when it has finished.

// How many elements lie from a view's first to its last, with the gaps of a strided view.
template <class T, int N>
inline u32 reach(const Span<T, N>& view) {
  u32 last = 0;
  if constexpr (N > 0) {
    for (const Axis& axis : view.axes) {
      last += (axis.extent - 1) * axis.stride;
    }
  }
  return last + 1;
}

// What a field of a private copy starts as. Adding it must change no bit, so for a float it is -0:
// adding +0 would turn a -0 into +0.
template <class T>
inline T neutral_term(const T*) {
  if constexpr (IS_FLOAT<T>) {
    return T(-0.0);
  } else {
    return T(0);
  }
}

inline FixedSum neutral_term(const FixedSum*) { return {}; }

template <class T>
inline bool is_neutral(T sum) {
  using Bits = rust::Unsigned<T>;
  return bit_cast<Bits>(sum) == bit_cast<Bits>(neutral_term(&sum));
}

inline bool is_neutral(FixedSum sum) { return (sum.fine_ | sum.main_ | sum.carries_) == 0; }

// Points `view` at neutral terms in shared memory from byte `used` on, and moves `used` past them.
// The whole block calls this, and then meets at a barrier.
template <class T, int N, class ElementFields>
__forceinline__ void make_private(ElementFields, Span<T, N>& view, u32& used) {
  view.data = (T*)(shared + used);
  // Rounding up keeps the next copy aligned.
  used += (reach(view) * sizeof(T) + 15) / 16 * 16;
  for (u32 k = thread_in_block(); k < reach(view); k += blockDim.x * blockDim.y) {
    ElementFields::each(0, [&](auto field) {
      auto* sum = field.of(view.data + k);
      *sum = neutral_term(sum);
    });
  }
}

// Adds a private copy to its view. The whole block calls this, after a barrier.
template <class T, int N, class ElementFields>
__forceinline__ void merge_private(ElementFields, const Span<T, N>& copy, T* view) {
  for (u32 k = thread_in_block(); k < reach(copy); k += blockDim.x * blockDim.y) {
    ElementFields::each(0, [&](auto field) {
      auto sum = *field.of(copy.data + k);
      // Neutral terms are passed over, so the gaps of a strided view stay untouched.
      if (!is_neutral(sum)) {
        add_to_field<true>(field.of(view + k), sum);
      }
    });
  }
}
