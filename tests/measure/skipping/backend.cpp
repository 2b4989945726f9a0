// A backend that leaves out some of its work, in a chosen way. It builds for the CPU or for CUDA.
#include <functional>
#include <map>
#include <utility>

#ifdef __CUDACC__
#include "cipherbench/cuda/backend.cuh"
#else
#include "cpu_backend.hpp"
#endif

namespace {

using namespace cipherbench;

#ifdef __CUDACC__
struct Sound : cuda::CudaBackend {
  Sound(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : CudaBackend(ring, recipe, settings, Arithmetic::fastest, true) {}
};
#else
struct Sound : cpu::CpuBackend {
  Sound(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : CpuBackend(ring, recipe, {settings.threads, "auto", true, false}) {}
};
#endif

class Skipping final : public Sound {
 public:
  Skipping(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : Sound(ring, recipe, settings), fault_(settings.text("fault")) {}

  void multiply(const Polys& out, const Polys& a, const Polys& b, const Polys& key,
                const KeySwitchPlan& plan) override {
    ++calls_;
    if (fault_ == "stops" && calls_ > 20) return;
    if (fault_ == "odd" && calls_ > 8 && calls_ % 2 == 1) return;
    if (fault_ == "even" && calls_ > 8 && calls_ % 2 == 0) return;
    // The untimed calls, whose number varies, take the operands of the timed one before them.
    const bool is_timed = std::exchange(last_operand_, &a.storage()) != &a.storage();
    if (fault_ == "once" && calls_ >= 24 && is_timed && !std::exchange(has_skipped_, true)) return;
    if (fault_ == "late") {
      later_.emplace_back([=, this, &plan] { Sound::multiply(out, a, b, key, plan); });
      return;
    }
    if (fault_ == "last_item" && calls_ > 20) {
      const int kept = out.count() - 2;
      return Sound::multiply(out.range(0, kept), a.range(0, kept), b.range(0, kept), key, plan);
    }
    if (fault_ == "by_address") {
      if (const auto found = known_.find(&a.storage()); found != known_.end()) {
        return copy(out, found->second);
      }
    }
    Sound::multiply(out, a, b, key, plan);
    if (fault_ == "by_address") {
      copy(known_.emplace(&a.storage(), allocate(out.basis(), out.count())).first->second, out);
    }
  }

  void synchronize() override {
    catch_up();
    Sound::synchronize();
  }

  void download(std::span<u64> residues, const Polys& x) override {
    catch_up();
    Sound::download(residues, x);
  }

  /// It does not wait for what `multiply` has put off.
  void mark() override {
    auto waiting = std::exchange(later_, {});
    Sound::mark();
    later_ = std::move(waiting);
  }

  void repartition(const Polys& out, const Polys& x) override {
    if (fault_ == "none" || ++calls_ <= 20) Sound::repartition(out, x);
  }

  std::vector<double> norms(std::span<const double> coefficients) override {
    if (fault_ == "none" || ++calls_ <= 20) norms_ = Sound::norms(coefficients);
    return norms_;
  }

 private:
  void catch_up() {
    for (const auto& work : std::exchange(later_, {})) work();
  }

  std::string fault_;
  int calls_ = 0;
  const Storage* last_operand_ = nullptr;
  bool has_skipped_ = false;
  std::map<const Storage*, Polys> known_;
  std::vector<double> norms_;
  std::vector<std::function<void()>> later_;
};

}  // namespace

CIPHERBENCH_EXPORT_BACKEND(Skipping)
