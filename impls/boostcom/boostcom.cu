// A reimplementation of "BoostCom: Towards Efficient Universal Fully Homomorphic Encryption by
// Boosting the Word-wise Comparisons", on our engine and not inside HElib. BluesteinNTT,
// BluesteinFFT and element-wise operations are always offloaded; the options say how.
#include "fft_plan.cuh"
#include "filter.cuh"
#include "offload_backend.cuh"

namespace cipherbench::boostcom {

using offload::Lane;

class BoostComBackend final : public offload::OffloadBackend {
 public:
  /// Digit-level threads: a comparison's digits are one batch, whose polynomials the lanes share.
  BoostComBackend(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : OffloadBackend(ring, recipe, settings,
                       settings.flag("digit_threads") ? settings.threads : 1),
        layout_transformation_(settings.flag("layout_transformation")),
        plan_reuse_(settings.flag("plan_reuse")),
        plans_(settings.threads) {
    if (settings.flag("measure_norms")) cuda::FftPlan::require_library();
    if (!ring.is_power_of_two()) filter_.emplace(first_lane(), settings.flag("branch_removal"));
  }

  void forward(const Polys& out, const Polys& x) override {
    if (!filter_) return OffloadBackend::forward(out, x);
    on_lanes(out.count(), [&](Lane& lane, int, int poly) {
      filter_->forward(lane, out.range(poly, 1), x.range(poly, 1));
    });
  }

  void combine(Operator op, const Polys& out, const Polys& a, const Polys& b) override {
    const int repeat = a.count() / b.count();
    const auto offload = layout_transformation_ ? whole_matrix : row_by_row;
    on_lanes(out.count(), [&](Lane& lane, int, int poly) {
      offload(lane, op, out.range(poly, 1), a.range(poly, 1), b.range(poly / repeat, 1));
    });
  }

  /// Rows are not timed, as that would slow them.
  std::map<std::string, double> statistics() override {
    std::map<std::string, double> found = OffloadBackend::statistics();
    if (!layout_transformation_) found.erase("gpu_busy_s");
    return found;
  }

 private:
  /// Layout transformation: one transfer for each operand, and one kernel.
  static void whole_matrix(Lane& lane, Operator op, const Polys& out, const Polys& a,
                           const Polys& b) {
    const Polys x = lane.send(a);
    const Polys y = lane.send(b);
    lane.finish([&] { lane.combine(op, x, x, y); }, x, out);
  }

  /// Without it, each row travels from where it lies, and has a kernel of its own.
  static void row_by_row(Lane& lane, Operator op, const Polys& out, const Polys& a,
                         const Polys& b) {
    const Polys x = lane.allocate(out.basis(), 1);
    const Polys y = lane.allocate(out.basis(), 1);
    const auto move = [&](u64* to, const u64* from, cudaMemcpyKind kind) {
      const std::size_t bytes = lane.ring().limb_size() * sizeof(u64);
      cuda::check(cudaMemcpyAsync(to, from, bytes, kind, lane.device()->stream()), "copying a row");
    };
    for (int limb = 0; limb < out.limbs(); ++limb) {
      const Polys left = x.on({out.basis()[limb]});
      const Polys right = y.on(left.basis());
      move(cuda::View(left).data, at(a, 0, limb), cudaMemcpyHostToDevice);
      move(cuda::View(right).data, at(b, 0, limb), cudaMemcpyHostToDevice);
      lane.combine(op, left, left, right);
      move(at(out, 0, limb), cuda::View(left).data, cudaMemcpyDeviceToHost);
    }
    lane.synchronize();
  }

  /// Plan reuse: each lane keeps its plan, instead of making one for every transform.
  void dft(std::span<std::vector<Complex>> signals) override {
    on_lanes(static_cast<int>(signals.size()), [&](Lane& lane, int number, int i) {
      std::vector<Complex>& signal = signals[i];
      std::unique_ptr<cuda::FftPlan>& plan = plans_[number];
      if (!plan) plan = std::make_unique<cuda::FftPlan>(signal.size(), lane.device()->stream());
      const cuda::Buffer<Complex> values(lane.device(), signal);
      const void* spectrum = lane.finish([&] { plan->run(values.data()); }, values.data(),
                                         std::span(signal).size_bytes());
      std::copy_n(static_cast<const Complex*>(spectrum), signal.size(), signal.begin());
      if (!plan_reuse_) plan.reset();
    });
  }

  bool layout_transformation_;
  bool plan_reuse_;
  std::optional<Filter> filter_;
  std::vector<std::unique_ptr<cuda::FftPlan>> plans_;  ///< By lane.
};

}  // namespace cipherbench::boostcom

CIPHERBENCH_EXPORT_BACKEND(cipherbench::boostcom::BoostComBackend)
