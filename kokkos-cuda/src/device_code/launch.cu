// What every kind of launch shares: finding a thread's indices, and running them.
//
// The structs of a launch's argument come from `argument/layout.rs`. Generated code also supplies
// RANK, SCRATCHES, and a `Kernel` with:
//
//   Group              the threads that run one index as one
//   Value              the type of each index's result
//   Values             the captures
//   Captures           those, and the addresses of the read-only views
//   Bound, bind        the captures with what this variant knows of their views, for one call
//   WIDTH, RUNS        a thread takes RUNS runs of WIDTH consecutive indices
//   Staged             registers for one run of the views that are used at the kernel's own index
//   load, store        move those in single wide accesses
//   prefetch           asks the L2 cache for the lines of those at an index of the fast box
//   fast, checked      the body for the indices of the fast box, and the one for any index

// Every kernel calls this first, and goes on only if it returns true, as it always does.
//
// The compiler takes a read-only view never to change, so it would feel free to load from one
// before the wait. But it moves no load above a branch, and cannot know that no token is 0.
__forceinline__ bool await_turn(const Launch& launch) {
  gpu::wait_for_earlier_work();
  return launch.reporting.token != 0;
}

// Whether `position` of a padded box is one of its indices, and which.
template <int AXES>
__forceinline__ bool locate(const Leaves<AXES>& box, u64 position, Index<AXES>& index) {
  bool is_inside = true;
#pragma unroll
  for (int axis = AXES - 1; axis >= 0; --axis) {
    const Side& side = box.sides[axis];
    u64 offset = position;
    if (axis > 0) {
      offset &= (1ull << side.bits) - 1;
      position >>= side.bits;
    }
    is_inside &= offset < side.len;
    index.at[axis] = side.start + offset;
  }
  return is_inside;
}

// Which of `tiles` is taken in this turn. See `shape/direction.rs`.
template <class Count>
__forceinline__ Count tile_of_turn(Count turn, u64 tiles, bool runs_backwards) {
  return runs_backwards ? Count(tiles) - 1 - turn : turn;
}

__forceinline__ bool is_in_fast_box(const Launch& launch, const Index<RANK>& index) {
  bool is_inside = true;
#pragma unroll
  for (int axis = 0; axis < RANK; ++axis) {
    // An index below the start wraps around to a huge offset.
    is_inside &= index.at[axis] - launch.fast_start[axis] < launch.fast_len[axis];
  }
  return is_inside;
}

// An array that moves in one access. Its alignment is the lowest set bit of its size, at most 16.
template <class T, int N>
struct alignas((sizeof(T) * N | 16) & -(sizeof(T) * N | 16)) Pack {
  T at[N];
};

// Tells the compiler that `data` is a multiple of BYTES. It then moves neighbouring fields of an
// element in one access, wherever the element is found.
template <u64 BYTES, class T>
__forceinline__ void assume_aligned(T*& data) {
  data = (T*)__builtin_assume_aligned(data, BYTES);
}

// Tells the compiler that the extents and strides of `view` fit in 32 bits. It then checks a narrow
// subscript with one comparison, and finds its element with one multiplication.
template <class T, int N>
__forceinline__ void assume_short(Span<T, N>& view) {
  if constexpr (N > 0) {
#pragma unroll
    for (auto& axis : view.axes) {
      axis.extent = u32(axis.extent);
      axis.stride = u32(axis.stride);
    }
  }
}

template <class Kernel>
__forceinline__ auto run_checked(const Launch& launch, const typename Kernel::Bound& bound,
                                 const Index<RANK>& index) {
  Faults<typename Kernel::Group> faults{launch.reporting};
  auto value = Kernel::checked(bound, faults, index);
  faults.report();
  return value;
}

// The staged elements of `index` are those at `place` of the run in `staged`.
template <class Kernel>
__forceinline__ auto run_fast(const Launch& launch, const typename Kernel::Bound& bound,
                              const Index<RANK>& index, typename Kernel::Staged& staged,
                              int place) {
  Faults<typename Kernel::Group> faults{launch.reporting};
  auto value = Kernel::fast(bound, faults, index, staged, place);
  faults.report();
  return value;
}

