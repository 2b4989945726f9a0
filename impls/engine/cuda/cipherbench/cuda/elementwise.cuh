// Launches the element-wise kernels for a backend's operations.
#pragma once

#include "cipherbench/cuda/elementwise_kernels.cuh"
#include "cipherbench/cuda/key_matrix.cuh"

namespace cipherbench::cuda::elementwise {

/// Backend's operations of the same names, on these kernels.
template <class V>
struct Kernels {
  const std::shared_ptr<Device>& device;
  const Ring& ring;
  const Prime* table;

  template <class Work>
  void launch(const Basis& basis, int items, const Work& work) const {
    const dim3 blocks(ring.limb_size() / (kThreads<Work> * Work::kWidth), items, basis.size());
    device->launch(elementwise_kernel<Work>, {blocks, kThreads<Work>}, table, list_of(basis), work);
  }

  /// Calls body(gather) with the one that suits the ring.
  template <class Body>
  void with_gather(u32 galois, const Body& body) const {
    ring.is_power_of_two() ? body(Gather{galois, ring.log_transform_size()})
                           : body(CyclicGather{galois % ring.order(), ring.order()});
  }

  template <class Work>
  void sum_digits(Work work, const KeySwitchPlan& plan) const {
    for (const auto& digit : plan.digits) work.key_indices.at[work.digit_count++] = digit.key_index;
    launch(plan.extended, work.batch, work);
  }

  void lift(const Polys& out, std::span<const i64> integers) const {
    const Buffer<i64> uploaded(device, integers);
    launch(out.basis(), out.count(), Lift<V>{out, uploaded.data()});
  }

  void round(const Polys& out, const Slot* rows, double scale) const {
    launch(out.basis(), out.count(),
           Coefficients<V>{out, rows, ring.log_transform_size() - 1, scale});
  }

  void sample(const Polys& out, const Sampling& sampling) const {
    launch(out.basis(), out.count(), Sample<V>{out, sampling});
  }

  template <class From = V>
  void copy(const Polys& out, const Polys& x) const {
    launch(out.basis(), out.count(), Copy<V, From>{out, x});
  }

  void combine(Operator op, const Polys& out, const Polys& a, const Polys& b) const {
    const u32 repeat = a.count() / b.count();
    const auto run = [&]<Operator Op, int Parts>() {
      launch(out.basis(), out.count() / Parts, Combine<V, Op, Parts>{out, a, b, repeat / Parts});
    };
    if (op == Operator::add) {
      run.template operator()<Operator::add, 1>();
    } else if (op == Operator::subtract) {
      run.template operator()<Operator::subtract, 1>();
    } else if (repeat % 2 == 0) {  // Both parts of a ciphertext share one read of the plaintext.
      run.template operator()<Operator::multiply, 2>();
    } else {
      run.template operator()<Operator::multiply, 1>();
    }
  }

  void add_plain(const Polys& out, const Polys& ciphertexts, const Polys& plain) const {
    const u32 batch = out.count() / 2;
    launch(out.basis(), batch,
           Combine<V, Operator::add, 2, 1>{out, ciphertexts, plain, batch / plain.count()});
  }

  void affine(const Polys& out, const Polys& x, const Affine& map) const {
    launch(out.basis(), out.count(), Scale<V>{out, x, {ring, out.basis(), map}});
  }

  void weighted_sum(const Polys& out, std::span<const Polys> xs,
                    std::span<const i64> weights) const {
    launch(out.basis(), out.count(), WeightedSum<V>{out, {xs, weights}});
  }

  void multiply_accumulate(const Polys& out, std::span<const Polys> xs,
                           std::span<const Polys> plains, bool first) const {
    const u32 count = xs[0].count(), terms = xs.size();
    MultiplyAccumulate<V> work{out, {}, {}, terms, out.count() / count, count, first};
    std::copy(xs.begin(), xs.end(), work.xs);
    std::copy(plains.begin(), plains.end(), work.plains);
    launch(out.basis(), count / 2, work);
  }

  void automorphism(const Polys& out, const Polys& x, u32 galois) const {
    with_gather(galois, [&]<class G>(const G& gather) {
      launch(out.basis(), out.count(), Automorphism<V, G>{out, x, gather});
    });
  }

  void tensor(const Polys& out, const Polys& a, const Polys& b) const {
    launch(out.basis(), a.count() / 2, Tensor<V>{out, a, b});
  }

  void tensor_sum(const Polys& out, std::span<const Polys> a, std::span<const Polys> b,
                  std::span<const Polys> xs, std::span<const i64> weights) const {
    if (a.size() == 1 && xs.empty()) return tensor(out, a[0], b[0]);
    TensorSum<V> work{out, {xs, weights}, {}, {}, static_cast<u32>(a.size())};
    std::copy(a.begin(), a.end(), work.a);
    std::copy(b.begin(), b.end(), work.b);
    launch(out.basis(), out.count() / 3, work);
  }

  void inner_product(const Polys& out, const Polys& digits, const Polys& key,
                     const KeySwitchPlan& plan) const {
    sum_digits(InnerProduct<V, false>{out, digits, key, static_cast<u32>(out.count() / 2)}, plan);
  }

  void rotated_product(const Polys& out, const Polys& digits, const Polys& body, u32 galois,
                       const Polys& key, const KeySwitchPlan& plan, bool first) const {
    const u32 batch = body.count();
    with_gather(galois, [&]<class G>(const G& gather) {
      sum_digits(InnerProduct<V, true, G>{out, digits, key, batch, body, gather, first}, plan);
    });
  }

  void key_matrix(const Polys& out, const Polys& digits, const Polys& key, const KlssPlan& plan,
                  const Recipe& recipe) const {
    const KeyMatrix<V> operands(out, digits, key, plan, recipe);
    const dim3 blocks(operands.item_tiles(), ring.limb_size() / 32, out.limbs());
    device->launch(key_matrix_kernel<V>, {blocks, 32 * kKeyMatrixWarps}, table, operands);
  }
};

}  // namespace cipherbench::cuda::elementwise
