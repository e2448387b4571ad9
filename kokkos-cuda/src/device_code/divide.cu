// Division of `f64`s, which gives the same bits as the operator.
//
// A GPU has no instruction for it. The assembler expands each division by itself into Newton's
// steps for the reciprocal, a product and a correction. So it refines one reciprocal again for
// every quotient that has that divisor, and it calls a long routine whenever a dividend is zero, as
// a velocity or a slope is wherever a fluid rests. Written out here, the same steps are shared
// among quotients and moved out of loops, and a zero costs only a branch.

namespace rust::real {

#if HAS_ROUGH_RECIPROCAL

// The reciprocal of a moderate `divisor`, near enough for one correction to round any quotient.
__forceinline__ f64 refined_reciprocal(f64 divisor) {
  // If the divisor's digits are all ones, the steps stop one place short unless they start above.
  f64 rough = from_bits(to_bits(gpu::rough_reciprocal(divisor)) | 1);
  f64 rough_error = ::fma(-divisor, rough, 1.0);
  f64 better = ::fma(rough, ::fma(rough_error, rough_error, rough_error), rough);
  f64 better_error = ::fma(-divisor, better, 1.0);
  return ::fma(better, better_error, better);
}

// Whether the size of `a` is between about 2^-961 and 2^1017, where no step overflows or loses
// digits.
//
// This takes one instruction, because it reads the upper half of `a` as an `f32`. That keeps the
// order of sizes, and turns those beyond the upper limit into NaNs.
__forceinline__ bool is_moderate(f64 a) {
  f32 upper_half = from_bits(u32(to_bits(a) >> 32));
  return ::fabs(upper_half) >= from_bits(0x03e00000u);
}

// Inlined, this would double the code of every division.
__noinline__ f64 divide_extremes(f64 dividend, f64 divisor) { return dividend / divisor; }

__forceinline__ f64 divide(f64 dividend, f64 divisor) {
  f64 reciprocal = refined_reciprocal(divisor);
  f64 estimate = dividend * reciprocal;
  f64 remainder = ::fma(-divisor, estimate, dividend);
  f64 quotient = ::fma(reciprocal, remainder, estimate);
  if (__builtin_expect(is_moderate(dividend) & is_moderate(divisor) & is_moderate(quotient), 1)) {
    return quotient;
  }
  // The estimate has the right sign of zero, which the correction may have lost.
  if (dividend == 0 && is_moderate(divisor)) {
    return estimate;
  }
  return divide_extremes(dividend, divisor);
}

#else

inline f64 divide(f64 dividend, f64 divisor) { return dividend / divisor; }

#endif

}  // namespace rust::real
