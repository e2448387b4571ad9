// How the blocks of a parallel_reduce divide a box. `reduce.cu` joins their trees.
//
// The tree is fixed: it joins along the last axis first. But a warp must read along the axis that
// lies innermost in memory, whichever that is. So a warp goes in *steps*. In each, its lanes take
// 32 consecutive indices along LANE_AXIS, and each lane takes RUNS along another axis.
//
// A step then touches several *lines*. A line is a subtree that must be complete before it joins
// its neighbour, and the lines of one step make a *strip*. Each lane keeps the tree of one line:
//
//   LANE_AXIS    RUNS go along             A line is                        A strip has
//   the last     the axis before the last  a row                            RUNS lines
//   any other    the last axis             all the axes after LANE_AXIS     32 lines
//
// The steps form a box of their own, whose positions are padded as those of the indices are. They
// are joined by the usual tree, lane by lane. When a subtree covers a whole strip, the lanes join
// into lane 0, which alone goes on.
//
// For example, take 20 by 100 indices in row-major memory, and RUNS 8. The steps are 3 by 4, so the
// positions 0..4 are the strip of the rows 0..8. Lane 2 has row 2 when those four steps are joined.
// Then the lanes join, and the strips do.
//
// A warp takes a power of two of consecutive steps, and a block those of its warps. If that is less
// than a strip, the y of the grid counts the *parts* of strip x, and the last block of a strip to
// finish joins them. `shape/sweep.rs` makes the grid.
//
// An exact reducer takes the same steps, but needs no lines or strips, since any order will do.

template <class Kernel>
struct BoxSweep {
  using R = typename Kernel::Reducer;
  using Inner = typename R::Inner;
  using P = typename R::Partial;

  static constexpr int RUNS = Kernel::RUNS;
  static constexpr int LANE_AXIS = Kernel::LANE_AXIS;
  static constexpr bool LANES_SHARE_ROWS = LANE_AXIS == RANK - 1;
  static constexpr int RUN_AXIS = LANES_SHARE_ROWS ? RANK - 2 : RANK - 1;
  // If any order will do, each lane keeps its own values to the end, as if they were a line.
  static constexpr bool JOINS_ACROSS = LANES_SHARE_ROWS && !R::EXACT;
  static constexpr int LINES = JOINS_ACROSS ? RUNS : WARP_SIZE;

  const Launch& launch;
  Joining joining;

  static u32 lane() { return threadIdx.x % WARP_SIZE; }

  // How many indices a step has along `axis`.
  static constexpr int span(int axis) {
    return axis == LANE_AXIS ? WARP_SIZE : axis == RUN_AXIS ? RUNS : 1;
  }

  // How many bits of a step's position `axis` takes, unless it is the first.
  __forceinline__ int step_bits(int axis) const {
    return rust::max(int(launch.indices.sides[axis].bits) - height_of(span(axis)), 0);
  }

  // The height of a subtree of steps that covers one strip.
  __forceinline__ int strip_height() const {
    int height = 0;
#pragma unroll
    for (int axis = LANES_SHARE_ROWS ? LANE_AXIS : LANE_AXIS + 1; axis < RANK; ++axis) {
      height += step_bits(axis);
    }
    return height;
  }

  // Runs `runs` indices from `index` on, and lifts their values into `leaves`. `Own` is `Kernel`,
  // or if that is fused, its last part.
  template <class Own>
  __forceinline__ void run_indices(const typename Own::Bound& bound, Index<RANK> index, int runs,
                                   typename Inner::Partial (&leaves)[RUNS]) const {
    // At the end of the axis, a kernel with no effects starts early and repeats a few indices. That
    // is much quicker than taking the rest one at a time.
    bool has_effects = Kernel::WRITES || launch.reporting.output != nullptr;
    int repeated = has_effects || RUNS == 1 ? 0 : RUNS - runs;
    Index<RANK> first = index;
    first.at[RUN_AXIS] -= repeated;
    Index<RANK> last = first;
    last.at[RUN_AXIS] += RUNS - 1;
    // A lone index is one of the launch's own. If all those are fast, the compiler is spared the
    // second copy of the body below.
    constexpr bool IS_ALWAYS_FAST = Own::IS_WHOLE && RUNS == 1;
    if (IS_ALWAYS_FAST || (repeated + runs == RUNS && is_in_fast_box(launch, first) &&
                           is_in_fast_box(launch, last))) {
      typename Own::Staged nothing_staged;
#pragma unroll
      for (int run = 0; run < RUNS; ++run) {
        auto value = run_fast<Own>(launch, bound, first, nothing_staged, 0);
        leaves[run] = Inner::lift(joining, value, first);
        ++first.at[RUN_AXIS];
      }
#pragma unroll 1
      for (; repeated > 0; --repeated) {
#pragma unroll
        for (int run = 1; run < RUNS; ++run) {
          leaves[run - 1] = leaves[run];
        }
      }
      return;
    }
#pragma unroll 1
    for (int run = 0; run < runs; ++run) {
      auto leaf = Inner::lift(joining, run_checked<Own>(launch, bound, index), index);
      // Constant positions keep the leaves in registers.
#pragma unroll
      for (int known = 0; known < RUNS; ++known) {
        if (known == run) {
          leaves[known] = leaf;
        }
      }
      ++index.at[RUN_AXIS];
    }
  }

