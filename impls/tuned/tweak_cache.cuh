// A warp's encrypted tweaks, one in each lane's registers. They are as secret as the key, so they
// never go to device memory.
#pragma once

#include "cipher.cuh"

namespace lite_kernels {

class TweakCache {
 public:
  /// Replaces all entries. They are encrypted when the first is needed.
  __device__ __forceinline__ void expect(const Context& context, std::uint32_t block) {
    const std::uint32_t unit = unit_of(context, block);
    stale_ |= any(unit != unit_);
    unit_ = unit;
    victim_ = 0;
  }

  /// That of each active lane's block. One pass of the cipher serves all that miss. An access
  /// that is spread over many units takes a pass of its own, and leaves the entries alone.
  __device__ __forceinline__ Block tweak(const Context& context, std::uint32_t block, bool active) {
    const lite::DeviceDomain& domain = context.domain;

    const std::uint32_t unit = active ? unit_of(context, block) : kEmpty;
    const bool is_new = __shfl_up_sync(kWholeWarp, unit, 1) != unit || lane() == 0;
    const unsigned firsts = __ballot_sync(kWholeWarp, active && is_new);
    const bool spread = __popc(firsts) > kMostRuns;
    const int holder = spread ? 0 : find(unit, firsts);
    Block tweak = tweak_;
    if (spread || stale_) {
      const std::uint32_t own = spread ? unit : unit_;
      tweak = cipher::encrypted_tweak(context.arena +
                                      (own == kEmpty ? 0 : own << (domain.unit_shift - 4)));
      if (!spread) tweak_ = tweak;
      stale_ &= spread;
    }
    return spread ? tweak : lite::shuffle(tweak, holder);
  }

 private:
  static constexpr std::uint32_t kEmpty = ~0U;
  static constexpr int kMostRuns = 10;

  /// The arena starts at a unit.
  __device__ static std::uint32_t unit_of(const Context& context, std::uint32_t block) {
    return block >> (context.domain.unit_shift - 4);
  }

  /// The lane that holds this lane's unit. Missing ones replace the oldest that this access spares.
  __device__ __forceinline__ int find(std::uint32_t unit, unsigned firsts) {
    int holder = 0;
#pragma unroll 1
    for (unsigned used = 0; firsts != 0; firsts &= firsts - 1) {
      const std::uint32_t sought = __shfl_sync(kWholeWarp, unit, __ffs(firsts) - 1);
      int found = __ffs(__ballot_sync(kWholeWarp, unit_ == sought)) - 1;
      if (found < 0) {
        do {
          found = victim_++ % 32;
        } while (used >> found & 1);
        if (lane() == found) unit_ = sought;
        stale_ = true;
      }
      used |= 1U << found;
      if (unit == sought) holder = found;
    }
    return holder;
  }

  Block tweak_{};
  std::uint32_t unit_ = kEmpty;
  unsigned victim_ = 0;
  bool stale_ = false;
};

}  // namespace lite_kernels
