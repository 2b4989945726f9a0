// What the host gives a kernel's constructor.
#pragma once

#include "lite_kernels/access.cuh"
#include "lite_kernels/runner.hpp"

namespace lite_kernels {

/// A grid never has more, so scratch arrays of this many are enough.
inline constexpr int kMaxBlocks = 1024;

struct Arguments {
  template <class T>
  Array<T> array(const std::string& name) const {
    const auto [offset, count, encrypted, padded] = request.arrays.at(name);
    const auto first = static_cast<std::uint32_t>(offset / sizeof(Block));
    return {reinterpret_cast<T*>(arena + first), first, count,
            padded ? 0 : std::countr_zero(sizeof(Block) / sizeof(T)), encrypted};
  }

  int size(const std::string& name) const { return static_cast<int>(request.sizes.at(name)); }

  const Request& request;
  Block* arena;
  int room;   ///< The shared memory that the kernel may take. It must not take more in a larger
              ///< grid.
  int warps;  ///< In a block.
  int blocks;
};

/// A kernel has `run`, and sets `shared_bytes`. If that is more than its room, it is constructed
/// again with fewer warps, unless it is `kRigid`.
struct Kernel {
  static constexpr int kWarps = 16;
  static constexpr bool kRigid = false;
  /// Whether it needs most of a multiprocessor's registers, even unencrypted.
  static constexpr bool kLarge = false;
  /// The names of the counts that it keeps itself.
  static constexpr std::array<const char*, kCounts> kCounted{};

  int shared_bytes = 0;
};

}  // namespace lite_kernels
