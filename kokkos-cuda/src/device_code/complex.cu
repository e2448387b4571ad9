// The arithmetic of the num-complex crate. Each operation rounds in the same steps as there, and so
// gives the same bits. That is why some take a longer way than they need: `0 - x` is not `-x` when
// x is zero.

// The operators that need none of the methods. Division and remainder come last in the file.

template <class T>
inline Complex<T> operator-(Complex<T> z) {
  return {-z.re_, -z.im_};
}

template <class T>
inline Complex<T> operator+(Complex<T> z, Complex<T> w) {
  return {z.re_ + w.re_, z.im_ + w.im_};
}

template <class T>
inline Complex<T> operator-(Complex<T> z, Complex<T> w) {
  return {z.re_ - w.re_, z.im_ - w.im_};
}

template <class T>
inline Complex<T> operator+(Complex<T> z, T x) {
  return {z.re_ + x, z.im_};
}

template <class T>
inline Complex<T> operator-(Complex<T> z, T x) {
  return {z.re_ - x, z.im_};
}

template <class T>
inline Complex<T> operator*(Complex<T> z, T x) {
  return {z.re_ * x, z.im_ * x};
}

template <class T>
inline Complex<T> operator/(Complex<T> z, T x) {
  return {z.re_ / x, z.im_ / x};
}

template <class T>
inline Complex<T> operator+(T x, Complex<T> z) {
  return z + x;
}

template <class T>
inline Complex<T> operator-(T x, Complex<T> z) {
  return {x - z.re_, T(0) - z.im_};
}

template <class T>
inline Complex<T> operator*(T x, Complex<T> z) {
  return z * x;
}

template <class T>
inline Complex<T> operator*(Complex<T> z, Complex<T> w) {
  return {z.re_ * w.re_ - z.im_ * w.im_, z.re_ * w.im_ + z.im_ * w.re_};
}

namespace rust::complex {

template <class T>
inline T norm_sqr(Complex<T> z) {
  return z.re_ * z.re_ + z.im_ * z.im_;
}

template <class T>
inline T l1_norm(Complex<T> z) {
  return real::abs(z.re_) + real::abs(z.im_);
}

template <class T>
inline Complex<T> conj(Complex<T> z) {
  return {z.re_, -z.im_};
}

template <class T>
inline Complex<T> scale(Complex<T> z, T x) {
  return z * x;
}

template <class T>
inline Complex<T> unscale(Complex<T> z, T x) {
  return z / x;
}

template <class T>
inline Complex<T> inv(Complex<T> z) {
  return conj(z) / norm_sqr(z);
}

template <class T>
inline bool is_nan(Complex<T> z) {
  return real::is_nan(z.re_) || real::is_nan(z.im_);
}

template <class T>
inline bool is_finite(Complex<T> z) {
  return real::is_finite(z.re_) && real::is_finite(z.im_);
}

// The product starts from its first factor, since multiplying by one would lose signed zeros.
template <class T>
inline Complex<T> powu(Complex<T> z, u32 exponent) {
  Complex<T> power{1, 0};
  bool has_started = false;
  for (; exponent != 0; exponent >>= 1) {
    if (exponent & 1) {
      power = has_started ? power * z : z;
      has_started = true;
    }
    z = z * z;
  }
  return power;
}

template <class T>
inline Complex<T> powi(Complex<T> z, i32 exponent) {
  return powu(exponent < 0 ? inv(z) : z, unsigned_abs(exponent));
}

}  // namespace rust::complex

template <class T>
inline Complex<T> operator/(Complex<T> z, Complex<T> w) {
  Complex<T> numerator{z.re_ * w.re_ + z.im_ * w.im_, z.im_ * w.re_ - z.re_ * w.im_};
  return numerator / rust::complex::norm_sqr(w);
}

template <class T>
inline Complex<T> operator/(T x, Complex<T> z) {
  Complex<T> quotient = x * z / rust::complex::norm_sqr(z);
  return {quotient.re_, T(0) - quotient.im_};
}

template <class T>
inline Complex<T> operator%(Complex<T> z, T x) {
  return {rust::real::rem(z.re_, x), rust::real::rem(z.im_, x)};
}

// What is left after taking away a whole multiple of `w`. The multiplier is the quotient, with each
// part rounded towards zero.
template <class T>
inline Complex<T> operator%(Complex<T> z, Complex<T> w) {
  Complex<T> quotient = z / w;
  return z - w * (quotient - quotient % T(1));
}

template <class T>
inline Complex<T> operator%(T x, Complex<T> w) {
  return Complex<T>{x, 0} % w;
}
