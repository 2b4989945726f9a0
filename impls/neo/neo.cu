// A reimplementation of the design of "Neo: Towards Efficient Fully Homomorphic Encryption
// Acceleration using Tensor Core". With every step off it is tensorfhe in 64-bit words. The first
// step, KLSS, is the engine's and comes with the recipe.
#include "bconv.cuh"
#include "inner_product.cuh"
#include "radix16.cuh"
#include "tensorfhe.cuh"

namespace cipherbench::neo {
namespace {

/// The paper's: above it, the inner product goes to the tensor cores.
constexpr double kLeastValidFraction = 0.8;

class NeoBackend final : public tensorfhe::TensorFheBackend<u64> {
 public:
  NeoBackend(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : TensorFheBackend(ring, recipe, settings),
        dataflow_(settings.flag("dataflow")),
        fp64_(settings.flag("fp64")),
        ip_cores_(settings.text("ip_cores")),
        streams_(std::stoi(settings.text("streams"))),
        bconv_(launcher()) {
    if (settings.flag("radix16") && ring.log_transform_size() <= Radix16Transform::kMostLogDegree) {
      radix16_.emplace(launcher(), fp64_, settings.threads);
    }
  }

  void forward(const Polys& out, const Polys& x) override { transform(out, x, false); }
  void inverse(const Polys& out, const Polys& x) override { transform(out, x, true); }

  void convert(const Polys& out, const Polys& prepared, const Conversion& conversion) override {
    if (!dataflow_) return TensorFheBackend::convert(out, prepared, conversion);
    bconv(out, prepared, conversion, {});
  }

  void extend(const Polys& out, const Polys& x, const Conversion& conversion) override {
    if (!dataflow_) return Backend::extend(out, x, conversion);
    bconv(out, x, conversion, {scalars(conversion)});
  }

  void recover(const Polys& out, const Polys& x, const Recovery& recovery) override {
    if (!dataflow_) return Backend::recover(out, x, recovery);
    const auto& top =
        tops_.get(&recovery, [&] { return cuda::Buffer<u64>(device(), recovery.top.matrix[0]); });
    bconv(out, x, recovery.conversion, {scalars(recovery.conversion), top.data()});
  }

  void divide_coefficients(const Polys& out, const Polys& x, const Division& division) override {
    if (!dataflow_) return Backend::divide_coefficients(out, x, division);
    bconv(out, x, division.correction,
          {scalars(division.correction), /*top=*/nullptr, kept_factors(division)});
  }

  void key_matrix(const Polys& out, const Polys& digits, const Polys& key,
                  const KlssPlan& plan) override {
    if (!dataflow_) return Backend::key_matrix(out, digits, key, plan);
    const KeyMatrix operands(out, digits, key, plan, planner().recipe());
    if (!takes_tensor_cores(operands)) return Base::key_matrix(out, digits, key, plan);
    const Stage stage(*this, "inner_product");
    key_matrix_on_tensor_cores(launcher(), operands, out.basis());
  }

  std::string description() const override {
    const std::string ntt = !radix16_ ? "four-step NTT on INT8"
                            : fp64_   ? "radix-16 NTT on FP64"
                                      : "radix-16 NTT on INT8";
    return ntt + (!dataflow_ ? "" : fp64_ ? ", BConv on FP64" : ", BConv on CUDA cores");
  }

 private:
  /// Each stream takes a share of the batch.
  void transform(const Polys& out, const Polys& x, bool inverse) {
    const int shares = std::min(streams_, out.count());
    device()->on_streams(shares, [&](int share) {
      const int first = out.count() * share / shares;
      const int count = out.count() * (share + 1) / shares - first;
      const Polys to = out.range(first, count), from = x.range(first, count);
      if (radix16_) return radix16_->run(to, from, inverse);
      inverse ? TensorFheBackend::inverse(to, from) : TensorFheBackend::forward(to, from);
    });
  }

  void bconv(const Polys& out, const Polys& x, const Conversion& conversion, const Ends& ends) {
    if (fp64_) return bconv_.on_tensor_cores(out, x, conversion, ends);
    bconv_.on_cuda_cores(out, x, conversion, ends, matrix_of(conversion));
  }

  const cuda::Factor* scalars(const Conversion& c) {
    return scalars_.get(&c, [&] { return transforms().factors(c.from, c.prepare); }).data();
  }

  bool takes_tensor_cores(const KeyMatrix& operands) const {
    if (!fp64_ || ip_cores_ != "auto") return fp64_ && ip_cores_ == "tensor";
    return valid_fraction(operands) > kLeastValidFraction && shared_bytes(operands) <= room_;
  }

  bool dataflow_, fp64_;
  std::string ip_cores_;
  int streams_;
  std::size_t room_ = device()->attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  BConv bconv_;
  std::optional<Radix16Transform> radix16_;
  cuda::TableCache<cuda::Buffer<cuda::Factor>> scalars_;
  cuda::TableCache<cuda::Buffer<u64>> tops_;
};

}  // namespace
}  // namespace cipherbench::neo

CIPHERBENCH_EXPORT_BACKEND(cipherbench::neo::NeoBackend)
