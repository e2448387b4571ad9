// CUDA's own facts: the width of a warp, inline PTX, and the intrinsics. This file is first in
// every program, so that one for another maker's GPUs could take its place.
//
// What HIP spells the same way is used directly elsewhere: `threadIdx` and its kin, the `atomic`
// and mathematical functions, and qualifiers such as `__shared__`.

// A warp is the threads that run in step and can read each other's registers. Each is a lane.
constexpr int WARP_SIZE = 32;

// A set of a warp's lanes, with lane k in bit k.
using LaneMask = unsigned;
constexpr LaneMask ALL_LANES = ~0u;

namespace gpu {

// Barriers. Each waits for all the threads that it names, and orders their accesses to memory.

__forceinline__ void sync_block() { __syncthreads(); }
__forceinline__ void sync_warp(LaneMask lanes = ALL_LANES) { __syncwarp(lanes); }

// A barrier that also tells whether `holds` is true in any thread of the block.
__forceinline__ bool sync_block_any(bool holds) { return __syncthreads_or(holds); }

// Whether `holds` is true in any of `lanes`. This orders no accesses to memory.
__forceinline__ bool any_lane(bool holds, LaneMask lanes) { return __any_sync(lanes, holds); }

// Fences. Whoever sees a write that this thread makes after one also sees those before it, if it
// has a fence of its own after looking. The first holds for the other threads of the GPU, and the
// second for the host too. CUDA's own also put all fences into one order, which nothing here needs.

#if __CUDA_ARCH__ >= 700
__forceinline__ void fence_device() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }
__forceinline__ void fence_system() { asm volatile("fence.acq_rel.sys;" ::: "memory"); }
#else
__forceinline__ void fence_device() { __threadfence(); }
__forceinline__ void fence_system() { __threadfence_system(); }
#endif

// Loads a flag, and then sees all that was written before the fence in front of that flag. A
// `fence_device` after a plain load would do the same, but would also wait for the thread's own
// stores, which takes as long as a trip to memory.
__forceinline__ unsigned long long load_acquiring(const volatile unsigned long long* at) {
  unsigned long long word;
#if __CUDA_ARCH__ >= 700
  asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(word) : "l"(at) : "memory");
#else
  word = *at;
  fence_device();
#endif
  return word;
}

// Waits until the work before this kernel on its stream has finished, and all its writes are seen.
// A kernel that calls this first may be started a little before then, which hides the time that
// starting takes.
__forceinline__ void wait_for_earlier_work() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Shuffles. All of `lanes` call one together, and each gets the `word` of another lane. A word is
// an integer of 32 or 64 bits; `warp.cu` moves values of any type.

// Gets the word of `lane`, counted within the caller's aligned group of `width` lanes.
template <class Word>
__forceinline__ Word shuffle(Word word, int lane, LaneMask lanes, int width) {
  return __shfl_sync(lanes, word, lane, width);
}

// Gets the word of the lane `distance` below, or the caller's own if there is none.
template <class Word>
__forceinline__ Word shuffle_up(Word word, int distance, LaneMask lanes) {
  return __shfl_up_sync(lanes, word, distance);
}

// Gets the word of the lane `distance` above, or the caller's own if there is none.
template <class Word>
__forceinline__ Word shuffle_down(Word word, int distance, LaneMask lanes) {
  return __shfl_down_sync(lanes, word, distance);
}

// Gets the word of the lane whose number differs from the caller's in `bits`.
template <class Word>
__forceinline__ Word shuffle_xor(Word word, int bits, LaneMask lanes) {
  return __shfl_xor_sync(lanes, word, bits);
}

// The lanes that happen to run this call together. The caller is one of them.
__forceinline__ LaneMask active_lanes() { return __activemask(); }

// The lanes in which `holds` is true. The whole warp calls this.
__forceinline__ LaneMask lanes_where(bool holds) { return __ballot_sync(ALL_LANES, holds); }

// Atomic additions to global memory that send no old value back. The assembler would make them
// from `atomicAdd`, but not in a kernel that has a fence, as every one that can fail does.
#ifdef __CUDA_ARCH__
#define ADD_WITHOUT_REPLY(Type, instruction, constraint)                                        \
  __forceinline__ void add_without_reply(Type* at, Type term) {                                 \
    asm volatile(instruction " [%0], %1;" ::"l"(__cvta_generic_to_global(at)), constraint(term) \
                 : "memory");                                                                   \
  }
