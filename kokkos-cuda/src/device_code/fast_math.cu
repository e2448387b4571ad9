// The approximate functions of a `#[fast_math]` kernel, which are CUDA's own.

namespace rust::real {

// clang-format off
#define UNARY(method, function) template <class T> inline T method(T a) { return ::function(a); }
UNARY(cbrt, cbrt)
UNARY(exp, exp)
UNARY(exp2, exp2)
UNARY(exp_m1, expm1)
UNARY(ln, log)
UNARY(ln_1p, log1p)
UNARY(log2, log2)
UNARY(log10, log10)
UNARY(sin, sin)
UNARY(cos, cos)
UNARY(tan, tan)
UNARY(asin, asin)
UNARY(acos, acos)
UNARY(atan, atan)
UNARY(sinh, sinh)
UNARY(cosh, cosh)
UNARY(tanh, tanh)
UNARY(asinh, asinh)
UNARY(acosh, acosh)
UNARY(atanh, atanh)
UNARY(erf, erf)
UNARY(erfc, erfc)
UNARY(gamma, tgamma)
#undef UNARY

#define BINARY(method, function) \
  template <class T> inline T method(T a, T b) { return ::function(a, b); }
BINARY(hypot, hypot)
BINARY(powf, pow)
BINARY(atan2, atan2)
#undef BINARY
// clang-format on

template <class T>
inline T log(T a, T base) {
  return ln(a) / ln(base);
}

template <class T>
inline Tuple2<T, T> sin_cos(T a) {
  return {sin(a), cos(a)};
}

}  // namespace rust::real
