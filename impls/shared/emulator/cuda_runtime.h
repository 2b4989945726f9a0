// As much of CUDA as cipherbench uses, on the CPU, so that tests without a GPU run the real
// kernels. Blocks run one after another, unless they cooperate or form a cluster, and their threads
// are coroutines that switch at barriers. That finds faults of indexing, range and missing
// barriers; it says nothing of speed or of memory ordering. There are eight devices, which share
// one memory, and CUDA's rules for which streams and events go with which device are enforced.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __grid_constant__
#define __shared__ static
#define __launch_bounds__(...)
#define __CUDA_ARCH_LIST__ 800

struct dim3 {
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) noexcept : x(x), y(y), z(z) {}
  unsigned x, y, z;
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

#include "device_functions.h"

namespace emulator {

constexpr int kDevices = 8;
inline thread_local int current_device = 0;

/// A stream is the address of its device's entry.
inline char streams[kDevices];
inline int device_of(void* stream) {
  return stream != nullptr ? static_cast<int>(static_cast<char*>(stream) - streams)
                           : current_device;
}

struct Event {
  int device = current_device;
  std::chrono::steady_clock::time_point time;
};

void run(dim3 grid, dim3 block, const std::function<void()>& kernel, std::size_t shared_bytes = 0,
         unsigned together = 1);
/// This block's, poisoned when the block starts.
char* dynamic_shared();
/// That of another of the blocks that run together, and this block's number among them.
char* dynamic_shared(unsigned rank);
unsigned block_rank();
/// Waits until `threads` threads have reached barrier `id`.
void barrier(unsigned id, unsigned threads);
void warp_barrier();
/// For all blocks that run together.
void grid_barrier();
/// mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32, with the fragment layout of the PTX manual.
void mma_m16n8k32(std::uint32_t (&c)[4], std::array<std::uint32_t, 4> a,
                  std::array<std::uint32_t, 2> b);
/// mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64, likewise.
void mma_m16n8k4(double (&c)[4], std::array<double, 2> a, double b);

}  // namespace emulator

inline void __syncthreads() { emulator::barrier(0, blockDim.x); }
inline void __syncwarp() { emulator::warp_barrier(); }

enum cudaError_t : std::uint8_t {
  cudaSuccess,
  cudaErrorMemoryAllocation,
  cudaErrorNoKernelImageForDevice,
  cudaErrorUnsupportedPtxVersion,
  cudaErrorInvalidValue
};
enum cudaDeviceAttr : std::uint8_t {
  cudaDevAttrComputeCapabilityMajor = 8,
  cudaDevAttrSingleToDoublePrecisionPerfRatio = 2,
  cudaDevAttrMultiProcessorCount = 1,
  cudaDevAttrMaxSharedMemoryPerBlockOptin = 227,
  cudaDevAttrL2CacheSize = 64,
};
enum cudaMemcpyKind : std::uint8_t {
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum : std::uint8_t {
  cudaStreamNonBlocking,
  cudaEventDisableTiming,
  cudaMemAllocationTypePinned,
  cudaMemLocationTypeDevice,
  cudaMemAccessFlagsProtReadWrite,
  cudaHostAllocPortable,
  cudaMemPoolAttrReleaseThreshold,
  cudaMemPoolAttrReservedMemHigh,
  cudaMemPoolAttrUsedMemCurrent,
  cudaLaunchAttributeProgrammaticStreamSerialization,
  cudaLaunchAttributeCooperative,
  cudaLaunchAttributeClusterDimension,
  cudaFuncAttributeMaxDynamicSharedMemorySize,
};

using cudaStream_t = void*;
using cudaMemPool_t = void*;
using cudaEvent_t = emulator::Event*;

struct cudaMemLocation {
  int type, id;
};

struct cudaMemPoolProps {
  int allocType;
  cudaMemLocation location;
};

struct cudaMemAccessDesc {
  cudaMemLocation location;
  int flags;
};

struct cudaPitchedPtr {
  void* ptr;
  std::size_t pitch, xsize, ysize;
};

struct cudaMemcpy3DPeerParms {
  cudaPitchedPtr srcPtr, dstPtr;
  int srcDevice, dstDevice;
  struct {
    std::size_t width, height, depth;
  } extent;
};

struct cudaLaunchAttribute {
  int id;
  struct {
    int programmaticStreamSerializationAllowed, cooperative;
    struct {
      unsigned x, y, z;
    } clusterDim;
  } val;
};

struct cudaFuncAttributes {
  std::size_t localSizeBytes;
  int numRegs, ptxVersion;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  std::size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};

#define CUDA_DOES_NOTHING(name) \
  inline cudaError_t name(auto&&...) { return cudaSuccess; }
CUDA_DOES_NOTHING(cudaGetLastError)
CUDA_DOES_NOTHING(cudaDeviceSynchronize)
CUDA_DOES_NOTHING(cudaEventSynchronize)
CUDA_DOES_NOTHING(cudaStreamSynchronize)
CUDA_DOES_NOTHING(cudaStreamWaitEvent)
CUDA_DOES_NOTHING(cudaStreamDestroy)
CUDA_DOES_NOTHING(cudaMemPoolCreate)
CUDA_DOES_NOTHING(cudaMemPoolSetAttribute)
CUDA_DOES_NOTHING(cudaMemPoolGetAttribute)
CUDA_DOES_NOTHING(cudaMemPoolSetAccess)
CUDA_DOES_NOTHING(cudaMemPoolDestroy)
CUDA_DOES_NOTHING(cudaMemGetInfo)
CUDA_DOES_NOTHING(cudaFuncSetAttribute)

inline const char* cudaGetErrorString(cudaError_t /*status*/) { return "emulated failure"; }

inline cudaError_t cudaGetDeviceCount(int* count) {
  *count = emulator::kDevices;
  return cudaSuccess;
}

inline cudaError_t cudaGetDevice(int* device) {
  *device = emulator::current_device;
  return cudaSuccess;
}

inline cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= emulator::kDevices) return cudaErrorInvalidValue;
  emulator::current_device = device;
  return cudaSuccess;
}

