// Sums of several polynomials, each reduced once and written once.
#include <array>

#include "cpu_backend.hpp"

namespace cipherbench::cpu {

void CpuBackend::weighted_sum(const Polys& out, std::span<const Polys> xs,
                              std::span<const i64> weights) {
  if (!fuse_) return Backend::weighted_sum(out, xs, weights);
  each_limb(out, [&](int poly, int limb) {
    const Modulus& m = ring().modulus(out.basis()[limb]);
    std::array<const u64*, kMaxTerms> terms{};
    std::array<u64, kMaxTerms> residues{};
    for (std::size_t k = 0; k < xs.size(); ++k) {
      terms[k] = at(xs[k], poly, limb);
      residues[k] = m.reduce_signed(weights[k]);
    }
    kernels(out, limb).weighted_sum(at(out, poly, limb), {terms.data(), xs.size()}, residues.data(),
                                    0, static_cast<int>(std::bit_width(m.q)), limb_size_);
  });
}

// A chunk of the terms stays in cache for all rows.
void CpuBackend::multiply_accumulate(const Polys& out, std::span<const Polys> xs,
                                     std::span<const Polys> plains, bool first) {
  if (!fuse_) return Backend::multiply_accumulate(out, xs, plains, first);
  constexpr std::size_t kSpan = 4 * kChunk;
  const int spans = static_cast<int>(limb_size_ / kSpan);
  const int count = xs[0].count();
  parallel(out.limbs() * spans, [&](int task) {
    const int limb = task / spans;
    const std::size_t start = task % spans * kSpan;
    const LimbKernels& k = kernels(out, limb);
    alignas(64) std::array<u64, kSpan> sum;
    std::array<const u64*, kMaxTerms> left{};
    std::array<const u64*, kMaxTerms> right{};
    for (int poly = 0; poly < out.count(); ++poly) {
      for (std::size_t term = 0; term < xs.size(); ++term) {
        left[term] = at(xs[term], poly % count, limb) + start;
        right[term] = at(plains[term], poly / count, limb) + start;
      }
      u64* result = at(out, poly, limb) + start;
      k.dot(first ? result : sum.data(), {left.data(), xs.size()}, {right.data(), xs.size()},
            kSpan);
      if (!first) k.add(result, result, sum.data(), kSpan);
    }
  });
}

// A chunk of a few taps stays in cache for all of a window's filters. Each sum so far is the first
// term of the next, so a row of weights begins with 1.
void CpuBackend::convolve(const Polys& out, const Polys& x, const Filters& filters) {
  if (!fuse_) return Backend::convolve(out, x, filters);
  constexpr int kTaps = 59;
  alignas(64) static constexpr std::array<u64, kChunk> kZeros{};
  const int chunks = static_cast<int>(limb_size_ / kChunk);
  const int windows = filters.results() / filters.each;
  const std::size_t row = filters.taps + (filters.taps + kTaps - 1) / kTaps;
  std::vector<u64> weights(row * filters.groups * filters.each);
  for (int limb = 0; limb < out.limbs(); ++limb) {
    const Modulus& m = ring().modulus(out.basis()[limb]);
    for (std::size_t i = 0, next = 0; i < filters.weights.size(); ++i) {
      if (i % filters.taps % kTaps == 0) weights[next++] = 1;
      weights[next++] = m.reduce_signed(filters.weights[i]);
    }
    parallel(2 * chunks * windows, [&](int task) {
      const int window = task % windows;
      const int part = task / windows % 2;
      const std::size_t start = task / windows / 2 * kChunk;
      std::array<const u64*, kTaps + 1> terms{};
      for (int first = 0; first < filters.taps; first += kTaps) {
        std::size_t count = 1;
        for (const int source :
             filters.window(window).subspan(first, std::min(kTaps, filters.taps - first))) {
          terms[count++] =
              source == Filters::kPadding ? kZeros.data() : at(x, 2 * source + part, limb) + start;
        }
        for (int result = window * filters.each; result < (window + 1) * filters.each; ++result) {
          const std::size_t filter = filters.filter_of(result);
          const u64 shift =
              first == 0 && part == 0 ? filters.shifts[filter * out.limbs() + limb] : 0;
          u64* sum = at(out, 2 * result + part, limb) + start;
          terms[0] = first == 0 ? kZeros.data() : sum;
          kernels(out, limb).weighted_sum(sum, {terms.data(), count},
                                          &weights[filter * row + first + first / kTaps], shift,
                                          static_cast<int>(std::bit_width(m.q)), kChunk);
        }
      }
    });
  }
}

void CpuBackend::inner_product(const Polys& out, const Polys& digits, const Polys& key,
                               const KeySwitchPlan& plan) {
  if (!fuse_) return Backend::inner_product(out, digits, key, plan);
  const int batch = out.count() / 2;
  const std::size_t terms = plan.digits.size();
  const Polys factors = key.on(plan.extended);
  each_limb(out, [&](int poly, int limb) {
    std::array<const u64*, kMaxPrimes> left{};
    std::array<const u64*, kMaxPrimes> right{};
    for (int d = 0; d < std::ssize(plan.digits); ++d) {
      left[d] = at(digits, d * batch + poly / 2, limb);
      right[d] = at(factors, 2 * plan.digits[d].key_index + poly % 2, limb);
    }
    kernels(out, limb).dot(at(out, poly, limb), {left.data(), terms}, {right.data(), terms},
                           limb_size_);
  });
}

}  // namespace cipherbench::cpu