ADD_WITHOUT_REPLY(unsigned, "red.global.add.u32", "r")
ADD_WITHOUT_REPLY(unsigned long long, "red.global.add.u64", "l")
ADD_WITHOUT_REPLY(float, "red.global.add.f32", "f")
ADD_WITHOUT_REPLY(double, "red.global.add.f64", "d")
#else
template <class T>
inline void add_without_reply(T* at, T term) {
  atomicAdd(at, term);
}
#endif

// Asks the L2 cache for the line at `address`, without waiting for it.
inline void prefetch_line(const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// Tells the compiler that `address` is a multiple of BYTES, so that it may merge nearby accesses.
template <int BYTES, class T>
__forceinline__ void assume_aligned(T*& address) {
  address = (T*)__builtin_assume_aligned(address, BYTES);
}

// Conversions to the type of the second argument, which round towards zero and saturate. The result
// for a NaN depends on the types.

__forceinline__ int truncate(float a, int) { return __float2int_rz(a); }
__forceinline__ int truncate(double a, int) { return __double2int_rz(a); }
__forceinline__ unsigned truncate(float a, unsigned) { return __float2uint_rz(a); }
__forceinline__ unsigned truncate(double a, unsigned) { return __double2uint_rz(a); }
__forceinline__ long long truncate(float a, long long) { return __float2ll_rz(a); }
__forceinline__ long long truncate(double a, long long) { return __double2ll_rz(a); }
__forceinline__ unsigned long long truncate(float a, unsigned long long) {
  return __float2ull_rz(a);
}
__forceinline__ unsigned long long truncate(double a, unsigned long long) {
  return __double2ull_rz(a);
}

// Operations on the bits of 32-bit and 64-bit words.

__forceinline__ int count_ones(unsigned word) { return __popc(word); }
__forceinline__ int count_ones(unsigned long long word) { return __popcll(word); }
__forceinline__ int leading_zeros(unsigned word) { return __clz(int(word)); }
__forceinline__ int leading_zeros(unsigned long long word) { return __clzll((long long)word); }
__forceinline__ unsigned reverse_bits(unsigned word) { return __brev(word); }
__forceinline__ unsigned long long reverse_bits(unsigned long long word) { return __brevll(word); }

// About 20 bits of the reciprocal of `a`. `divide.cu` starts from this only on the architectures
// for which the assembler has been seen to divide by the same steps.
//
// This is the compiler's own name for `rcp.approx.ftz.f64`, which a later one might not have.
// Inline PTX would always work, but the compiler never merges two copies of that.
#if __CUDA_ARCH__ >= 750 && __CUDA_ARCH__ <= 1210 && __CUDACC_VER_MAJOR__ <= 13
#define HAS_ROUGH_RECIPROCAL 1
__forceinline__ double rough_reciprocal(double a) { return __nvvm_rcp_approx_ftz_d(a); }
#endif

// The upper 64 bits of a 128-bit product.
__forceinline__ long long high_product(long long a, long long b) { return __mul64hi(a, b); }
__forceinline__ unsigned long long high_product(unsigned long long a, unsigned long long b) {
  return __umul64hi(a, b);
}

// All of these return `word`, and work around faults of the compiler by hiding what it knows of
// that. The compiler has two stages: an optimiser that writes PTX, and an assembler that optimises
// again as it turns PTX into machine code.

// This leaves no instruction, so the assembler sees through it.
__forceinline__ unsigned hide_from_optimiser(unsigned word) {
  asm("" : "+r"(word));
  return word;
}

__forceinline__ unsigned long long hide_from_optimiser(unsigned long long word) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(word));
#endif
  return word;
}

// Products that the compiler never fuses with a sum.

__forceinline__ float lone_product(float a, float b) { return __fmul_rn(a, b); }
__forceinline__ double lone_product(double a, double b) { return __dmul_rn(a, b); }

// This is a permutation of the bytes that moves none of them.
__forceinline__ unsigned hide_from_assembler(unsigned word) {
#ifdef __CUDA_ARCH__
  asm("prmt.b32 %0, %0, 0, 0x3210;" : "+r"(word));
#endif
  return word;
}

// Keeps the code around it in a branch of its own. Both stages would otherwise do a few moves
// whether or not the branch is taken, which is a poor bargain for one that almost never is. The
// instruction only counts an event for a profiler, but neither stage dares to move it.
__forceinline__ void keep_in_branch() {
#ifdef __CUDA_ARCH__
  asm volatile("pmevent 0;");
#endif
}

}  // namespace gpu
