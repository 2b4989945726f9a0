// Accessors, through which one kernel runs with or without encryption. The kernel is a template
// over its accessor, and takes that as a `const __grid_constant__` argument.
#pragma once

#include "lite/memory.cuh"
#include "lite/shared_cipher.cuh"

namespace lite {

/// One element of an Array.
template <class T>
struct Place {
  T* at;
  bool encrypted, padded;
};

/// Whole 16-byte blocks of global memory. If it is `padded`, each element starts a block of its
/// own.
template <class T>
struct Array {
  __host__ __device__ Place<T> operator[](std::ptrdiff_t index) const {
    const std::ptrdiff_t step = padded ? kBlockBytes / sizeof(T) : 1;
    return {data + index * step, encrypted, padded};
  }

  T* data;
  bool encrypted = true;
  bool padded = false;
};

/// A load that has been started.
template <class T>
struct Started {
  Place<T> place;
  T value;
};

/// The accessor without encryption, whose calls are the bare loads, stores and atomics. Its
/// comments hold for both accessors.
class ClearAccess {
 public:
  /// The lanes of a warp that enter a branch, and their coalesced accesses to 4-byte elements. Each
  /// aligned group of four lanes must name the four words of one block, in order.
  ///
  /// With encryption, a lane may enter as a helper although it is not wanted. Its loads then give
  /// zero, and its stores write zero if its group has a wanted lane.
  class Branch {
   public:
    __device__ explicit Branch(bool wanted) : wanted_(wanted) {}
    __device__ explicit operator bool() const { return wanted_; }

    /// Starting several loads before finishing any lets them overlap.
    template <class T>
    __device__ __forceinline__ Started<T> start(const Place<T>& place) const {
      return {place, *place.at};
    }
    template <class T>
    __device__ __forceinline__ T finish(const Started<T>& load) const {
      return load.value;
    }
    template <class T>
    __device__ __forceinline__ T load(const Place<T>& place) const {
      return *place.at;
    }
    template <class T>
    __device__ __forceinline__ void store(const Place<T>& place,
                                          std::type_identity_t<T> value) const {
      *place.at = value;
    }

   private:
    bool wanted_;
  };

  /// The whole warp calls it, as the condition of an `if`.
  __device__ __forceinline__ Branch where(bool wanted) const { return Branch(wanted); }

  // Any thread may call these on any element, by itself.

  template <Element T>
  __device__ __forceinline__ T read(const Place<T>& place) const {
    return *place.at;
  }
  /// With encryption, this is an atomic update unless the element has its block to itself.
  template <Element T>
  __device__ __forceinline__ void write(const Place<T>& place,
                                        std::type_identity_t<T> value) const {
    *place.at = value;
  }
  /// Returns the earlier value.
  template <Element T>
  __device__ __forceinline__ T atomic_add(const Place<T>& place,
                                          std::type_identity_t<T> value) const {
    return atomicAdd(place.at, value);
  }
};

/// How four lanes put a block together from their words.
enum class Shuffle : std::uint8_t {
  none,     ///< They do not, so the cipher works on other words and memory stays in clear.
  naive,    ///< The whole warp enters every branch, and shuffles.
  masked,   ///< Only the groups with a wanted lane do.
  delayed,  ///< The same, and a load's shuffle waits until the load is finished.
  direct,   ///< Each lane loads the whole block. Stores are masked.
};

/// A rung of the thesis's ladder. The default is the whole of LITE.
struct Rung {
  /// Whether memory holds ciphertext. The other rungs only measure a part of the cost.
  constexpr bool encrypts() const {
    return cipher && shuffle != Shuffle::none && rounds == kRounds;
  }

  Shuffle shuffle = Shuffle::delayed;
  bool cipher = true;
  /// With fewer than ten, the cipher's result is dropped and memory stays in clear.
  int rounds = kRounds;
};

/// The accessor with LITE's encryption. ClearAccess describes its calls.
class Access {
 public:
  Access() = default;
  /// Throws std::invalid_argument.
  explicit Access(const DeviceDomain& domain, Rung rung = {})
      : domain_(domain), rung_(rung), kept_bits_(rung.encrypts() ? ~0U : 0) {
    detail::require(rung.rounds >= 1 && rung.rounds <= kRounds, "rounds", rung.rounds,
                    "from 1 to 10");
  }

