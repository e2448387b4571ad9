// Runs CUDA grids on one host thread, for the launches that arrive on stdin.
//
// Blocks run one after another. Each thread of a block is a coroutine that runs until it ends or needs
// others: at a barrier, or in a collective of its warp, such as a shuffle or a vote.

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <ucontext.h>

#include <utility>
#include <vector>

constexpr unsigned WARP = 32, MAX_THREADS = 256;
constexpr size_t STACK_BYTES = 256 << 10, SHARED_BYTES = 48 << 10;

#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// Unlike `static`, this may follow `extern`. It gives one copy, which the blocks use in turn.
#define __shared__ thread_local
#define DEFINE_SHARED_MEMORY alignas(64) thread_local unsigned char shared[SHARED_BYTES]

struct Extents {
  unsigned x, y, z;
};
Extents threadIdx, blockIdx, blockDim, gridDim;

// Atomics. Threads switch only at collectives and barriers, so plain accesses will do.

template <class T> T replace_value(T* at, T value) { return std::exchange(*at, value); }
template <class T> T atomicExch(T* at, T value) { return replace_value(at, value); }
template <class T> T atomicAdd(T* at, T value) { return replace_value(at, *at + value); }
template <class T> T atomicAnd(T* at, T value) { return replace_value(at, *at & value); }
template <class T> T atomicOr(T* at, T value) { return replace_value(at, *at | value); }
template <class T> T atomicXor(T* at, T value) { return replace_value(at, *at ^ value); }
template <class T> T atomicMin(T* at, T value) { return replace_value(at, value < *at ? value : *at); }
template <class T> T atomicMax(T* at, T value) { return replace_value(at, value > *at ? value : *at); }
template <class T> T atomicCAS(T* at, T expected, T value) { return replace_value(at, *at == expected ? value : *at); }
inline unsigned atomicInc(unsigned* at, unsigned last) { return replace_value(at, *at >= last ? 0 : *at + 1); }

// The threads of a block.

enum class State { Ready, InCollective, AskingForLanes, AtBarrier, Done };

struct Thread {
  ucontext_t context;
  State state;
  // In a collective: the lanes that it waits for, and the word that it offers them.
  unsigned lanes;
  Wide offered;
  // What each lane of its warp offered in its last collective.
  Wide received[WARP];
  // Where it asks for the active lanes.
  void* site;
};

using Bytes = std::vector<unsigned char>;

struct Program {
  void (*entry)(const std::vector<Bytes>& parameters);
  unsigned char* shared;
};

Thread threads[MAX_THREADS];
unsigned running;
ucontext_t scheduler;
Program program;
std::vector<Bytes> parameters;

void suspend(State state) {
  threads[running].state = state;
  swapcontext(&threads[running].context, &scheduler);
}

void __syncthreads() { suspend(State::AtBarrier); }

// Waits for all of `lanes`, and gives the words that they offer.
const Wide* collective(unsigned lanes, Wide word) {
  Thread& thread = threads[running];
  thread.lanes = lanes;
  thread.offered = word;
  suspend(State::InCollective);
  return thread.received;
}

void __syncwarp(unsigned lanes) { collective(lanes, 0); }

unsigned __ballot_sync(unsigned lanes, int holds) {
  const Wide* words = collective(lanes, holds != 0);
  unsigned found = 0;
  for (unsigned lane = 0; lane < WARP; ++lane) found |= (words[lane] & lanes >> lane & 1) << lane;
  return found;
}

int __any_sync(unsigned lanes, int holds) { return __ballot_sync(lanes, holds) != 0; }

int __syncthreads_or(int holds) {
  static bool holds_anywhere;
  holds_anywhere |= holds;
  __syncthreads();
  bool answer = holds_anywhere;
  __syncthreads();
  holds_anywhere = false;
  __syncthreads();
  return answer;
}

template <class Word> Word shuffle_from(unsigned lanes, Word word, int source) {
  return collective(lanes, word)[source >= 0 && source < int(WARP) ? source : running % WARP];
}

template <class Word> Word __shfl_sync(unsigned lanes, Word word, int lane, int width = WARP) {
  return shuffle_from(lanes, word, running % WARP / width * width + lane % width);
}
template <class Word> Word __shfl_up_sync(unsigned lanes, Word word, int distance) {
  return shuffle_from(lanes, word, int(running % WARP) - distance);
}
template <class Word> Word __shfl_down_sync(unsigned lanes, Word word, int distance) {
  return shuffle_from(lanes, word, int(running % WARP) + distance);
}
template <class Word> Word __shfl_xor_sync(unsigned lanes, Word word, int bits) {
  return shuffle_from(lanes, word, running % WARP ^ bits);
}

// The active lanes are all those that come to one call of the function that asks.
unsigned lanes_at(void* site) {
  threads[running].site = site;
  suspend(State::AskingForLanes);
  return threads[running].lanes;
}
#define __activemask() lanes_at(__builtin_return_address(0))

void start_threads() {
  for (Thread& thread : threads) {
    getcontext(&thread.context);
    thread.context.uc_stack = {.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
    void (*run_forever)() = [] {
      for (;;) {
        program.entry(parameters);
        suspend(State::Done);
      }
    };
    makecontext(&thread.context, run_forever, 0);
    // At each switch, AddressSanitizer would forget all that it knows about the stack named here.
    thread.context.uc_stack = {};
  }
}

// Those of a warp's `count` threads for which `holds` does.
template <class Test> unsigned lanes_that(const Thread* warp, unsigned count, Test holds) {
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < count; ++lane) lanes |= unsigned(holds(warp[lane])) << lane;
  return lanes;
}

