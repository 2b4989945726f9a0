#include "cipherbench/cuda/backend.cuh"
#include "cipherbench/cuda/elementwise.cuh"

namespace cipherbench::cuda {

void CudaBackend::lift(const Polys& out, std::span<const i64> integers) {
  kernels<View>().lift(out, integers);
}

void CudaBackend::sample(const Polys& out, const Sampling& sampling) {
  kernels<View>().sample(out, sampling);
}

void CudaBackend::copy(const Polys& out, const Polys& x) { kernels<View>().copy(out, x); }

void CudaBackend::combine(Operator op, const Polys& out, const Polys& a, const Polys& b) {
  kernels<View>().combine(op, out, a, b);
}

void CudaBackend::add_plain(const Polys& out, const Polys& ciphertexts, const Polys& plain) {
  kernels<View>().add_plain(out, ciphertexts, plain);
}

void CudaBackend::affine(const Polys& out, const Polys& x, const Affine& map) {
  kernels<View>().affine(out, x, map);
}

void CudaBackend::weighted_sum(const Polys& out, std::span<const Polys> xs,
                               std::span<const i64> weights) {
  kernels<View>().weighted_sum(out, xs, weights);
}

void CudaBackend::multiply_accumulate(const Polys& out, std::span<const Polys> xs,
                                      std::span<const Polys> plains, bool first) {
  kernels<View>().multiply_accumulate(out, xs, plains, first);
}

void CudaBackend::automorphism(const Polys& out, const Polys& x, u32 galois) {
  kernels<View>().automorphism(out, x, galois);
}

void CudaBackend::tensor(const Polys& out, const Polys& a, const Polys& b) {
  const Stage stage(*this, "tensor");
  kernels<View>().tensor(out, a, b);
}

void CudaBackend::inner_product(const Polys& out, const Polys& digits, const Polys& key,
                                const KeySwitchPlan& plan) {
  const Stage stage(*this, "inner_product");
  kernels<View>().inner_product(out, digits, key, plan);
}

void CudaBackend::encode(const Polys& out, std::span<const Slot> slots, double scale) {
  kernels<View>().round(out, transformed(slots).data(), scale);
}

void CudaBackend::tensor_sum(const Polys& out, std::span<const Polys> a, std::span<const Polys> b,
                             std::span<const Polys> xs, std::span<const i64> weights) {
  const Stage stage(*this, "tensor");
  kernels<View>().tensor_sum(out, a, b, xs, weights);
}

void CudaBackend::rotated_product(const Polys& out, const Polys& digits, const Polys& body,
                                  u32 galois, const Polys& key, const KeySwitchPlan& plan,
                                  bool first) {
  const Stage stage(*this, "inner_product");
  kernels<View>().rotated_product(out, digits, body, galois, key, plan, first);
}

void CudaBackend::key_matrix(const Polys& out, const Polys& digits, const Polys& key,
                             const KlssPlan& plan) {
  const Stage stage(*this, "inner_product");
  kernels<View>().key_matrix(out, digits, key, plan, planner().recipe());
}

}  // namespace cipherbench::cuda
