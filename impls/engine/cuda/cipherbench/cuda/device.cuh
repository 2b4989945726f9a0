// Owners of CUDA resources: one stream, its memory pool, and buffers from that pool.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cipherbench/cuda/shared_memory.cuh"
#include "cipherbench/ring.hpp"

namespace cipherbench::cuda {

/// Throws std::bad_alloc for a lack of memory and std::runtime_error for any other failure.
void check(cudaError_t status, const char* doing);

/// Throws Unavailable if there is none.
int current_gpu();
int attribute_of(int ordinal, cudaDeviceAttr which);

/// The first statement of every kernel that touches what another kernel reads or writes. With
/// overlapped launches it waits for the previous kernel's results.
///
/// It does not let the next kernel start before this one's blocks have ended. On an H200 that
/// never gained over 3%, and cost up to a fifth where a kernel fills only part of the card.
__device__ __forceinline__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

struct Grid {
  dim3 blocks;
  unsigned threads;
  std::size_t shared_bytes = 0;  ///< Dynamic.
  unsigned cluster = 1;          ///< Blocks along x that reach each other's shared memory.
};

/// Makes a GPU the current one for its lifetime.
class OnGpu {
 public:
  explicit OnGpu(int ordinal) : ordinal_(ordinal) {
    check(cudaGetDevice(&before_), "finding the current GPU");
    if (before_ != ordinal_) check(cudaSetDevice(ordinal_), "choosing a GPU");
  }
  OnGpu(const OnGpu&) = delete;
  OnGpu& operator=(const OnGpu&) = delete;
  ~OnGpu() {
    if (before_ != ordinal_) cudaSetDevice(before_);
  }

 private:
  int ordinal_, before_ = 0;
};

class Device {
 public:
  /// Takes the current GPU, and keeps to it whichever is current later. Throws Unavailable if
  /// there is none. `overlap_launches` asks for programmatic dependent launch, which applies from
  /// compute capability 9.0.
  explicit Device(bool overlap_launches);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  cudaStream_t stream() const { return stream_; }
  int ordinal() const { return ordinal_; }
  /// Lets another GPU reach this one's pool directly, if their link allows it.
  void open_to(int peer);
  int attribute(cudaDeviceAttr which) const { return attribute_of(ordinal_, which); }
  bool overlaps_launches() const { return overlap_launches_; }

  /// All that the card has.
  std::size_t memory_bytes() const;
  std::size_t launches() const { return launches_; }

