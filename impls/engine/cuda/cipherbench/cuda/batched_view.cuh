// The layout for operation-level batching: [limb][polynomial][position], so that all of a batch's
// limbs for one prime are contiguous, and meet that prime's matrices together.
#pragma once

#include "cipherbench/cuda/view.cuh"

namespace cipherbench::cuda {

template <class Word>
struct BatchedStorage final : Storage {
  BatchedStorage(const std::shared_ptr<Device>& device, u32 limbs, u32 count, u32 limb_size)
      : values(device, std::size_t{limbs} * count * limb_size),
        limbs(limbs),
        count(count),
        limb_size(limb_size) {}

  Buffer<Word> values;
  u32 limbs, count, limb_size;
};

/// The counterpart of View.
template <class W>
struct BatchedView {
  using Word = W;
  static constexpr int kWidest = 16 / sizeof(Word);

  BatchedView() = default;
  BatchedView(const Polys& x) {
    const auto& storage = static_cast<const BatchedStorage<Word>&>(x.storage());
    for (int i = 0; i < x.limbs(); ++i) slots.at[x.basis()[i]] = x.slot(0, i) % storage.limbs;
    data = storage.values.data() + x.slot(0, 0) / storage.limbs * storage.limb_size;
    step = x.step() / storage.limbs;
    count = storage.count;
    limb_size = storage.limb_size;
  }

  CB_SHARED Word* limb(u32 poly, int prime) const {
    return data + u64{slots.at[prime] * count + poly * step} * limb_size;
  }

  Word* data = nullptr;
  u32 step = 0, count = 0, limb_size = 0;
  PrimeList slots{};
};

}  // namespace cipherbench::cuda
