// CKKS decoding: Garner's algorithm on every coefficient, and then the encoding's stages in
// reverse.
#pragma once

#include "cipherbench/cuda/view.cuh"
#include "cipherbench/encoding.hpp"
#include "cipherbench/reconstruct.hpp"

namespace cipherbench::tuned {

constexpr u32 kDecoderThreads = 256;

/// A thread puts one coefficient where `encoded_coefficient` would find it.
template <class V>
__global__ void __launch_bounds__(kDecoderThreads)
    reconstruct_kernel(Slot* row, const __grid_constant__ V x,
                       const __grid_constant__ cuda::PrimeList primes, MixedRadix radix,
                       int log_slots, double scale) {
  const u32 position = blockIdx.x * kDecoderThreads + threadIdx.x, slots = 1U << log_slots;
  using cuda::fetch_one;
  i64 digits[kMaxPrimes];
  cuda::await_previous_kernel();
#pragma unroll 4
  for (int i = 0; i < radix.limbs; ++i) digits[i] = fetch_one(x.limb(0, primes.at[i]), position);
  Slot& slot = row[reverse_bits(position & (slots - 1), log_slots)];
  (position < slots ? slot.real : slot.imaginary) =
      radix.value_of(digits, radix.to_digits(digits)) / scale;
}

/// Undoes `encoding_butterfly`, up to a factor of 2.
static __global__ void __launch_bounds__(kDecoderThreads)
    decoding_stage_kernel(Slot* row, const Slot* twiddles, u32 half) {
  const u32 index = blockIdx.x * kDecoderThreads + threadIdx.x;
  const u32 j = index & (half - 1), first = 2 * index - j;
  const Slot w = twiddles[half + j];
  cuda::await_previous_kernel();
  const Slot a = row[first], b = row[first + half];
  const Slot turned{b.real * w.real + b.imaginary * w.imaginary,
                    b.imaginary * w.real - b.real * w.imaginary};
  row[first] = {a.real + turned.real, a.imaginary + turned.imaginary};
  row[first + half] = {a.real - turned.real, a.imaginary - turned.imaginary};
}

class Decoder {
 public:
  Decoder(const std::shared_ptr<cuda::Device>& device, const Ring& ring, const Slot* twiddles)
      : device_(device), ring_(ring), twiddles_(twiddles) {}

  /// Backend::decode, for views of type V.
  template <class V>
  void run(std::span<Slot> slots, const Polys& x, double scale) {
    const auto n = static_cast<u32>(slots.size());
    const cuda::Buffer<Slot> row(device_, n);
    device_->launch(reconstruct_kernel<V>, {2 * n / kDecoderThreads, kDecoderThreads}, row.data(),
                    V(x), cuda::list_of(x.basis()), radix_of(x.basis()), std::countr_zero(n),
                    scale);
    for (u32 half = 1; half < n; half *= 2) {
      device_->launch(decoding_stage_kernel, {n / 2 / kDecoderThreads, kDecoderThreads}, row.data(),
                      twiddles_, half);
    }
    row.read(slots);
  }

 private:
  struct Tables {
    cuda::Buffer<Modulus> moduli;
    cuda::Buffer<Shoup> weights;
  };

  MixedRadix radix_of(const Basis& basis) {
    if (!tables_.contains(basis)) {
      const Reconstructor host(ring_, basis);
      tables_.emplace(basis, Tables{{device_, host.moduli()}, {device_, host.weights()}});
    }
    const Tables& found = tables_.at(basis);
    return {found.moduli.data(), found.weights.data(), static_cast<int>(basis.size())};
  }

  std::shared_ptr<cuda::Device> device_;
  const Ring& ring_;
  const Slot* twiddles_;  ///< On the device.
  std::map<Basis, Tables> tables_;
};

}  // namespace cipherbench::tuned
