// Partial results that are too large for registers.
//
// The compiler spells out each copy of a partial result field by field, so that it can stay in
// registers. A bulky one does not fit there anyway, and reductions and scans copy it in so many
// places that compiling would take minutes. So it stays in memory, and loops copy and join it.

template <class P>
constexpr bool IS_BULKY = sizeof(P) > 256 || sizeof(P) / alignof(P) > 64;

// Copies in a loop that stays a loop, as many bytes at a time as the alignment allows.
template <u64 ALIGN>
__noinline__ void copy_in_loop(void* to, const void* from, u32 bytes) {
  using Piece = typename rust::OfSize<(ALIGN < 8 ? ALIGN : 8)>::Unsigned;
#pragma unroll 4
  for (u32 k = 0; k < bytes / sizeof(Piece); ++k) {
    ((Piece*)to)[k] = ((const Piece*)from)[k];
  }
}

// Copies a P to or from an array of 32-bit words.
template <class P>
__forceinline__ void copy_bytes(void* to, const void* from) {
  if constexpr (IS_BULKY<P>) {
    constexpr u64 ALIGN = alignof(P) < 4 ? alignof(P) : 4;
    copy_in_loop<ALIGN>(to, from, sizeof(P));
  } else {
    memcpy(to, from, sizeof(P));
  }
}

// How far to unroll a loop over those words: wholly, unless P is bulky.
template <class P>
constexpr int UNROLLED_WORDS = IS_BULKY<P> ? 1 : (sizeof(P) + 3) / 4;

// A P that is copied in a loop. It has the same layout as P.
template <class P>
struct Bulky {
  P value;

  Bulky() = default;
  Bulky(const Bulky& other) { *this = other; }

  Bulky& operator=(const Bulky& other) {
    copy_in_loop<alignof(P)>(this, &other, sizeof(P));
    return *this;
  }

  // A team's loops hand their results to the kernel's own code, which expects a P.
  operator const P&() const { return value; }
};

// The functions of R, writing their results to memory instead of returning them.
template <class R, class P = typename R::Partial>
struct InPlace {
  template <class V, class I>
  static void lift(Joining joining, P& result, const V& value, I index) {
    result = R::lift(joining, value, index);
  }

  static void join(Joining joining, P& result, const P& left, const P& right) {
    result = R::join(joining, left, right);
  }

  static void store(const P& total, const ResultAddress*& targets, u64 index) {
    R::store(total, targets, index);
  }
};

// For an array they are loops, which need no temporary copy.
template <class R, u64 N, class P>
struct InPlace<Each<R, N, P>, P> {
  template <class I>
  static void lift(Joining, P& result, const P& value, I) {
    copy_in_loop<alignof(P)>(&result, &value, sizeof(P));
  }

  static void join(Joining joining, P& result, const P& left, const P& right) {
#pragma unroll 4
    for (u32 k = 0; k < N; ++k) {
      result.at[k] = R::join(joining, left.at[k], right.at[k]);
    }
  }

  static void store(const P& total, const ResultAddress*& targets, u64 index) {
    copy_in_loop<alignof(P)>((P*)targets->data + index * targets->stride, &total, sizeof(P));
    ++targets;
  }
};

// The reducer R, with its partial results wrapped in `Bulky`.
template <class R, class Value = typename R::Partial, class P = Bulky<Value>>
struct InMemory {
  using Partial = P;
  static constexpr bool EXACT = R::EXACT;

  static __forceinline__ P identity(Joining joining) {
    P result;
    result.value = R::identity(joining);
    return result;
  }

  template <class V, class I>
  static __forceinline__ P lift(Joining joining, const V& value, I index) {
    P result;
    InPlace<R>::lift(joining, result.value, value, index);
    return result;
  }

  // Every join calls this one function. It takes addresses as integers, because the compiler would
  // turn references into copies.
  static __noinline__ void join_at(Joining joining, u64 result, u64 left, u64 right) {
    InPlace<R>::join(joining, *(Value*)result, *(const Value*)left, *(const Value*)right);
  }

  static __forceinline__ P join(Joining joining, const P& left, const P& right) {
    P result;
    join_at(joining, u64(&result), u64(&left), u64(&right));
    return result;
  }

  static __forceinline__ void store(const P& total, const ResultAddress*& targets, u64 index) {
    InPlace<R>::store(total.value, targets, index);
  }
};

// `Suited<R>::Reducer` is the form of R that suits the size of its partial results.
template <class R, bool = IS_BULKY<typename R::Partial>>
struct Suited {
  using Reducer = R;
};
template <class R>
struct Suited<R, true> {
  using Reducer = InMemory<R>;
};