/// Two groups of four.
inline cudaError_t cudaDeviceCanAccessPeer(int* linked, int device, int peer) {
  *linked = static_cast<int>(device / 4 == peer / 4);
  return device == peer ? cudaErrorInvalidValue : cudaSuccess;
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, int /*flags*/) {
  *stream = &emulator::streams[emulator::current_device];
  return cudaSuccess;
}

/// Each attribute's value is its enumerator's, in KiB for shared memory.
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int /*device*/) {
  *value = which == cudaDevAttrMaxSharedMemoryPerBlockOptin ? 1024 * which : which;
  return cudaSuccess;
}

inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, auto /*kernel*/) {
  *attributes = {0, 0, 90};
  return cudaSuccess;
}

inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, auto&&...) {
  *blocks = 2;
  return cudaSuccess;
}

/// Fresh memory is poisoned, so that reading what nothing wrote gives a wrong result. A test may
/// set the most that one allocation gets.
inline cudaError_t cudaMallocFromPoolAsync(void** data, std::size_t bytes, cudaMemPool_t,
                                           cudaStream_t) {
  const char* most = std::getenv("CIPHERBENCH_EMULATOR_MOST_BYTES");
  *data =
      most != nullptr && bytes > std::strtoull(most, nullptr, 10) ? nullptr : std::malloc(bytes);
  if (*data == nullptr) return cudaErrorMemoryAllocation;
  std::memset(*data, 0xa5, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaFreeAsync(void* data, cudaStream_t) {
  std::free(data);
  return cudaSuccess;
}

inline cudaError_t cudaMallocHost(void** data, std::size_t bytes) {
  return cudaMallocFromPoolAsync(data, bytes, nullptr, nullptr);
}

inline cudaError_t cudaMalloc(void** data, std::size_t bytes) {
  return cudaMallocHost(data, bytes);
}

inline cudaError_t cudaHostAlloc(void** data, std::size_t bytes, int /*flags*/) {
  return cudaMallocHost(data, bytes);
}

inline cudaError_t cudaMallocManaged(void** data, std::size_t bytes) {
  return cudaMallocHost(data, bytes);
}

inline cudaError_t cudaFree(void* data) { return cudaFreeAsync(data, nullptr); }

inline cudaError_t cudaMemsetAsync(void* data, int value, std::size_t bytes, cudaStream_t) {
  std::memset(data, value, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaFreeHost(void* data) { return cudaFreeAsync(data, nullptr); }

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind,
                                   cudaStream_t) {
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                                     std::size_t from_pitch, std::size_t width, std::size_t height,
                                     cudaMemcpyKind, cudaStream_t stream) {
  if (width > std::min(to_pitch, from_pitch)) return cudaErrorInvalidValue;
  if (emulator::device_of(stream) != emulator::current_device) return cudaErrorInvalidValue;
  for (std::size_t row = 0; row < height; ++row) {
    std::memcpy(static_cast<char*>(to) + row * to_pitch,
                static_cast<const char*>(from) + row * from_pitch, width);
  }
  return cudaSuccess;
}

inline cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* copy, cudaStream_t stream) {
  if (copy->extent.depth != 1) return cudaErrorInvalidValue;
  return cudaMemcpy2DAsync(copy->dstPtr.ptr, copy->dstPtr.pitch, copy->srcPtr.ptr,
                           copy->srcPtr.pitch, copy->extent.width, copy->extent.height,
                           cudaMemcpyDefault, stream);
}

inline cudaError_t cudaMemcpyToSymbolAsync(auto& symbol, const void* from, std::size_t bytes) {
  return cudaMemcpyAsync(&symbol, from, bytes, cudaMemcpyHostToDevice, nullptr);
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = new emulator::Event;
  return cudaSuccess;
}

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, int /*flags*/) {
  return cudaEventCreate(event);
}

inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (event->device != emulator::device_of(stream)) return cudaErrorInvalidValue;
  event->time = std::chrono::steady_clock::now();
  return cudaSuccess;
}

inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  return cudaSuccess;
}

template <class Kernel, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, Kernel kernel,
                               const Arguments&... arguments) {
  if (emulator::device_of(config->stream) != emulator::current_device) return cudaErrorInvalidValue;
  const int first = config->numAttrs > 0 ? config->attrs->id : -1;
  const unsigned together = first == cudaLaunchAttributeCooperative ? config->gridDim.x
                            : first == cudaLaunchAttributeClusterDimension
                                ? config->attrs->val.clusterDim.x
                                : 1;
  emulator::run(
      config->gridDim, config->blockDim, [&] { kernel(arguments...); }, config->dynamicSmemBytes,
      together);
  return cudaSuccess;
}
