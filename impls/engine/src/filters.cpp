// Layers of a network whose every value is a ciphertext of its own.
#include <algorithm>

#include "cipherbench/server.hpp"

namespace cipherbench {

void Backend::convolve(const Polys& out, const Polys& x, const Filters& filters) {
  for (int result = 0; result < filters.results(); ++result) {
    const Polys sum = out.range(2 * result, 2);
    const auto window = filters.window(result / filters.each);
    const std::size_t filter = filters.filter_of(result);
    std::vector<Polys> terms;
    std::vector<i64> weights;
    for (int tap = 0; tap < filters.taps; ++tap) {
      const i64 weight = filters.weights[filter * filters.taps + tap];
      if (window[tap] == Filters::kPadding || weight == 0) continue;
      if (terms.size() == kMaxTerms) {
        weighted_sum(sum, terms, weights);
        terms = {sum};
        weights = {1};
      }
      terms.push_back(x.range(2 * window[tap], 2));
      weights.push_back(weight);
    }
    if (terms.empty()) {
      terms = {x.range(0, 2)};
      weights = {0};
    }
    weighted_sum(sum, terms, weights);
    const auto shifts = filters.shifts.subspan(filter * out.limbs(), out.limbs());
    if (std::ranges::max(shifts) == 0) continue;
    const Polys body = sum.range(0, 1);
    affine(body, body, {std::vector<u64>(shifts.size(), 1), {shifts.begin(), shifts.end()}});
  }
}

Polys Server::convolve(const Polys& x, const Filters& filters) {
  const int batch = batch_of(x);
  const std::size_t count = std::size_t{1} * filters.groups * filters.each;
  require(count > 0 && filters.taps > 0 && filters.weights.size() == count * filters.taps &&
              filters.shifts.size() == count * x.limbs(),
          "each filter has a weight for each tap and a shift for each limb");
  require(!filters.windows.empty() && filters.windows.size() % filters.taps == 0,
          "each window has a ciphertext for each tap");
  const auto [lowest, highest] = std::ranges::minmax(filters.windows);
  require(lowest >= Filters::kPadding && highest < batch, "a window leaves the batch");
  check_weights(filters.weights);
  Polys out = backend_.allocate(x.basis(), 2 * filters.results());
  const Stage stage(backend_, "convolve");
  backend_.convolve(out, x, filters);
  return out;
}

}  // namespace cipherbench
