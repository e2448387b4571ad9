template <class Inner, class R, class Group, int AXES, class Body>
__forceinline__ auto team_reduce(Faults<Group>& faults, Joining joining, const Leaves<AXES>& box, Body body) {
  if (box.count == 0) return R::identity(joining);
  bool failed = false;
  Group::sync();
  auto tree = group_tree<Inner, Group, R>(joining, box, 0, box.count, [&](const Index<AXES>& index) {
    using Value = decltype(run_index<Inner>(faults.to, failed, body, index));
    return failed ? Value{} : run_index<Inner>(faults.to, failed, body, index);
  });
  faults.failed = Group::any(failed);
  return Group::broadcast(tree, 0);
}

template <class T> __forceinline__ T load_or_flag(Faults<Solo>& faults, bool is_outside, const T* element) {
  faults.failed |= is_outside;
  return is_outside ? T{} : *element;
}

// `draft` is `body` with no fault reports. If it fails, `body` runs to give one.
template <class R, class Group, int AXES, class Draft, class Body>
__forceinline__ auto team_reduce_drafted(Faults<Group>& faults, Joining joining, const Leaves<AXES>& box, Draft draft, Body body) {
  if (box.count == 0) return R::identity(joining);
  Faults<Solo> inner{faults.to};
  Group::sync();
  auto tree = group_tree<Solo, Group, R>(joining, box, 0, box.count, [&](const Index<AXES>& index) { return draft(inner, index); });
  if (Group::any(inner.failed)) team_for_each<Solo>(faults, box, body);
  return Group::broadcast(tree, 0);
}
