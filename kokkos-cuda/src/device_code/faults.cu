// How a kernel tells the host that it failed, and what it printed. The host does the formatting.

// In mapped host memory. `site` counts from 1; the host clears it.
struct FaultRecord {
  u64 site, values[15];
};

// In mapped host memory. Each line is its site, then its arguments, in whole words.
struct Output {
  u64 used, capacity, words[1];
};

struct Reporting {
  u64* claim;
  FaultRecord* record;
  u64 token;
  Output* output;
};

// One thread that runs a body by itself. See `Threads` in `team.cu` for several that act as one.
struct Solo {
  static constexpr int SIZE = 1;
  template <class F> static auto once(F effect) { return effect(); }
};

// A trap would destroy the context, so a failed check leaves a record and returns from the body.
template <class Group = Solo> struct Faults {
  const Reporting& to;
  bool failed = false;

  // Only the first thread of a launch to fail writes the record.
  template <class T> inline void raise_with(u64 site, const T& values) {
    failed = true;
    if (*(volatile u64*)to.claim == to.token || atomicExch(to.claim, to.token) == to.token) return;
    memcpy(to.record->values, &values, sizeof(T));
    to.record->site = site + 1;
    __threadfence_system();
  }

  inline void raise(u64 site, u64 a = 0, u64 b = 0, u64 c = 0) { raise_with(site, Array<u64, 3>{{a, b, c}}); }

  template <class F> __forceinline__ auto once(F effect) const { return Group::once(effect); }

  template <class T> inline void print(u64 site, const T& values) const { once([&] { return write_line(site, values), Unit{}; }); }

  template <class T> inline void write_line(u64 site, const T& values) const {
    constexpr u64 WORDS = 1 + (sizeof(T) + 7) / 8;
    if (*(volatile u64*)&to.output->used > to.output->capacity) return;
    u64 start = atomicAdd(&to.output->used, WORDS), *words = to.output->words;
    if (start < to.output->capacity) words[start] = site;
    if (start + WORDS <= to.output->capacity) memcpy(words + start + 1, &values, sizeof(T));
    __threadfence_system();
  }
};
