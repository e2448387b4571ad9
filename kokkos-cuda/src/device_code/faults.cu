// How a kernel tells the host that it failed, and what it printed. The host does the formatting.
//
// A trap would destroy the context. So a failed check only notes its site in registers and returns,
// and the note is reported once, after the body. A report at each check would put an atomic on
// every way out of a loop, and the compiler would then no longer bring a warp's threads back
// together.

// In mapped host memory. `site` counts from 1, and the host clears it.
struct FaultRecord {
  u64 site;
  u64 values[15];
};

// In mapped host memory. Each line is its site, then its arguments, in whole words.
struct Output {
  u64 used;
  u64 capacity;
  u64 words[1];
};

// One thread that runs a body by itself. See `Threads` in `team.cu` for several that act as one.
struct Solo {
  static constexpr int SIZE = 1;

  template <class F>
  static auto once(F effect) {
    return effect();
  }
};

// The state of one run of a body, by the threads of `Group`.
template <class Group>
struct Faults {
  const Reporting& to;
  bool failed = false;
  // What is yet to be reported, counted from 1. It is 0 if the failure was that of a team loop,
  // which has reported it.
  u32 site = 0;
  u64 values[FAULT_WORDS];

  // A program that calls this has room for a fourth word.
  __forceinline__ void note(u32 at, u64 first, u64 second, u64 third, u64 fourth) {
    values[FAULT_WORDS > 3 ? 3 : 0] = fourth;
    note(at, first, second, third);
  }

  __forceinline__ void note(u32 at, u64 first = 0, u64 second = 0, u64 third = 0) {
    failed = true;
    site = at + 1;
    values[0] = first;
    values[1] = second;
    values[2] = third;
    gpu::keep_in_branch();
  }

  template <class T>
  __forceinline__ void note_panic(u32 at, const T& arguments) {
    note(at);
    memcpy(values, &arguments, sizeof(T));
  }

  // Only the first thread of a launch to get here writes the record.
  __forceinline__ void report() const {
    if (site == 0) {
      return;
    }
    // Looking first spares the atomic when millions of threads fail.
    if (*(volatile u64*)to.claim == to.token || atomicExch(to.claim, to.token) == to.token) {
      return;
    }
#pragma unroll
    for (int word = 0; word < FAULT_WORDS; ++word) {
      to.record->values[word] = values[word];
    }
    to.record->site = site;
    gpu::fence_system();
  }

  // Has one of the group's threads do `effect`, and gives them all its result.
  template <class F>
  __forceinline__ auto once(F effect) const {
    return Group::once(effect);
  }

  template <class T>
  __forceinline__ void store_once(T& place, const T& value) const {
    once([&] {
      place = value;
      return Unit{};
    });
  }

  template <class T>
  inline void print(u64 at, const T& arguments) const {
    once([&] {
      write_line(to.output, at, arguments);
      return Unit{};
    });
  }

  // A line that does not fit still counts in `used`, so the host knows that some are lost.
  template <class T>
  static inline void write_line(Output* output, u64 at, const T& arguments) {
    constexpr u64 WORDS = 1 + (sizeof(T) + 7) / 8;
    if (*(volatile u64*)&output->used > output->capacity) {
      return;
    }
    u64 start = atomicAdd(&output->used, WORDS);
    u64* words = output->words;
    if (start < output->capacity) {
      words[start] = at;
    }
    if (start + WORDS <= output->capacity) {
      memcpy(words + start + 1, &arguments, sizeof(T));
    }
    gpu::fence_system();
  }
};

// Calls `body` with its `Faults`, and then reports its failure and notes that in `failed`.
template <class Group, class Body>
__forceinline__ auto run_reporting(const Reporting& to, bool& failed, Body body) {
  Faults<Group> faults{to};
  auto value = body(faults);
  faults.report();
  failed |= faults.failed;
  return value;
}

// The same, where nothing depends on whether it failed.
template <class Group, class Body>
__forceinline__ auto run_reporting(const Reporting& to, Body body) {
  bool failed = false;
  return run_reporting<Group>(to, failed, body);
}
