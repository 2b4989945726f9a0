#include <algorithm>
#include <numeric>

#include "bluestein_ntt.cuh"

namespace cipherbench::cuhelib {
namespace {

int moebius(u32 n) {
  int sign = 1;
  for (u32 factor = 2; n > 1; ++factor) {
    if (n % factor != 0) continue;
    n /= factor;
    if (n % factor == 0) return 0;
    sign = -sign;
  }
  return sign;
}

/// The first terms of the power series of `leading` times the cyclotomic polynomial to the power 1
/// or -1. That polynomial is the product of (1 - X^d)^moebius(order / d) over the divisors d.
std::vector<u64> cyclotomic_series(const Modulus& m, u32 order, int power, u64 leading, u32 terms) {
  std::vector<u64> series(terms);
  series[0] = leading;
  for (u32 d = 1; d < terms; ++d) {
    const int exponent = order % d == 0 ? power * moebius(order / d) : 0;
    for (u32 i = terms - 1; exponent > 0 && i >= d; --i) {
      series[i] = m.subtract(series[i], series[i - d]);
    }
    for (u32 i = d; exponent < 0 && i < terms; ++i) series[i] = m.add(series[i], series[i - d]);
  }
  return series;
}

/// With T(x) = x (x - 1) / 2, jk = T(k) + T(j + 1) - T(k - j).
struct HostChirps {
  HostChirps(const Modulus& m, i64 order, u64 root, u64 scale) {
    std::vector<u64> powers(order, 1);
    for (i64 k = 1; k < order; ++k) powers[k] = m.multiply(powers[k - 1], root);
    const auto triangle = [order](i64 x) { return x * (x - 1) / 2 % order; };
    for (i64 k = 0; k < order; ++k) {
      before.push_back(powers[triangle(k + 1)]);
      after.push_back(m.multiply(powers[triangle(k)], scale));
    }
    for (i64 lag = 1 - order; lag < order; ++lag) {
      lags.push_back(powers[(order - triangle(lag)) % order]);
    }
  }

  std::vector<u64> before, after;
  std::vector<u64> lags;  ///< By k - j, from 1 - m on.
};

}  // namespace

BluesteinNtt::BluesteinNtt(const HostRing& host, const Ring& ring,
                           const std::shared_ptr<cuda::Device>& device,
                           const cuda::Transforms& transforms, bool branch_removal)
    : order_(host.order), branch_removal_(branch_removal), is_unit_(order_ + 1) {
  for (u32 k = 1; k < order_; ++k) {
    is_unit_[k] = std::gcd(k, order_) == 1 ? 1 : 0;
    if (is_unit_[k] != 0) units_.push_back(k);
  }
  std::vector<u32> sums(is_unit_.size());
  std::exclusive_scan(is_unit_.begin(), is_unit_.end(), sums.begin(), 0U);
  units_before_ = cuda::Buffer<u32>(device, sums);

  for (std::size_t i = 0; i < host.primes.size(); ++i) {
    const Modulus m = Modulus::of(host.primes[i]);
    const auto with = [&](std::span<const u64> coefficients, i64 lowest) {
      return Convolution(ring, device, transforms, m, coefficients, lowest);
    };
    const auto direction = [&](u64 root, u64 scale) {
      const HostChirps chirps(m, order_, root, scale);
      return Direction{
          {device, chirps.before}, {device, chirps.after}, with(chirps.lags, 1 - i64{order_})};
    };
    tables_.push_back(
        {m, direction(host.roots[i], 1), direction(m.invert(host.roots[i]), m.invert(order_)), {}});
    if (degree() + 1 == order_) continue;
    tables_.back().division = {
        with(cyclotomic_series(m, order_, -1, m.negate(1), order_ - degree() + 1), 0),
        with(cyclotomic_series(m, order_, 1, 1, degree() + 1), 0)};
  }
}

const BluesteinNtt::Tables& BluesteinNtt::tables_of(int prime) const {
  require(prime >= 0 && prime < std::ssize(tables_), "the ring has no such prime");
  return tables_[prime];
}

void BluesteinNtt::forward(Lane& lane, int prime, std::span<u64> row,
                           std::span<const u64> coefficients) const {
  const Direction& d = tables_of(prime).forward;
  require(row.size() == degree() && coefficients.size() <= order_,
          "a polynomial has at most m coefficients, and a row has a value for each unit");
  lane.reserve(order_);
  u64* values = lane.host();
  std::ranges::copy(coefficients, values);
  lane.upload(0, coefficients.size());
  // Branch removal: each value that the filter keeps finds its place in a table.
  const u32* places = branch_removal_ ? units_before_.data() : nullptr;
  d.convolution.run(lane, {lane.card(), static_cast<u32>(coefficients.size()), d.before.data()},
                    {lane.card(), order_, 0, d.after.data(), /*subtract=*/false, places});
  lane.download(branch_removal_ ? degree() : order_);
  if (branch_removal_) {
    std::copy_n(values, degree(), row.begin());
    return;
  }
  // The paper's listing 1. Each value's place depends on all before it, so the host does this.
  for (u32 k = 0, place = 0; k < order_; ++k) {
    if (is_unit_[k] != 0) row[place++] = values[k];
  }
}

void BluesteinNtt::inverse(Lane& lane, int prime, std::span<u64> coefficients,
                           std::span<const u64> row) const {
  const auto& [modulus, unused, d, division] = tables_of(prime);
  require(row.size() == degree() && coefficients.size() == degree(),
          "a reduced polynomial has as many coefficients as a row has values");
  lane.reserve(2 * order_);
  u64* values = lane.host();
  std::fill_n(values, order_, 0);
  for (u32 place = 0; place < degree(); ++place) values[units_[place]] = row[place];
  lane.upload(0, order_);
  u64* whole = lane.card();
  d.convolution.run(lane, {whole, order_, d.before.data()}, {whole, order_, 0, d.after.data()});
  if (!division) {  // Every coefficient of the cyclotomic polynomial is 1.
    lane.download(order_);
    const Modulus m = modulus;
    const u64 top = values[degree()];
    std::transform(values, values + degree(), coefficients.begin(),
                   [m, top](u64 value) { return m.subtract(value, top); });
    return;
  }
  u64* quotient = whole + order_;
  const u32 terms = order_ - degree();
  division->cofactor.run(lane, {whole, order_}, {quotient, terms, /*first=*/order_});
  division->cyclotomic.run(lane, {quotient, terms},
                           {whole, degree(), 0, nullptr, /*subtract=*/true});
  lane.download(degree());
  std::copy_n(values, degree(), coefficients.begin());
}

}  // namespace cipherbench::cuhelib
