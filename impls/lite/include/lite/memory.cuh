// The thesis's calls, and those that it lacks: atomics, and stores of less than a block.
// docs/lite-encryption.md has the rules for each.
#pragma once

#include "lite/blocks.cuh"

namespace lite {

/// The lanes that take part in a call on words. Each four hold one block's words, in order.
struct Lanes {
  /// Naive shuffle: the whole warp calls, and every lane's address is valid.
  __device__ static Lanes all() { return {kWholeWarp}; }

  /// Masked shuffle: the groups of four in which any lane is `wanted`. The whole warp asks this
  /// before it branches, and the lanes that are `included` then make the calls.
  __device__ static Lanes where(bool wanted) {
    unsigned lanes = __ballot_sync(kWholeWarp, wanted);
    lanes |= lanes >> 2;
    return {((lanes | lanes >> 1) & 0x11111111) * 15};
  }

  __device__ bool included() const { return mask >> lane() & 1; }

  /// Every lane of a group gets its block.
  __device__ __forceinline__ Block assemble(std::uint32_t word) const {
    Block block;
#pragma unroll
    for (int i = 0; i < 4; ++i) block.words[i] = __shfl_sync(mask, word, i, 4);
    return block;
  }

  unsigned mask;
};

/// Delayed shuffle: a word of ciphertext whose load has started.
template <class T>
struct Fetched {
  const T* at;
  std::uint32_t word;
};

template <class T>
__device__ __forceinline__ Fetched<T> fetch(const T* at) {
  return {at, bits_as<std::uint32_t>(*at)};
}

/// Global memory in one domain. It refers to the domain, which must outlive it.
template <class AnyTables = CachedTables>
class Memory {
 public:
  __device__ explicit Memory(const DeviceDomain& domain, const AnyTables& tables = {})
      : domain_(domain), tables_(tables) {}

  __device__ const DeviceDomain& domain() const { return domain_; }
  __device__ const AnyTables& tables() const { return tables_; }

  /// Transforms a block that lies, or will lie, round this address.
  template <Direction D>
  __device__ __forceinline__ Block transform(const Block& block, const void* at) const {
    return domain_.template apply<D>(tables_, block, mask(at));
  }

  /// The plaintext of a 16-byte value, such as a float4 or a Padded.
  template <class T>
  __device__ __forceinline__ T decrypt_v4(const T* at) const {
    return bits_as<T>(transform<Direction::decrypt>(*block_of(at), at));
  }

  /// The ciphertext to store at this address.
  template <class T>
  __device__ __forceinline__ T encrypt_v4(const T& value, const T* at) const {
    return bits_as<T>(transform<Direction::encrypt>(bits_as<Block>(value), at));
  }

  /// The same for a word, with its group's help.
  template <class T>
  __device__ __forceinline__ T decrypt(const T* at, Lanes lanes = Lanes::all()) const {
    return decrypt(fetch(at), lanes);
  }

  template <class T>
  __device__ __forceinline__ T decrypt(const Fetched<T>& word, Lanes lanes = Lanes::all()) const {
    const Block plain = transform<Direction::decrypt>(lanes.assemble(word.word), word.at);
    return element<T>(plain, lane() % 4);
  }

  template <class T>
  __device__ __forceinline__ T encrypt(const T& value, const T* at,
                                       Lanes lanes = Lanes::all()) const {
    const Block plain = lanes.assemble(bits_as<std::uint32_t>(value));
    return element<T>(transform<Direction::encrypt>(plain, at), lane() % 4);
  }

  /// One element, by any thread alone. Others may be updating its block.
  template <Element T>
  __device__ __forceinline__ T load(const T* at) const {
    const Block plain = transform<Direction::decrypt>(detail::load_whole(block_of(at)), at);
    return element<T>(plain, number_of(at));
  }

  /// Atomically replaces an element x by change(x), and returns x. `change` may run several times.
  template <Element T, class Change>
  __device__ __forceinline__ T update(T* at, const Change& change) const {
    const Block own = mask(at);
    for (T old;;) {
      const auto in_block = [&](const Block& plain) {
        old = element<T>(plain, number_of(at));
        return with_element<T>(plain, number_of(at), change(old));
      };
      if (try_update(block_of(at), own, in_block)) return old;
    }
  }

  template <Element T>
  __device__ __forceinline__ T atomic_add(T* at, std::type_identity_t<T> value) const {
    return update(at, [&](T old) { return T(old + value); });
  }

  template <Element T>
  __device__ __forceinline__ T atomic_min(T* at, std::type_identity_t<T> value) const {
    return update(at, [&](T old) { return value < old ? value : old; });
  }

  /// One element, by any thread alone. The rest of its block is kept, whoever else updates it.
  template <Element T>
  __device__ __forceinline__ void store(T* at, const std::type_identity_t<T>& value) const {
    update(at, [&](const T&) { return value; });
  }

  __device__ __forceinline__ Block mask(const void* at) const {
    if (!domain_.masks) return {};
    const auto address = reinterpret_cast<std::uintptr_t>(at);
    return domain_.mask(domain_.encrypted_tweak(tables_, address), address);
  }

  /// One attempt at an atomic change of the block whose mask this is.
  template <class Change>
  __device__ __forceinline__ bool try_update(Block* at, const Block& mask,
                                             const Change& change) const {
    const Block seen = detail::load_whole(at);
    const Block old = domain_.template apply<Direction::decrypt>(tables_, seen, mask);
    const Block next = change(old);
    return same(old, next) ||
           try_replace(at, seen, domain_.template apply<Direction::encrypt>(tables_, next, mask),
                       domain_.locks);
  }

 private:
  const DeviceDomain& domain_;
  [[no_unique_address]] AnyTables tables_;
};

/// Padding: an element with a block to itself, which one thread can store without reading it.
template <Element T>
  requires(sizeof(T) < kBlockBytes)
struct alignas(kBlockBytes) Padded {
  T value;
  char padding[kBlockBytes - sizeof(T)] = {};
};

}  // namespace lite
