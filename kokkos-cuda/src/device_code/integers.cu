// Rust's integer operations, under the names of Rust's methods.
//
// C++ differs in that signed overflow and long shifts are undefined, and that small types are
// promoted to `int`. So arithmetic is done on unsigned words of at least 32 bits, and then cut to
// size. No function here fails: the caller has checked whatever would make Rust panic, with the
// conditions that are defined here too, such as `add_overflows`.

namespace rust {

// The integer types of one size, and the word that their arithmetic is done in.
template <int BYTES>
struct OfSize;
template <>
struct OfSize<1> {
  using Signed = i8;
  using Unsigned = u8;
  using Word = u32;
};
template <>
struct OfSize<2> {
  using Signed = i16;
  using Unsigned = u16;
  using Word = u32;
};
template <>
struct OfSize<4> {
  using Signed = i32;
  using Unsigned = u32;
  using Word = u32;
};
template <>
struct OfSize<8> {
  using Signed = i64;
  using Unsigned = u64;
  using Word = u64;
};

template <class T>
using Signed = typename OfSize<sizeof(T)>::Signed;
template <class T>
using Unsigned = typename OfSize<sizeof(T)>::Unsigned;
template <class T>
using Word = typename OfSize<sizeof(T)>::Word;

template <class T>
struct Limits {
  static constexpr u32 BITS = 8 * sizeof(T);
  static constexpr bool IS_SIGNED = T(-1) < T(1);
  static constexpr T MAX = T(~0ull >> (64 - BITS + IS_SIGNED));
  static constexpr T MIN = T(~MAX);
};

// Conversions and signs.

// The bits of `a`, with zeros above them.
template <class T>
inline Word<T> word(T a) {
  return Unsigned<T>(a);
}

// `as` between integers. CUDA 13.0's assembler forgets that a 16-bit `neg` or `abs` wraps, so this
// keeps the optimiser from narrowing the arithmetic behind `a` to 16 bits.
template <class T, class From>
inline T narrow(From a) {
  if constexpr (sizeof(T) == 2) {
    return T(gpu::hide_from_optimiser(u32(a)));
  } else {
    return T(a);
  }
}

// `a`, as one side of a comparison of order that might end a loop.
//
// Below sm_100, every NVRTC from 12.6 to 13.5 ends `for (j = i; j < n; ++j) { if (j < i) return; }`
// after one pass if its integers are unsigned. It needs to know that the counter starts at a fixed
// distance from the bound, so it is not told. An overflow check of `j - i` is such a comparison.
template <class T>
inline T opaque(T a) {
  if constexpr (T(-1) < T(1)) {
    return a;
  } else {
    return T(gpu::hide_from_optimiser(word(a)));
  }
}

template <class T>
inline bool is_negative(T a) {
  return Limits<T>::IS_SIGNED && Signed<T>(a) < 0;
}

template <class T>
inline bool is_positive(T a) {
  return a > 0;
}

template <class T>
inline Signed<T> cast_signed(T a) {
  return Signed<T>(a);
}

template <class T>
inline Unsigned<T> cast_unsigned(T a) {
  return Unsigned<T>(a);
}

// Arithmetic that wraps.

template <class T>
inline T wrapping_add(T a, T b) {
  return narrow<T>(word(a) + word(b));
}

template <class T>
inline T wrapping_sub(T a, T b) {
  return narrow<T>(word(a) - word(b));
}

template <class T>
inline T wrapping_mul(T a, T b) {
  return narrow<T>(word(a) * word(b));
}

template <class T>
inline T wrapping_neg(T a) {
  return narrow<T>(0 - word(a));
}

template <class T>
inline T wrapping_abs(T a) {
  return is_negative(a) ? wrapping_neg(a) : a;
}

template <class T>
inline T wrapping_add_signed(T a, Signed<T> b) {
  return wrapping_add(a, T(b));
}

template <class T, class S>
inline T wrapping_shl(T a, S by) {
  return T(word(a) << (u32(by) % Limits<T>::BITS));
}

// This shifts `a` itself and not its word, so that a negative number keeps its sign.
template <class T, class S>
inline T wrapping_shr(T a, S by) {
  return T(a >> (u32(by) % Limits<T>::BITS));
}

// The conditions under which Rust panics. Each takes the operands of the operation that it guards.

// A sum has wrapped if it lies on the wrong side of `a`.
template <class T>
inline bool add_overflows(T a, T b) {
  return is_negative(b) ? wrapping_add(a, b) > a : wrapping_add(a, b) < opaque(a);
}

template <class T>
inline bool sub_overflows(T a, T b) {
  if constexpr (Limits<T>::IS_SIGNED) {
    return is_negative(b) ? wrapping_sub(a, b) < a : wrapping_sub(a, b) > a;
  } else {
    return a < opaque(b);
  }
}

template <class T>
inline bool mul_overflows(T a, T b) {
  if constexpr (sizeof(T) < 8) {
    // The whole product fits in 64 bits.
    return u64(a) * u64(b) != u64(wrapping_mul(a, b));
  } else if constexpr (Limits<T>::IS_SIGNED) {
    // The product fits if its upper half only repeats the sign of its lower half.
    return gpu::high_product(a, b) != (wrapping_mul(a, b) >> 63);
  } else {
    return gpu::high_product(a, b) != 0;
  }
}

template <class T>
inline bool neg_overflows(T a) {
  return Limits<T>::IS_SIGNED ? a == Limits<T>::MIN : a != 0;
}

template <class T>
inline bool div_overflows(T a, T b) {
  return Limits<T>::IS_SIGNED && a == Limits<T>::MIN && b == T(-1);
}

// A negative distance becomes a huge one.
template <class T, class S>
inline bool shift_overflows(T, S by) {
  return u64(by) >= Limits<T>::BITS;
}

template <class T>
inline bool divisor_is_zero(T, T b) {
  return b == 0;
}

template <class T>
inline bool is_not_positive(T a) {
  return !(a > 0);
}

// This guards `clamp`, for floats too. A bound that is NaN counts as reversed.
template <class T>
inline bool bounds_are_reversed(T, T low, T high) {
  return !(low <= opaque(high));
}

// Arithmetic that reports overflow, or saturates.

template <class T>
inline Tuple2<T, bool> overflowing_add(T a, T b) {
  return {wrapping_add(a, b), add_overflows(a, b)};
}

template <class T>
inline Tuple2<T, bool> overflowing_sub(T a, T b) {
  return {wrapping_sub(a, b), sub_overflows(a, b)};
}

template <class T>
inline Tuple2<T, bool> overflowing_mul(T a, T b) {
  return {wrapping_mul(a, b), mul_overflows(a, b)};
}

template <class T>
inline T limit(bool is_lower) {
  return is_lower ? Limits<T>::MIN : Limits<T>::MAX;
}

template <class T>
inline T saturating_add(T a, T b) {
  return add_overflows(a, b) ? limit<T>(is_negative(b)) : wrapping_add(a, b);
}

template <class T>
inline T saturating_sub(T a, T b) {
  return sub_overflows(a, b) ? limit<T>(!is_negative(b)) : wrapping_sub(a, b);
}

template <class T>
inline T saturating_mul(T a, T b) {
  return mul_overflows(a, b) ? limit<T>(is_negative(a) != is_negative(b)) : wrapping_mul(a, b);
}

// Order and magnitude.

template <class T>
inline T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
inline T max(T a, T b) {
  return b < a ? a : b;
}

// This serves floats too, and leaves a NaN as it is.
template <class T>
inline T clamp(T a, T low, T high) {
  if (a < low) {
    return low;
  }
  return a > high ? high : a;
}

template <class T>
inline T abs(T a) {
  return wrapping_abs(a);
}

template <class T>
inline T signum(T a) {
  return T(is_positive(a) - is_negative(a));
}

template <class T>
inline Unsigned<T> unsigned_abs(T a) {
  return Unsigned<T>(wrapping_abs(a));
}

template <class T>
inline Unsigned<T> abs_diff(T a, T b) {
  return Unsigned<T>(wrapping_sub(max(a, b), min(a, b)));
}

// Division. C++ rounds towards zero as Rust does, but leaves `MIN / -1` and `MIN % -1` undefined.

template <class T>
inline T wrapping_div(T a, T b) {
  return b == T(-1) && Limits<T>::IS_SIGNED ? wrapping_neg(a) : T(a / b);
}

template <class T>
inline T wrapping_rem(T a, T b) {
  return div_overflows(a, b) ? T(0) : T(a % b);
}

template <class T>
inline T rem_euclid(T a, T b) {
  T remainder = T(a % b);
  return is_negative(remainder) ? wrapping_add(remainder, wrapping_abs(b)) : remainder;
}

template <class T>
inline T div_euclid(T a, T b) {
  return is_negative(T(a % b)) ? T(a / b - signum(b)) : T(a / b);
}

template <class T>
inline T div_ceil(T a, T b) {
  return T(a / b + (a % b != 0));
}

template <class T>
inline bool is_multiple_of(T a, T b) {
  return b == 0 ? a == 0 : a % b == 0;
}

// What must be added to `a` to reach a multiple of `b`.
template <class T>
inline T gap_to_multiple(T a, T b) {
  return T((b - a % b) % b);
}

template <class T>
inline T next_multiple_of(T a, T b) {
  return wrapping_add(a, gap_to_multiple(a, b));
}

template <class T>
inline bool next_multiple_overflows(T a, T b) {
  return add_overflows(a, gap_to_multiple(a, b));
}

// Powers and roots.

// Squares the base for each bit of the exponent, and multiplies in those whose bits are set.
template <class T>
inline Tuple2<T, bool> overflowing_pow(T base, u32 exponent) {
  Tuple2<T, bool> power{1, false};
  for (; exponent != 0; exponent >>= 1) {
    if (exponent & 1) {
      power = {wrapping_mul(power._0, base), power._1 || mul_overflows(power._0, base)};
    }
    // The last square is never used, so its overflow does not count.
    if (exponent > 1) {
      power._1 |= mul_overflows(base, base);
    }
    base = wrapping_mul(base, base);
  }
  return power;
}

template <class T>
inline T wrapping_pow(T base, u32 exponent) {
  return overflowing_pow(base, exponent)._0;
}

template <class T>
inline T pow(T base, u32 exponent) {
  return wrapping_pow(base, exponent);
}

template <class T>
inline bool pow_overflows(T base, u32 exponent) {
  return overflowing_pow(base, exponent)._1;
}

template <class T>
inline T isqrt(T a) {
  // A float's root is off by at most one. The cap keeps its square within 64 bits.
  u64 root = min(u64(::sqrt(f64(a))), 0xffffffffull);
  if (root * root > u64(a)) {
    return T(root - 1);
  }
  // This is (root + 1)^2 <= a, in a form that cannot overflow.
  bool is_too_small = u64(a) - root * root > 2 * root;
  return T(root + is_too_small);
}

// Bits.

// How many zeros `word` puts above the bits of a T.
template <class T>
constexpr u32 PADDING_BITS = Limits<Word<T>>::BITS - Limits<T>::BITS;

template <class T>
inline u32 count_ones(T a) {
  return gpu::count_ones(word(a));
}

template <class T>
inline u32 count_zeros(T a) {
  return Limits<T>::BITS - count_ones(a);
}

template <class T>
inline u32 leading_zeros(T a) {
  return gpu::leading_zeros(word(a)) - PADDING_BITS<T>;
}

template <class T>
inline T reverse_bits(T a) {
  return T(gpu::reverse_bits(word(a)) >> PADDING_BITS<T>);
}

template <class T>
inline u32 trailing_zeros(T a) {
  return leading_zeros(reverse_bits(a));
}

template <class T>
inline u32 leading_ones(T a) {
  return leading_zeros(T(~a));
}

template <class T>
inline u32 trailing_ones(T a) {
  return trailing_zeros(T(~a));
}

template <class T>
inline u32 ilog2(T a) {
  return Limits<T>::BITS - 1 - leading_zeros(a);
}

template <class T>
inline bool is_power_of_two(T a) {
  return count_ones(a) == 1;
}

// A power that does not fit is shifted out, which leaves zero.
template <class T>
inline T next_power_of_two(T a) {
  return a <= 1 ? T(1) : T(Word<T>(2) << ilog2(T(a - 1)));
}

template <class T>
inline bool next_power_overflows(T a) {
  return next_power_of_two(a) == 0;
}

// Distances are taken modulo the width, so `0 - by` is the rest of the way round.
template <class T>
inline T rotate_left(T a, u32 by) {
  return T(wrapping_shl(a, by) | wrapping_shr(Unsigned<T>(a), 0 - by));
}

template <class T>
inline T rotate_right(T a, u32 by) {
  return rotate_left(a, 0 - by);
}

template <class T>
inline T swap_bytes(T a) {
  Word<T> swapped = 0;
  for (u32 shift = 0; shift < Limits<T>::BITS; shift += 8) {
    swapped = (swapped << 8) | ((word(a) >> shift) & 0xff);
  }
  return T(swapped);
}

}  // namespace rust
