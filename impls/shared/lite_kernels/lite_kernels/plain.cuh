// The policy without encryption. It defines the calls, and the others use it for arrays in clear.
// A whole warp makes each call together, and a lane without an access passes kNone.
// The persistent kernels that take a policy keep every lane busy, since AES costs a warp the same
// for one lane as for 32. They also sum contended values in shared memory first.
#pragma once

#include "lite_kernels/arguments.cuh"

namespace lite_kernels {

template <int W>
class Plain {
 public:
  /// The words in a lane's pack. Each 4 / kWidth lanes take one aligned block, or none.
  static constexpr int kWidth = W;
  /// How many loads of a run are started together.
  static constexpr int kBatch = 2;
  static constexpr bool kEncrypts = false;
  static constexpr int kBlocksPerProcessor = 2;
  static constexpr std::array<const char*, kCounts> kCounted{};

  /// A kernel argument, made from the variant's options and the shared memory that a block may
  /// have.
  struct Settings {
    Settings(const Request&, int) {}
    __host__ __device__ int shared_bytes() const { return 0; }
    void before_launch(const Context&) const {}
  };

  /// A warp's shared memory, for `gather`.
  struct Scratch {};

  __device__ Plain(const Context& context, const Settings&, char* /*shared*/) : context_(context) {}
  __device__ explicit Plain(const Context& context) : context_(context) {}

  __device__ const Context& context() const { return context_; }

  /// Starts a load. The lane will ignore a pack that is not `needed`.
  template <class T>
  __device__ __forceinline__ Pack<T, W> fetch(const Array<T>& array, int index,
                                              bool /*needed*/ = true) const {
    return index < 0 ? Pack<T, W>{} : pack_at<W>(array.at(index));
  }

  /// Ends it.
  template <class T>
  __device__ __forceinline__ Pack<T, W> open(const Array<T>&, int /*index*/,
                                             const Pack<T, W>& fetched) const {
    return fetched;
  }

  template <class T>
  __device__ __forceinline__ void store(const Array<T>& array, int index,
                                        const Pack<T, W>& pack) const {
    if (index >= 0) pack_at<W>(array.at(index)) = pack;
  }

  /// Any one element.
  template <class T>
  __device__ __forceinline__ T read(const Array<T>& array, int index) const {
    return index < 0 ? T{} : *array.at(index);
  }

  /// Any one element of an array that is padded whenever it is encrypted.
  template <class T>
  __device__ __forceinline__ void put(const Array<T>& array, int index, const T& value) const {
    if (index >= 0) *array.at(index) = value;
  }

  template <class T, class AnyScratch>
  __device__ __forceinline__ Pack<T, W> gather(const Array<T>& array, const Pack<int, W>& indices,
                                               AnyScratch&) const {
    return pack_of<W>([&](int k) { return read(array, indices[k]); });
  }

  /// An atomic of the hardware's. Kernels go through Updates.
  template <class Operation, class T>
  __device__ __forceinline__ void apply(const Array<T>& array, int index, const T& value) const {
    if (index >= 0) Operation::atomic(array.at(index), value);
  }

  /// A hint: the warp's next accesses lie in the data units of these 32 blocks.
  __device__ void expect(std::uint32_t /*block*/) const {}

  /// The whole grid calls it. False if the policy has no faster way than loads and stores.
  __device__ bool copy(const Array<unsigned>& /*from*/, const Array<unsigned>& /*to*/) const {
    return false;
  }

  /// After the kernel.
  __device__ void finish() const {}

 protected:
  const Context& context_;
};

/// A policy may have another form for the kernels that spend their time on a few runs of words.
template <class M>
struct ForTiles {
  using Policy = M;
};

}  // namespace lite_kernels
