// Rust's types, in the layouts in which the host encodes them.
//
// NVRTC has no standard headers. It compiles every function of these files for the device, so none
// needs the qualifier `__device__`.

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

// Rust's `()`. Unlike `void`, it can be stored and passed like any other value.
struct Unit {};

template <class T>
constexpr bool IS_UNIT = false;
template <>
constexpr bool IS_UNIT<Unit> = true;

template <class A, class B>
constexpr bool IS_SAME = false;
template <class T>
constexpr bool IS_SAME<T, T> = true;

template <class A, class B>
struct Tuple2 {
  A _0;
  B _1;
};

// Rust's `[T; N]`. An array of C++ cannot be assigned or returned, and cannot be empty.
template <class T, u64 N>
struct Array {
  T at[N];
};
template <class T>
struct Array<T, 0> {};

// The cast keeps a function from deducing its rank from an index, whose length has another type.
template <int RANK>
using Index = Array<u64, u64(RANK)>;

template <class T>
struct Complex {
  T re_;
  T im_;
};

// One axis of a view. The stride counts elements, not bytes.
struct Axis {
  u64 extent;
  u64 stride;
};

// A view of rank N, as a kernel sees it.
template <class T, int N>
struct Span {
  T* data;
  // The view's position among the launch's views, by which the host finds its label.
  u64 number;
  Axis axes[N];
};
template <class T>
struct Span<T, 0> {
  T* data;
  u64 number;
};

// Reads the bytes of `from` as a value of another type.
template <class To, class From>
inline To bit_cast(const From& from) {
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

// C++ may assume that a loop with no side effects ends, but Rust may not. This statement counts as
// a side effect, and leaves no instruction.
#define MAY_RUN_FOREVER asm volatile("")
