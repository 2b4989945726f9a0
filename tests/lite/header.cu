// A user's kernels on LITE's header, with a C face for test_header.py.
#include <functional>
#include <lite/device.cuh>
#include <map>
#include <vector>

namespace {

using lite::Block;
using lite::DeviceDomain;
using lite::Direction;

struct Job {
  DeviceDomain domain;
  int tables;  ///< 0 for cached, 1 for wide, 2 for narrow, and -r for r rounds.
  Block *secret, *open;
  int blocks;
};

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int threads() { return gridDim.x * blockDim.x; }

template <class Use>
__device__ void with_memory(const Job& job, const Use& use) {
  if (job.tables == 0) return use(lite::Memory(job.domain));
  if (job.tables < 0) return use(lite::Memory(job.domain, lite::FewerRounds{{}, -job.tables}));
#ifdef __CUDACC__
  extern __shared__ __align__(16) char shared[];
#else
  char* const shared = emulator::dynamic_shared();
#endif
  use(lite::Memory(job.domain, lite::SharedTables(shared, lite::Layout(job.tables - 1))));
}

// Each of these encrypts `open` into `secret`, or decrypts the other way.

template <Direction D>
__global__ void vectors(const __grid_constant__ Job job) {
  with_memory(job, [&](const auto& memory) {
    for (int i = thread(); i < job.blocks; i += threads()) {
      if (D == Direction::encrypt) job.secret[i] = memory.encrypt_v4(job.open[i], job.secret + i);
      if (D == Direction::decrypt) job.open[i] = memory.decrypt_v4(job.secret + i);
    }
  });
}

template <Direction D>
__global__ void stream(const __grid_constant__ Job job) {
  with_memory(job, [&](const auto& memory) {
    constexpr bool forward = D == Direction::encrypt;
    lite::transform<D>(memory, forward ? job.open : job.secret, forward ? job.secret : job.open,
                       job.blocks);
  });
}

/// Whole warps by naive shuffles, and the last by masked ones. Only each block's third lane asks.
template <Direction D>
__global__ void words(const __grid_constant__ Job job) {
  const lite::Memory memory(job.domain);
  float *secret = reinterpret_cast<float*>(job.secret), *open = reinterpret_cast<float*>(job.open);
  for (int i = thread(); i - lite::lane() < 4 * job.blocks; i += threads()) {
    const bool whole = i - lite::lane() + 32 <= 4 * job.blocks;
    const auto lanes =
        whole ? lite::Lanes::all() : lite::Lanes::where(i < 4 * job.blocks && i % 4 == 2);
    if (!lanes.included()) continue;
    if (D == Direction::encrypt) {
      secret[i] = memory.encrypt(open[i], secret + i, lanes);
    } else {
      open[i] = whole ? memory.decrypt(secret + i) : memory.decrypt(lite::fetch(secret + i), lanes);
    }
  }
}

/// By elements of type T, so that neighbouring threads and distant ones share a block.
template <Direction D, class T>
__global__ void elements(const __grid_constant__ Job job) {
  const lite::Memory memory(job.domain);
  T *secret = reinterpret_cast<T*>(job.secret), *open = reinterpret_cast<T*>(job.open);
  const int count = job.blocks * (16 / sizeof(T));
  for (int n = thread(); n < count; n += threads()) {
    const int i = n % 2 == 0 ? n : count - n;
    if (D == Direction::encrypt) memory.store(secret + i, open[i]);
    if (D == Direction::decrypt) open[i] = memory.load(secret + i);
  }
}

/// Every thread updates the first block, and notes its ticket. The second block is padded.
__global__ void atomics(const __grid_constant__ Job job) {
  struct Fields {
    int tickets, least;
    float sum;
    std::uint8_t bytes[2];
    std::uint16_t half;
  };
  const lite::Memory memory(job.domain);
  Fields* const shared = reinterpret_cast<Fields*>(job.secret);
  reinterpret_cast<int*>(job.open)[thread()] = memory.atomic_add(&shared->tickets, 1);
  memory.atomic_min(&shared->least, 100 - thread());
  memory.atomic_add(&shared->sum, 0.5F);
  memory.update(shared->bytes + thread() % 2,
                [](std::uint8_t x) { return std::uint8_t(x < 50 ? x + 1 : x); });
  memory.atomic_add(&shared->half, 3);
  auto* const padded = reinterpret_cast<lite::Padded<double>*>(job.secret + 1);
  if (thread() == 0) *padded = memory.encrypt_v4({memory.decrypt_v4(padded).value + 1}, padded);
}

/// This is a function because nvcc 12.0 crashes on a variable template that holds the map.
template <Direction D>
auto kernel_named(const std::string& name) {
  std::map<std::string, void (*)(Job)> kernels;
  kernels["vectors"] = vectors<D>;
  kernels["stream"] = stream<D>;
  kernels["words"] = words<D>;
  kernels["bytes"] = elements<D, std::uint8_t>;
  kernels["halves"] = elements<D, std::uint16_t>;
  kernels["doubles"] = elements<D, std::uint64_t>;
  kernels["atomics"] = atomics;
  return kernels.at(name);
}

constexpr std::size_t kPart = 1 << 20;

/// Four parts: the secret buffer, the open one, the page table and the locks.
char* device_memory() {
  static char* const memory = [] {
    void* data = nullptr;
    cudaMalloc(&data, 4 * kPart + lite::kMaxUnitBytes);
    return static_cast<char*>(data) + -reinterpret_cast<std::uintptr_t>(data) % lite::kMaxUnitBytes;
  }();
  return memory;
}

}  // namespace

