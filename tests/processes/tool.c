// A Kokkos Tool and an NVTX profiler in one, which prints what it is told.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct { char name[64]; } Space;
typedef struct { void (*fence)(uint32_t); void* reserved[31]; } Actions;

#define SAY(...) fprintf(stderr, __VA_ARGS__)

static uint64_t open_id, last_id;
static Actions actions;

static void begin(const char* kind, const char* label, uint32_t device, uint64_t* id) {
  if (open_id != 0 || label[0] == 0) abort();
  *id = open_id = ++last_id;
  SAY("tool: %s %s on %u\n", kind, label, device >> 24);
  usleep(200);
}

static void end(uint64_t id) {
  if (getenv("TOOL_FENCES_AT_END")) actions.fence(0);
  if (id != open_id) abort();
  SAY("tool: end\n");
  open_id = 0;
}

#define PAIR(kind) \
  void kokkosp_begin_##kind(const char* label, uint32_t device, uint64_t* id) { begin(#kind, label, device, id); } \
  void kokkosp_end_##kind(uint64_t id) { end(id); }
PAIR(parallel_for) PAIR(parallel_reduce) PAIR(parallel_scan) PAIR(fence)

void kokkosp_init_library(int order, uint64_t version, uint32_t devices, void* list) { SAY("tool: init\n"); }
void kokkosp_finalize_library(void) { SAY("tool: finalize\n"); }
void kokkosp_request_tool_settings(uint32_t count, bool* wants_fences) { *wants_fences = !getenv("TOOL_OPTS_OUT"); }
void kokkosp_provide_tool_programming_interface(uint32_t count, Actions given) { actions = given; }
void kokkosp_push_profile_region(const char* name) { SAY("tool: push %s\n", name); }
void kokkosp_pop_profile_region(void) { SAY("tool: pop\n"); }
void kokkosp_allocate_data(Space space, const char* label, void* data, uint64_t bytes) { SAY("tool: allocate %s %s %lu\n", space.name, label, bytes); }
void kokkosp_deallocate_data(Space space, const char* label, void* data, uint64_t bytes) { SAY("tool: free %s %s %lu\n", space.name, label, bytes); }
void kokkosp_end_deep_copy(void) { SAY("tool: end\n"); }

void kokkosp_begin_deep_copy(Space to, const char* to_label, void* to_data, Space from, const char* from_label, void* from_data, uint64_t bytes) {
  SAY("tool: copy %s %s from %s %s %lu\n", to.name, to_label, from.name, from_label, bytes);
}

static int push_range(const char* label) { return SAY("nvtx: push %s\n", label); }
static int pop_range(void) { return SAY("nvtx: pop\n"); }

int InitializeInjectionNvtx2(const void* (*get_export_table)(uint32_t)) {
  const struct { size_t size; int (*get_table)(int, void****, unsigned*); }* callbacks = get_export_table(1);
  void*** table;
  unsigned size;
  if (!callbacks->get_table(1, &table, &size) || size <= 11) return 0;
  *table[9] = push_range, *table[11] = pop_range;
  return 1;
}
