// What a team's loops share, and the plain loop.
//
// All the threads of a `Group` enter a loop together. They divide into smaller groups `Inner`, each
// of which runs one index at a time. That is `Lanes` if the body has loops of its own, else `Solo`.
//
// A loop starts and ends with a barrier. An inner group that fails reports its own fault and runs
// no more indices. The closing barrier tells the rest, so that the whole group leaves together.

inline Leaves<1> leaves_of(Side only) { return {{only}, only.len}; }

// Pads each row to a power of two, as the host does for a launch's box. For example, 3 rows of 5
// columns start at the positions 0, 8 and 16, and the count is 21.
inline Leaves<2> leaves_of(Side rows, Side columns) {
  columns.bits = columns.len > 1 ? rust::min(rust::ilog2(columns.len - 1) + 1, 63u) : 0;
  bool is_empty = rows.len == 0 || columns.len == 0;
  u64 count = is_empty ? 0 : ((rows.len - 1) << columns.bits) + columns.len;
  return {{rows, columns}, count};
}

// Runs one index of a loop on the threads `Inner`, reports its failure, and notes that in `failed`.
template <class Inner, class Body, class... Arguments>
__forceinline__ auto run_index(const Reporting& to, bool& failed, Body& body,
                               const Arguments&... arguments) {
  auto run = [&](Faults<Inner>& faults) { return body(faults, arguments...); };
  return run_reporting<Inner>(to, failed, run);
}

// The inner groups take turns at the indices. No tree is built, so the padding is left out.
template <class Inner, class Group, int AXES, class Body>
__forceinline__ Unit team_for_each(Faults<Group>& faults, const Leaves<AXES>& box, Body body) {
  constexpr int INNER_GROUPS = Group::SIZE / Inner::SIZE;
  bool failed = false;
  u64 columns = box.sides[AXES - 1].len;
  u64 count = AXES == 1 ? columns : columns * box.sides[0].len;
  Group::sync();
  for (u64 k = Group::rank() / Inner::SIZE; k < count && !failed; k += INNER_GROUPS) {
    if constexpr (AXES == 1) {
      Index<1> index{{box.sides[0].start + k}};
      run_index<Inner>(faults.to, failed, body, index);
    } else {
      Index<2> index{{box.sides[0].start + k / columns, box.sides[1].start + k % columns}};
      run_index<Inner>(faults.to, failed, body, index);
    }
  }
  faults.failed = Group::any(failed);
  return {};
}

// Asks the cache for the start of what a loop will read at its own index, a line for each thread.
// The loop's own loads cannot overlap, because there are bounds checks between them.
template <class Group, class T>
__forceinline__ void prefetch_range(Faults<Group>&, const Span<T, 1>& view, Side range) {
  constexpr u64 LINE_BYTES = 128;
  constexpr u32 PER_LINE = sizeof(T) < LINE_BYTES ? LINE_BYTES / sizeof(T) : 1;
  u64 at = range.start + rust::min(u64(Group::rank() * PER_LINE), range.len - 1);
  if (range.len > 0 && at < view.axes[0].extent) {
    gpu::prefetch_line(view.data + at * view.axes[0].stride);
  }
}
