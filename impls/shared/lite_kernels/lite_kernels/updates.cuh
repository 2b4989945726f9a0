// Atomic updates whose result nobody waits for.
#pragma once

#include "lite_kernels/access.cuh"

namespace lite_kernels {

struct Add {
  template <class T>
  __device__ static T combine(const T& old, const T& value) {
    return old + value;
  }
  template <class T>
  __device__ static void atomic(T* at, const T& value) {
    atomicAdd(at, value);
  }

  using Four = Pack<float, 4>;
  __device__ static Four combine(const Four& old, const Four& value) {
    return pack_of<4>([&](int k) { return old[k] + value[k]; });
  }
  __device__ static void atomic(Four* at, const Four& value) {
#if LITE_WIDE_ATOMICS && __CUDA_ARCH__ >= 900
    atomicAdd(reinterpret_cast<float4*>(at), lite::bits_as<float4>(value));
#else
    for (int k = 0; k < 4; ++k) atomicAdd(&(*at)[k], value[k]);
#endif
  }
};

struct Least {
  __device__ static unsigned combine(unsigned old, unsigned value) { return min(old, value); }
  __device__ static void atomic(unsigned* at, unsigned value) { atomicMin(at, value); }
};

struct Either {
  __device__ static unsigned combine(unsigned old, unsigned value) { return old | value; }
  __device__ static void atomic(unsigned* at, unsigned value) { atomicOr(at, value); }
};

/// For an array that is padded whenever it is encrypted, and writers that agree.
struct Assign {};

/// A block's sums for elements that the whole grid contends for. Only one swap of a block can win
/// in the time that it takes to decrypt and encrypt it, so each block of threads should try just
/// once.
template <class T>
struct alignas(16) Hubs {
  static constexpr int kSize = 1024, kLosses = 2;

  __device__ static int slot(int index) { return index * 0x9e3779b1U / (0x100000000 / kSize); }

  /// False unless the element has an entry, or may `claim` a free one.
  __device__ __forceinline__ bool add(int index, const T& value, bool claim) {
    const int at = slot(index), held = claim ? atomicCAS(indices + at, kNone, index) : kNone;
    if (claim ? held != kNone && held != index : indices[at] != index) return false;
    atomicAdd(sums + at, value);
    return true;
  }

  int indices[kSize];
  T sums[kSize];
};

/// On ciphertext, a pass of the cipher costs a warp the same for one lane as for 32. So updates
/// wait in shared memory until there are 32, and one that loses its race goes back to wait with the
/// next.
/// With kHubs, an addition that keeps losing goes to the block's Hubs.
template <class M, class T, class Operation, bool kHubs = false>
class Updates {
 public:
  /// One for each warp.
  struct Queue {
    T values[M::kEncrypts ? 64 : 1];
    int indices[M::kEncrypts ? 64 : 1];
    std::uint8_t losses[kHubs ? 64 : 1];
  };

  __device__ Updates(M& memory, const Array<T>& array, Queue& queue, Hubs<T>* hubs = nullptr)
      : memory_(memory), array_(array), queue_(queue), hubs_(hubs) {
    if constexpr (kHubs) {
      for (int n = threadIdx.x; n < hubs->kSize; n += blockDim.x) {
        hubs->indices[n] = kNone;
        hubs->sums[n] = 0;
      }
      __syncthreads();
    }
  }

  template <int W>
  __device__ __forceinline__ void push(const Pack<int, W>& indices, const Pack<T, W>& values) {
    if constexpr (M::kEncrypts) {
      if (array_.encrypted) {
#pragma unroll 1
        for (int k = 0; k < W; ++k) {
          append(indices.choose(k), values.choose(k), 0);
          while (waiting_ >= 32) attempt();
        }
        return;
      }
    }
#pragma unroll
    for (int k = 0; k < W; ++k) {
      if constexpr (kAssigns) {
        memory_.put(array_, indices[k], values[k]);
      } else {
        memory_.template apply<Operation>(array_, indices[k], values[k]);
      }
    }
  }

  __device__ __forceinline__ void push(int index, const T& value) {
    push(Pack<int, 1>{index}, Pack<T, 1>{value});
  }

  /// The whole block calls it, before the barrier after which others read the array.
  __device__ __forceinline__ void finish() {
    if constexpr (M::kEncrypts) {
      while (waiting_ > 0) attempt();
    }
    if constexpr (M::kEncrypts && kHubs) {
      __syncthreads();
      is_emptying_ = true;
      for (int n = threadIdx.x; n < hubs_->kSize; n += blockDim.x) {
        append(hubs_->indices[n], hubs_->sums[n], 0);
        hubs_->indices[n] = kNone;
        hubs_->sums[n] = 0;
        while (waiting_ >= (n + blockDim.x < hubs_->kSize ? 32 : 1)) attempt();
      }
      is_emptying_ = false;
    }
  }

 private:
  static constexpr bool kAssigns = std::is_same_v<Operation, Assign>;

  __device__ __forceinline__ void append(int index, const T& value, [[maybe_unused]] int losses) {
    if constexpr (kHubs) {
      if (index >= 0 && !is_emptying_ && hubs_->add(index, value, losses >= hubs_->kLosses))
        index = kNone;
    }
    const unsigned lanes = __ballot_sync(kWholeWarp, index >= 0);
    if (index >= 0) {
      queue_.indices[waiting_ + lanes_below(lanes)] = index;
      queue_.values[waiting_ + lanes_below(lanes)] = value;
      if constexpr (kHubs) queue_.losses[waiting_ + lanes_below(lanes)] = losses;
    }
    waiting_ += __popc(lanes);
    __syncwarp();
  }

  /// The first lane that has a block makes all the warp's updates of it.
  __device__ __forceinline__ void attempt() {
    const bool has_one = lane() < waiting_;
    waiting_ = max(waiting_ - 32, 0);
    const int index = has_one ? queue_.indices[waiting_ + lane()] : kNone;
    bool done = true;
    if constexpr (kAssigns) {
      memory_.put(array_, index, has_one ? queue_.values[waiting_ + lane()] : T{});
    } else {
      const std::uint32_t block = has_one ? array_.block(index) : ~0U;
      const unsigned peers = __match_any_sync(kWholeWarp, block);
      const int first = __ffs(peers) - 1;
      done = memory_.try_update(block, has_one && lane() == first, [&](Block plain) {
        for (unsigned rest = peers; rest != 0; rest &= rest - 1) {
          const int entry = waiting_ + __ffs(rest) - 1, slot = array_.slot(queue_.indices[entry]);
          const T next = Operation::combine(lite::element<T>(plain, slot), queue_.values[entry]);
          plain = lite::with_element(plain, slot, next);
        }
        return plain;
      });
      done = __shfl_sync(kWholeWarp, int{done}, first);
    }
    const T value = done ? T{} : queue_.values[waiting_ + lane()];
    const int losses = done || !kHubs ? 0 : queue_.losses[waiting_ + lane()] + 1;
    __syncwarp();
    append(done ? kNone : index, value, losses);
  }

  M& memory_;
  const Array<T>& array_;
  Queue& queue_;
  Hubs<T>* hubs_;
  int waiting_ = 0;
  bool is_emptying_ = false;
};

}  // namespace lite_kernels
