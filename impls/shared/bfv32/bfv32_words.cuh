// Values in 32-bit words, and their arithmetic, for primes of up to 30 bits.
#pragma once

#include "cipherbench/cuda/batched_view.cuh"

namespace cipherbench::bfv32 {

constexpr int kMaxBits = 30;

using View = cuda::BatchedView<u32>;
/// What one access moves.
using Four = cuda::Run<u32, 4>;

/// A constant below q with its Shoup quotient floor(value * 2^32 / q).
struct alignas(8) Constant {
  u32 value, quotient;

  static Constant of(const Modulus& m, u64 value) {
    return {static_cast<u32>(value), static_cast<u32>((value << 32) / m.q)};
  }
};

/// Maps [0, 2 bound) to [0, bound).
__device__ __forceinline__ u32 below(u32 x, u32 bound) { return min(x, x - bound); }

/// a b + sum in one instruction. The compiler would extend an operand that a loop reuses to 64
/// bits.
__device__ __forceinline__ i64 add_product(i64 sum, int a, int b) {
#ifdef __CUDA_ARCH__
  asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
  return sum;
#else
  return sum + i64{a} * b;
#endif
}

/// Harvey's lazy arithmetic, whose values are below 4q.
struct Arithmetic {
  CB_SHARED explicit Arithmetic(const cuda::Prime& p)
      : q(cuda::low_word(p.modulus.q)),
        twice(cuda::low_word(p.modulus.q) + cuda::low_word(p.modulus.q >> 32 | p.modulus.q)),
        inverse(cuda::low_word(p.montgomery)),
        one{1, cuda::high_word(p.modulus.ratio)},
        radix{0 - one.quotient * q, cuda::low_word(p.modulus.ratio)} {}

  __device__ u32 exact(u32 x) const { return below(below(x, twice), q); }
  /// Any x; below 2q.
  __device__ u32 times(u32 x, Constant w) const {
    return x * w.value + __umulhi(x, w.quotient) * (0 - q);
  }
  /// x / 2^32 in (0, 2q), for x below 2^32 q.
  __device__ u32 montgomery(u64 x) const {
    return cuda::high_word(x) + q - __umulhi(cuda::low_word(x) * inverse, q);
  }
  /// Any x; below q.
  __device__ u32 reduce(u64 x) const {
    return exact(times(cuda::high_word(x), radix) + times(cuda::low_word(x), one));
  }

  __device__ void forward(u32& a, u32& b, Constant w) const {
    const u32 x = below(a, twice), y = times(b, w);
    a = x + y;
    b = x + twice - y;
  }

  /// (a + b, (b - a) w). Values stay below 2q.
  __device__ void backward(u32& a, u32& b, Constant w) const {
    const u32 difference = b + twice - a;
    a = below(a + b, twice);
    b = times(difference, w);
  }

  u32 q;
  u32 twice;    ///< Hidden from the compiler, which would shift q in every butterfly.
  u32 inverse;  ///< 1 / q modulo 2^32
  Constant one, radix;
};

}  // namespace cipherbench::bfv32
