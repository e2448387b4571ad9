// The C++ Kokkos peer of ../tools.rs, with the same sizes, results and output.
#include <Kokkos_Core.hpp>
#include <Kokkos_Sort.hpp>
#include <Kokkos_UnorderedMap.hpp>
#include <cstdint>

#include "timing.hpp"

namespace K = Kokkos;
using Keys = K::View<uint32_t*>;
constexpr bool ON_GPU = !std::is_same_v<K::DefaultExecutionSpace, K::DefaultHostExecutionSpace>;
constexpr int SAMPLES = 7;

KOKKOS_INLINE_FUNCTION uint32_t scramble(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7feb352du;
  x = (x ^ (x >> 15)) * 0x846ca68bu;
  return x ^ (x >> 16);
}

Keys keys_below(size_t n, uint32_t limit) {
  Keys keys("keys", n);
  K::parallel_for("keys", n, KOKKOS_LAMBDA(size_t i) { keys(i) = scramble(i) % limit; });
  return keys;
}

// Puts a key into the bin of its leading bits.
struct Leading {
  int bins;
  int shift;
  KOKKOS_INLINE_FUNCTION int bin(const Keys::const_type& keys, int i) const { return keys(i) >> shift; }
  KOKKOS_INLINE_FUNCTION int max_bins() const { return bins; }
  template <class View, class I, class J> KOKKOS_INLINE_FUNCTION bool operator()(View& keys, I& i, J& j) const {
    return keys(i) < keys(j);
  }
};

// Times finding the order of `n` keys in bins of about eight. With a shift, each bin is sorted too.
void order(const char* name, size_t n, int shift) {
  int bins = n / 8;
  Keys keys = keys_below(n, uint32_t(bins) << shift);
  using Sorter = K::BinSort<Keys, Leading>;
  typename Sorter::offset_type permutation;
  report(name, SAMPLES, 1, [&] {
    Sorter sorter(keys, Leading{bins, shift}, shift > 0);
    sorter.create_permute_vector();
    permutation = sorter.get_permute_vector();
  });
  double sum = 0;
  K::parallel_reduce("check", n, KOKKOS_LAMBDA(size_t i, double& s) { s += double(keys(permutation(i)) % 1000) * (i % 7); }, sum);
  print_checksum(name, sum);
}

// Inserts `n` keys, most of them several times, and then looks for `n` of which many are missing.
void hash(size_t n) {
  Keys keys = keys_below(n, n / 2);
  K::UnorderedMap<uint64_t, uint32_t> map(n / 2);
  report("hash_insert", SAMPLES, 1, [&] {
    map.clear();
    K::parallel_for("insert", n, KOKKOS_LAMBDA(size_t i) { map.insert(uint64_t(keys(i)) * 1000003, keys(i) % 1000); });
  });
  print_checksum("hash_insert", map.size());
  uint64_t sum = 0;
  report("hash_find", SAMPLES, 1, [&] {
    K::parallel_reduce("find", n, KOKKOS_LAMBDA(size_t i, uint64_t& s) {
      auto slot = map.find(uint64_t(scramble(i + n) % n) * 1000003);
      if (map.valid_at(slot)) s += map.value_at(slot);
    }, sum);
  });
  print_checksum("hash_find", sum);
}

int main(int argc, char** argv) {
  K::ScopeGuard guard(argc, argv);
  size_t n = ON_GPU ? 1 << 24 : 1 << 22;
  order("group_large", n, 0);
  order("group_small", n / 64, 0);
  order("sort_permutation", n, 10);
  hash(n);
}
