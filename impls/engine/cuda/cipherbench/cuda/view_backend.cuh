// The engine's kernels for a backend that stores polynomials in a way of its own.
#pragma once

#include "cipherbench/cuda/conversion.cuh"
#include "cipherbench/cuda/elementwise.cuh"

namespace cipherbench::cuda {

/// Views of type V address its polynomials. A variant adds `allocate`, `forward` and `inverse`.
template <class V>
class ViewBackend : public CudaBackend {
 public:
  using Held = V;
  using CudaBackend::CudaBackend;

  Polys allocate(const Basis& basis, int count) override = 0;
  void forward(const Polys& out, const Polys& x) override = 0;
  void inverse(const Polys& out, const Polys& x) override = 0;

  void upload(const Polys& out, std::span<const u64> residues) override {
    kernels<V>().template copy<View>(out, uploaded(out, residues));
  }

  void download(std::span<u64> residues, const Polys& x) override {
    const Polys words = words_like(x);
    kernels<View>().template copy<V>(words, x);
    read_words(residues, words);
  }

  void convert(const Polys& out, const Polys& prepared, const Conversion& conversion) override {
    const bool narrow = ring().widest_prime() <= kHalfBits;
    device()->launch(narrow ? convert_kernel<V, NarrowSum> : convert_kernel<V, SplitSum>,
                     conversion_grid(ring(), out), transforms().tables().primes,
                     shape_of(ring(), conversion), V(out), V(prepared), matrix_of(conversion));
  }

  // The engine fuses these into its own transform, so here they are sequences of primitives.

  void mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) override {
    Backend::mod_up(out, x, plan);
  }

  void divide(const Polys& out, const Polys& x, const Division& division) override {
    Backend::divide(out, x, division);
  }

  void lift(const Polys& out, std::span<const i64> integers) override {
    kernels<V>().lift(out, integers);
  }

  void sample(const Polys& out, const Sampling& sampling) override {
    kernels<V>().sample(out, sampling);
  }

  void copy(const Polys& out, const Polys& x) override { kernels<V>().copy(out, x); }

  void combine(Operator op, const Polys& out, const Polys& a, const Polys& b) override {
    kernels<V>().combine(op, out, a, b);
  }

  void add_plain(const Polys& out, const Polys& ciphertexts, const Polys& plain) override {
    kernels<V>().add_plain(out, ciphertexts, plain);
  }

  void affine(const Polys& out, const Polys& x, const Affine& map) override {
    kernels<V>().affine(out, x, map);
  }

  void weighted_sum(const Polys& out, std::span<const Polys> xs,
                    std::span<const i64> weights) override {
    kernels<V>().weighted_sum(out, xs, weights);
  }

  void multiply_accumulate(const Polys& out, std::span<const Polys> xs,
                           std::span<const Polys> plains, bool first) override {
    kernels<V>().multiply_accumulate(out, xs, plains, first);
  }

  void automorphism(const Polys& out, const Polys& x, u32 galois) override {
    kernels<V>().automorphism(out, x, galois);
  }

  void tensor(const Polys& out, const Polys& a, const Polys& b) override {
    const Stage stage(*this, "tensor");
    kernels<V>().tensor(out, a, b);
  }

  void inner_product(const Polys& out, const Polys& digits, const Polys& key,
                     const KeySwitchPlan& plan) override {
    const Stage stage(*this, "inner_product");
    kernels<V>().inner_product(out, digits, key, plan);
  }

  void encode(const Polys& out, std::span<const Slot> slots, double scale) override {
    kernels<V>().round(out, transformed(slots).data(), scale);
  }

  void tensor_sum(const Polys& out, std::span<const Polys> a, std::span<const Polys> b,
                  std::span<const Polys> xs, std::span<const i64> weights) override {
    const Stage stage(*this, "tensor");
    kernels<V>().tensor_sum(out, a, b, xs, weights);
  }

  void rotated_product(const Polys& out, const Polys& digits, const Polys& body, u32 galois,
                       const Polys& key, const KeySwitchPlan& plan, bool first) override {
    const Stage stage(*this, "inner_product");
    kernels<V>().rotated_product(out, digits, body, galois, key, plan, first);
  }

  void key_matrix(const Polys& out, const Polys& digits, const Polys& key,
                  const KlssPlan& plan) override {
    const Stage stage(*this, "inner_product");
    kernels<V>().key_matrix(out, digits, key, plan, planner().recipe());
  }
};

}  // namespace cipherbench::cuda