// Ends a collective whose lanes have all arrived, or else answers the lanes that ask together.
// Returns false if the warp has neither.
bool release_lanes(Thread* warp, unsigned count) {
  for (State state : {State::InCollective, State::AskingForLanes})
    for (unsigned first = 0; first < count; ++first) {
      const Thread& asker = warp[first];
      if (asker.state != state) continue;
      bool is_collective = state == State::InCollective;
      unsigned arrived = lanes_that(warp, count, [&](const Thread& other) {
        return other.state == state && (is_collective ? other.lanes == asker.lanes : other.site == asker.site);
      });
      if (is_collective && arrived != asker.lanes) continue;
      Wide words[WARP];
      // A lane that takes no part gives rubbish.
      for (unsigned lane = 0; lane < WARP; ++lane) words[lane] = arrived >> lane & 1 ? warp[lane].offered : 0xcdcdcdcd;
      for (unsigned lane = 0; lane < count; ++lane) {
        if (!(arrived >> lane & 1)) continue;
        memcpy(warp[lane].received, words, sizeof words);
        warp[lane].lanes = arrived;
        warp[lane].state = State::Ready;
      }
      return true;
    }
  return false;
}

// Runs the threads from `first` to `end` until each has ended or is at a barrier.
void run_warp(unsigned first, unsigned end) {
  do {
    for (running = first; running < end; ++running) {
      threadIdx = {running % blockDim.x, running / blockDim.x, 0};
      if (threads[running].state == State::Ready) swapcontext(&scheduler, &threads[running].context);
    }
  } while (release_lanes(threads + first, end - first));
  auto is_stuck = [](const Thread& thread) { return thread.state == State::InCollective; };
  if (lanes_that(threads + first, end - first, is_stuck) != 0) {
    fputs("some lanes wait for others that never come\n", stderr);
    abort();
  }
}

void run_block() {
  unsigned count = blockDim.x * blockDim.y;
  for (unsigned number = 0; number < count; ++number) threads[number].state = State::Ready;
  for (bool has_met = true; has_met;) {
    for (unsigned first = 0; first < count; first += WARP) run_warp(first, first + WARP < count ? first + WARP : count);
    has_met = false;
    for (unsigned number = 0; number < count; ++number) {
      if (threads[number].state != State::AtBarrier) continue;
      threads[number].state = State::Ready;
      has_met = true;
    }
  }
}

void run_grid(size_t shared_bytes) {
  ASAN_POISON_MEMORY_REGION(program.shared, SHARED_BYTES);
  ASAN_UNPOISON_MEMORY_REGION(program.shared, shared_bytes);
  for (blockIdx.z = 0; blockIdx.z < gridDim.z; ++blockIdx.z)
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y)
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
        // A block finds rubbish in its shared memory.
        memset(program.shared, 0xcd, shared_bytes);
        run_block();
      }
}

// Calling an entry point, whatever its parameters are.

template <class... Parameter, size_t... NUMBER>
void call_with(void (*entry)(Parameter...), const std::vector<Bytes>& parameters, std::index_sequence<NUMBER...>) {
  entry(*(const Parameter*)parameters.at(NUMBER).data()...);
}

template <class... Parameter> void call_with(void (*entry)(Parameter...), const std::vector<Bytes>& parameters) {
  call_with(entry, parameters, std::index_sequence_for<Parameter...>{});
}

template <auto ENTRY> void call(const std::vector<Bytes>& parameters) { call_with(ENTRY, parameters); }

// The launch's memory.

void receive(void* to, size_t bytes) {
  if (bytes > 0 && fread(to, bytes, 1, stdin) != 1) exit(0);
}

size_t receive_word() {
  size_t word;
  receive(&word, sizeof word);
  return word;
}

// A copy of a piece of the test's memory, in an allocation of its own so that AddressSanitizer sees its ends.
struct Piece {
  size_t original, bytes;
  void* allocation;
  unsigned char* copy;
};

Piece receive_piece() {
  Piece piece;
  piece.original = receive_word();
  piece.bytes = receive_word();
  // The copy keeps the original's alignment. An atomic on a small element takes the whole word around it.
  size_t offset = piece.original % 64;
  if (posix_memalign(&piece.allocation, 64, (offset + piece.bytes + 3) / 4 * 4) != 0) abort();
  ASAN_POISON_MEMORY_REGION(piece.allocation, offset / 4 * 4);
  piece.copy = (unsigned char*)piece.allocation + offset;
  receive(piece.copy, piece.bytes);
  return piece;
}

// Each word that is an address in a piece becomes the address in its copy. No other word of a case is so large.
Bytes receive_parameter(const std::vector<Piece>& pieces) {
  Bytes parameter(receive_word());
  receive(parameter.data(), parameter.size());
  size_t* words = (size_t*)parameter.data();
  for (size_t number = 0; number < parameter.size() / sizeof(size_t); ++number)
    for (const Piece& piece : pieces) {
      size_t offset = words[number] - piece.original;
      if (offset != 0 && offset >= piece.bytes) continue;
      words[number] = size_t(piece.copy + offset);
      break;
    }
  return parameter;
}

// Runs launches until the input ends.
void serve(const Program* programs) {
  start_threads();
  for (;;) {
    program = programs[receive_word()];
    size_t shared_bytes = receive_word();
    for (unsigned* extent : {&gridDim.x, &gridDim.y, &gridDim.z, &blockDim.x, &blockDim.y}) *extent = receive_word();
    std::vector<Piece> pieces(receive_word());
    parameters.resize(receive_word());
    for (Piece& piece : pieces) piece = receive_piece();
    for (Bytes& parameter : parameters) parameter = receive_parameter(pieces);

    run_grid(shared_bytes);

    for (const Piece& piece : pieces) {
      fwrite(piece.copy, 1, piece.bytes, stdout);
      free(piece.allocation);
    }
    fflush(stdout);
  }
}

