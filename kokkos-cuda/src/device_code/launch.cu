// What every pattern shares: the launch's arguments, and running a thread's indices.
//
// Generated code supplies RANK, SCRATCHES, and a `Kernel` with:
//   Values, Value      the types of the captures and of each index's result
//   Captures           those values, and the addresses of the read-only views
//   Bound, bind        the captures with what this variant knows of their views, for the time of one call
//   WIDTH, RUNS        a thread takes RUNS runs of WIDTH consecutive indices
//   Staged             registers for one run of the views that are used at the kernel's own index
//   load, store        move those in single wide accesses
//   prefetch           asks the L2 cache for the lines of those at an index of the fast box
//   fast, checked      the body without and with its hoisted checks

struct Side {
  u64 start, len, bits;
};

// A box in row-major order, with every axis but the first padded to `bits` bits.
template <int AXES> struct Leaves {
  Side sides[AXES];
  u64 count;

  // Whether `position` is an index of the box, and which.
  __forceinline__ bool locate(u64 position, Index<AXES>& index) const {
    bool is_inside = true;
#pragma unroll
    for (int axis = AXES - 1; axis >= 0; --axis) {
      u64 offset = axis == 0 ? position : position & (1ull << sides[axis].bits) - 1;
      is_inside &= offset < sides[axis].len;
      index.at[axis] = sides[axis].start + offset;
      if (axis > 0) position >>= sides[axis].bits;
    }
    return is_inside;
  }
};

struct Launch {
  Leaves<RANK> box;
  u64 fast_start[RANK], fast_len[RANK];
  Reporting reporting;
  // Where teams' scratch is if it spills, and where it and the private copies start in shared memory.
  u8* spill;
  u64 scratch_start, private_start, scratch_offsets[SCRATCHES + 1];

  __forceinline__ bool is_fast(const Index<RANK>& index) const {
    bool is_inside = true;
#pragma unroll
    for (int axis = 0; axis < RANK; ++axis) is_inside &= index.at[axis] - fast_start[axis] < fast_len[axis];
    return is_inside;
  }
};

template <class T, int N> struct alignas((sizeof(T) * N | 16) & -(sizeof(T) * N | 16)) Pack {
  T at[N];
};

using gpu::prefetch_line;

// Runs the positions `first + run * step + k` that are indices, and calls `use(run, k, index, value)`.
// On a range's fast path all loads are issued before the first body, with no branch between them.
template <class Kernel, class Use>
__forceinline__ void evaluate(const Launch& launch, const typename Kernel::Bound& bound, u64 first, u32 step, Use use) {
  constexpr int RUNS = Kernel::RUNS, WIDTH = Kernel::WIDTH;
  u64 start = launch.box.sides[0].start + first, into_fast = start - launch.fast_start[0];
  if (first >= launch.box.count) return;
  if constexpr (RANK == 1) {
    if (into_fast < launch.fast_len[0] && launch.fast_len[0] - into_fast >= (RUNS - 1) * step + WIDTH) {
      typename Kernel::Staged staged[RUNS] = {};
#pragma unroll
      for (int run = 0; run < RUNS; ++run) Kernel::load(bound, start + run * step, staged[run]);
#pragma unroll
      for (int run = 0; run < RUNS; ++run) {
#pragma unroll
        for (int k = 0; k < WIDTH; ++k) {
          Index<RANK> index{{start + run * step + k}};
          use(run, k, index, Kernel::fast(bound, launch.reporting, index, staged[run], k));
        }
        Kernel::store(bound, start + run * step, staged[run]);
      }
      return;
    }
  }
#pragma unroll 1
  for (int n = 0; n < RUNS * WIDTH && n / WIDTH * step + n % WIDTH < launch.box.count - first; ++n) {
    Index<RANK> index;
    if (!launch.box.locate(first + n / WIDTH * step + n % WIDTH, index)) continue;
    auto value = Kernel::checked(bound, launch.reporting, index);
    // Constant positions keep the caller's results in registers.
#pragma unroll
    for (int known = 0; known < RUNS * WIDTH; ++known)
      if (known == n) use(known / WIDTH, known % WIDTH, index, value);
  }
}
