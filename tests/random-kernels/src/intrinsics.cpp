// What CUDA gives the generated code, for one host thread.

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <limits>

#define __constant__ const
#define __device__
#define __forceinline__ inline
#define __noinline__

using Wide = unsigned long long;

inline void __threadfence() {}
inline void __threadfence_system() {}
inline Wide atomicExch(Wide* at, Wide value) { return __atomic_exchange_n(at, value, __ATOMIC_RELAXED); }
inline Wide atomicAdd(Wide* at, Wide value) { return __atomic_fetch_add(at, value, __ATOMIC_RELAXED); }
inline long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
inline Wide __umul64hi(Wide a, Wide b) { return (unsigned __int128)a * b >> 64; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline int __popc(unsigned a) { return __builtin_popcount(a); }
inline int __popcll(Wide a) { return __builtin_popcountll(a); }
inline int __clz(int a) { return a ? __builtin_clz(a) : 32; }
inline int __clzll(long long a) { return a ? __builtin_clzll(a) : 64; }
inline Wide __brevll(Wide a) {
  Wide reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed = reversed << 1 | (a >> bit & 1);
  return reversed;
}
inline unsigned __brev(unsigned a) { return __brevll(a) >> 32; }

// A NaN gives rubbish, as it may on a GPU.
template <class To> To saturated(double a) {
  using Limits = std::numeric_limits<To>;
  if (a != a) return 77;
  return a <= double(Limits::min()) ? Limits::min() : a >= double(Limits::max()) ? Limits::max() : To(a);
}
inline int __float2int_rz(float a) { return saturated<int>(a); }
inline int __double2int_rz(double a) { return saturated<int>(a); }
inline unsigned __float2uint_rz(float a) { return saturated<unsigned>(a); }
inline unsigned __double2uint_rz(double a) { return saturated<unsigned>(a); }
inline long long __float2ll_rz(float a) { return saturated<long long>(a); }
inline long long __double2ll_rz(double a) { return saturated<long long>(a); }
inline Wide __float2ull_rz(float a) { return saturated<Wide>(a); }
inline Wide __double2ull_rz(double a) { return saturated<Wide>(a); }

// These need more than one thread. A program that calls one must define it.
void __syncthreads();
void __syncwarp(unsigned lanes);
int __syncthreads_or(int holds);
int __any_sync(unsigned lanes, int holds);
unsigned __ballot_sync(unsigned lanes, int holds);
unsigned __activemask();
