// The built-in reducers, for values V and partial results P.
// A reducer is EXACT if the order of its joins cannot change the result.

template <class T> constexpr bool IS_FLOAT = T(0.5) != T(0);
template <> constexpr bool IS_FLOAT<bool> = false;
template <class T> constexpr bool IS_FLOAT<Complex<T>> = true;

// What the user's own reducers need: a way to fail, and the value of the whole reducer.
struct Joining {
  const Reporting& reporting;
  const void* reducer;
};

template <class V, class P> struct Plain {
  using Partial = P;
  static constexpr bool EXACT = true;
  template <class I> static P lift(Joining, V value, I) { return value; }
  static void store(const P& total, const ResultAddress*& targets, u64 index) {
    ((P*)targets->data)[index * targets->stride] = total;
    ++targets;
  }
};

template <class V, class P> struct Sum : Plain<V, P> {
  static constexpr bool EXACT = !IS_FLOAT<P>;
  static P join(Joining, P left, P right) {
    if constexpr (IS_FLOAT<P>) return left + right;
    else return rust::wrapping_add(left, right);
  }
};

template <class V, class P> struct Prod : Plain<V, P> {
  static constexpr bool EXACT = !IS_FLOAT<P>;
  static P join(Joining, P left, P right) {
    if constexpr (IS_FLOAT<P>) return left * right;
    else return rust::wrapping_mul(left, right);
  }
};

template <class V, class P> struct BitAnd : Plain<V, P> { static P join(Joining, P left, P right) { return P(left & right); } };
template <class V, class P> struct BitOr : Plain<V, P> { static P join(Joining, P left, P right) { return P(left | right); } };
template <class V, class P> struct BitXor : Plain<V, P> { static P join(Joining, P left, P right) { return P(left ^ right); } };
template <class V, class P> using All = BitAnd<V, P>;
template <class V, class P> using Any = BitOr<V, P>;

// The smaller key wins. A NaN beats everything, and -0 is below +0.
template <bool MAX, class T> inline auto key(T value) {
  if constexpr (IS_FLOAT<T>) {
    using Key = rust::Signed<T>;
    Key bits = bit_cast<Key>(value);
    return value != value ? rust::Limits<Key>::MIN : key<MAX>(Key(bits < 0 ? bits ^ rust::Limits<Key>::MAX : bits));
  } else {
    return MAX ? T(~value) : value;
  }
}

template <bool MAX, class V, class P> struct Extreme : Plain<V, P> {
  static P join(Joining, P left, P right) { return key<MAX>(right) < key<MAX>(left) ? right : left; }
};

inline bool precedes(u64 first, u64 second) { return first < second; }
template <u64 N> inline bool precedes(const Array<u64, N>& first, const Array<u64, N>& second) {
  bool holds = false;
  for (int axis = N - 1; axis >= 0; --axis) holds = first.at[axis] == second.at[axis] ? holds : first.at[axis] < second.at[axis];
  return holds;
}

template <class R, class = void> constexpr bool PICKS = false;
template <class R> constexpr bool PICKS<R, typename R::Picks> = true;

template <bool MAX, class V, class P> struct ExtremeLoc : Plain<P, P> {
  // The first winner among a thread's runs, which start `step` indices apart from `first`. Values beyond
  // the end are the identity's. This needs no index for each, and a third of the instructions of joins.
  using Picks = void;
  template <int RUNS, int WIDTH> static __forceinline__ P pick(const V (&values)[RUNS][WIDTH], u64 first, u32 step) {
    auto best = key<MAX>(values[0][0]);
#pragma unroll
    for (int n = 1; n < RUNS * WIDTH; ++n) best = rust::min(best, key<MAX>(values[n / WIDTH][n % WIDTH]));
    V value{};
    u32 offset = 0;
#pragma unroll
    for (int n = RUNS * WIDTH - 1; n >= 0; --n)
      if (V own = values[n / WIDTH][n % WIDTH]; key<MAX>(own) == best) value = own, offset = n / WIDTH * step + n % WIDTH;
    return {value, bit_cast<decltype(P::index_)>(first + offset), true};
  }

  template <class I> static P lift(Joining, V value, I index) { return {value, bit_cast<decltype(P::index_)>(index), true}; }
  static P join(Joining, P left, P right) {
    auto first = key<MAX>(left.value_), second = key<MAX>(right.value_);
    bool replace = second < first || (second == first && precedes(right.index_, left.index_));
    return {replace ? right.value_ : left.value_, replace ? right.index_ : left.index_, true};
  }
};

template <class V, class P> using Min = Extreme<false, V, P>;
template <class V, class P> using Max = Extreme<true, V, P>;
template <class V, class P> using MinLoc = ExtremeLoc<false, V, P>;
template <class V, class P> using MaxLoc = ExtremeLoc<true, V, P>;

