// Rust's exact float operations, under the names of Rust's methods. They give the CPU's bits. The
// approximate ones come from the crate `kokkos-maths`, or from `fast_math.cu`.

namespace rust::real {

// Bits and classes.

template <class T>
inline Unsigned<T> to_bits(T a) {
  return bit_cast<Unsigned<T>>(a);
}

inline f32 from_bits(u32 bits) { return bit_cast<f32>(bits); }
inline f64 from_bits(u64 bits) { return bit_cast<f64>(bits); }

template <class T>
inline T infinity() {
  return T(from_bits(0x7f800000u));
}

template <class T>
inline T nan() {
  return T(from_bits(0x7fc00000u));
}

template <class T>
inline T min_positive() {
  return T(sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022);
}

template <class T>
inline T zero() {
  return 0;
}

template <class T>
inline T one() {
  return 1;
}

template <class T>
inline bool is_nan(T a) {
  return a != a;
}

template <class T>
inline bool is_finite(T a) {
  return ::fabs(a) < infinity<T>();
}

template <class T>
inline bool is_infinite(T a) {
  return ::fabs(a) == infinity<T>();
}

template <class T>
inline bool is_normal(T a) {
  return is_finite(a) && ::fabs(a) >= min_positive<T>();
}

// This looks at the sign's bit, which -0 and NaN have too.
template <class T>
inline bool is_sign_negative(T a) {
  return bit_cast<Signed<T>>(a) < 0;
}

template <class T>
inline bool is_sign_positive(T a) {
  return !is_sign_negative(a);
}

// Conversions.

// Rust's `as` saturates and turns NaN into zero, where C++'s conversion is undefined.
template <class To, class T>
inline To to_integer(T a) {
  To whole;
  if constexpr (sizeof(To) < 4) {
    i32 wide = gpu::truncate(a, i32());
    whole = To(rust::min(rust::max(wide, i32(Limits<To>::MIN)), i32(Limits<To>::MAX)));
  } else {
    whole = gpu::truncate(a, To());
  }
  return is_nan(a) ? To(0) : whole;
}

// CUDA 13.0's assembler can drop the conversion of an integer that it knows to be 0 or 1, so the
// lower half of the integer is hidden from it.
template <class T>
inline f32 from_integer(T a) {
  u32 low = gpu::hide_from_assembler(u32(a));
  u64 high = (u64(a) >> 32) << 32;
  return f32(T(high | low));
}

// The methods that C has as functions, which are overloaded for both sizes of float.

// clang-format off
#define UNARY(method, function) template <class T> inline T method(T a) { return ::function(a); }
UNARY(abs, fabs)
UNARY(floor, floor)
UNARY(ceil, ceil)
UNARY(round, round)
UNARY(round_ties_even, rint)
UNARY(trunc, trunc)
UNARY(sqrt, sqrt)
#undef UNARY

#define BINARY(method, function) \
  template <class T> inline T method(T a, T b) { return ::function(a, b); }
BINARY(min, fmin)
BINARY(max, fmax)
BINARY(copysign, copysign)
BINARY(rem, fmod)
#undef BINARY
// clang-format on

// The other methods. Each rounds in the same steps as Rust's standard library.

using rust::bounds_are_reversed;
using rust::clamp;

template <class T>
inline T mul_add(T a, T b, T c) {
  return ::fma(a, b, c);
}

// A product that is rounded by itself, even where others may be fused with a sum.
template <class T>
inline T lone_product(T a, T b) {
  if constexpr (CONTRACTS) {
    return gpu::lone_product(a, b);
  } else {
    return a * b;
  }
}

template <class T>
inline T recip(T a) {
  return T(1) / a;
}

template <class T>
inline T fract(T a) {
  return a - trunc(a);
}

template <class T>
inline T signum(T a) {
  return is_nan(a) ? a : copysign(T(1), a);
}

template <class T>
inline T to_degrees(T a) {
  return a * T(57.29577951308232);
}

template <class T>
inline T to_radians(T a) {
  return a * T(0.017453292519943295);
}

template <class T>
inline T rem_euclid(T a, T b) {
  return rem(a, b) < 0 ? rem(a, b) + abs(b) : rem(a, b);
}

template <class T>
inline T div_euclid(T a, T b) {
  T quotient = trunc(a / b);
  if (rem(a, b) < 0) {
    return b > 0 ? quotient - 1 : quotient + 1;
  }
  return quotient;
}

// This squares and multiplies as the CPU does. C's `pow` would round differently.
template <class T>
inline T powi(T base, i32 exponent) {
  T power = 1;
  for (u32 rest = unsigned_abs(exponent); rest != 0; rest >>= 1) {
    if (rest & 1) {
      power *= base;
    }
    base *= base;
  }
  return exponent < 0 ? T(1) / power : power;
}

}  // namespace rust::real