// Runs a thread's RUNS indices of a box in turn. The first is `index`, and `to_edge` is how many the
// box has from there on along their axis.
template <class Kernel, int RUN_AXIS>
__forceinline__ void run_in_turn(const Launch& launch, const typename Kernel::Bound& bound,
                                 Index<RANK> index, u64 to_edge) {
  constexpr int RUNS = Kernel::RUNS;
  bool are_all_fast;
  if constexpr (Kernel::IS_WHOLE) {
    // Where the length is a constant, the first test spares the compiler the loop for the edge.
    are_all_fast = Offset(launch.indices.sides[RUN_AXIS].len) % RUNS == 0 || to_edge >= RUNS;
  } else {
    // If both ends are in the fast box, so is all between them, unless the last has wrapped around.
    Index<RANK> last = index;
    last.at[RUN_AXIS] += RUNS - 1;
    are_all_fast = is_in_fast_box(launch, index) && is_in_fast_box(launch, last) &&
                   last.at[RUN_AXIS] >= index.at[RUN_AXIS];
  }
  if (are_all_fast) {
    typename Kernel::Staged nothing_staged;
#pragma unroll
    for (int run = 0; run < RUNS; ++run) {
      run_fast<Kernel>(launch, bound, index, nothing_staged, 0);
      ++index.at[RUN_AXIS];
    }
  } else {
#pragma unroll 1
    for (u32 remaining = rust::min(u64(RUNS), to_edge); remaining > 0; --remaining) {
      run_checked<Kernel>(launch, bound, index);
      ++index.at[RUN_AXIS];
    }
  }
}

// Whether it is several kernels in one. See `fused.cu`.
template <class Kernel>
constexpr bool IS_FUSED = false;

// `evaluate`, for a kernel that is not fused.
template <class Kernel, class Use>
__forceinline__ void evaluate_alone(const Launch& launch, const typename Kernel::Bound& bound,
                                    u64 first, u32 step, Use use) {
  constexpr int RUNS = Kernel::RUNS;
  constexpr int WIDTH = Kernel::WIDTH;
  u64 start = launch.indices.sides[0].start + first;
  u64 into_fast = start - launch.fast_start[0];
  if (first >= launch.indices.count) {
    return;
  }
  if constexpr (RANK == 1) {
    u64 fast_len = launch.fast_len[0];
    if (into_fast < fast_len && fast_len - into_fast >= (RUNS - 1) * step + WIDTH) {
      // All the loads are issued before the first body, with no branch between them.
      typename Kernel::Staged staged[RUNS] = {};
#pragma unroll
      for (int run = 0; run < RUNS; ++run) {
        Kernel::load(bound, start + run * step, staged[run]);
      }
#pragma unroll
      for (int run = 0; run < RUNS; ++run) {
#pragma unroll
        for (int k = 0; k < WIDTH; ++k) {
          Index<RANK> index{{start + run * step + k}};
          use(run, k, index, run_fast<Kernel>(launch, bound, index, staged[run], k));
        }
        Kernel::store(bound, start + run * step, staged[run]);
      }
      return;
    }
  }
  // Few threads of a range get here, so this loop is kept small.
#pragma unroll 1
  for (int n = 0; n < RUNS * WIDTH && n / WIDTH * step + n % WIDTH < launch.indices.count - first;
       ++n) {
    Index<RANK> index;
    if (!locate(launch.indices, first + n / WIDTH * step + n % WIDTH, index)) {
      continue;
    }
    auto value = run_checked<Kernel>(launch, bound, index);
    // Constant positions keep the caller's results in registers.
#pragma unroll
    for (int known = 0; known < RUNS * WIDTH; ++known) {
      if (known == n) {
        use(known / WIDTH, known % WIDTH, index, value);
      }
    }
  }
}

// Runs the positions `first + run * step + k` that are indices, and calls
// `use(run, k, index, value)` for each.
template <class Kernel, class Use>
__forceinline__ void evaluate(const Launch& launch, const typename Kernel::Bound& bound, u64 first,
                              u32 step, Use use) {
  if constexpr (IS_FUSED<Kernel>) {
    Kernel::evaluate_each(bound, first, step, use);
  } else {
    evaluate_alone<Kernel>(launch, bound, first, step, use);
  }
}
