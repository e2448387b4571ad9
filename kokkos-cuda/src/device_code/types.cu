// Rust's types. NVRTC has no standard headers, and compiles every function here for the device.

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

struct Unit {};
template <class T> constexpr bool IS_UNIT = false;
template <> constexpr bool IS_UNIT<Unit> = true;

template <class A, class B> struct Tuple2 {
  A _0;
  B _1;
};

template <class T, u64 N> struct Array {
  T at[N];
};
template <class T> struct Array<T, 0> {};

// The cast keeps a function from deducing its rank from an index, whose length has another type.
template <int RANK> using Index = Array<u64, u64(RANK)>;

template <class T> struct Complex {
  T re_, im_;
};

struct Axis {
  u64 extent, stride;
};

// `number` is the view's position among the launch's views, by which the host finds its label.
template <class T, int N> struct Span {
  T* data;
  u64 number;
  Axis axes[N];
};
template <class T> struct Span<T, 0> {
  T* data;
  u64 number;
};

template <class To, class From> inline To bit_cast(const From& from) {
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

// C++ may assume that a loop with no side effects ends. Rust may not.
#define MAY_RUN_FOREVER asm volatile("")