  // Runs the step at `position`, and gives each lane the tree of its line there.
  __forceinline__ P step_tree(const typename Kernel::Bound& bound, u64 position) const {
    Index<RANK> index;
    int lanes;
    int runs;
#pragma unroll
    for (int axis = RANK - 1; axis >= 0; --axis) {
      const Side& side = launch.indices.sides[axis];
      u64 digit = position;
      if (axis > 0) {
        digit &= (1ull << step_bits(axis)) - 1;
        position >>= step_bits(axis);
      }
      u64 offset = digit * span(axis);
      if (offset >= side.len) {
        return {};
      }
      index.at[axis] = side.start + offset;
      if (axis == LANE_AXIS) {
        lanes = int(rust::min(side.len - offset, u64(WARP_SIZE)));
      } else if (axis == RUN_AXIS) {
        runs = int(rust::min(side.len - offset, u64(RUNS)));
      }
    }

    typename Inner::Partial leaves[RUNS] = {};
    bool has_indices = lane() < lanes;
    if (has_indices) {
      index.at[LANE_AXIS] += lane();
      if constexpr (IS_FUSED<Kernel>) {
        Kernel::template run_up_to_last<RUN_AXIS>(bound, index, runs, [&](const auto& last) {
          run_indices<typename Kernel::Leading>(last, index, runs, leaves);
        });
      } else {
        run_indices<Kernel>(bound, index, runs, leaves);
      }
    }
    if constexpr (JOINS_ACROSS) {
      if (runs == RUNS && lanes == WARP_SIZE) {
        auto always = [](int, int) { return true; };
        return {join_each_run<Inner, WARP_SIZE>(joining, leaves, always), lane() < RUNS};
      }
      auto exists = [&](int run, int in_lane) { return run < runs && in_lane < lanes; };
      return {join_each_run<Inner, WARP_SIZE>(joining, leaves, exists), lane() < runs};
    } else {
      return {thread_tree<Inner>(joining, leaves, 1, has_indices ? runs : 0), has_indices};
    }
  }

  // Joins the lines of a strip into lane 0.
  __forceinline__ P join_lines(P tree) const {
    tree = warp_tree<R, LINES>(joining, tree, 1, LINES - int(lane()));
    if (lane() != 0) {
      tree._1 = false;
    }
    return tree;
  }

  // Joins 2^`levels` consecutive subtrees of steps, each of which has `height`, as a binary counter
  // carries. `subtree(n)` gives the n-th.
  template <class Subtree>
  __forceinline__ P join_in_turn(int height, int levels, Subtree subtree) const {
    int strip_level = strip_height() - height;
    P waiting[MAX_HEIGHT];
    P tree{};
#pragma unroll 1
    for (u64 n = 0; n >> levels == 0; ++n) {
      tree = subtree(n);
      int level = 0;
#pragma unroll 1
      while (n >> level & 1) {
        if (lane() < LINES) {
          tree = R::join(joining, waiting[level], tree);
        }
        if (++level == strip_level) {
          tree = join_lines(tree);
        }
      }
      if (lane() < LINES && level < levels) {
        waiting[level] = tree;
      }
    }
    return tree;
  }

  // Gives warp 0 the tree over those of the warps, each of which has `height`.
  __forceinline__ P join_warps(int height, P tree) const {
    P* of_thread = (P*)shared;
    // The first barrier waits for warp 0 to have read what was there before.
    gpu::sync_block();
    of_thread[threadIdx.x] = tree;
    gpu::sync_block();
    if (warp_in_block() != 0) {
      return tree;
    }
    auto of_warp = [&](u32 warp) { return of_thread[warp * WARP_SIZE + lane()]; };
    return join_in_turn(height, height_of(WARPS), of_warp);
  }

  // The position of this warp's first step, if each warp has 2^`levels`.
  __forceinline__ u64 first_step(int levels) const {
    u64 first_warp = u64(gridDim.y > 1 ? blockIdx.y : blockIdx.x) * WARPS;
    u64 first = (first_warp + warp_in_block()) << levels;
    if (gridDim.y > 1) {
      first += u64(blockIdx.x) << strip_height();
    }
    return first;
  }

