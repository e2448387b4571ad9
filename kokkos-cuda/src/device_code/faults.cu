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

// A trap would destroy the context, so a failed check leaves a record and returns from the body.
struct Faults {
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

  template <class T> inline void print(u64 site, const T& values) const {
    constexpr u64 WORDS = 1 + (sizeof(T) + 7) / 8;
    if (*(volatile u64*)&to.output->used > to.output->capacity) return;
    u64 start = atomicAdd(&to.output->used, WORDS), *words = to.output->words;
    if (start < to.output->capacity) words[start] = site;
    if (start + WORDS <= to.output->capacity) memcpy(words + start + 1, &values, sizeof(T));
    __threadfence_system();
  }
};
