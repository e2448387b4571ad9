// The sums of a `ScatterSum`. `fixed.rs` in the crate `kokkos-maths` explains them, and does the same
// on the CPU.

struct FixedSum {
  u64 fine_;
  u64 main_;
  u64 carries_;
};

// A view of such sums ends with their scale.
template <int N>
struct Span<FixedSum, N> {
  FixedSum* data;
  u64 number;
  Axis axes[N];
  f64 largest;
  f64 factors[2];
};

namespace rust {

template <int N>
inline f64 largest_term(const Span<FixedSum, N>& view) {
  return view.largest;
}

template <int N>
inline u64 view_number(const Span<FixedSum, N>& view) {
  return view.number;
}

template <int N>
inline FixedSum fixed_term(const Span<FixedSum, N>& view, f64 term) {
  constexpr int FINE_BITS = 18;
  constexpr f64 ROUNDER = 3ull << (51 - FINE_BITS);
  f64 scaled = term * view.factors[0] * view.factors[1];
  i64 whole = gpu::truncate(scaled, i64());
  i32 units = i32(real::to_bits(scaled - f64(whole) + ROUNDER));
  i64 main = whole + (units >> FINE_BITS);
  return {u64(units & ((1 << FINE_BITS) - 1)), u64(main), u64(main >> 63)};
}

}  // namespace rust