  // Gives warp 0 the tree of this block's steps, of which each warp has 2^`levels`.
  __forceinline__ P block_tree(const typename Kernel::Bound& bound, int levels) const {
    u64 first = first_step(levels);
    P tree = join_in_turn(0, levels, [&](u64 n) {
      P step = step_tree(bound, first + n);
      return strip_height() == 0 ? join_lines(step) : step;
    });
    return join_warps(levels, tree);
  }

  // Gives thread 0 the result of the same steps, for an exact reducer. There the identity can stand
  // for padding, so the joins need no flags.
  __forceinline__ auto block_total(const typename Kernel::Bound& bound, int levels) const {
    u64 first = first_step(levels);
    typename Inner::Partial own[1] = {Inner::identity(joining)};
#pragma unroll 1
    for (u64 n = 0; n >> levels == 0; ++n) {
      P step = step_tree(bound, first + n);
      if (step._1) {
        own[0] = Inner::join(joining, own[0], step._0);
      }
    }
    return tile_tree<Inner, 1>(joining, own, THREADS);
  }

  // Stores this block's `tree`, which has `height`, among the `parts` of its strip. The block that
  // does so last gets true, and in thread 0 the tree of the whole strip.
  __forceinline__ bool join_parts(P* parts, u32* arrivals, int height, P& tree) const {
    // A warp loads so many parts at once.
    constexpr int BATCH = sizeof(P) <= 16 ? 8 : 2;
    parts += u64(blockIdx.x) * gridDim.y * LINES + lane();
    if (threadIdx.x < LINES) {
      parts[blockIdx.y * LINES] = tree;
    }
    gpu::sync_warp();
    if (!arrives_last(arrivals + blockIdx.x, gridDim.y)) {
      return false;
    }

    // The warps may cover more than the strip. The heights are then put so that the lines still
    // join at the very end.
    int levels = rust::max(strip_height() - height - height_of(BATCH * WARPS), 0);
    int warp_height = strip_height() - height_of(WARPS);
    u32 first = warp_in_block() * BATCH << levels;
    tree = join_in_turn(warp_height - levels, levels, [&](u32 n) {
      P batch[BATCH] = {};
#pragma unroll
      for (u32 k = 0; k < BATCH; ++k) {
        u32 part = first + n * BATCH + k;
        if (part < gridDim.y && lane() < LINES) {
          batch[k] = parts[part * LINES];
        }
      }
      return thread_tree<R>(joining, batch, 1, BATCH);
    });
    tree = join_warps(warp_height, tree);
    return true;
  }
};

// Gives what `sweep_block` makes of the kernel's bound captures.
template <class Kernel, class P, class SweepBlock>
__forceinline__ P run_block(const Launch& launch, const typename Kernel::Captures& captures,
                            SweepBlock sweep_block) {
  P result;
  Kernel::bind(launch, captures, [&](const auto& bound) { result = sweep_block(bound); });
  // `bind` ends by adding private copies to their views. The block must not arrive before that.
  if constexpr (Kernel::HAS_PRIVATES) {
    gpu::sync_block();
  }
  return result;
}

template <class Kernel>
__forceinline__ void run_launch(const Launch& launch, const Work& work,
                                const typename Kernel::Captures& captures) {
  using R = typename Kernel::Reducer;
  using Sweep = BoxSweep<Kernel>;
  Sweep sweep{launch, {launch.reporting, &work.reducer}};
  int levels = rust::trailing_zeros(work.tiles_per_block);
  if constexpr (R::EXACT) {
    using P = typename R::Inner::Partial;
    P total = run_block<Kernel, P>(
        launch, captures, [&](const auto& bound) { return sweep.block_total(bound, levels); });
    // Any order will do, so the parts of a strip count as blocks like all others.
    u32 position = blockIdx.y * gridDim.x + blockIdx.x;
    Level<P> level{(P*)work.partials, work.arrivals, gridDim.x * gridDim.y, position};
    join_blocks<Kernel, typename R::Inner>(sweep.joining, work, level, total);
  } else {
    using P = typename R::Partial;
    P tree = run_block<Kernel, P>(
        launch, captures, [&](const auto& bound) { return sweep.block_tree(bound, levels); });
    // The parts and their counters come before those of the levels above them.
    Level<P> level{(P*)work.partials, work.arrivals, gridDim.x, blockIdx.x};
    if constexpr (Kernel::HAS_PARTS) {
      if (!sweep.join_parts(level.trees, level.arrivals, levels + height_of(WARPS), tree)) {
        return;
      }
      level.trees += u64(gridDim.x) * gridDim.y * Sweep::LINES;
      level.arrivals += gridDim.x;
    }
    join_blocks<Kernel, R>(sweep.joining, work, level, tree);
  }
}
