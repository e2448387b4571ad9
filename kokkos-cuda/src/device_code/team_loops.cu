inline Leaves<1> leaves_of(Side only) { return {{only}, only.len}; }

inline Leaves<2> leaves_of(Side rows, Side columns) {
  columns.bits = columns.len > 1 ? rust::min(rust::ilog2(columns.len - 1) + 1, 63u) : 0;
  return {{rows, columns}, rows.len == 0 || columns.len == 0 ? 0 : ((rows.len - 1) << columns.bits) + columns.len};
}

// Runs one index of a loop on the threads `Inner`, reports its failure, and notes that in `failed`.
template <class Inner, class Body, class... Arguments>
__forceinline__ auto run_index(const Reporting& to, bool& failed, Body& body, const Arguments&... arguments) {
  return run_reporting<Inner>(to, failed, [&](Faults<Inner>& faults) { return body(faults, arguments...); });
}

// In each loop, the threads of `Group` divide into groups `Inner`, each of which runs an index at a time.
template <class Inner, class Group, int AXES, class Body>
__forceinline__ Unit team_for_each(Faults<Group>& faults, const Leaves<AXES>& box, Body body) {
  bool failed = false;
  u64 columns = box.sides[AXES - 1].len, count = AXES == 1 ? columns : columns * box.sides[0].len;
  Group::sync();
  for (u64 k = Group::rank() / Inner::SIZE; k < count && !failed; k += Group::SIZE / Inner::SIZE) {
    if constexpr (AXES == 1) run_index<Inner>(faults.to, failed, body, Index<1>{{box.sides[0].start + k}});
    else run_index<Inner>(faults.to, failed, body, Index<2>{{box.sides[0].start + k / columns, box.sides[1].start + k % columns}});
  }
  faults.failed = Group::any(failed);
  return {};
}

// Fetches the start of what a loop will read at its own index. Bounds checks keep its loads from overlapping.
template <class Group, class T> __forceinline__ void prefetch_range(Faults<Group>&, const Span<T, 1>& view, Side range) {
  constexpr u32 PER_LINE = sizeof(T) < 128 ? 128 / sizeof(T) : 1;
  u64 at = range.start + rust::min(u64(Group::rank() * PER_LINE), range.len - 1);
  if (range.len > 0 && at < view.axes[0].extent) gpu::prefetch_line(view.data + at * view.axes[0].stride);
}
