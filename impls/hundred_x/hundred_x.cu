// A reimplementation of the design of Jung, Kim, Ahn, Cheon and Lee, "Over 100x Faster
// Bootstrapping in Fully Homomorphic Encryption through Memory-centric Optimization with GPUs":
// 64-bit words, a two-kernel NTT with eight values a thread, base conversion with lazy reduction,
// and four kernel fusions. The fused kernels are the engine's; with a fusion off, its step runs as
// the sequence of primitives that it replaces.
#include "cipherbench/cuda/backend.cuh"

namespace cipherbench::hundred_x {

class HundredXBackend final : public cuda::CudaBackend {
 public:
  HundredXBackend(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : CudaBackend(ring, recipe, settings, Arithmetic::integer, /*overlap_launches=*/false),
        fuse_tensor_(settings.flag("fuse_tensor")),
        fuse_mod_up_(settings.flag("fuse_mod_up")),
        fuse_inner_product_(settings.flag("fuse_inner_product")),
        fuse_mod_down_(settings.flag("fuse_mod_down")) {}

  /// Tensor-product fusion: four multiplications and an addition read each operand once.
  void tensor(const Polys& out, const Polys& a, const Polys& b) override {
    fuse_tensor_ ? CudaBackend::tensor(out, a, b) : Backend::tensor(out, a, b);
  }

  void tensor_sum(const Polys& out, std::span<const Polys> a, std::span<const Polys> b,
                  std::span<const Polys> xs, std::span<const i64> weights) override {
    fuse_tensor_ ? CudaBackend::tensor_sum(out, a, b, xs, weights)
                 : Backend::tensor_sum(out, a, b, xs, weights);
  }

  /// ModUp fusion: the digits' scaling joins the inverse NTT before it.
  void mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) override {
    fuse_mod_up_ ? CudaBackend::mod_up(out, x, plan) : Backend::mod_up(out, x, plan);
  }

  /// Inner-product fusion: partial sums stay in 128-bit registers instead of going to memory.
  void inner_product(const Polys& out, const Polys& digits, const Polys& key,
                     const KeySwitchPlan& plan) override {
    fuse_inner_product_ ? CudaBackend::inner_product(out, digits, key, plan)
                        : Backend::inner_product(out, digits, key, plan);
  }

  void rotated_product(const Polys& out, const Polys& digits, const Polys& body, u32 galois,
                       const Polys& key, const KeySwitchPlan& plan, bool first) override {
    fuse_inner_product_ ? CudaBackend::rotated_product(out, digits, body, galois, key, plan, first)
                        : Backend::rotated_product(out, digits, body, galois, key, plan, first);
  }

  /// ModDown fusion, which serves rescaling too: the subtraction and scaling join the NTT.
  void divide(const Polys& out, const Polys& x, const Division& division) override {
    fuse_mod_down_ ? CudaBackend::divide(out, x, division) : Backend::divide(out, x, division);
  }

 private:
  bool fuse_tensor_;
  bool fuse_mod_up_;
  bool fuse_inner_product_;
  bool fuse_mod_down_;
};

}  // namespace cipherbench::hundred_x

CIPHERBENCH_EXPORT_BACKEND(cipherbench::hundred_x::HundredXBackend)
