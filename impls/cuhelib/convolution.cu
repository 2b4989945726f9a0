#include <algorithm>

#include "convolution.cuh"

namespace cipherbench::cuhelib {
namespace {

using Primes = Convolution::Primes;

constexpr u32 kThreads = 256;
/// The last two primes of the convolution's ring. They are 1 modulo 2^18.
constexpr u64 kOwnPrimes[] = {0xffffffffffc0001, 0xfffffffff840001};
/// A sum of 2^16 products of such residues is less than the product of those two.
constexpr int kWidestBorrower = 51;

__global__ void pad_kernel(const __grid_constant__ Primes p, const __grid_constant__ Operand x,
                           u64* padded) {
  const u32 i = blockIdx.x * kThreads + threadIdx.x;
  u64 value = i < x.length ? x.values[i] : 0;
  if (i < x.length && x.factors != nullptr) value = p.host.multiply(value, x.factors[i]);
  for (u32 limb = 0; limb < p.count; ++limb) padded[limb * p.size + i] = value;
}

__global__ void pointwise_kernel(const __grid_constant__ Primes p, u64* values, const u64* fixed) {
  const u32 i = blockIdx.y * p.size + blockIdx.x * kThreads + threadIdx.x;
  values[i] = (blockIdx.y == 0 ? p.first : p.second).multiply(values[i], fixed[i]);
}

__global__ void keep_kernel(const __grid_constant__ Primes p, const __grid_constant__ Result r,
                            const u64* product) {
  const u32 i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= r.length) return;
  const u32 place = r.kept_before != nullptr ? r.kept_before[i] : i;
  if (r.kept_before != nullptr && r.kept_before[i + 1] == place) return;
  u64 value = product[r.first + i];
  if (p.count == 2) {
    const u64 gap = p.second.subtract(product[p.size + r.first + i], p.second.reduce(value));
    value =
        p.host.reduce_wide(static_cast<u128>(p.second.times(gap, p.inverse)) * p.first.q + value);
  }
  if (r.factors != nullptr) value = p.host.multiply(value, r.factors[i]);
  r.values[place] = r.subtract ? p.host.subtract(r.values[place], value) : value;
}

/// One polynomial on the primes of `ring` that a convolution modulo q uses.
Polys polynomial_for(const Ring& ring, const std::shared_ptr<cuda::Device>& device, u64 q) {
  Basis basis{ring.prime_count() - 2, ring.prime_count() - 1};
  for (int prime = 0; prime < ring.prime_count(); ++prime) {
    if (ring.modulus(prime).q == q) basis = {prime};
  }
  return {std::make_shared<cuda::DeviceStorage>(device, basis.size(), ring.limb_size()), basis, 1};
}

bool has_order(const Modulus& m, u64 root, u32 order) {
  for (u32 divisor = 1; divisor < order; ++divisor) {
    if (order % divisor == 0 && m.power(root, divisor) == 1) return false;
  }
  return m.power(root, order) == 1;
}

}  // namespace

Ring convolution_ring(const HostRing& host) {
  if (std::has_single_bit(host.order) || host.order >= 1 << 16) {
    throw Unavailable("BluesteinNTT is for rings whose order is below 2^16 and no power of two");
  }
  require(host.roots.size() == host.primes.size(), "every prime needs one root");
  const u32 size = std::max(std::bit_ceil(2 * host.order - 1), 1024U);
  std::vector<u64> primes;
  for (std::size_t i = 0; i < host.primes.size(); ++i) {
    const u64 q = host.primes[i];
    require(q > 1 && q >> kMaxPrimeBits == 0, "a prime must have at most 60 bits");
    require(host.roots[i] < q && has_order(Modulus::of(q), host.roots[i], host.order),
            "each root must have the ring's order modulo its prime");
    if (q % (2 * size) == 1 && std::bit_width(q) >= kMinPrimeBits) {
      primes.push_back(q);
    } else if (std::bit_width(q) > kWidestBorrower) {
      throw Unavailable("the prime " + std::to_string(q) +
                        " has over 51 bits, and is not 1 modulo " + std::to_string(2 * size));
    }
  }
  primes.insert(primes.end(), std::begin(kOwnPrimes), std::end(kOwnPrimes));
  return {2 * size, primes};
}

Convolution::Convolution(const Ring& ring, const std::shared_ptr<cuda::Device>& device,
                         const cuda::Transforms& transforms, const Modulus& modulus,
                         std::span<const u64> coefficients, i64 lowest)
    : transformed_(polynomial_for(ring, device, modulus.q)) {
  const Basis& basis = transformed_.basis();
  const Modulus& first = ring.modulus(basis.front());
  const Modulus& second = ring.modulus(basis.back());
  const auto size = static_cast<u32>(ring.limb_size());
  primes_ = {modulus,
             first,
             second,
             second.shoup(second.invert(second.reduce(first.q))),
             static_cast<u32>(basis.size()),
             size};

  std::vector<u64> limbs(basis.size() * size);
  for (std::size_t limb = 0; limb < basis.size(); ++limb) {
    for (i64 power = lowest; const u64 value : coefficients) {
      // The transform's products wrap negacyclically.
      limbs[limb * size + (power + size) % size] =
          power < 0 ? ring.modulus(basis[limb]).negate(value) : value;
      ++power;
    }
  }
  static_cast<cuda::DeviceStorage&>(transformed_.storage()).values.write(0, limbs);
  const Polys staged = polynomial_for(ring, device, modulus.q);
  transforms.passes().forward_columns(staged, transformed_);
  transforms.passes().forward_rows(transformed_, staged);
  device->synchronize();
}

void Convolution::run(Lane& lane, const Operand& x, const Result& result) const {
  const Polys padded = lane.scratch(0, transformed_.basis());
  const Polys staged = lane.scratch(1, transformed_.basis());
  u64* values = cuda::View(padded).data;
  const auto passes = lane.transforms().passes();
  const u32 blocks = primes_.size / kThreads;
  lane.device().launch(pad_kernel, {blocks, kThreads}, primes_, x, values);
  passes.forward_columns(staged, padded);
  passes.forward_rows(padded, staged);
  lane.device().launch(pointwise_kernel, {dim3(blocks, primes_.count), kThreads}, primes_, values,
                       cuda::View(transformed_).data);
  passes.inverse_rows(staged, padded);
  passes.inverse_columns(padded, staged, nullptr, cuda::Transforms::Order::natural);
  lane.device().launch(keep_kernel, {(result.length + kThreads - 1) / kThreads, kThreads}, primes_,
                       result, values);
}

}  // namespace cipherbench::cuhelib
