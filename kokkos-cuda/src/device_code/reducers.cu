// Reducers, and the order in which their results are joined.
//
// A reducer is a type with these members, where V is the type of a kernel's values and P that of a
// partial result. Generated code adds `identity` to the built-in ones, and writes those for tuples
// and for the user's own reducers.
//
//   Partial    P
//   EXACT      whether every order of joins gives the same result, with any identities among them
//   identity   the result for no values
//   lift       the result for one value, given its index
//   join       the result for two neighbouring spans of values, given theirs
//   store      writes a result to the next of `targets`, or to several, and steps past them

// What the user's own reducers need: a way to fail, and the value of the whole reducer.
struct Joining {
  const Reporting& reporting;
  const void* reducer;
};

// The order of joins.
//
// Every back end joins the same binary tree, so that floats round alike. Its leaves are the values
// in order, and each subtree covers an aligned power of two of them. A right child that lies beyond
// the end is left out. So seven leaves give ((0 + 1) + (2 + 3)) + ((4 + 5) + 6).
//
// A thread that gets equal subtrees one after another joins them as a binary counter carries.
// Before it gets subtree n, one tree waits for each set bit of n, at the height of that bit:
//
//   n          joins the heights   to give   which waits at height
//   0          none                0..1      0
//   1          0                   0..2      1
//   2          none                2..3      0
//   3          0, 1                0..4      2
//   4          none                4..5      0
//   5 (last)   0, 2                0..6
//
// The last subtree joins all that wait, which are the bits of n. Any other joins only those that it
// completes, which are the trailing ones of n, or `n & ~(n + 1)`.

// Sums, products and bitwise operations.

// An integer type rounds 0.5 to zero.
template <class T>
constexpr bool IS_FLOAT = T(0.5) != T(0);
template <>
constexpr bool IS_FLOAT<bool> = false;
template <class T>
constexpr bool IS_FLOAT<Complex<T>> = true;

// The members that most reducers share.
template <class V, class P>
struct Plain {
  using Partial = P;
  static constexpr bool EXACT = true;

  template <class I>
  static P lift(Joining, V value, I) {
    return value;
  }

  static void store(const P& total, const ResultAddress*& targets, u64 index) {
    ((P*)targets->data)[index * targets->stride] = total;
    ++targets;
  }
};

template <class V, class P>
struct Sum : Plain<V, P> {
  static constexpr bool EXACT = !IS_FLOAT<P>;

  static P join(Joining, P left, P right) {
    if constexpr (IS_FLOAT<P>) {
      return left + right;
    } else {
      return rust::wrapping_add(left, right);
    }
  }
};

template <class V, class P>
struct Prod : Plain<V, P> {
  static constexpr bool EXACT = !IS_FLOAT<P>;

  static P join(Joining, P left, P right) {
    if constexpr (IS_FLOAT<P>) {
      return left * right;
    } else {
      return rust::wrapping_mul(left, right);
    }
  }
};

template <class V, class P>
struct BitAnd : Plain<V, P> {
  static P join(Joining, P left, P right) { return P(left & right); }
};

template <class V, class P>
struct BitOr : Plain<V, P> {
  static P join(Joining, P left, P right) { return P(left | right); }
};

template <class V, class P>
struct BitXor : Plain<V, P> {
  static P join(Joining, P left, P right) { return P(left ^ right); }
};

template <class V, class P>
using All = BitAnd<V, P>;
template <class V, class P>
using Any = BitOr<V, P>;

// Minima and maxima.

// An integer that ranks `value`, such that the smaller key wins. A NaN beats everything, and -0 is
// below +0.
template <bool MAX, class T>
inline auto key(T value) {
  if constexpr (IS_FLOAT<T>) {
    using Key = rust::Signed<T>;
    // Read as integers, negative floats are in reverse order. Flipping all but the sign mends that.
    Key bits = bit_cast<Key>(value);
    auto key_of_number = [&] {
      Key ordered = bits < 0 ? bits ^ rust::Limits<Key>::MAX : bits;
      return key<MAX>(ordered);
    };
    bool is_nan = value != value;
    return is_nan ? rust::Limits<Key>::MIN : key_of_number();
  } else {
    // The complement reverses the order, and unlike negation it cannot overflow.
    return MAX ? T(~value) : value;
  }
}

template <bool MAX, class V, class P>
struct Extreme : Plain<V, P> {
  static P join(Joining, P left, P right) {
    if constexpr (IS_FLOAT<P>) {
      // This picks as the keys would, in a third of the instructions. Equal floats differ at most
      // in the sign of a zero, which the greater lacks unless both have it.
      auto left_bits = rust::real::to_bits(left);
      auto right_bits = rust::real::to_bits(right);
      auto if_equal = MAX ? left_bits & right_bits : left_bits | right_bits;
      bool left_wins = (left != left) | (MAX ? left >= right : left <= right);
      auto winner = left_wins ? left_bits : right_bits;
      return bit_cast<P>(left == right ? if_equal : winner);
    } else {
      return key<MAX>(right) < key<MAX>(left) ? right : left;
    }
  }
};

