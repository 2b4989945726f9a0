#include "bfv32_backend.cuh"
#include "limb_transform.cuh"
#include "whole_limbs.cuh"

namespace cipherbench::tuned {
namespace {

using bfv32::Arithmetic;
using bfv32::Constant;
using bfv32::Four;
using bfv32::View;
using cuda::Buffer;
using cuda::fetch;

// What the transforms read.

struct Stored {
  View x;

  __device__ auto coefficients(u32 poly, int prime, const Arithmetic& /*m*/) const {
    return [limb = x.limb(poly, prime)](u32 position) { return limb[position]; };
  }

  __device__ Four evaluations(u32 poly, int prime, const Arithmetic& /*m*/, u32 position) const {
    return fetch<4>(x.limb(poly, prime), position);
  }
};

/// The first two of every three polynomials.
struct FirstParts {
  View x;

  __device__ auto coefficients(u32 poly, int prime, const Arithmetic& /*m*/) const {
    return [limb = x.limb(poly + poly / 2, prime)](u32 position) { return limb[position]; };
  }
};

/// Each limb of x as a digit of its own, indexed [digit][item]. No prime is twice another.
struct Digits {
  View x;
  const cuda::Prime* table;
  cuda::PrimeList primes;
  u32 batch;
  bool centred;

  __device__ auto coefficients(u32 poly, int /*prime*/, const Arithmetic& m) const {
    const int own = primes.at[poly / batch];
    const u32 q = cuda::low_word(table[own].modulus.q), most = centred ? q / 2 : q;
    return [limb = x.limb(poly % batch, own), most, wrap = 2 * m.q - q](u32 position) {
      return limb[position] + (limb[position] > most ? wrap : 0);
    };
  }
};

/// The three parts of each product of ciphertexts, over 2^32.
struct Tensors {
  View a, b;

  __device__ Four evaluations(u32 poly, int prime, const Arithmetic& m, u32 position) const {
    const u32 first = poly / 3 * 2, part = poly % 3;
    const auto at = [&](const View& x, u32 i) {
      return fetch<4>(x.limb(first + i, prime), position);
    };
    const Four x = at(a, part / 2), y = at(b, (part + 1) / 2);
    const Four other_x = part == 1 ? at(a, 1) : Four{}, other_y = part == 1 ? at(b, 0) : Four{};
    Four v;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      v.at[i] =
          m.montgomery(cuda::widen(x.at[i], y.at[i]) + cuda::widen(other_x.at[i], other_y.at[i]));
    }
    return v;
  }
};

std::size_t shared_bytes(const Ring& ring) { return limb::padded(ring.limb_size()) * sizeof(u32); }

class WholeLimbs final : public bfv32::Bfv32Backend {
 public:
  WholeLimbs(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : Bfv32Backend(ring, recipe, settings, settings.flag("overlap_launches")),
        forward_(twiddles(1, settings.threads)),
        inverse_(twiddles(-1, settings.threads)) {
    std::vector<Constant> factors;
    for (const Modulus& m : ring.moduli()) {
      factors.push_back(Constant::of(m, m.invert(ring.limb_size())));
    }
    over_degree_ = Buffer<Constant>(device(), factors);
    const auto [least, most] = std::ranges::minmax(ring.moduli(), {}, &Modulus::q);
    primes_alike_ = most.q < 2 * least.q;
  }

  void forward(const Polys& out, const Polys& x) override { forward_of(out, Stored{x}); }
  void inverse(const Polys& out, const Polys& x) override {
    inverse_of(out, Stored{x}, over_degree_.data());
  }

  void scaled_tensor(const Polys& out, const Polys& a, const Polys& b,
                     const ProductPlan& plan) override {
    rounded_tensor(out, a, b, plan);
    forward(out, out);
  }

  /// The last part goes from its rounding straight into the key switch.
  void scaled_multiply(const Polys& out, const Polys& a, const Polys& b, const Polys& key,
                       const KeySwitchPlan& plan) override {
    if (!raises_in_passing(plan) || plan.merged()) {
      return Backend::scaled_multiply(out, a, b, key, plan);
    }
    const Polys product = allocate(plan.basis, a.count() / 2 * 3);
    rounded_tensor(product, a, b, planner().product(plan.basis));
    forward_of(out, FirstParts{product});
    const Polys digits = allocate(plan.basis, a.count() / 2 * static_cast<int>(plan.digits.size()));
    raise_digits(digits, product.part(2, 3), plan);
    key_sums(out, digits, key, plan, /*first=*/false);
  }

  void mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) override {
    if (!raises_in_passing(plan)) return Backend::mod_up(out, x, plan);
    const Polys coefficients = allocate(x.basis(), x.count());
    inverse(coefficients, x);
    raise_digits(out, coefficients, plan);
  }

  std::string description() const override {
    return std::string("32-bit words, a limb to a block") +
           (device()->overlaps_launches() ? ", overlapped launches" : "");
  }

