// The thesis's design: a word for each thread, shuffles or padding to make whole blocks, and a
// tweak and table lookups through the cache for every access.
#include "lite_kernels/ordinary/runner.cuh"
#include "lite_kernels/plain.cuh"

namespace lite_kernels {
namespace {

using lite::Direction;
using lite::Lanes;
using lite::Shuffle;

// One copy of the cipher serves all of a kernel's accesses. An nvcc before 12.4 would spill
// registers round its calls, which puts plaintext in device memory. There the cipher is inlined,
// and loads start one at a time.
#if defined(__CUDACC__) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1204
#define LITE_CIPHER_CALL __forceinline__
constexpr int kLoadsTogether = 1;
#else
#define LITE_CIPHER_CALL __attribute__((noinline))
constexpr int kLoadsTogether = Plain<1>::kBatch;
#endif

template <Direction D>
__device__ LITE_CIPHER_CALL Block transform(const lite::DeviceDomain& domain, Block block,
                                            const Block* at) {
  return lite::Memory<>(domain).transform<D>(block, at);
}

class Lite : public Plain<1> {
 public:
  static constexpr int kBatch = kLoadsTogether;
  static constexpr bool kEncrypts = true;
  static constexpr int kBlocksPerProcessor = 1;

  struct Settings : Plain::Settings {
    Settings(const Request& request, int available)
        : Plain::Settings(request, available), shuffle(ordinary::rung_of(request).shuffle) {}

    Shuffle shuffle;
  };

  __device__ Lite(const Context& context, const Settings& settings, char*)
      : Plain(context), shuffle_(settings.shuffle) {}

  __device__ lite::CachedTables tables() const { return {}; }

  template <class T>
  __device__ __forceinline__ Pack<T, 1> fetch(const Array<T>& array, int index,
                                              bool needed = true) const {
    if (!shuffles(array)) return {read(array, needed ? index : kNone)};
    const Pack<T, 1> word = Plain::fetch(array, index);
    return shuffle_ == Shuffle::delayed ? word : in_groups<Direction::decrypt>(array, index, word);
  }

  template <class T>
  __device__ __forceinline__ Pack<T, 1> open(const Array<T>& array, int index,
                                             const Pack<T, 1>& word) const {
    const bool is_due = shuffles(array) && shuffle_ == Shuffle::delayed;
    return is_due ? in_groups<Direction::decrypt>(array, index, word) : word;
  }

  template <class T>
  __device__ __forceinline__ void store(const Array<T>& array, int index,
                                        const Pack<T, 1>& word) const {
    if (!array.encrypted || array.padded()) return put(array, index, word[0]);
    Plain::store(array, index, in_groups<Direction::encrypt>(array, index, word));
  }

  template <class T>
  __device__ __forceinline__ T read(const Array<T>& array, int index) const {
    if (!array.encrypted || index < 0) return Plain::read(array, index);
    const Block* const at = context_.arena + array.block(index);
    return lite::element<T>(transform<Direction::decrypt>(context_.domain, *at, at),
                            array.slot(index));
  }

  template <class T>
  __device__ __forceinline__ void put(const Array<T>& array, int index, const T& value) const {
    if (!array.encrypted || index < 0) return Plain::put(array, index, value);
    Block* const at = context_.arena + array.block(index);
    *at = transform<Direction::encrypt>(context_.domain, lite::with_element({}, 0, value), at);
  }

  template <class T>
  __device__ __forceinline__ Pack<T, 1> gather(const Array<T>& array, const Pack<int, 1>& indices,
                                               Scratch&) const {
    return {read(array, indices[0])};
  }

  template <class Change>
  __device__ __forceinline__ bool try_update(std::uint32_t block, bool active,
                                             const Change& change) const {
    if (!active) return true;
    const lite::Memory memory(context_.domain);
    return memory.try_update(context_.arena + block, memory.mask(context_.arena + block), change);
  }

 private:
  template <class T>
  __device__ bool shuffles(const Array<T>& array) const {
    return array.encrypted && !array.padded() && shuffle_ != Shuffle::direct;
  }

  template <Direction D, class T>
  __device__ __forceinline__ Pack<T, 1> in_groups(const Array<T>& array, int index,
                                                  const Pack<T, 1>& word) const {
    const Lanes lanes = shuffle_ == Shuffle::naive ? Lanes::all() : Lanes::where(index >= 0);
    if (!lanes.included()) return word;
    const Block block = lanes.assemble(lite::bits_as<std::uint32_t>(word));
    if (index < 0) return word;
    const Block* const at = context_.arena + array.block(index);
    return {lite::element<T>(transform<D>(context_.domain, block, at), lane() % 4)};
  }

  Shuffle shuffle_;
};

}  // namespace
}  // namespace lite_kernels

CIPHERBENCH_RUNNER(
    lite_kernels::ordinary::Runner<lite_kernels::PolicyRunner<lite_kernels::Lite>, lite::Access>)
