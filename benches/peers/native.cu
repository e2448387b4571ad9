// The device's ceilings for the yardstick workloads: tuned CUDA, CUB and the driver's own copies.
// nvcc -O3 -std=c++17 -arch=native native.cu    Prints "workload median_microseconds".
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/cub.cuh>
#include <vector>

#define CHECK(call) do { cudaError_t e = (call); if (e) { std::printf("%s: %s\n", #call, cudaGetErrorString(e)); std::exit(1); } } while (0)

template <class F> void report(const char* name, int samples, int batch, F work) {
  std::vector<double> times;
  for (int s = -2; s < samples; ++s) {
    auto start = std::chrono::steady_clock::now();
    for (int b = 0; b < batch; ++b) work();
    CHECK(cudaDeviceSynchronize());
    std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    if (s >= 0) times.push_back(took.count() / batch);
  }
  CHECK(cudaGetLastError());
  std::sort(times.begin(), times.end());
  std::printf("%-18s %12.2f\n", name, times[times.size() / 2]);
}

__device__ uint32_t mix(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7feb352du;
  x = (x ^ (x >> 15)) * 0x846ca68bu;
  return x ^ (x >> 16);
}
template <class T> __global__ void fill(T* v, uint32_t seed) {
  uint32_t i = blockIdx.x * 256 + threadIdx.x;
  if constexpr (std::is_integral_v<T>) v[i] = mix(i + seed);
  else v[i] = T(mix(i + seed) % 1000 + 1) / T(1000);
}
template <class T> T* noise(int n, uint32_t seed) {
  T* v;
  CHECK(cudaMalloc(&v, sizeof(T) * n));
  fill<<<n / 256, 256>>>(v, seed);
  return v;
}

template <class T> struct alignas(16) Pack { T at[16 / sizeof(T)]; };
template <class T> __global__ void triad(Pack<T>* __restrict__ a, const Pack<T>* __restrict__ b, const Pack<T>* __restrict__ c) {
  int i = blockIdx.x * 256 + threadIdx.x;
  Pack<T> x = b[i], y = c[i];
  for (int k = 0; k < 16 / sizeof(T); ++k) x.at[k] += T(0.4) * y.at[k];
  a[i] = x;
}

__global__ void dot(const double2* __restrict__ x, const double2* __restrict__ y, int pairs, double* out) {
  double sum = 0;
#pragma unroll 4
  for (int i = blockIdx.x * 256 + threadIdx.x; i < pairs; i += gridDim.x * 256) sum += x[i].x * y[i].x + x[i].y * y[i].y;
  sum = cub::BlockReduce<double, 256>().Sum(sum);
  if (threadIdx.x == 0) atomicAdd(out, sum);
}

// Each thread walks `depth` planes, so the two neighbours along that axis stay in registers.
template <int depth> __global__ void stencil(double* __restrict__ v, const double* __restrict__ u, int n) {
  int k = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  if (k < 1 || k > n - 2 || j < 1 || j > n - 2) return;
#pragma unroll
  for (int d = 0; d < depth; ++d) {
    int i = 1 + blockIdx.z * depth + d, c = (i * n + j) * n + k;
    if (i < n - 1) v[c] = 0.4 * u[c] + 0.1 * (u[c - n * n] + u[c + n * n] + u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
  }
}

template <class T> void run_triad(const char* name, int n, int batch) {
  auto a = (Pack<T>*)noise<T>(n, 1), b = (Pack<T>*)noise<T>(n, 2), c = (Pack<T>*)noise<T>(n, 3);
  report(name, 15, batch, [&] { triad<<<n / (16 / sizeof(T)) / 256, 256>>>(a, b, c); });
}

int main() {
  const int n = 1 << 28;
  run_triad<double>("triad_f64", n, 1);
  run_triad<float>("triad_f32", n, 1);
  run_triad<double>("launch_batched", 1024, 1000);
  run_triad<double>("launch_and_fence", 1024, 1);
  double *x = noise<double>(n, 1), *y = noise<double>(n, 2), *out = noise<double>(256, 3);
  report("dot_f64", 15, 1, [&] { dot<<<2112, 256>>>((double2*)x, (double2*)y, n / 2, out); });
  report("stencil_3d", 9, 1, [&] { stencil<4><<<dim3(4, 256, 128), dim3(128, 2)>>>(y, x, 512); });
  report("relayout_2d", 9, 1, [&] { CHECK(cudaMemcpyAsync(y, x, 8ul << 26, cudaMemcpyDeviceToDevice)); });  // a plain copy is its floor

  uint32_t *in = noise<uint32_t>(n, 0), *sums = noise<uint32_t>(n, 1);
  float* f = noise<float>(n, 1);
  void* scratch = noise<uint32_t>(n, 2);
  size_t bytes = 4ul * n;
  report("minloc_f32", 15, 1, [&] { CHECK(cub::DeviceReduce::ArgMin(scratch, bytes, f, (float*)out, (int64_t*)out + 1, n)); });
  report("scan_u32", 15, 1, [&] { CHECK(cub::DeviceScan::InclusiveSum(scratch, bytes, in, sums, n)); });
  report("histogram_256", 9, 1, [&] { CHECK(cub::DeviceHistogram::HistogramEven(scratch, bytes, in, sums, 257, 0u, ~0u, n / 8)); });
  report("sort_u32", 9, 1, [&] { CHECK(cub::DeviceRadixSort::SortKeys(scratch, bytes, in, sums, n / 8)); });

  void* pinned;
  CHECK(cudaMallocHost(&pinned, n));
  report("upload_pinned", 5, 1, [&] { CHECK(cudaMemcpyAsync(y, pinned, n, cudaMemcpyHostToDevice)); });
  report("download_pinned", 5, 1, [&] { CHECK(cudaMemcpyAsync(pinned, y, n, cudaMemcpyDeviceToHost)); });
  cudaEvent_t event;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  auto p = (Pack<double>*)x;
  report("launch_with_event", 15, 1000, [&] { triad<<<2, 256>>>(p, p + 512, p + 1024); CHECK(cudaEventRecord(event)); });
}