  void* allocate(std::size_t bytes);
  void release(void* data) noexcept;
  void synchronize() { check(cudaStreamSynchronize(stream_), "waiting for the GPU"); }

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), const Grid& grid, const Arguments&... arguments) {
    cudaLaunchAttribute attributes[2]{};
    unsigned count = 0;
    if (grid.cluster > 1) {
      attributes[count].id = cudaLaunchAttributeClusterDimension;
      attributes[count++].val.clusterDim = {grid.cluster, 1, 1};
    }
    if (overlap_launches_) {
      attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
      attributes[count++].val.programmaticStreamSerializationAllowed = 1;
    }
    start(kernel, grid, attributes, count, arguments...);
  }

  /// Launches a kernel whose blocks may wait for each other. It gets as many of the grid's blocks
  /// along x as the card holds at once, and always the same threads and shared memory. It starts
  /// when the previous kernel has ended.
  template <class... Parameters, class... Arguments>
  void launch_together(void (*kernel)(Parameters...), Grid grid, const Arguments&... arguments) {
    unsigned& resident = resident_blocks_[reinterpret_cast<const void*>(kernel)];
    if (resident == 0) {
      const OnGpu current(ordinal_);
      int each = 0;
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, grid.threads,
                                                          grid.shared_bytes),
            "counting the blocks that the card holds");
      resident = each * attribute(cudaDevAttrMultiProcessorCount);
    }
    grid.blocks.x = std::min(grid.blocks.x, resident);
    cudaLaunchAttribute together{};
    together.id = cudaLaunchAttributeCooperative;
    together.val.cooperative = 1;
    start(kernel, grid, &together, 1, arguments...);
  }

  /// Lets a kernel take so much dynamic shared memory. Throws Unavailable if the card lacks it.
  template <class... Parameters>
  void allow_shared(void (*kernel)(Parameters...), std::size_t bytes) {
    std::size_t& allowed = allowed_shared_[reinterpret_cast<const void*>(kernel)];
    if (bytes <= allowed) return;
    const int room = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    if (bytes > static_cast<std::size_t>(room)) {
      throw Unavailable("these parameters need " + std::to_string(bytes / 1024) +
                        " KiB of shared memory, and this card has " + std::to_string(room / 1024));
    }
    const OnGpu current(ordinal_);
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, room),
          "allowing a kernel its shared memory");
    allowed = room;
  }

  /// Calls body(0) to body(count - 1), each with a stream of its own as `stream()`. Their work
  /// starts after all that is queued, and what is queued later waits for it.
  void on_streams(int count, const std::function<void(int)>& body);

  void mark();
  std::vector<double> intervals();
  /// "launches"; "peak_device_bytes", the most that the pool has reserved; and
  /// "device_bytes_in_use", all that is taken on the card now, CUDA's context and other processes
  /// included.
  std::map<std::string, double> statistics() const;

 private:
  template <class Kernel, class... Arguments>
  void start(Kernel kernel, const Grid& grid, cudaLaunchAttribute* attributes, unsigned count,
             const Arguments&... arguments) {
    const cudaLaunchConfig_t config{grid.blocks, dim3(grid.threads), grid.shared_bytes,
                                    stream_,     attributes,         count};
    const OnGpu current(ordinal_);
    check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
    ++launches_;
  }

  void follow(cudaStream_t waiting, cudaStream_t ahead);

  int ordinal_;
  bool is_limited_;
  bool overlap_launches_ = false;
  cudaStream_t stream_ = nullptr;
  std::vector<cudaStream_t> side_streams_;
  cudaEvent_t handover_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
  std::vector<cudaEvent_t> events_;
  std::map<const void*, std::size_t> allowed_shared_;  ///< By kernel.
  std::map<const void*, unsigned> resident_blocks_;    ///< By kernel.
  std::size_t marks_ = 0;
  std::size_t launches_ = 0;
};

/// An array in device memory, allocated and freed in stream order. Copies share it.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const std::shared_ptr<Device>& device, std::size_t count)
      : data_(static_cast<T*>(device->allocate(count * sizeof(T))), Release{device}) {}
  Buffer(const std::shared_ptr<Device>& device, std::span<const T> values)
      : Buffer(device, values.size()) {
    write(0, values);
  }

  T* data() const { return data_.get(); }

  /// `values` may be freed on return.
  void write(std::size_t first, std::span<const T> values) const {
    Device& device = *std::get_deleter<Release>(data_)->device;
    const OnGpu current(device.ordinal());
    check(cudaMemcpyAsync(data() + first, values.data(), values.size_bytes(),
                          cudaMemcpyHostToDevice, device.stream()),
          "copying to the GPU");
    device.synchronize();
  }

  /// Waits for the first values.
  void read(std::span<T> values) const {
    Device& device = *std::get_deleter<Release>(data_)->device;
    const OnGpu current(device.ordinal());
    check(cudaMemcpyAsync(values.data(), data(), values.size_bytes(), cudaMemcpyDeviceToHost,
                          device.stream()),
          "copying from the GPU");
    device.synchronize();
  }

 private:
  struct Release {
    std::shared_ptr<Device> device;
    void operator()(T* data) const { device->release(data); }
  };

  std::shared_ptr<T> data_;
};

/// Device tables derived from host objects that never move, such as plans.
template <class Tables>
class TableCache {
 public:
  template <class Build>
  const Tables& get(const void* source, const Build& build) {
    const auto found = tables_.find(source);
    return found != tables_.end() ? found->second : tables_.emplace(source, build()).first->second;
  }

 private:
  std::map<const void*, Tables> tables_;
};

}  // namespace cipherbench::cuda
