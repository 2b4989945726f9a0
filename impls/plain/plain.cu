// LITE's benchmarks without encryption, and a count of the cipher's work that they would need.
#include "lite_kernels/ordinary/runner.cuh"
#include "lite_kernels/plain.cuh"

namespace lite_kernels {
namespace {

/// For each access of a warp, counts the distinct blocks and 4 KiB data units that it touches.
class Counting : public Plain<4> {
 public:
  static constexpr std::array<const char*, kCounts> kCounted{"aes_blocks", "aes_tweaks"};
  using Plain::Plain;

  template <class T>
  __device__ Pack<T, 4> fetch(const Array<T>& array, int index, bool /*needed*/ = true) {
    note(array, index);
    return Plain::fetch(array, index);
  }

  template <class T>
  __device__ void store(const Array<T>& array, int index, const Pack<T, 4>& pack) {
    note(array, index);
    Plain::store(array, index, pack);
  }

  template <class T>
  __device__ T read(const Array<T>& array, int index) {
    note(array, index);
    return Plain::read(array, index);
  }

  template <class T>
  __device__ void put(const Array<T>& array, int index, const T& value) {
    note(array, index);
    Plain::put(array, index, value);
  }

  template <class T>
  __device__ Pack<T, 4> gather(const Array<T>& array, const Pack<int, 4>& indices, Scratch&) {
    return pack_of<4>([&](int k) { return read(array, indices[k]); });
  }

  template <class Operation, class T>
  __device__ void apply(const Array<T>& array, int index, const T& value) {
    note(array, index);
    Plain::apply<Operation>(array, index, value);
  }

  __device__ void finish() const {
    atomicAdd(context_.counts, blocks_);
    atomicAdd(context_.counts + 1, tweaks_);
  }

 private:
  template <class T>
  __device__ void note(const Array<T>& array, int index) {
    const std::uint32_t block = index < 0 ? ~0U : array.block(index);
    const auto is_first = [&](std::uint32_t value) {
      return lanes_below(__match_any_sync(kWholeWarp, value)) == 0 && index >= 0;
    };
    blocks_ += is_first(block);
    tweaks_ += is_first(block / (4096 / sizeof(Block)));
  }

  unsigned long long blocks_ = 0, tweaks_ = 0;
};

using Persistent = PolicyRunner<Plain<4>, Counting>;

}  // namespace
}  // namespace lite_kernels

CIPHERBENCH_RUNNER(lite_kernels::ordinary::Runner<lite_kernels::Persistent, lite::ClearAccess>)
