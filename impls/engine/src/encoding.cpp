// CKKS encoding on the host.
#include "cipherbench/encoding.hpp"

#include <algorithm>
#include <numbers>

#include "cipherbench/backend.hpp"

namespace cipherbench {
namespace {

/// `lift` for whole numbers of any size. It overwrites them.
void lift_reals(Backend& backend, const Polys& out, std::vector<double>& values) {
  constexpr double kWord = 0x1p60;
  std::vector<i64> low(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double high = std::trunc(values[i] / kWord);
    low[i] = static_cast<i64>(values[i] - high * kWord);
    values[i] = high;
  }
  backend.lift(out, low);
  if (std::ranges::all_of(values, [](double high) { return high == 0; })) return;
  const Polys upper = backend.allocate(out.basis(), out.count());
  lift_reals(backend, upper, values);
  backend.weighted_sum(out, std::vector{out, upper}, std::vector{i64{1}, static_cast<i64>(kWord)});
}

}  // namespace

std::vector<Slot> encoding_twiddles(std::size_t n) {
  std::vector<Slot> twiddles(n);
  for (std::size_t half = 1; half < n; half *= 2) {
    for (std::size_t j = 0, power = 1; j < half; ++j, power = power * 5 % (8 * half)) {
      const double angle =
          std::numbers::pi * static_cast<double>(power) / static_cast<double>(4 * half);
      twiddles[half + j] = {std::cos(angle), -std::sin(angle)};
    }
  }
  return twiddles;
}

const std::vector<Slot>& Backend::slot_twiddles() {
  if (slot_twiddles_.empty()) slot_twiddles_ = encoding_twiddles(ring_.terms() / 2);
  return slot_twiddles_;
}

void Backend::encode(const Polys& out, std::span<const Slot> slots, double scale) {
  const Slot* twiddles = slot_twiddles().data();
  const auto n = static_cast<u32>(ring_.terms() / 2);
  std::vector<Slot> rows(slots.begin(), slots.end());
  std::vector<double> coefficients(2 * rows.size());
  for (std::size_t start = 0; start < rows.size(); start += n) {
    for (u32 half = n / 2; half > 0; half /= 2) {
      for (u32 i = 0; i < n / 2; ++i) encoding_butterfly(&rows[start], twiddles, half, i);
    }
    for (u32 i = 0; i < 2 * n; ++i) {
      coefficients[2 * start + i] =
          encoded_coefficient(&rows[start], std::countr_zero(n), i, scale);
    }
  }
  lift_reals(*this, out, coefficients);
}

}  // namespace cipherbench