  class Branch {
   public:
    __device__ __forceinline__ Branch(const Access& access, bool wanted)
        : access_(access), groups_(Lanes::where(wanted)), wanted_(wanted) {}
    __device__ explicit operator bool() const { return entering().included(); }

    template <class T>
    __device__ __forceinline__ Started<T> start(const Place<T>& place) const {
      static_assert(sizeof(T) == 4, "a lane's share of a block is one word");
      return {place, starts_early(place) && groups_.included() ? *place.at : T{}};
    }

    template <class T>
    __device__ __forceinline__ T finish(const Started<T>& load) const {
      const Place<T>& place = load.place;
      if (!place.encrypted) return wanted_ ? load.value : T{};
      if (place.padded) return wanted_ ? access_.read(place) : T{};
      const bool in_group = groups_.included();
      Block block{};
      if (shuffle() != Shuffle::direct) {
        block = gathered(starts_early(place) || !in_group ? load.value : *place.at);
      } else if (in_group) {
        block = *block_of(place.at);
      }
      if (!in_group) return T{};
      const T plain = transformed<Direction::decrypt>(block, place.at);
      return wanted_ ? plain : T{};
    }

    template <class T>
    __device__ __forceinline__ T load(const Place<T>& place) const {
      return finish(start(place));
    }

    template <class T>
    __device__ __forceinline__ void store(const Place<T>& place,
                                          std::type_identity_t<T> value) const {
      static_assert(sizeof(T) == 4, "a lane's share of a block is one word");
      if (!place.encrypted || place.padded) {
        if (wanted_) access_.write(place, value);
        return;
      }
      const Block plain = gathered(wanted_ ? value : T{});
      if (groups_.included()) *place.at = transformed<Direction::encrypt>(plain, place.at);
    }

   private:
    __device__ Shuffle shuffle() const { return access_.rung_.shuffle; }
    __device__ Lanes entering() const {
      return shuffle() == Shuffle::naive ? Lanes::all() : groups_;
    }

    template <class T>
    __device__ bool starts_early(const Place<T>& place) const {
      const bool is_delayed = shuffle() == Shuffle::delayed || shuffle() == Shuffle::none;
      return !place.encrypted || (is_delayed && !place.padded);
    }

    template <class T>
    __device__ __forceinline__ Block gathered(const T& value) const {
      const auto word = bits_as<std::uint32_t>(value);
      return shuffle() == Shuffle::none ? Block{word, word, word, word} : entering().assemble(word);
    }

    /// This lane's word of the result. Its group shares the cipher's work.
    template <Direction D, class T>
    __device__ __forceinline__ T transformed(const Block& block, const T* at) const {
      const auto own = element<std::uint32_t>(block, lane() % 4);
      if (!access_.rung_.cipher) return bits_as<T>(own);
      const DeviceDomain& domain = access_.domain_;
      const Block mask = this->mask(at);
      const std::uint32_t word = detail::aes_by_columns<D>(
          groups_.mask, domain.keys[int(D)], block ^ domain.before<D>(mask), access_.rung_.rounds);
      const auto result = word ^ element<std::uint32_t>(domain.after<D>(mask), lane() % 4);
      return bits_as<T>(access_.kept(own, result));
    }

    __device__ __forceinline__ Block mask(const void* at) const {
      return access_.mask(at, groups_.mask == kWholeWarp, [&](const Block& tweak) {
        return groups_.assemble(detail::aes_by_columns<Direction::encrypt>(
            groups_.mask, access_.domain_.tweak_keys, tweak, access_.rung_.rounds));
      });
    }

    const Access& access_;
    Lanes groups_;  ///< Those with a wanted lane.
    bool wanted_;
  };

  __device__ __forceinline__ Branch where(bool wanted) const { return {*this, wanted}; }

