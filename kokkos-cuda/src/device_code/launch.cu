// What every pattern shares: the launch's arguments, and running a thread's indices.
//
// Generated code supplies a `Kernel` with:
//   Captures, Value    the types of the arguments and of each index's result
//   WIDTH, RUNS        a thread takes RUNS runs of WIDTH consecutive indices
//   Staged             registers for one run of the views that are used at the kernel's own index
//   load, store        move those in single wide accesses
//   fast, checked      the body without and with its hoisted checks

// Positions count from `start`.
struct Launch {
  u64 start, len, fast_start, fast_end;
  Reporting reporting;
};

template <class T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T at[N];
};

// Runs the indices at `first + run * step + k` that are in range, and calls `use(run, k, index, value)`.
// On the fast path all loads are issued before the first body, with no branch between them.
template <class Kernel, class Use>
__forceinline__ void evaluate(const Launch& launch, const typename Kernel::Captures& captures, u64 first, u32 step, Use use) {
  constexpr int RUNS = Kernel::RUNS, WIDTH = Kernel::WIDTH;
  if (first >= launch.fast_start && first < launch.fast_end && launch.fast_end - first >= (RUNS - 1) * step + WIDTH) {
    typename Kernel::Staged staged[RUNS] = {};
#pragma unroll
    for (int run = 0; run < RUNS; ++run) Kernel::load(captures, launch.start + first + run * step, staged[run]);
#pragma unroll
    for (int run = 0; run < RUNS; ++run) {
      u64 index = launch.start + first + run * step;
#pragma unroll
      for (int k = 0; k < WIDTH; ++k) use(run, k, index + k, Kernel::fast(captures, launch.reporting, index + k, staged[run], k));
      Kernel::store(captures, index, staged[run]);
    }
  } else if (first < launch.len) {
#pragma unroll 1
    for (int n = 0; n < RUNS * WIDTH && n / WIDTH * step + n % WIDTH < launch.len - first; ++n) {
      u64 index = launch.start + first + n / WIDTH * step + n % WIDTH;
      auto value = Kernel::checked(captures, launch.reporting, index);
      // Constant positions keep the caller's results in registers.
#pragma unroll
      for (int known = 0; known < RUNS * WIDTH; ++known)
        if (known == n) use(known / WIDTH, known % WIDTH, index, value);
    }
  }
}
