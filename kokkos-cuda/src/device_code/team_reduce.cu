// A team's reductions. Each gives its result to all the threads of the group.

template <class Inner, class R, class Group, int AXES, class Body>
__forceinline__ auto team_reduce(Faults<Group>& faults, Joining joining, const Leaves<AXES>& box,
                                 Body body) {
  if (box.count == 0) {
    return R::identity(joining);
  }
  bool failed = false;
  Group::sync();
  // A thread that has failed runs no more indices, but must still take part in the shuffles.
  auto value_at = [&](const Index<AXES>& index) {
    using Value = decltype(run_index<Inner>(faults.to, failed, body, index));
    return failed ? Value{} : run_index<Inner>(faults.to, failed, body, index);
  };
  auto tree = group_tree<Inner, Group, R>(joining, box, 0, box.count, value_at);
  faults.failed = Group::any(failed);
  return Group::broadcast(tree, 0);
}

// Drafts.
//
// A bounds check that leaves the body is a branch, which keeps the loads of several indices from
// overlapping. A draft is a copy of a body without side effects, in which such a check only sets a
// flag. If any thread's flag is set at the end, the real body runs, to find and report the fault.

// How a draft reads an element.
template <class T>
__forceinline__ T load_or_flag(Faults<Solo>& faults, bool is_outside, const T* element) {
  faults.failed |= is_outside;
  return is_outside ? T{} : *element;
}

template <class R, class Group, int AXES, class Draft, class Body>
__forceinline__ auto team_reduce_drafted(Faults<Group>& faults, Joining joining,
                                         const Leaves<AXES>& box, Draft draft, Body body) {
  if (box.count == 0) {
    return R::identity(joining);
  }
  Faults<Solo> draft_faults{faults.to};
  Group::sync();
  auto value_at = [&](const Index<AXES>& index) { return draft(draft_faults, index); };
  auto tree = group_tree<Solo, Group, R, true>(joining, box, 0, box.count, value_at);
  if (Group::any(draft_faults.failed)) {
    team_for_each<Solo>(faults, box, body);
  }
  return Group::broadcast(tree, 0);
}
