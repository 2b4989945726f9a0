#include <algorithm>

#include "element_wise.cuh"

namespace cipherbench::cuhelib {
namespace {

constexpr u32 kThreads = 256;

/// A kernel's blocks along y take these rows.
struct Shape {
  const Modulus* moduli;
  cuda::PrimeList primes;
  u32 degree;
};

__global__ void combine_kernel(const __grid_constant__ Shape shape, Operator op, u64* a,
                               const u64* b) {
  const u32 column = blockIdx.x * kThreads + threadIdx.x;
  if (column >= shape.degree) return;
  const std::size_t i = std::size_t{blockIdx.y} * shape.degree + column;
  a[i] = apply(op, shape.moduli[shape.primes.at[blockIdx.y]], a[i], b[i]);
}

struct KeyView {
  const u64* values;
  cuda::PrimeList places;  ///< By prime, its row in each of the key's polynomials.
  u32 rows;
};

/// The two sums take the places of the first two digits.
__global__ void key_product_kernel(const __grid_constant__ Shape shape,
                                   const __grid_constant__ KeyView key, u64* digits, u32 count) {
  const u32 column = blockIdx.x * kThreads + threadIdx.x;
  if (column >= shape.degree) return;
  const int prime = shape.primes.at[blockIdx.y];
  const Modulus m = shape.moduli[prime];
  const std::size_t step = std::size_t{gridDim.y} * shape.degree;
  const std::size_t key_step = std::size_t{key.rows} * shape.degree;
  u64* own = digits + std::size_t{blockIdx.y} * shape.degree + column;
  const u64* factors = key.values + std::size_t{key.places.at[prime]} * shape.degree + column;
  u64 sums[2] = {};
  for (u32 digit = 0; digit < count; ++digit) {
    for (u32 part = 0; part < 2; ++part) {
      const u64 product = m.multiply(own[digit * step], factors[(2 * digit + part) * key_step]);
      sums[part] = m.add(sums[part], product);
    }
  }
  own[0] = sums[0];
  own[step] = sums[1];
}

struct Key final : ResidentKey {
  Basis primes;
  int digits = 0;
  cuda::Buffer<u64> values;
};

}  // namespace

ElementWise::ElementWise(const HostRing& host, std::size_t degree,
                         std::shared_ptr<cuda::Device> device)
    : device_(std::move(device)), prime_count_(host.primes.size()), degree_(degree) {
  require(prime_count_ > 0 && prime_count_ <= kMaxPrimes, "a ring needs 1 to 128 primes");
  std::vector<Modulus> moduli(prime_count_);
  std::ranges::transform(host.primes, moduli.begin(), Modulus::of);
  moduli_ = cuda::Buffer<Modulus>(device_, moduli);
}

template <class Word>
int ElementWise::count_of(const Matrices<Word>& x) const {
  const auto is_known = [&](int prime) { return prime >= 0 && prime < prime_count_; };
  require(!x.primes.empty() && std::ssize(x.primes) <= prime_count_ &&
              std::ranges::all_of(x.primes, is_known),
          "a matrix must name some of its ring's primes");
  require(!x.rows.empty() && x.rows.size() % x.primes.size() == 0,
          "a matrix needs a row for each of its primes");
  return x.rows.size() / x.primes.size();
}

void ElementWise::check_pair(const Matrices<u64>& a, const Matrices<const u64>& b) const {
  require(count_of(a) == 1 && count_of(b) == 1 && a.primes == b.primes,
          "both operands must be one polynomial, on the same primes");
}

cuda::Grid ElementWise::grid(std::size_t rows) const {
  return {dim3((degree_ + kThreads - 1) / kThreads, rows), kThreads};
}

template <class Word>
void ElementWise::send(Lane& lane, std::size_t first, const Matrices<Word>& x,
                       const ForEach& for_each) const {
  u64* to = lane.host() + first * degree_;
  for_each(x.rows.size(),
           [&](std::size_t row) { std::copy_n(x.rows[row], degree_, to + row * degree_); });
  lane.upload(first * degree_, x.rows.size() * degree_);
}

void ElementWise::receive(Lane& lane, const Matrices<u64>& x, const ForEach& for_each) const {
  lane.download(x.rows.size() * degree_);
  const u64* from = lane.host();
  for_each(x.rows.size(),
           [&](std::size_t row) { std::copy_n(from + row * degree_, degree_, x.rows[row]); });
}

void ElementWise::whole_matrix(Lane& lane, Operator op, const Matrices<u64>& a,
                               const Matrices<const u64>& b, const ForEach& for_each) const {
  check_pair(a, b);
  const std::size_t rows = a.rows.size();
  lane.reserve(2 * rows * degree_);
  send(lane, 0, a, for_each);
  send(lane, rows, b, for_each);
  const Shape shape{moduli_.data(), cuda::list_of(a.primes), degree_};
  lane.device().launch(combine_kernel, grid(rows), shape, op, lane.card(),
                       lane.card() + rows * degree_);
  receive(lane, a, for_each);
}

void ElementWise::row_by_row(Lane& lane, Operator op, const Matrices<u64>& a,
                             const Matrices<const u64>& b) const {
  check_pair(a, b);
  lane.reserve(2 * degree_);
  u64* left = lane.card();
  u64* right = left + degree_;
  for (std::size_t row = 0; row < a.rows.size(); ++row) {
    lane.copy(left, a.rows[row], degree_, cudaMemcpyHostToDevice);
    lane.copy(right, b.rows[row], degree_, cudaMemcpyHostToDevice);
    const Shape shape{moduli_.data(), cuda::list_of({a.primes[row]}), degree_};
    lane.device().launch(combine_kernel, grid(1), shape, op, left, right);
    lane.copy(a.rows[row], left, degree_, cudaMemcpyDeviceToHost);
  }
  lane.device().synchronize();
}

std::unique_ptr<ResidentKey> ElementWise::keep(const Matrices<const u64>& key) const {
  require(count_of(key) % 2 == 0, "a key needs two polynomials for each digit");
  auto kept = std::make_unique<Key>();
  kept->primes = key.primes;
  kept->digits = count_of(key) / 2;
  kept->values = {device_, key.rows.size() * degree_};
  for (std::size_t row = 0; row < key.rows.size(); ++row) {
    kept->values.write(row * degree_, {key.rows[row], degree_});
  }
  return kept;
}

void ElementWise::key_product(Lane& lane, const Matrices<u64>& sums,
                              const Matrices<const u64>& digits, const ResidentKey& resident,
                              const ForEach& for_each) const {
  const auto& key = static_cast<const Key&>(resident);
  const int count = count_of(digits);
  require(count_of(sums) == 2 && sums.primes == digits.primes,
          "the sums must be two polynomials, on the primes of the digits");
  require(count <= key.digits && without(digits.primes, key.primes).empty(),
          "the key must have every digit and every prime");
  KeyView view{key.values.data(), {}, static_cast<u32>(key.primes.size())};
  for (u32 row = 0; row < view.rows; ++row) view.places.at[key.primes[row]] = row;

  lane.reserve(std::max(digits.rows.size(), sums.rows.size()) * degree_);
  send(lane, 0, digits, for_each);
  const Shape shape{moduli_.data(), cuda::list_of(digits.primes), degree_};
  lane.device().launch(key_product_kernel, grid(digits.primes.size()), shape, view, lane.card(),
                       static_cast<u32>(count));
  receive(lane, sums, for_each);
}

}  // namespace cipherbench::cuhelib
