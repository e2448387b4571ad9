// A stand-in for NVIDIA's driver, with one GPU that finishes everything at once and runs nothing.
// It tells stderr what it is asked to launch, which shows what a batch makes of its work.
//
//   STAND_IN_REFUSES  a function that always fails
//   STAND_IN_QUIET    if set, it tells only how many graphs are alive, each time that sets a record
//
// If OLDEST is defined, it lacks what a driver for CUDA 12.0 lacks.

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, OUT_OF_RESOURCES = 701 };

typedef struct {
  const char* name;
} Function;

typedef struct {
  Function* function;
} NodeDescription;

typedef struct {
  size_t nodes;
} Graph;

static char some_handle;
static _Thread_local void* current_context;
static int is_quiet;
static const char* refused;
static int live_graphs;
static int most_graphs;

static void tell(const char* format, ...) {
  if (is_quiet) return;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
}

static int refuses(const char* function) { return refused && strcmp(refused, function) == 0; }

#define DOES_NOTHING(name) \
  int name(void) { return SUCCESS; }
#define GIVES_A_HANDLE(name) \
  int name(void** handle) {  \
    *handle = &some_handle;  \
    return SUCCESS;          \
  }

DOES_NOTHING(cuCtxSynchronize)
DOES_NOTHING(cuEventDestroy_v2)
DOES_NOTHING(cuEventQuery)
DOES_NOTHING(cuEventRecord)
DOES_NOTHING(cuEventSynchronize)
DOES_NOTHING(cuGraphExecDestroy)
DOES_NOTHING(cuMemPoolSetAttribute)
DOES_NOTHING(cuMemPoolTrimTo)
DOES_NOTHING(cuMemcpyAsync)
DOES_NOTHING(cuMemsetD32Async)
DOES_NOTHING(cuMemsetD8Async)
DOES_NOTHING(cuPointerGetAttributes)
DOES_NOTHING(cuStreamSynchronize)
DOES_NOTHING(cuStreamWaitEvent)
GIVES_A_HANDLE(cuDevicePrimaryCtxRetain)
GIVES_A_HANDLE(cuEventCreate)
GIVES_A_HANDLE(cuMemPoolCreate)
GIVES_A_HANDLE(cuModuleLoadData)
GIVES_A_HANDLE(cuStreamCreate)

int cuInit(void) {
  is_quiet = getenv("STAND_IN_QUIET") != NULL;
  refused = getenv("STAND_IN_REFUSES");
  return SUCCESS;
}

// NVRTC asks any driver that it finds for this.
int cuGetExportTable(void) { return OUT_OF_RESOURCES; }

int cuDriverGetVersion(int* version) {
  *version = 13000;
  return SUCCESS;
}

int cuGetErrorString(int status, const char** text) {
  *text = "the stand-in refuses";
  return SUCCESS;
}

int cuDeviceGetCount(int* count) {
  *count = 1;
  return SUCCESS;
}

int cuDeviceGet(int* device) {
  *device = 0;
  return SUCCESS;
}

int cuDeviceGetName(char* name) {
  strcpy(name, "stand-in");
  return SUCCESS;
}

int cuDeviceGetAttribute(int* value, int attribute) {
  enum { PROCESSORS = 16, CACHE = 38, THREADS = 39, MAJOR = 75, HAS_POOLS = 115 };
  const int values[] = {
      [PROCESSORS] = 132, [CACHE] = 50 << 20, [THREADS] = 2048, [MAJOR] = 9, [HAS_POOLS] = 1};
  *value = attribute <= HAS_POOLS ? values[attribute] : 0;
  return SUCCESS;
}

int cuCtxGetCurrent(void** context) {
  *context = current_context;
  return SUCCESS;
}

int cuCtxSetCurrent(void* context) {
  current_context = context;
  return SUCCESS;
}

int cuMemGetInfo_v2(size_t* available, size_t* total) {
  *available = *total = (size_t)1 << 36;
  return SUCCESS;
}

int cuMemHostAlloc(void** block, size_t bytes) { return posix_memalign(block, 4096, bytes); }

int cuMemAllocFromPoolAsync(void** block, size_t bytes) {
  return posix_memalign(block, 512, bytes);
}

int cuMemAlloc_v2(void** block, size_t bytes) { return posix_memalign(block, 512, bytes); }

int cuMemFree_v2(void* block) {
  tell("plain free\n");
  free(block);
  return SUCCESS;
}

int cuMemFreeHost(void* block) {
  free(block);
  return SUCCESS;
}

int cuMemFreeAsync(void* block) {
  tell("free\n");
  free(block);
  return SUCCESS;
}

int cuModuleGetFunction(Function** function, void* module, const char* name) {
  *function = malloc(sizeof(Function));
  (*function)->name = strdup(strncmp(name, "kokkos_", 7) == 0 ? name + 7 : name);
  return SUCCESS;
}

int cuLaunchKernelEx(void* configuration, Function* function) {
  if (refuses(__func__)) return OUT_OF_RESOURCES;
  tell("launch %s\n", function->name);
  return SUCCESS;
}

int cuGraphCreate(Graph** graph) {
  *graph = calloc(1, sizeof(Graph));
  if (++live_graphs > most_graphs) {
    most_graphs = live_graphs;
    if (is_quiet) fprintf(stderr, "graphs alive: %d\n", live_graphs);
  }
  return SUCCESS;
}

int cuGraphDestroy(Graph* graph) {
  --live_graphs;
  free(graph);
  return SUCCESS;
}

// The handle of a node is its number plus one.
int cuGraphAddKernelNode_v2(size_t* node, Graph* graph, const size_t* earlier, size_t count,
                            const NodeDescription* description) {
  *node = ++graph->nodes;
  tell("node %zu %s\n", *node - 1, description->function->name);
  for (size_t k = 0; k < count; ++k) tell("  after %zu\n", earlier[k] - 1);
  return SUCCESS;
}

#ifndef OLDEST
int cuGraphAddDependencies_v2(Graph* graph, const size_t* from) {
  tell("  early after %zu\n", *from - 1);
  return SUCCESS;
}
#endif

int cuGraphInstantiateWithFlags(Graph** executable, Graph* graph) {
  if (refuses(__func__)) return OUT_OF_RESOURCES;
  *executable = graph;
  return SUCCESS;
}

int cuGraphExecKernelNodeSetParams_v2(Graph* executable, size_t node) {
  if (refuses(__func__)) return OUT_OF_RESOURCES;
  tell("update %zu\n", node - 1);
  return SUCCESS;
}

int cuGraphLaunch(Graph* executable) {
  if (refuses(__func__)) return OUT_OF_RESOURCES;
  tell("graph of %zu\n", executable->nodes);
  return SUCCESS;
}
