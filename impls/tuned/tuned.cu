// cipherbench's own design: which of its backends serves a ring.
#include "cipherbench/cuda/view_backend.cuh"
#include "cyclic.cuh"
#include "fused.cuh"
#include "whole_limbs.cuh"

namespace cipherbench::tuned {
namespace {

using cuda::CudaBackend;

/// Ciphertexts, plaintexts and keys in as many bytes as the ring's widest prime needs.
class PackedBackend : public cuda::ViewBackend<PackedView> {
 public:
  using ViewBackend::ViewBackend;

  Polys allocate(const Basis& basis, int count) override {
    return {std::make_shared<PackedStorage>(device(), count * basis.size(), ring().limb_size(),
                                            value_bytes_ - sizeof(u32)),
            basis, count};
  }

  void forward(const Polys& out, const Polys& x) override {
    const Polys staged = words_like(out);
    transforms().passes<Held>().forward_columns(staged, x);
    transforms().passes<Held>().forward_rows(out, staged);
  }

  void inverse(const Polys& out, const Polys& x) override {
    const Polys staged = words_like(out);
    transforms().passes<Held>().inverse_rows(staged, x);
    transforms().passes<Held>().inverse_columns(out, staged, nullptr, Order::natural);
  }

  Footprint footprint(const Polys& x) override {
    return {value_bytes_ * ring().limb_size() * x.limbs() * x.count(), 0};
  }

  std::string description() const override {
    return CudaBackend::description() + ", " + std::to_string(value_bytes_) + " bytes a value";
  }

 private:
  std::size_t value_bytes_ = std::max(4, (ring().widest_prime() + 7) / 8);
};

CudaBackend::Arithmetic arithmetic_of(const std::string& name) {
  if (name == "auto") return CudaBackend::Arithmetic::fastest;
  return name == "fp64" ? CudaBackend::Arithmetic::float64 : CudaBackend::Arithmetic::integer;
}

Backend* make(const Ring& ring, const Recipe& recipe, const Settings& settings) {
  const auto as = [&]<class Type>() -> Backend* {
    return new Type(ring, recipe, settings, arithmetic_of(settings.text("arithmetic")),
                    settings.flag("overlap_launches"));
  };
  if (!settings.flag("fuse")) return as.operator()<CudaBackend>();
  if (!ring.is_power_of_two()) return as.operator()<Cyclic>();
  if (settings.flag("pack")) {
    if (Backend* backend = on_whole_limbs(ring, recipe, settings)) return backend;
  }
  if (settings.flag("pack") && ring.widest_prime() <= kMostPackedBits) {
    return as.operator()<Fused<PackedBackend>>();
  }
  return as.operator()<Fused<CudaBackend>>();
}

}  // namespace
}  // namespace cipherbench::tuned

CIPHERBENCH_EXPORT_FACTORY(cipherbench::tuned::make)
