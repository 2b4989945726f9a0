// Accessors, through which one kernel runs with or without encryption. The kernel is a template
// over its accessor, and takes that as a `const __grid_constant__` argument.
#pragma once

#include "lite/memory.cuh"
#include "lite/shared_tweak.cuh"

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
  none,     ///< They do not, so the cipher's result is dropped and memory stays in clear.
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
        : access_(access), lanes_(Lanes::where(wanted)), wanted_(wanted) {
      in_group_ = lanes_.included();
      all_wanted_ = __ballot_sync(kWholeWarp, wanted) == kWholeWarp;
      if (shuffle() == Shuffle::naive) lanes_ = Lanes::all();
    }
    __device__ explicit operator bool() const { return lanes_.included(); }

    template <class T>
    __device__ __forceinline__ Started<T> start(const Place<T>& place) const {
      static_assert(sizeof(T) == 4, "a lane's share of a block is one word");
      return {place, starts_early(place) && in_group_ ? *place.at : T{}};
    }

    template <class T>
    __device__ __forceinline__ T finish(const Started<T>& load) const {
      const Place<T>& place = load.place;
      if (!place.encrypted) return wanted_ ? load.value : T{};
      Block block{};
      if (place.padded || shuffle() == Shuffle::direct) {
        if (wanted_) block = *block_of(place.at);
      } else {
        block = gathered(starts_early(place) || !in_group_ ? load.value : *place.at);
      }
      if (!wanted_) return T{};
      return element<T>(transformed<Direction::decrypt>(block, place.at), number_of(place.at));
    }

    template <class T>
    __device__ __forceinline__ T load(const Place<T>& place) const {
      return finish(start(place));
    }

    template <class T>
    __device__ __forceinline__ void store(const Place<T>& place,
                                          std::type_identity_t<T> value) const {
      static_assert(sizeof(T) == 4, "a lane's share of a block is one word");
      if (!place.encrypted) {
        if (wanted_) *place.at = value;
        return;
      }
      const T own = wanted_ ? value : T{};
      const Block plain = place.padded ? Block{bits_as<std::uint32_t>(own)} : gathered(own);
      if (!(place.padded ? wanted_ : in_group_)) return;
      const Block stored = transformed<Direction::encrypt>(plain, place.at);
      if (place.padded) {
        *block_of(place.at) = stored;
      } else {
        *place.at = element<T>(stored, number_of(place.at));
      }
    }

   private:
    __device__ Shuffle shuffle() const { return access_.rung_.shuffle; }

    template <class T>
    __device__ bool starts_early(const Place<T>& place) const {
      const bool is_delayed = shuffle() == Shuffle::delayed || shuffle() == Shuffle::none;
      return !place.encrypted || (is_delayed && !place.padded);
    }

    template <class T>
    __device__ __forceinline__ Block gathered(const T& value) const {
      const auto word = bits_as<std::uint32_t>(value);
      return shuffle() == Shuffle::none ? Block{word, word, word, word} : lanes_.assemble(word);
    }

    /// A group's lanes look up the same entries of the tables. Without shuffles they would not, so
    /// one lane then does the cipher's work for its group.
    template <Direction D>
    __device__ __forceinline__ Block transformed(const Block& block, const void* at) const {
      const Block mask = access_.mask(at, all_wanted_);
      if (shuffle() == Shuffle::none && lane() % 4 != 0) return block;
      return access_.apply<D>(block, mask);
    }

    const Access& access_;
    Lanes lanes_;
    bool wanted_, in_group_, all_wanted_;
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
    return update(place.at, [&](T old) { return T(old + value); });
  }

 private:
  __device__ __forceinline__ FewerRounds tables() const { return {{}, rung_.rounds}; }

  /// Lanes in one data unit share the work of its tweak, if the whole warp is making this call.
  __device__ __forceinline__ Block mask(const void* at,
                                        bool is_whole_warp = __activemask() == kWholeWarp) const {
    if (!rung_.cipher || !domain_.masks) return {};
    const auto address = reinterpret_cast<std::uintptr_t>(at);
    const Block tweak =
        is_whole_warp && detail::halves_share_units(domain_, address)
            ? detail::encrypt_together(domain_.tweak_keys, domain_.tweak(address), rung_.rounds)
            : domain_.encrypted_tweak(tables(), address);
    return domain_.mask(tweak, address);
  }

  /// The compiler cannot know that `kept_bits_` is zero, so it keeps a cipher whose result is
  /// dropped.
  template <Direction D>
  __device__ __forceinline__ Block apply(Block block, const Block& mask) const {
    if (!rung_.cipher) return block;
    const Block change = block ^ domain_.apply<D>(tables(), block, mask);
#pragma unroll
    for (int i = 0; i < 4; ++i) block.words[i] ^= change.words[i] & kept_bits_;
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