extern "C" std::uintptr_t address() { return reinterpret_cast<std::uintptr_t>(device_memory()); }

/// Copies both buffers in, `secret` at that offset, runs 96 threads, and copies them back.
extern "C" int run(const char* kernel, bool encrypts, int tables, bool locks,
                   const std::uint8_t* key, int mode, int unit_bytes, const std::uint64_t* pages,
                   int page_count, int offset, char* secret, char* open, int bytes) {
  char* const memory = device_memory();
  const std::span table(pages, page_count);
  const lite::Domain domain({key, lite::Mode(mode) == lite::Mode::xts ? 32U : 16U},
                            lite::Mode(mode), unit_bytes,
                            {address(), std::uint64_t(unit_bytes), table});
  auto* const device_pages = reinterpret_cast<std::uint64_t*>(memory + 2 * kPart);
  const Job job{DeviceDomain(domain, table.empty() ? nullptr : device_pages,
                             locks ? reinterpret_cast<unsigned*>(memory + 3 * kPart) : nullptr),
                tables, reinterpret_cast<Block*>(memory + offset),
                reinterpret_cast<Block*>(memory + kPart), bytes / 16};
  cudaMemsetAsync(memory + 3 * kPart, 0, lite::kLocks * sizeof(unsigned), nullptr);
  cudaMemcpyAsync(device_pages, pages, table.size_bytes(), cudaMemcpyHostToDevice, nullptr);
  cudaMemcpyAsync(job.secret, secret, bytes, cudaMemcpyHostToDevice, nullptr);
  cudaMemcpyAsync(job.open, open, bytes, cudaMemcpyHostToDevice, nullptr);
  const auto function = encrypts ? kernel_named<Direction::encrypt>(kernel)
                                 : kernel_named<Direction::decrypt>(kernel);
  const int shared = tables <= 0 ? 0 : lite::SharedTables::bytes(lite::Layout(tables - 1));
  if (cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, shared) !=
      cudaSuccess) {
    cudaGetLastError();
    return -1;
  }
  const cudaLaunchConfig_t config{dim3(1), dim3(96), std::size_t(shared), nullptr, nullptr, 0};
  if (const int status = cudaLaunchKernelEx(&config, function, job)) return status;
  cudaMemcpyAsync(secret, job.secret, bytes, cudaMemcpyDeviceToHost, nullptr);
  cudaMemcpyAsync(open, job.open, bytes, cudaMemcpyDeviceToHost, nullptr);
  return cudaStreamSynchronize(nullptr);
}