 private:
  Buffer<Constant> twiddles(int sign, int threads) const {
    const std::size_t size = limb::table_size(ring().limb_size() / cuda::kTile);
    std::vector<Constant> tables(ring().prime_count() * size);
#pragma omp parallel for num_threads(threads)
    for (int prime = 0; prime < ring().prime_count(); ++prime) {
      const Modulus& m = ring().modulus(prime);
      const u64 root = sign < 0 ? m.invert(ring().root(prime)) : ring().root(prime);
      limb::fill_table(&tables[prime * size], m, root, ring().log_transform_size(), sign);
    }
    return {device(), tables};
  }

  /// Launches pick.operator()<LogDegree>().
  template <class Pick, class Source, class... More>
  void launch(const Pick& pick, const Buffer<Constant>& twiddles, const Polys& out,
              const Source& source, const More&... more) {
    cuda::with_log_degree(ring().log_transform_size(), [&]<int LogDegree>() {
      if constexpr (LogDegree <= limb::kMaxLogDegree) {
        const auto kernel = pick.template operator()<LogDegree>();
        const u32 count = out.count(), threads = ring().limb_size() / limb::kHeld;
        const u32 rows = std::min(count, 65535U);
        device()->allow_shared(kernel, shared_bytes(ring()));
        device()->launch(
            kernel, {dim3(out.limbs(), rows), threads, shared_bytes(ring())},
            limb::Tables{transforms().tables().primes, twiddles.data(), cuda::list_of(out.basis())},
            View(out), source, count, more...);
      }
    });
  }

  template <class Source>
  void forward_of(const Polys& out, const Source& source) {
    launch([&]<int LogDegree>() { return limb::forward_limb_kernel<LogDegree, Source>; }, forward_,
           out, source);
  }

  template <class Source>
  void inverse_of(const Polys& out, const Source& source, const Constant* factors = nullptr) {
    launch([&]<int LogDegree>() { return limb::inverse_limb_kernel<LogDegree, Source>; }, inverse_,
           out, source, factors);
  }

  /// Whether the digits' transforms can do their base conversion as they read.
  bool raises_in_passing(const KeySwitchPlan& plan) const {
    return primes_alike_ && !plan.has_special_primes() && plan.digits.size() == plan.basis.size();
  }

  void raise_digits(const Polys& out, const Polys& coefficients, const KeySwitchPlan& plan) {
    const Stage stage(*this, "mod_up");
    forward_of(out,
               Digits{coefficients, transforms().tables().primes, cuda::list_of(plan.digit_order),
                      static_cast<u32>(coefficients.count()), planner().recipe().centred_digits});
  }

  /// The plan with the factors that the inverse transforms and `Tensors` leave out.
  ProductPlan with_factors(ProductPlan plan) const {
    const auto over_degree = [&](Affine& map, const Basis& basis, u64 factor) {
      for (std::size_t i = 0; i < basis.size(); ++i) {
        const Modulus& m = ring().modulus(basis[i]);
        map.factors[i] =
            m.multiply(m.multiply(map.factors[i], factor), m.invert(ring().limb_size()));
      }
    };
    Conversion& raise = plan.raise.conversion;
    over_degree(raise.prepare, raise.from, 1);
    over_degree(plan.remainder.conversion.prepare, raise.from, u64{1} << 32);
    over_degree(plan.scale, raise.to, u64{1} << 32);
    return plan;
  }

  /// `scaled_tensor` in coefficient form.
  void rounded_tensor(const Polys& out, const Polys& a, const Polys& b, const ProductPlan& given) {
    const ProductPlan& plan = plans_.get(&given, [&] { return with_factors(given); });
    const Basis& extension = plan.raise.conversion.to;
    const auto extended = [&](const Polys& x) {
      const Stage stage(*this, "base_extension");
      const Polys coefficients = allocate(x.basis(), x.count());
      Polys raised = allocate(extension, x.count());
      inverse_of(coefficients, Stored{x});
      recover(raised, coefficients, plan.raise);
      forward(raised, raised);
      return raised;
    };
    const Polys left = extended(a), right = a == b ? left : extended(b);
    const Stage stage(*this, "scale_and_round");
    const Polys product = allocate(extension, out.count());
    inverse_of(product, Tensors{left, right});
    inverse_of(out, Tensors{a, b});
    scale_and_round(out, product, plan);
  }

  Buffer<Constant> forward_, inverse_, over_degree_;
  cuda::TableCache<ProductPlan> plans_;
  bool primes_alike_ = false;
};

}  // namespace

Backend* on_whole_limbs(const Ring& ring, const Recipe& recipe, const Settings& settings) {
  if (recipe.extension.empty() || ring.widest_prime() > bfv32::kMaxBits ||
      ring.log_transform_size() > limb::kMaxLogDegree) {
    return nullptr;
  }
  const std::size_t room =
      cuda::attribute_of(cuda::current_gpu(), cudaDevAttrMaxSharedMemoryPerBlockOptin);
  return shared_bytes(ring) <= room ? new WholeLimbs(ring, recipe, settings) : nullptr;
}

}  // namespace cipherbench::tuned
