// Runs the benchmarks as their suites structure them: ordinary launches, with a thread for each
// element or vertex. One source serves every accessor.
#pragma once

#include "lite_kernels/ordinary/algebra.cuh"
#include "lite_kernels/ordinary/centrality.cuh"
#include "lite_kernels/ordinary/counting.cuh"
#include "lite_kernels/ordinary/independent_sets.cuh"
#include "lite_kernels/ordinary/lattices.cuh"
#include "lite_kernels/ordinary/mri.cuh"
#include "lite_kernels/ordinary/paths.cuh"
#include "lite_kernels/runner.cuh"

namespace lite_kernels::ordinary {

inline lite::Rung rung_of(const Request& request) {
  using lite::Shuffle;
  static const std::map<std::string, Shuffle> shuffles{{"none", Shuffle::none},
                                                       {"naive", Shuffle::naive},
                                                       {"masked", Shuffle::masked},
                                                       {"delayed", Shuffle::delayed},
                                                       {"direct", Shuffle::direct}};
  return {shuffles.at(request.options.at("shuffle")), request.options.at("cipher") == "true"};
}

/// Adds the option `kernels=ordinary` to the runner of a policy.
template <class Persistent, class Access>
class Runner : public Persistent {
 public:
  using Persistent::Persistent;

  void prepare(const Request& request, const lite::Domain& domain) override {
    benchmark_ = nullptr;
    if (request.options.at("kernels") != "ordinary") return Persistent::prepare(request, domain);
    static const std::map<std::string, Benchmark> all{
        {"spmv", spmv},         {"mm", mm},     {"tpacf", tpacf}, {"gridding", gridding},
        {"mri_q", mri_q},       {"lbm", lbm},   {"sad", sad},     {"stencil", stencil},
        {"histo", histo},       {"fw", fw},     {"bc", bc},       {"mis", mis},
        {"pagerank", pagerank}, {"sssp", sssp}, {"color", color}};
    const Benchmark benchmark = all.at(request.benchmark);
    Run<Access> inspection(request, this->context_.arena, access_, nullptr, nullptr);
    benchmark(inspection);
    figures_ = inspection.largest();
    this->enter(request, domain, inspection.needs_locks());
    if constexpr (std::is_same_v<Access, lite::Access>) {
      access_ = Access(this->context_.domain, rung_of(request));
      domain_ = rung_of(request).encrypts() ? &domain : nullptr;
    }
    benchmark_ = benchmark;
    rounds_ = {};
  }

  void upload(std::uint64_t offset, std::span<const std::uint8_t> bytes) override {
    Persistent::upload(offset, bytes);
    rounds_ = {};
  }

  void launch() override {
    if (benchmark_ == nullptr) return Persistent::launch();
    Run<Access> run(this->request_, this->context_.arena, access_, domain_, &rounds_);
    benchmark_(run);
    rounds_.known = true;
    figures_["launches"] = run.launches();
  }

  Figures count() override { return benchmark_ == nullptr ? Persistent::count() : Figures{}; }

  Figures statistics() const override {
    if (benchmark_ == nullptr) return Persistent::statistics();
    Figures found = figures_;
    found["locks"] = this->has_locks();
    return found;
  }

 private:
  using Benchmark = void (*)(Run<Access>&);

  Benchmark benchmark_ = nullptr;
  Access access_{};
  const lite::Domain* domain_ = nullptr;
  Rounds rounds_;
  Figures figures_;
};

}  // namespace lite_kernels::ordinary
