// The reads of files.rs in KvikIO's compatibility mode. The argument is the size in MiB.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <kvikio/defaults.hpp>
#include <kvikio/file_handle.hpp>
#include <string>
#include <vector>

void report(const char* name, int samples, kvikio::FileHandle& file, void* device, size_t bytes) {
  std::vector<double> times;
  for (int sample = -1; sample < samples; ++sample) {
    auto start = std::chrono::steady_clock::now();
    if (file.pread(device, bytes, 0).get() != bytes) throw std::runtime_error("a short read");
    std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    if (sample >= 0) times.push_back(time.count());
  }
  std::sort(times.begin(), times.end());
  std::printf("%-24s %12.2f\n", name, times[samples / 2]);
}

int main(int argc, char** argv) {
  size_t bytes = (argc > 1 ? std::stoul(argv[1]) : 1024) << 20;
  auto path = std::filesystem::temp_directory_path() / "kvikio-peer.bin";
  std::ofstream(path, std::ios::binary) << std::string(bytes, 'x');
  void* device;
  if (cudaMalloc(&device, bytes) != cudaSuccess) throw std::runtime_error("cannot allocate on the GPU");
  kvikio::FileHandle file(path, "r", kvikio::FileHandle::m644, kvikio::CompatMode::ON);
  kvikio::defaults::set_thread_pool_nthreads(1);
  report("read_large_1_thread", 5, file, device, bytes);
  report("read_4k", 2001, file, device, 4096);
  kvikio::defaults::set_thread_pool_nthreads(8);
  report("read_large_8_threads", 5, file, device, bytes);
  std::filesystem::remove(path);
}
