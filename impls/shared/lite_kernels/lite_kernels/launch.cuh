// A benchmark is one cooperative launch of as many blocks as the card holds at once. Its steps are
// parted by barriers of the grid, so no variant pays for launches or for the host's turns.
#pragma once

#include <functional>

#include "cipherbench/cuda/shared_memory.cuh"
#include "lite_kernels/device.cuh"
#include "lite_kernels/kernels/algebra.cuh"
#include "lite_kernels/kernels/centrality.cuh"
#include "lite_kernels/kernels/counting.cuh"
#include "lite_kernels/kernels/independent_sets.cuh"
#include "lite_kernels/kernels/lattices.cuh"
#include "lite_kernels/kernels/mri.cuh"
#include "lite_kernels/kernels/paths.cuh"
#include "lite_kernels/kernels/probes.cuh"
#include "lite_kernels/plain.cuh"

namespace lite_kernels {

/// Every variant's kernels get the same, where the card has it, so that their tiles are the same.
inline constexpr int kMostRoom = 82 * 1024;

using cipherbench::cuda::dynamic_shared;

template <class M, class K>
__global__ void __launch_bounds__(32 * Kernel::kWarps, K::kLarge ? 1 : M::kBlocksPerProcessor)
    benchmark(const __grid_constant__ Context context,
              const __grid_constant__ typename M::Settings settings,
              const __grid_constant__ K kernel) {
  M memory(context, settings, dynamic_shared());
  kernel.run(memory, dynamic_shared() + settings.shared_bytes());
  memory.finish();
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), int blocks, int warps, int shared_bytes,
            const std::type_identity_t<Parameters>&... arguments) {
  cudaLaunchAttribute together{};
  together.id = cudaLaunchAttributeCooperative;
  together.val.cooperative = 1;
  const cudaLaunchConfig_t config{dim3(blocks), dim3(32 * warps), std::size_t(shared_bytes),
                                  nullptr,      &together,        1};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

/// Allows the kernel so much shared memory, and returns the largest grid that then fits.
template <class Function>
int largest_grid(Function kernel, int warps, int shared_bytes) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
        "asking for shared memory");
  int each = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, 32 * warps, shared_bytes),
        "sizing a grid");
  return std::min(each * attribute(cudaDevAttrMultiProcessorCount), kMaxBlocks);
}

struct BenchmarkLaunch {
  std::function<void(const Context&)> launch;
  std::array<const char*, kCounts> counted;
  Figures shape;
  bool needs_locks;
};

template <class M, template <class> class Benchmark>
BenchmarkLaunch plan(const Request& request, Block* arena) {
  using K = Benchmark<M>;
  const int available = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  const typename M::Settings settings(request, available);
  const int room = std::min(available - settings.shared_bytes(), kMostRoom);
  Arguments arguments{request, arena, room, K::kWarps, 1};
  while (!K::kRigid && arguments.warps > 4 && K(arguments).shared_bytes > room)
    arguments.warps /= 2;
  const int own_bytes = K(arguments).shared_bytes, bytes = settings.shared_bytes() + own_bytes;
  if (own_bytes > room) {
    throw Unavailable(request.benchmark + " needs " + std::to_string(own_bytes) +
                      " bytes of shared memory at this size, and has " + std::to_string(room));
  }
  const int warps = arguments.warps;
  const int blocks = arguments.blocks = largest_grid(benchmark<M, K>, warps, bytes);
  cudaFuncAttributes code{};
  check(cudaFuncGetAttributes(&code, benchmark<M, K>), "inspecting a kernel");
  return {[=, kernel = K(arguments)](const Context& context) {
            settings.before_launch(context);
            launch(benchmark<M, K>, blocks, warps, bytes, context, settings, kernel);
          },
          K::kCounted[0] != nullptr ? K::kCounted : M::kCounted,
          {{"blocks", blocks},
           {"threads", 32 * warps},
           {"shared_bytes", bytes},
           {"registers", code.numRegs},
           {"local_bytes", code.localSizeBytes}},
          lacks_wide_atomics(code)};
}

template <class M>
BenchmarkLaunch plan(const Request& request, Block* arena) {
  using T = typename ForTiles<M>::Policy;
  static const std::map<std::string, BenchmarkLaunch (*)(const Request&, Block*)> planners{
      {"spmv", plan<M, Spmv>},
      {"mm", plan<T, Mm>},
      {"tpacf", plan<M, Tpacf>},
      {"gridding", plan<M, Gridding>},
      {"mri_q", plan<M, MriQ>},
      {"lbm", plan<T, Lbm>},
      {"sad", plan<T, Sad>},
      {"stencil", plan<T, Stencil>},
      {"histo", plan<M, Histo>},
      {"fw", plan<T, Fw>},
      {"bc", plan<M, Bc>},
      {"mis", plan<M, Mis>},
      {"pagerank", plan<M, Pagerank>},
      {"sssp", plan<M, Sssp>},
      {"color", plan<M, Color>},
      {"aes_stream", plan<M, Copy>},
      {"aes_chain", plan<M, Chain>},
      {"warp_trace", plan<M, WarpTrace>}};
  return planners.at(request.benchmark)(request, arena);
}

}  // namespace lite_kernels
