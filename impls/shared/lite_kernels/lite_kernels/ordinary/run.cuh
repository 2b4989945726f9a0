// The host's side of an ordinary benchmark: its arrays, and its launches one after another.
#pragma once

#include "lite/access.cuh"
#include "lite/host.hpp"
#include "lite_kernels/arguments.cuh"
#include "lite_kernels/device.cuh"

namespace lite_kernels::ordinary {

using lite::Array;

/// In a block, unless its kernel needs another number.
inline constexpr int kThreads = 256;
/// What a block may take without asking.
inline constexpr int kSharedBytes = 48 * 1024;

__device__ __forceinline__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

struct Shape {
  dim3 blocks;
  int threads = kThreads;
  int shared_bytes = 0;
};

/// A thread for each of so many items.
inline Shape one_each(int count) { return {dim3(parts_of(count, kThreads))}; }

/// A graph's kernels say whether they need another round through a flag, which the host must wait
/// for. The thesis times kernels alone, so only the first run on an input waits. Later runs make
/// the same launches without asking.
struct Rounds {
  std::vector<bool> answers;
  bool known = false;
};

template <class Access>
class Run {
 public:
  /// `domain` is null if memory is in clear. Without `rounds`, it only inspects the kernels.
  Run(const Request& request, Block* arena, const Access& access, const lite::Domain* domain,
      Rounds* rounds)
      : request_(request), arena_(arena), access_(access), domain_(domain), rounds_(rounds) {}

  template <class T>
  Array<T> array(const std::string& name) const {
    const auto [offset, count, encrypted, padded] = request_.arrays.at(name);
    return {reinterpret_cast<T*>(arena_ + offset / sizeof(Block)), encrypted, padded};
  }
  int size(const std::string& name) const { return static_cast<int>(request_.sizes.at(name)); }

  /// The kernel's first parameter is the accessor.
  template <class... Parameters>
  void launch(void (*kernel)(Access, Parameters...), const Shape& shape,
              const std::type_identity_t<Parameters>&... arguments) {
    if (rounds_ == nullptr) return inspect(kernel, shape);
    const cudaLaunchConfig_t config{
        shape.blocks, dim3(shape.threads), std::size_t(shape.shared_bytes), nullptr, nullptr, 0};
    check(cudaLaunchKernelEx(&config, kernel, access_, arguments...), "launching a kernel");
    ++launches_;
  }

  /// Whether a kernel has written this number to the flag.
  bool is_raised(const Array<int>& flag, int number) {
    if (rounds_ == nullptr) return false;
    if (!rounds_->known) {
      Block block;
      copy(&block, flag.data, sizeof block, cudaMemcpyDeviceToHost);
      if (flag.encrypted && domain_ != nullptr) {
        const auto address = reinterpret_cast<std::uintptr_t>(flag.data);
        // lite::transform would bring in OpenMP, which these libraries do not link.
        char* const bytes = reinterpret_cast<char*>(&block);
        lite::detail::transform_range<lite::Direction::decrypt>(
            *domain_, address, bytes, bytes, sizeof block, lite::Instructions::portable);
      }
      rounds_->answers.push_back(static_cast<int>(block.words[0]) == number);
    }
    return rounds_->answers.at(asked_++);
  }

  int launches() const { return launches_; }
  /// The most that any inspected launch has of each.
  const Figures& largest() const { return largest_; }
  bool needs_locks() const { return needs_locks_; }

 private:
  template <class Kernel>
  void inspect(Kernel kernel, const Shape& shape) {
    if (shape.shared_bytes > kSharedBytes) {
      throw Unavailable(request_.benchmark + " needs " + std::to_string(shape.shared_bytes) +
                        " bytes of shared memory at this size, and has " +
                        std::to_string(kSharedBytes));
    }
    cudaFuncAttributes code{};
    check(cudaFuncGetAttributes(&code, kernel), "inspecting a kernel");
    const Figures own{{"blocks", double(shape.blocks.x) * shape.blocks.y},
                      {"threads", shape.threads},
                      {"registers", code.numRegs},
                      {"local_bytes", code.localSizeBytes}};
    for (const auto& [name, value] : own) largest_[name] = std::max(largest_[name], value);
    needs_locks_ = lacks_wide_atomics(code);
  }

  const Request& request_;
  Block* arena_;
  const Access& access_;
  const lite::Domain* domain_;
  Rounds* rounds_;
  std::size_t asked_ = 0;
  int launches_ = 0;
  Figures largest_;
  bool needs_locks_ = false;
};

/// Gives the first elements of an array one value, a word for each thread.
template <class Access>
__global__ void fill_words(const __grid_constant__ Access memory, Array<int> array, int count,
                           int value) {
  const int i = thread_index();
  if (const auto lanes = memory.where(i < count)) lanes.store(array[i], value);
}

}  // namespace lite_kernels::ordinary