// An array, element by element.
template <class R, u64 N, class P = Array<typename R::Partial, N>> struct Each : Plain<P, P> {
  static constexpr bool EXACT = R::EXACT;
  static P identity(Joining joining) {
    P all;
    if constexpr (N > 0)
      for (auto& element : all.at) element = R::identity(joining);
    return all;
  }
  static P join(Joining joining, P left, const P& right) {
    if constexpr (N > 0)
      for (u64 k = 0; k < N; ++k) left.at[k] = R::join(joining, left.at[k], right.at[k]);
    return left;
  }
};

// The compiler spells out each copy of a partial result field by field, so that it can stay in registers. A
// bulky one does not fit there anyway, and the patterns copy it in so many places that compiling takes minutes.
template <class P> constexpr bool IS_BULKY = sizeof(P) > 256 || sizeof(P) / alignof(P) > 64;

// Copies in a loop that stays a loop, as many bytes at a time as the alignment allows.
template <u64 ALIGN> __noinline__ void copy_in_loop(void* to, const void* from, u32 bytes) {
  using Piece = typename rust::OfSize<(ALIGN < 8 ? ALIGN : 8)>::Unsigned;
#pragma unroll 4
  for (u32 k = 0; k < bytes / sizeof(Piece); ++k) ((Piece*)to)[k] = ((const Piece*)from)[k];
}

// Copies a P to or from an array of 32-bit words.
template <class P> __forceinline__ void copy_bytes(void* to, const void* from) {
  if constexpr (IS_BULKY<P>) copy_in_loop<(alignof(P) < 4 ? alignof(P) : 4)>(to, from, sizeof(P));
  else memcpy(to, from, sizeof(P));
}

// How many passes to unroll of a loop over those words.
template <class P> constexpr int UNROLLED_WORDS = IS_BULKY<P> ? 1 : (sizeof(P) + 3) / 4;

// A P with the same layout, which stays in memory.
template <class P> struct Bulky {
  P value;

  Bulky() = default;
  Bulky(const Bulky& other) { *this = other; }
  Bulky& operator=(const Bulky& other) {
    copy_in_loop<alignof(P)>(this, &other, sizeof(P));
    return *this;
  }
  // A team's loops hand their results to the kernel's own code.
  operator const P&() const { return value; }
};

// The steps of R, with their results in memory. For an array they are loops, which copy nothing.
template <class R, class P = typename R::Partial> struct InPlace {
  template <class V, class I> static void lift(Joining joining, P& result, const V& value, I index) { result = R::lift(joining, value, index); }
  static void join(Joining joining, P& result, const P& left, const P& right) { result = R::join(joining, left, right); }
  static void store(const P& total, const ResultAddress*& targets, u64 index) { R::store(total, targets, index); }
};
template <class R, u64 N, class P> struct InPlace<Each<R, N, P>, P> {
  template <class I> static void lift(Joining, P& result, const P& value, I) { copy_in_loop<alignof(P)>(&result, &value, sizeof(P)); }
  static void join(Joining joining, P& result, const P& left, const P& right) {
#pragma unroll 4
    for (u32 k = 0; k < N; ++k) result.at[k] = R::join(joining, left.at[k], right.at[k]);
  }
  static void store(const P& total, const ResultAddress*& targets, u64 index) {
    copy_in_loop<alignof(P)>((P*)targets->data + index * targets->stride, &total, sizeof(P));
    ++targets;
  }
};

// R for a bulky result.
template <class R, class Value = typename R::Partial, class P = Bulky<Value>> struct InMemory {
  using Partial = P;
  static constexpr bool EXACT = R::EXACT;
  static __forceinline__ P identity(Joining joining) {
    P result;
    result.value = R::identity(joining);
    return result;
  }
  template <class V, class I> static __forceinline__ P lift(Joining joining, const V& value, I index) {
    P result;
    InPlace<R>::lift(joining, result.value, value, index);
    return result;
  }
  // Every join calls this one function. Were the addresses references, the compiler would pass copies.
  static __noinline__ void join_at(Joining joining, u64 result, u64 left, u64 right) {
    InPlace<R>::join(joining, *(Value*)result, *(const Value*)left, *(const Value*)right);
  }
  static __forceinline__ P join(Joining joining, const P& left, const P& right) {
    P result;
    join_at(joining, u64(&result), u64(&left), u64(&right));
    return result;
  }
  static __forceinline__ void store(const P& total, const ResultAddress*& targets, u64 index) { InPlace<R>::store(total.value, targets, index); }
};

// The form of R that suits the size of its result.
template <class R, bool = IS_BULKY<typename R::Partial>> struct Suited { using Reducer = R; };
template <class R> struct Suited<R, true> { using Reducer = InMemory<R>; };

// For the padded leaves of a box. A zeroed partial result is one that does not exist.
template <class R, class P = Tuple2<typename R::Partial, bool>> struct Padded {
  using Inner = R;
  using Partial = P;
  static constexpr bool EXACT = R::EXACT;
  template <class V, class I> static P lift(Joining joining, const V& value, I index) { return {R::lift(joining, value, index), true}; }
  static P join(Joining joining, const P& left, const P& right) {
    return left._1 && right._1 ? P{R::join(joining, left._0, right._0), true} : left._1 ? left : right;
  }
};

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
