// Atomic additions and subtractions whose old values are unused.
//
// The memory does the atomics of a warp one sector of 32 bytes at a time, and those on one address
// one after another. Nobody can tell in which order or groups such terms were added, so the lanes
// that arrive together share out the work.
//
// Generated code says whether ATOMICS_ARE_GLOBAL, which is that no element is in shared memory.

// The sum of two fields, as an atomic addition makes it.
template <class T>
__forceinline__ T field_sum(T left, T right) {
  if constexpr (IS_FLOAT<T>) {
    return left + right;
  } else if constexpr (T(2) == T(1)) {
    return left != right;
  } else {
    return rust::wrapping_add(left, right);
  }
}

__forceinline__ FixedSum field_sum(FixedSum left, FixedSum right) {
  u64 main = left.main_ + right.main_;
  return {left.fine_ + right.fine_, main, left.carries_ + right.carries_ + (main < left.main_)};
}

// The sum of at most a warp's terms that `lane` has.
template <class T>
__forceinline__ T terms_of_lane(const T& terms, int lane) {
  return shuffle(terms, lane);
}

// So few terms leave most bits of two words unused, and those can travel as one.
__forceinline__ FixedSum terms_of_lane(const FixedSum& terms, int lane) {
  u32 both = shuffle(u32(terms.fine_) << 8 | u8(terms.carries_), lane);
  return {both >> 8, shuffle(terms.main_, lane), u64(i8(both))};
}

// The field whose addition subtracts `term`.
template <class T>
__forceinline__ T field_opposite(T term) {
  if constexpr (IS_FLOAT<T>) {
    return -term;
  } else if constexpr (T(2) == T(1)) {
    return term;
  } else {
    return rust::wrapping_neg(term);
  }
}

// The highest of `lanes`, or -1 if there is none.
__forceinline__ int highest_of(LaneMask lanes) { return WARP_SIZE - 1 - gpu::leading_zeros(lanes); }

__forceinline__ LaneMask lanes_below_own() { return (LaneMask(1) << own_lane()) - 1; }

// The lanes whose elements have the same hash as the caller's. The hardware could compare the whole
// addresses, but takes longer for that than for the additions. The whole warp calls this.
template <class T>
__forceinline__ LaneMask likely_peers(const T* at) {
  // Multiplying by 2^32 over the golden ratio spreads neighbouring elements evenly over 64 hashes.
  constexpr u32 FACTOR = u32(0x9e3779b9u / sizeof(T));
  u32 hash = u32(u64(at)) * FACTOR >> 26;
  LaneMask* with_hash = (LaneMask*)warp_exchange();
  gpu::sync_warp();
  with_hash[own_lane()] = 0;
  with_hash[WARP_SIZE + own_lane()] = 0;
  gpu::sync_warp();
  atomicOr(with_hash + hash, LaneMask(1) << own_lane());
  gpu::sync_warp();
  LaneMask peers = with_hash[hash];
  gpu::sync_warp();
  return peers;
}

// If the lanes have few elements among them, this sums the terms for each into fewer lanes. It
// tells whether the caller still has a term to add. The whole warp calls this.
template <class T, class ElementFields>
__forceinline__ bool combine_terms(ElementFields, const T* at, T& term) {
  LaneMask peers = likely_peers(at);
  int leader = highest_of(peers);
  // A warp of random elements has about 25 leaders, and is best left alone.
  int leaders = gpu::count_ones(gpu::lanes_where(leader == own_lane()));
  if (leaders > WARP_SIZE / 2) {
    return true;
  }

  // A lane whose element is not its leader's after all stays by itself.
  bool follows = shuffle(u64(at), leader) == u64(at);
  LaneMask followers = gpu::lanes_where(follows);
  peers = follows ? peers & followers : 0;

  // The lanes of an element form a list. In each round, a lane adds the sum of the next below to
  // its own, and then skips that one. So it has the sum of 2, 4, 8 and so on terms.
  int next = highest_of(peers & lanes_below_own());
  auto add_next = [&] {
    // A lane at the end of its list asks itself, and so stays there.
    int source = next >= 0 ? next : own_lane();
    T more = terms_of_lane(term, source);
    if (next >= 0) {
      ElementFields::each(
          0, [&](auto field) { *field.of(&term) = field_sum(*field.of(&term), *field.of(&more)); });
    }
    next = shuffle(next, source);
  };
  add_next();
  add_next();
  int peers_above = gpu::count_ones(peers >> own_lane() >> 1);
  // The memory is quicker at a few more additions than the lanes are at more rounds.
  constexpr int FEW_ELEMENTS = 4;
  if (leaders > FEW_ELEMENTS) {
    return peers_above % 4 == 0;
  }
#pragma unroll 1
  for (int terms = 4; terms < WARP_SIZE; terms *= 2) {
    add_next();
  }
  return peers_above == 0;
}

