// Whole buffers, at the speed of the tables: a warp's masks follow from each other.
#pragma once

#include "lite/memory.cuh"

namespace lite {

/// The masks of a warp that walks through memory, 32 blocks at a time. Each lane encrypts the tweak
/// of another unit, so one pass of the cipher serves 32 units.
template <class AnyTables>
class MaskStream {
 public:
  /// Of `count` blocks, at least one, from `first` on.
  __device__ MaskStream(const Memory<AnyTables>& memory, const Block* first, std::uint64_t count)
      : memory_(memory),
        line_(reinterpret_cast<std::uintptr_t>(first)),
        last_(line_ + (count - 1) * kBlockBytes) {}

  /// The whole warp calls it. A lane past the end gets noise.
  __device__ __forceinline__ const Block& next() {
    const DeviceDomain& domain = memory_.domain();
    if (!domain.masks) return mask_;
    if (lines_left_ > 0) {
      mask_ = detail::times_words<1>(mask_);
    } else {
      restart(domain);
    }
    --lines_left_;
    line_ += kLineBytes;
    return mask_;
  }

 private:
  static constexpr int kLineBytes = 32 * kBlockBytes;

  __device__ __forceinline__ void restart(const DeviceDomain& domain) {
    const int shift = domain.unit_shift;
    if ((line_ + kLineBytes - 1) >> shift >= end_unit_) {
      end_unit_ = (line_ >> shift) + 32;
      const std::uint64_t own = (end_unit_ - 32 + lane()) << shift;
      tweak_ = domain.template encrypted_tweak<1>(memory_.tables(), own < last_ ? own : last_);
    }
    const std::uint64_t address = line_ + lane() * kBlockBytes;
    mask_ = domain.mask(shuffle(tweak_, int((address >> shift) - (end_unit_ - 32))), address);
    lines_left_ = ((1 << shift) - int(line_ & ((1 << shift) - 1))) / kLineBytes;
  }

  const Memory<AnyTables>& memory_;
  std::uint64_t line_, last_, end_unit_ = 0;
  int lines_left_ = 0;  ///< Before a lane leaves its unit.
  Block tweak_{}, mask_{};
};

namespace detail {

/// This warp's share of the blocks, in whole lines.
struct WarpShare {
  __device__ explicit WarpShare(std::uint64_t blocks) {
    const std::uint64_t lines = (blocks + 31) / 32, warps = gridDim.x * (blockDim.x / 32);
    const std::uint64_t warp = uniform(int(threadIdx.x / 32 * gridDim.x + blockIdx.x));
    const std::uint64_t end = lines * (warp + 1) / warps * 32;
    first = lines * warp / warps * 32;
    count = (end < blocks ? end : blocks) - first;
  }

  template <class Step>
  __device__ __forceinline__ void map(const Block* from, Block* to, const Step& step) const {
    from += first + lane();
    to += first + lane();
    Block ahead = lane() < count ? *from : Block{};
    for (int left = count; left > 0; left -= 32, from += 32, to += 32) {
      const Block block = ahead;
      if (lane() + 32 < left) ahead = from[32];
      const Block result = step(block);
      if (lane() < left) *to = result;
    }
  }

  std::uint64_t first;
  int count;
};

}  // namespace detail

/// The whole grid calls it. The tweak is the ciphertext's address. The buffers may be the same.
template <Direction D, class AnyTables>
__device__ __forceinline__ void transform(const Memory<AnyTables>& memory, const Block* from,
                                          Block* to, std::uint64_t blocks) {
  const detail::WarpShare share(blocks);
  MaskStream masks(memory, (D == Direction::encrypt ? to : from) + share.first, share.count);
  share.map(from, to, [&](const Block& block) {
    return memory.domain().template apply<D>(memory.tables(), block, masks.next());
  });
}

/// The same, from one domain to another. Plaintext stays in registers.
template <class AnyTables>
__device__ __forceinline__ void reencrypt(const Memory<AnyTables>& source, const Block* from,
                                          const Memory<AnyTables>& target, Block* to,
                                          std::uint64_t blocks) {
  const detail::WarpShare share(blocks);
  MaskStream in(source, from + share.first, share.count),
      out(target, to + share.first, share.count);
  share.map(from, to, [&](const Block& block) {
    const Block plain =
        source.domain().template apply<Direction::decrypt>(source.tables(), block, in.next());
    return target.domain().template apply<Direction::encrypt>(target.tables(), plain, out.next());
  });
}

}  // namespace lite
