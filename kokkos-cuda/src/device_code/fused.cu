// Several kernels over the same indices, in one launch.
//
// One of them is the leader, whose kind of launch deals the indices out as it would for that kernel
// alone. Each thread then takes its indices through all the parts in turn. The host has made sure
// that an index needs nothing from the other indices of an earlier part, so no barrier is needed.
//
// Each part keeps its own argument, with its own fast box and its own place for a fault. So a part
// that fails does not stop the others.

// A list of kernels, each with what it would have been launched with.
template <class First, class... Rest>
struct Parts {
  const Launch& launch;
  typename First::Captures captures;
  Parts<Rest...> rest;
};

template <class Last>
struct Parts<Last> {
  const Launch& launch;
  typename Last::Captures captures;
};

// `bind` tells the compiler that nothing else touches a kernel's written views, which is true only
// until the next part starts. So each part is bound anew for each call.

template <class Use, class First, class... Rest>
__forceinline__ void evaluate_parts(const Parts<First, Rest...>& parts, u64 first, u32 step,
                                    Use use) {
  First::bind(parts.launch, parts.captures, [&](const auto& bound) {
    if constexpr (sizeof...(Rest) == 0) {
      evaluate<First>(parts.launch, bound, first, step, use);
    } else {
      evaluate<First>(parts.launch, bound, first, step, [](int, int, Index<RANK>, Unit) {});
    }
  });
  if constexpr (sizeof...(Rest) > 0) {
    evaluate_parts(parts.rest, first, step, use);
  }
}

template <int RUN_AXIS, class First, class... Rest>
__forceinline__ void run_parts_in_turn(const Parts<First, Rest...>& parts, Index<RANK> index,
                                       u64 to_edge) {
  First::bind(parts.launch, parts.captures, [&](const auto& bound) {
    run_in_turn<First, RUN_AXIS>(parts.launch, bound, index, to_edge);
  });
  if constexpr (sizeof...(Rest) > 0) {
    run_parts_in_turn<RUN_AXIS>(parts.rest, index, to_edge);
  }
}

// Takes `runs` indices along RUN_AXIS through all parts but the last, which it binds for `use`.
template <int RUN_AXIS, class Use, class First, class... Rest>
__forceinline__ void run_parts_up_to_last(const Parts<First, Rest...>& parts, Index<RANK> index,
                                          int runs, Use use) {
  if constexpr (sizeof...(Rest) == 0) {
    First::bind(parts.launch, parts.captures, use);
  } else {
    First::bind(parts.launch, parts.captures, [&](const auto& bound) {
      run_in_turn<First, RUN_AXIS>(parts.launch, bound, index, runs);
    });
    run_parts_up_to_last<RUN_AXIS>(parts.rest, index, runs, use);
  }
}

// What the leader's kind of launch takes for its `Kernel`. All the parts have its WIDTH and RUNS.
template <class Leader, class... Kernels>
struct Fused : Leader {
  static constexpr bool WRITES = true;
  using Leading = Leader;
  using Captures = Parts<Kernels...>;
  using Bound = Captures;

  template <class Use>
  static __forceinline__ void bind(const Launch&, const Captures& parts, Use use) {
    use(parts);
  }

  template <class Use>
  static __forceinline__ void evaluate_each(const Bound& parts, u64 first, u32 step, Use use) {
    evaluate_parts(parts, first, step, use);
  }

  template <int RUN_AXIS>
  static __forceinline__ void run_each_in_turn(const Bound& parts, Index<RANK> index, u64 to_edge) {
    run_parts_in_turn<RUN_AXIS>(parts, index, to_edge);
  }

  template <int RUN_AXIS, class Use>
  static __forceinline__ void run_up_to_last(const Bound& parts, Index<RANK> index, int runs,
                                             Use use) {
    run_parts_up_to_last<RUN_AXIS>(parts, index, runs, use);
  }
};

template <class Leader, class... Kernels>
constexpr bool IS_FUSED<Fused<Leader, Kernels...>> = true;
