// A backend that has its own element-wise kernel, and inherits the rest from `cpu`. Every virtual
// function of cipherbench/backend.hpp can be overridden in the same way.
#include "cpu_backend.hpp"

namespace {

using namespace cipherbench;

/// The products of n residues, each in [0, m.q). `out` may be x or y.
void multiply_limb(u64* out, const u64* x, const u64* y, std::size_t n, Modulus m) {
  for (std::size_t i = 0; i < n; ++i) out[i] = m.multiply(x[i], y[i]);
}

class Variant final : public cpu::CpuBackend {
 public:
  /// `settings` has the options that variant.yaml declares.
  Variant(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : CpuBackend(ring, recipe,
                   {.threads = settings.threads,
                    .simd = settings.text("simd"),
                    .fuse = true,
                    .measure_norms = false}) {}

  /// Each polynomial of b meets `repeat` consecutive ones of a.
  void combine(Operator op, const Polys& out, const Polys& a, const Polys& b) override {
    if (op != Operator::multiply) return CpuBackend::combine(op, out, a, b);
    const int repeat = a.count() / b.count();
    each_limb(out, [&](int poly, int limb) {
      multiply_limb(at(out, poly, limb), at(a, poly, limb), at(b, poly / repeat, limb),
                    ring().limb_size(), ring().modulus(out.basis()[limb]));
    });
  }
};

}  // namespace

CIPHERBENCH_EXPORT_BACKEND(Variant)
