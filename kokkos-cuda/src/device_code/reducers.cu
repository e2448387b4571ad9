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
