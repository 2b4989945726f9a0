// Runs the benchmarks as their suites structure them: ordinary launches, with a thread for each
// element or vertex. One source serves every accessor.
#pragma once

#include "lite_kernels/ordinary/algebra.cuh"
#include "lite_kernels/ordinary/centrality.cuh"
#include "lite_kernels/ordinary/counting.cuh"
#include "lite_kernels/ordinary/counting_access.cuh"
#include "lite_kernels/ordinary/histogram.cuh"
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
  return {shuffles.at(request.options.at("shuffle")), request.options.at("cipher") == "true",
          std::stoi(request.options.at("rounds"))};
}

template <class Access>
using Benchmark = void (*)(Run<Access>&);

template <class Access>
Benchmark<Access> benchmark_of(const Request& request) {
  static const std::map<std::string, Benchmark<Access>> all{
      {"spmv", spmv},         {"mm", mm},     {"tpacf", tpacf}, {"gridding", gridding},
      {"mri_q", mri_q},       {"lbm", lbm},   {"sad", sad},     {"stencil", stencil},
      {"histo", histo},       {"fw", fw},     {"bc", bc},       {"mis", mis},
      {"pagerank", pagerank}, {"sssp", sssp}, {"color", color}};
  return all.at(request.benchmark);
}

/// Runs a benchmark on an arena in clear, and counts the cipher's work that it would need.
template <class Access = CountingAccess>
Figures cipher_work(const Request& request, Block* arena) {
  std::vector<typename Access::Tally> tallies(Access::kTallies);
  const auto on_card = zeroed<typename Access::Tally>(tallies.size());
  const Access access(on_card.get());
  Rounds rounds;
  Run<Access> run(request, arena, access, nullptr, &rounds);
  benchmark_of<Access>(request)(run);
  copy(tallies.data(), on_card.get(), std::span(tallies).size_bytes(), cudaMemcpyDeviceToHost);
  Figures found;
  for (const auto& [blocks, units] : tallies) {
    found["aes_blocks"] += static_cast<double>(blocks);
    found["aes_tweaks"] += static_cast<double>(units);
  }
  return found;
}

/// Adds the option `kernels=ordinary` to the runner of a policy.
template <class Persistent, class Access>
class Runner : public Persistent {
 public:
  using Persistent::Persistent;

  void prepare(const Request& request, const lite::Domain& domain) override {
    benchmark_ = nullptr;
    if (request.options.at("kernels") != "ordinary") return Persistent::prepare(request, domain);
    const Benchmark<Access> benchmark = benchmark_of<Access>(request);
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

  Figures count() override {
    if (benchmark_ == nullptr) return Persistent::count();
    if constexpr (std::is_same_v<Access, lite::ClearAccess>) {
      return cipher_work(this->request_, this->context_.arena);
    }
    return {};
  }

  Figures statistics() const override {
    if (benchmark_ == nullptr) return Persistent::statistics();
    Figures found = figures_;
    found["locks"] = this->has_locks();
    return found;
  }

 private:
  Benchmark<Access> benchmark_ = nullptr;
  Access access_{};
  const lite::Domain* domain_ = nullptr;
  Rounds rounds_;
  Figures figures_;
};

}  // namespace lite_kernels::ordinary