// Adds an element that consists of N numbers, with the help of the lanes that arrive together.
//
// They form crews of N. In each turn, a crew adds the term of one of its lanes, a number each, so
// that one access covers what would otherwise take N. Lanes that are left over add their own.
template <class Number, class T>
__forceinline__ void add_side_by_side(T* at, const T& term) {
  constexpr int N = sizeof(T) / sizeof(Number);
  // Other lanes of the warp may be here at the same time, so each writes only a slot of its own.
  auto address_of = [](int lane) { return (Number**)warp_exchange() + lane; };
  auto term_of = [](int lane) {
    u8* terms = warp_exchange() + WARP_SIZE * sizeof(T*);
    return (Number*)(terms + lane * (EXCHANGE_BYTES - sizeof(T*)));
  };
  LaneMask lanes = gpu::active_lanes();
  *address_of(own_lane()) = (Number*)at;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    term_of(own_lane())[k] = ((const Number*)&term)[k];
  }
  gpu::sync_warp(lanes);

  int rank = gpu::count_ones(lanes & lanes_below_own());
  int in_crew = rank % N;
  bool is_left_over = rank - in_crew + N > gpu::count_ones(lanes);
  // Dropping the crew's lower lanes leaves the lanes before the crew.
  LaneMask before = lanes & lanes_below_own();
#pragma unroll
  for (int k = 1; k < N; ++k) {
    if (k <= in_crew) {
      before ^= LaneMask(1) << highest_of(before);
    }
  }
  LaneMask waiting = lanes ^ before;
#pragma unroll
  for (int turn = 0; turn < N; ++turn) {
    int source = is_left_over ? own_lane() : highest_of(waiting & -waiting);
    int k = is_left_over ? turn : in_crew;
    add_to_field<true>(*address_of(source) + k, term_of(source)[k]);
    waiting &= waiting - 1;
  }
  gpu::sync_warp(lanes);
}

// Whether `add_side_by_side` suits elements of type T, as consisting of Numbers.
template <class Number, class T, class ElementFields>
constexpr bool GOES_SIDE_BY_SIDE = ATOMICS_ARE_GLOBAL &&
                                   ElementFields::template BYTES_OF<Number> == sizeof(T) &&
                                   sizeof(T) > sizeof(Number) && sizeof(T) <= 8 * sizeof(Number) &&
                                   sizeof(T) + sizeof(T*) <= EXCHANGE_BYTES;

template <class T, class ElementFields>
__forceinline__ void add_element(ElementFields, T* at, const T& term) {
  if constexpr (GOES_SIDE_BY_SIDE<f64, T, ElementFields>) {
    add_side_by_side<f64>(at, term);
  } else if constexpr (GOES_SIDE_BY_SIDE<f32, T, ElementFields>) {
    add_side_by_side<f32>(at, term);
  } else {
    ElementFields::each(
        0, [&](auto field) { add_to_field<ATOMICS_ARE_GLOBAL>(field.of(at), *field.of(&term)); });
  }
}

// Adds `term` to an element, or subtracts it, as OP says.
template <Atomic OP, class T, class ElementFields>
__forceinline__ Unit accumulate(ElementFields fields, T* at, T term) {
  if constexpr (OP == Atomic::Sub) {
    ElementFields::each(0,
                        [&](auto field) { *field.of(&term) = field_opposite(*field.of(&term)); });
  }
  // Shared memory adds colliding integers quickly by itself, but floats only by trying again.
  constexpr bool HAS_FLOATS =
      ElementFields::template BYTES_OF<f32> + ElementFields::template BYTES_OF<f64> > 0;
  constexpr bool COMBINES =
      (ATOMICS_ARE_GLOBAL || HAS_FLOATS) && EXCHANGE_BYTES > 0 && sizeof(T) <= 64;
  bool combines = false;
  bool has_term = true;
  if constexpr (COMBINES) {
    // With a mask that is not a constant, each step would first have to compare the lanes' masks.
    combines = gpu::active_lanes() == ALL_LANES;
    if (combines) {
      has_term = combine_terms(fields, at, term);
    }
  }
  if (has_term) {
    add_element(fields, at, term);
  }
  // With the barriers of `likely_peers`, this keeps each lane's term in order with its other
  // accesses to the element.
  if (combines) {
    gpu::sync_warp();
  }
  return {};
}