  template <Element T>
  __device__ __forceinline__ T read(const Place<T>& place) const {
    if (!place.encrypted) return *place.at;
    const Block stored = *block_of(place.at);
    return element<T>(apply<Direction::decrypt>(stored, mask(place.at)), number_of(place.at));
  }

  template <Element T>
  __device__ __forceinline__ void write(const Place<T>& place,
                                        std::type_identity_t<T> value) const {
    if (!place.encrypted) {
      *place.at = value;
    } else if (place.padded || sizeof(T) == kBlockBytes) {
      *block_of(place.at) = apply<Direction::encrypt>(with_element({}, 0, value), mask(place.at));
    } else {
      update(place.at, [&](const T&) { return value; });
    }
  }

  template <Element T>
  __device__ __forceinline__ T atomic_add(const Place<T>& place,
                                          std::type_identity_t<T> value) const {
    if (!place.encrypted || !rung_.cipher) return atomicAdd(place.at, value);
    // Only one update of a block can win at a time, so the lanes that meet here make one together.
    const unsigned peers =
        __match_any_sync(__activemask(), reinterpret_cast<unsigned long long>(place.at));
    T sum{}, earlier{};
    for (unsigned rest = peers; rest != 0; rest &= rest - 1) {
      if (__ffs(rest) - 1 == lane()) earlier = sum;
      sum += __shfl_sync(peers, value, __ffs(rest) - 1);
    }
    const int first = __ffs(peers) - 1;
    const T old = lane() == first ? update(place.at, [&](T x) { return T(x + sum); }) : T{};
    return __shfl_sync(peers, old, first) + earlier;
  }

 private:
  __device__ __forceinline__ FewerRounds tables() const { return {{}, rung_.rounds}; }

  /// If the whole warp is making this call, lanes in one data unit share the work of its tweak.
  /// Otherwise `encrypt` does that work.
  template <class Encrypt>
  __device__ __forceinline__ Block mask(const void* at, bool is_whole_warp,
                                        const Encrypt& encrypt) const {
    if (!rung_.cipher || !domain_.masks) return {};
    const auto address = reinterpret_cast<std::uintptr_t>(at);
    const Block tweak = domain_.tweak(address);
    const bool is_shared = is_whole_warp && detail::halves_share_units(domain_, address);
    return domain_.mask(is_shared
                            ? detail::encrypt_together(domain_.tweak_keys, tweak, rung_.rounds)
                            : encrypt(tweak),
                        address);
  }

  /// The same for an access that a thread makes by itself.
  __device__ __forceinline__ Block mask(const void* at) const {
    return mask(at, __activemask() == kWholeWarp, [&](const Block& tweak) {
      return aes<Direction::encrypt>(tables(), domain_.tweak_keys, tweak);
    });
  }

  /// The cipher's result, or its input on a rung that leaves memory in clear. The compiler cannot
  /// know which, so it keeps a cipher whose result is dropped.
  __device__ __forceinline__ std::uint32_t kept(std::uint32_t input, std::uint32_t result) const {
    return input ^ ((input ^ result) & kept_bits_);
  }

  template <Direction D>
  __device__ __forceinline__ Block apply(Block block, const Block& mask) const {
    if (!rung_.cipher) return block;
    const Block result = domain_.apply<D>(tables(), block, mask);
#pragma unroll
    for (int i = 0; i < 4; ++i) block.words[i] = kept(block.words[i], result.words[i]);
    return block;
  }

  template <Element T, class Change>
  __device__ __forceinline__ T update(T* at, const Change& change) const {
    const Block own = mask(at);
    for (;;) {
      const Block seen = detail::load_whole(block_of(at));
      const Block plain = apply<Direction::decrypt>(seen, own);
      const T old = element<T>(plain, number_of(at));
      const Block next = with_element<T>(plain, number_of(at), change(old));
      if (try_replace(block_of(at), seen, apply<Direction::encrypt>(next, own), domain_.locks)) {
        return old;
      }
    }
  }

  DeviceDomain domain_;
  Rung rung_;
  std::uint32_t kept_bits_;
};

}  // namespace lite
