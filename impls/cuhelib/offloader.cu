// A reimplementation of the GPU side of cuHElib, from "BoostCom: Towards Efficient Universal Fully
// Homomorphic Encryption by Boosting the Word-wise Comparisons".
#include <nvtx3/nvToolsExt.h>

#include <cstring>

#include "bluestein_ntt.cuh"
#include "element_wise.cuh"

namespace cipherbench::cuhelib {
namespace {

/// Names a step in a profiler's trace.
class Step {
 public:
  explicit Step(const char* name) { nvtxRangePushA(name); }
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step() { nvtxRangePop(); }
};

class CudaOffloader final : public Offloader {
 public:
  CudaOffloader(const HostRing& host, const Settings& settings)
      : layout_transformation_(settings.flag("layout_transformation")),
        plan_reuse_(settings.flag("plan_reuse")),
        ring_(convolution_ring(host)),
        device_(std::make_shared<cuda::Device>(/*overlap_launches=*/false)),
        transforms_(device_, ring_, /*use_float=*/false, settings.threads),
        ntt_(host, ring_, device_, transforms_, settings.flag("branch_removal")),
        element_wise_(host, ntt_.degree(), device_),
        lanes_(ring_, transforms_) {
    if (settings.flag("offload_norms")) cuda::FftPlan::require_library();
    // Pinning memory and planning take milliseconds, which the paper spends before it computes.
    std::vector<LanePool::Loan> loans;
    for (int thread = 0; thread < settings.threads; ++thread) {
      Lane& lane = *loans.emplace_back(lanes_.borrow());
      lane.reserve(2 * std::max<std::size_t>(host.primes.size() * ntt_.degree(), host.order));
      if (settings.flag("offload_norms") && plan_reuse_) lane.plan(host.order);
    }
  }

  std::size_t degree() const override { return ntt_.degree(); }

  void forward(int prime, std::span<u64> row, std::span<const u64> coefficients) override {
    const Step step("BluesteinNTT");
    ntt_.forward(*lanes_.borrow(), prime, row, coefficients);
  }

  void inverse(int prime, std::span<u64> coefficients, std::span<const u64> row) override {
    const Step step("BluesteinNTT");
    ntt_.inverse(*lanes_.borrow(), prime, coefficients, row);
  }

  /// Plan reuse: each lane keeps its plan, instead of making one for every transform.
  void dft(std::span<Complex> out, std::span<const Complex> signal) override {
    require(!signal.empty() && out.size() == signal.size(), "a transform keeps its length");
    const Step step("BluesteinFFT");
    const LanePool::Loan lane = lanes_.borrow();
    const std::size_t words = signal.size_bytes() / sizeof(u64);
    lane->reserve(words);
    std::memcpy(lane->host(), signal.data(), signal.size_bytes());
    lane->upload(0, words);
    lane->plan(signal.size()).run(reinterpret_cast<Complex*>(lane->card()));
    lane->download(words);
    std::memcpy(static_cast<void*>(out.data()), lane->host(), out.size_bytes());
    if (!plan_reuse_) lane->forget_plans();
  }

  void combine(Operator op, const Matrices<u64>& a, const Matrices<const u64>& b,
               const ForEach& for_each) override {
    const Step step("Element-wise");
    if (layout_transformation_) {
      element_wise_.whole_matrix(*lanes_.borrow(), op, a, b, for_each);
    } else {
      element_wise_.row_by_row(*lanes_.borrow(), op, a, b);
    }
  }

  std::unique_ptr<ResidentKey> keep(const Matrices<const u64>& key) override {
    const std::scoped_lock lock(keeping_);
    return element_wise_.keep(key);
  }

  void key_product(const Matrices<u64>& sums, const Matrices<const u64>& digits,
                   const ResidentKey& key, const ForEach& for_each) override {
    const Step step("Key product");
    element_wise_.key_product(*lanes_.borrow(), sums, digits, key, for_each);
  }

  std::map<std::string, double> statistics() override {
    std::map<std::string, double> found = lanes_.statistics();
    found["peak_device_bytes"] += device_->statistics().at("peak_device_bytes");
    return found;
  }

  void begin_range(const char* name) override { nvtxRangePushA(name); }
  void end_range() override { nvtxRangePop(); }

 private:
  bool layout_transformation_;
  bool plan_reuse_;
  Ring ring_;
  std::shared_ptr<cuda::Device> device_;
  cuda::Transforms transforms_;
  BluesteinNtt ntt_;
  ElementWise element_wise_;
  LanePool lanes_;
  std::mutex keeping_;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] Offloader* cipherbench_make_offloader(
    const HostRing& host, const Settings& settings) {
  return new CudaOffloader(host, settings);
}

}  // namespace cipherbench::cuhelib