// Whether the index `first` comes before `second` in row-major order.
inline bool precedes(u64 first, u64 second) { return first < second; }

template <u64 N>
inline bool precedes(const Array<u64, N>& first, const Array<u64, N>& second) {
  // Going backwards gives the last word to the first axis that differs, with no early exit.
  bool holds = false;
  for (int axis = N - 1; axis >= 0; --axis) {
    holds = first.at[axis] == second.at[axis] ? holds : first.at[axis] < second.at[axis];
  }
  return holds;
}

// Whether R has the function `pick`, which it tells by a member type `Picks`.
template <class R, class = void>
constexpr bool PICKS = false;
template <class R>
constexpr bool PICKS<R, typename R::Picks> = true;

// An extreme value and its index. Of equal values, the one with the lowest index wins.
template <bool MAX, class V, class P>
struct ExtremeLoc : Plain<P, P> {
  using Picks = void;

  // The winner among a thread's runs, which start `step` indices apart from `first`. Values beyond
  // the end must be the identity's. Lifting and joining them would give the same, but would need an
  // index for each value, and three times the instructions.
  template <int RUNS, int WIDTH>
  static __forceinline__ P pick(const V (&values)[RUNS][WIDTH], u64 first, u32 step) {
    auto best = key<MAX>(values[0][0]);
#pragma unroll
    for (int n = 1; n < RUNS * WIDTH; ++n) {
      best = rust::min(best, key<MAX>(values[n / WIDTH][n % WIDTH]));
    }

    // Going backwards leaves the first of the values that have the best key.
    V value{};
    u32 offset = 0;
#pragma unroll
    for (int n = RUNS * WIDTH - 1; n >= 0; --n) {
      V candidate = values[n / WIDTH][n % WIDTH];
      if (key<MAX>(candidate) == best) {
        value = candidate;
        offset = n / WIDTH * step + n % WIDTH;
      }
    }
    return {value, bit_cast<decltype(P::index_)>(first + offset), true};
  }

  template <class I>
  static P lift(Joining, V value, I index) {
    return {value, bit_cast<decltype(P::index_)>(index), true};
  }

  static P join(Joining, P left, P right) {
    auto left_key = key<MAX>(left.value_);
    auto right_key = key<MAX>(right.value_);
    bool is_right_better =
        right_key < left_key || (right_key == left_key && precedes(right.index_, left.index_));
    // The identity must lose even a tie, since a real value can equal its own.
    bool right_wins = right.found_ & (!left.found_ | is_right_better);
    return {right_wins ? right.value_ : left.value_, right_wins ? right.index_ : left.index_,
            bool(left.found_ | right.found_)};
  }
};

template <class V, class P>
using Min = Extreme<false, V, P>;
template <class V, class P>
using Max = Extreme<true, V, P>;
template <class V, class P>
using MinLoc = ExtremeLoc<false, V, P>;
template <class V, class P>
using MaxLoc = ExtremeLoc<true, V, P>;

// Reducers that are made from another.

// Reduces arrays element by element, with R.
template <class R, u64 N, class P = Array<typename R::Partial, N>>
struct Each : Plain<P, P> {
  static constexpr bool EXACT = R::EXACT;

  static P identity(Joining joining) {
    P all;
    if constexpr (N > 0) {
      for (auto& element : all.at) {
        element = R::identity(joining);
      }
    }
    return all;
  }

  static P join(Joining joining, P left, const P& right) {
    if constexpr (N > 0) {
      for (u64 k = 0; k < N; ++k) {
        left.at[k] = R::join(joining, left.at[k], right.at[k]);
      }
    }
    return left;
  }
};

// A flag to follow a P. It fills what would be padding, which the compiler would carry along byte
// by byte.
template <class P>
using FlagAfter = typename rust::OfSize<(alignof(P) < 8 ? alignof(P) : 8)>::Unsigned;

// R for the leaves of a box, some of which are padding. A partial result is R's and a flag that
// tells whether it exists, so a zeroed one does not.
template <class R, class P = Tuple2<typename R::Partial, FlagAfter<typename R::Partial>>>
struct Padded {
  using Inner = R;
  using Partial = P;
  static constexpr bool EXACT = R::EXACT;

  template <class V, class I>
  static P lift(Joining joining, const V& value, I index) {
    return {R::lift(joining, value, index), true};
  }

  static P join(Joining joining, const P& left, const P& right) {
    // This stays one expression, because naming the inner choice makes kernels a third larger.
    return left._1 && right._1 ? P{R::join(joining, left._0, right._0), true}
                               : (left._1 ? left : right);
  }
};

template <class R>
constexpr bool IS_PADDED = false;
template <class R, class P>
constexpr bool IS_PADDED<Padded<R, P>> = true;
