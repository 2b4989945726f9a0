// Base conversions that a kernel works out in registers, on the way into a transform.
#pragma once

#include <algorithm>

#include "cipherbench/cuda/transforms.cuh"

namespace cipherbench::tuned {

/// Several conversions, as a kernel's argument.
struct Conversions {
  /// Gives the limb of one conversion's result for `prime`, within 5q of zero, at the values that
  /// `live` has. load(y, source) gives the prepared residues for a source prime.
  template <int Unrolled, class A, class Live, class Load>
  __device__ __forceinline__ void convert(typename A::Value (&v)[cuda::kHeld], const A& m,
                                          u32 conversion, int prime, const Live& live,
                                          const Load& load) const {
    const u32 first = firsts.at[conversion];
    const cuda::Factor* row = weights + prime * source_count + first;
#pragma unroll
    for (int k = 0; k < cuda::kHeld; ++k) v[k] = live.has(k) ? A::from_residue(row[0].shift) : 0;
#pragma unroll Unrolled
    for (u32 i = 0; i < counts.at[conversion]; ++i) {
      const auto weight = A::twiddle(row[i]);
      typename A::Value y[cuda::kHeld];
      load(y, sources.at[first + i]);
#pragma unroll
      for (int k = 0; k < cuda::kHeld; ++k) {
        if (!live.has(k)) continue;
        v[k] = m.add(v[k], m.times(y[k], weight));
        if (i % 4 == 3) v[k] = m.tighten(v[k]);
      }
    }
  }

  /// Indexed [target prime][source]. The shift of a conversion's first source is its offset.
  const cuda::Factor* weights = nullptr;
  u32 source_count = 0;
  cuda::PrimeList sources{};           ///< Those of one conversion after another's.
  cuda::PrimeList firsts{}, counts{};  ///< Each conversion's place among them.
};

/// Owns the weights of its `Conversions`.
class ConversionTable {
 public:
  ConversionTable(const std::shared_ptr<cuda::Device>& device, const Ring& ring,
                  const std::vector<const Conversion*>& conversions) {
    Conversions& all = conversions_;
    for (std::size_t n = 0; n < conversions.size(); ++n) {
      all.firsts.at[n] = all.source_count;
      all.counts.at[n] = conversions[n]->from.size();
      for (const int prime : conversions[n]->from) all.sources.at[all.source_count++] = prime;
    }
    std::vector<cuda::Factor> weights(ring.prime_count() * all.source_count);
    for (std::size_t first = 0; const Conversion* c : conversions) {
      for (std::size_t j = 0; j < c->to.size(); ++j) {
        for (std::size_t i = 0; i < c->from.size(); ++i) {
          weights[c->to[j] * all.source_count + first + i] =
              cuda::Factor::of(ring.modulus(c->to[j]), c->matrix[j][i], c->offsets[j]);
        }
      }
      first += c->from.size();
    }
    weights_ = cuda::Buffer<cuda::Factor>(device, weights);
    all.weights = weights_.data();
  }

  const Conversions& conversions() const { return conversions_; }

 private:
  cuda::Buffer<cuda::Factor> weights_;
  Conversions conversions_;
};

/// The conversions that raise a plan's digits.
inline std::vector<const Conversion*> raises_of(const KeySwitchPlan& plan) {
  std::vector<const Conversion*> raises;
  for (const KeySwitchPlan::Digit& digit : plan.digits) raises.push_back(&digit.raise);
  return raises;
}

/// `convert` needs this of its primes, as FP64 cannot take a limb that is too wide for it.
inline bool has_one_arithmetic(const cuda::Transforms& transforms, const Basis& primes) {
  return std::ranges::all_of(primes, [&](int prime) {
    return transforms.is_float(prime) == transforms.is_float(primes[0]);
  });
}

}  // namespace cipherbench::tuned
