// An accessor without encryption, which counts the least work that a cipher would have.
#pragma once

#include "lite/access.cuh"
#include "lite_kernels/access.cuh"

namespace lite_kernels::ordinary {

/// For each access of a warp, counts the distinct blocks and 4 KiB data units that it touches.
class CountingAccess {
 public:
  /// Thread blocks add to different tallies, so that they do not all wait for one.
  static constexpr int kTallies = 1024;
  struct Tally {
    unsigned long long blocks, units;
  };

  /// `tallies` are kTallies zeroed ones in device memory.
  explicit CountingAccess(Tally* tallies) : tallies_(tallies) {}

  class Branch : public lite::ClearAccess::Branch {
    using Clear = lite::ClearAccess::Branch;

   public:
    __device__ Branch(const CountingAccess& access, bool wanted)
        : Clear(wanted), access_(access), lanes_(__ballot_sync(kWholeWarp, wanted)) {}

    template <class T>
    __device__ lite::Started<T> start(const lite::Place<T>& place) const {
      return Clear::start(access_.noted(place, lanes_));
    }
    template <class T>
    __device__ T load(const lite::Place<T>& place) const {
      return finish(start(place));
    }
    template <class T>
    __device__ void store(const lite::Place<T>& place, std::type_identity_t<T> value) const {
      Clear::store(access_.noted(place, lanes_), value);
    }

   private:
    const CountingAccess& access_;
    unsigned lanes_;
  };

  __device__ Branch where(bool wanted) const { return {*this, wanted}; }

  // The lanes that happen to run one of these together make one access.

  template <class T>
  __device__ T read(const lite::Place<T>& place) const {
    return *noted(place, __activemask()).at;
  }
  template <class T>
  __device__ void write(const lite::Place<T>& place, std::type_identity_t<T> value) const {
    *noted(place, __activemask()).at = value;
  }
  template <class T>
  __device__ T atomic_add(const lite::Place<T>& place, std::type_identity_t<T> value) const {
    return atomicAdd(noted(place, __activemask()).at, value);
  }

 private:
  template <class T>
  __device__ lite::Place<T> noted(const lite::Place<T>& place, unsigned lanes) const {
    const auto distinct = [&](std::uintptr_t bytes) {
      const unsigned same =
          __match_any_sync(lanes, unsigned(reinterpret_cast<std::uintptr_t>(place.at) / bytes));
      return __popc(__ballot_sync(lanes, lanes_below(same) == 0));
    };
    const int blocks = distinct(lite::kBlockBytes), units = distinct(4096);
    if (lanes_below(lanes) == 0) {
      Tally& own = tallies_[blockIdx.x % kTallies];
      atomicAdd(&own.blocks, static_cast<unsigned long long>(blocks));
      atomicAdd(&own.units, static_cast<unsigned long long>(units));
    }
    return place;
  }

  Tally* tallies_;
};

}  // namespace lite_kernels::ordinary
