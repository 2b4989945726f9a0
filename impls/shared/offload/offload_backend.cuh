// The execution model of a CPU library with a GPU attached, in which BoostCom evaluates both itself
// and HE-Booster. Ciphertexts stay on the host, which also does base conversion (the CRT) and the
// small loops. Each offloaded step uploads its operands and downloads its result.
#pragma once

#include "cpu_backend.hpp"
#include "lane.cuh"

namespace cipherbench::offload {

/// Offloads the transforms, a polynomial at a time.
class OffloadBackend : public cpu::CpuBackend {
 public:
  /// As many host threads as `lanes` drive the GPU. The host's own steps use all threads.
  OffloadBackend(const Ring& ring, const Recipe& recipe, const Settings& settings, int lanes);

  void forward(const Polys& out, const Polys& x) override;
  void inverse(const Polys& out, const Polys& x) override;

  void begin_stage(const char* name) override { first_lane().begin_stage(name); }
  void end_stage() override { first_lane().end_stage(); }
  /// Adds "launches", "device_bytes_in_use", and "gpu_busy_s": how long any kernel has run.
  std::map<std::string, double> statistics() override;
  std::string description() const override;
  /// None: neither the host's nor the GPU's bounds a variant that crosses between them.
  std::map<std::string, double> ceilings() override { return {}; }

 protected:
  Lane& first_lane() { return *lanes_[0]; }
  /// Calls task(lane, its number, i) for i from 0 to count - 1, each thread on its own lane.
  void on_lanes(int count, const std::function<void(Lane&, int, int)>& task);

 private:
  void transform(void (Backend::*direction)(const Polys&, const Polys&), const Polys& out,
                 const Polys& x);

  std::vector<std::unique_ptr<Lane>> lanes_;
  double busy_s_ = 0;
};

}  // namespace cipherbench::offload
