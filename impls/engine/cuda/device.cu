#include <algorithm>
#include <exception>
#include <new>

#include "cipherbench/cuda/card.cuh"
#include "cipherbench/cuda/device.cuh"

namespace cipherbench::cuda {

namespace {

/// The harness tells by these first words that the card is at fault, and not the cell.
[[noreturn]] void refuse_card(cudaError_t status, const char* advice = "") {
  throw Unavailable(std::string("no usable NVIDIA GPU: ") + cudaGetErrorString(status) + advice);
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, if it is one that the process can recover from.
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion) {
    refuse_card(status, "; build cipherbench again on this machine");
  }
  throw std::runtime_error(std::string("CUDA failed while ") + doing + ": " +
                           cudaGetErrorString(status));
}

int current_gpu() {
  int ordinal = 0;
  if (const cudaError_t status = cudaGetDevice(&ordinal); status != cudaSuccess)
    refuse_card(status);
  return ordinal;
}

int attribute_of(int ordinal, cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "reading a device attribute");
  return usable(which, value);
}

Device::Device(bool overlap_launches) : ordinal_(current_gpu()), is_limited_(as_geforce()) {
  // Code built only for older cards lacks the wait in await_previous_kernel.
  constexpr int kBuiltFor[] = {__CUDA_ARCH_LIST__};
  overlap_launches_ = overlap_launches && std::ranges::max(kBuiltFor) >= 900 &&
                      attribute(cudaDevAttrComputeCapabilityMajor) >= 9;
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
  check(cudaEventCreateWithFlags(&handover_, cudaEventDisableTiming), "creating an event");
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal_;
  check(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
  u64 keep = ~u64{0};
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep),
        "configuring the memory pool");
}

// Errors are ignored: at exit the runtime may be gone already.
Device::~Device() {
  cudaStreamSynchronize(stream_);
  for (cudaEvent_t event : events_) cudaEventDestroy(event);
  cudaEventDestroy(handover_);
  for (cudaStream_t stream : side_streams_) cudaStreamDestroy(stream);
  cudaMemPoolDestroy(pool_);
  cudaStreamDestroy(stream_);
}

void Device::open_to(int peer) {
  int linked = 0;
  if (peer != ordinal_) check(cudaDeviceCanAccessPeer(&linked, peer, ordinal_), "probing a link");
  if (linked == 0) return;
  cudaMemAccessDesc access{};
  access.location.type = cudaMemLocationTypeDevice;
  access.location.id = peer;
  access.flags = cudaMemAccessFlagsProtReadWrite;
  check(cudaMemPoolSetAccess(pool_, &access, 1), "opening a pool to another GPU");
}

std::size_t Device::memory_bytes() const {
  std::size_t available = 0;
  std::size_t total = 0;
  const OnGpu current(ordinal_);
  check(cudaMemGetInfo(&available, &total), "reading the size of memory");
  return as_geforce() ? std::min(total, kGeforceBytes) : total;
}

void* Device::allocate(std::size_t bytes) {
  if (is_limited_) {
    u64 used = 0;
    check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrUsedMemCurrent, &used),
          "reading the pool's size");
    // CUDA's context takes about half a GiB of a real card.
    if (used + bytes > kGeforceBytes - (std::size_t{1} << 29)) throw std::bad_alloc();
  }
  void* data = nullptr;
  check(cudaMallocFromPoolAsync(&data, bytes, pool_, stream_), "allocating device memory");
  return data;
}

void Device::release(void* data) noexcept { cudaFreeAsync(data, stream_); }

void Device::follow(cudaStream_t waiting, cudaStream_t ahead) {
  check(cudaEventRecord(handover_, ahead), "recording an event");
  check(cudaStreamWaitEvent(waiting, handover_), "waiting for another stream");
}

void Device::on_streams(int count, const std::function<void(int)>& body) {
  if (count == 1) return body(0);
  while (std::ssize(side_streams_) < count) {
    cudaStream_t stream = nullptr;
    const OnGpu current(ordinal_);
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    side_streams_.push_back(stream);
  }
  cudaStream_t own = stream_;
  std::exception_ptr failure;
  for (int i = 0; i < count; ++i) follow(side_streams_[i], own);
  try {
    for (int i = 0; i < count; ++i) {
      stream_ = side_streams_[i];
      body(i);
    }
  } catch (...) {
    failure = std::current_exception();
  }
  stream_ = own;
  for (int i = 0; i < count; ++i) follow(own, side_streams_[i]);
  if (failure) std::rethrow_exception(failure);
}

void Device::mark() {
  if (marks_ == events_.size()) {
    cudaEvent_t event = nullptr;
    const OnGpu current(ordinal_);
    check(cudaEventCreate(&event), "creating an event");
    events_.push_back(event);
  }
  check(cudaEventRecord(events_[marks_++], stream_), "recording an event");
}

std::vector<double> Device::intervals() {
  synchronize();
  std::vector<double> seconds;
  for (std::size_t i = 1; i < marks_; ++i) {
    float milliseconds = 0;
    // An event's time can lag behind the end of its stream.
    check(cudaEventSynchronize(events_[i]), "waiting for an event");
    check(cudaEventElapsedTime(&milliseconds, events_[i - 1], events_[i]), "reading an event");
    seconds.push_back(milliseconds * 1e-3);
  }
  marks_ = 0;
  return seconds;
}

std::map<std::string, double> Device::statistics() const {
  u64 peak = 0;
  check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemHigh, &peak),
        "reading the pool's peak");
  std::size_t available = 0;
  std::size_t total = 0;
  const OnGpu current(ordinal_);
  check(cudaMemGetInfo(&available, &total), "reading free memory");
  return {{"launches", launches_},
          {"peak_device_bytes", peak},
          {"device_bytes_in_use", total - available}};
}

}  // namespace cipherbench::cuda
