// A reimplementation of the design of Al Badawi, Veeravalli, Lin, Xiao, Matsumura and Aung,
// "Multi-GPU Design and Performance Evaluation of Homomorphic Encryption on GPU Clusters".
#include <sstream>

#include "dgt.cuh"
#include "exchange.cuh"
#include "spread.hpp"

namespace cipherbench::multi_gpu {
namespace {

using partitions::Shares;
using Parts = std::vector<std::shared_ptr<DgtBackend>>;

Exchange::Way way_of(const std::string& name) {
  using enum Exchange::Way;
  return name == "peer"       ? peer
         : name == "pinned"   ? pinned
         : name == "pageable" ? pageable
                              : unified;
}

std::vector<std::shared_ptr<cuda::Device>> devices_of(const Parts& parts) {
  std::vector<std::shared_ptr<cuda::Device>> devices;
  for (const auto& part : parts) devices.push_back(part->device());
  return devices;
}

/// Each partition has its own streams and memory pool, whether or not it has a GPU to itself.
class MultiGpu final : public partitions::SpreadBackend {
 public:
  MultiGpu(const Ring& ring, const Recipe& recipe, const Settings& settings, const Parts& parts)
      : SpreadBackend(ring, recipe, {parts.begin(), parts.end()}, settings.flag("spread")),
        exchange_(devices_of(parts), way_of(settings.text("exchange")), settings.flag("strided")),
        way_(settings.text("exchange")),
        seconds_(settings.flag("meter") ? parts.size() : 0) {
    for (int i = 0; i < std::ssize(parts); ++i) cards_[parts[i]->device()->ordinal()] = i;
  }

  /// Staging memory is small, and so are the shares of a batch that go through it.
  std::size_t scratch_bytes() const override {
    return way_ == "peer" ? cards_.size() * part(0).scratch_bytes() : 0;
  }

  void begin_stage(const char* name) override { part(0).begin_stage(name); }
  void end_stage() override { part(0).end_stage(); }

  /// Memory and launches are sums. Under `meter`, "seconds of I" is a partition's work so far.
  std::map<std::string, double> statistics() override {
    auto found = SpreadBackend::statistics();
    std::vector<std::map<std::string, double>> own(layout().partitions());
    for (int i = 0; i < layout().partitions(); ++i) {
      own[i] = part(i).statistics();
      for (const char* name : {"launches", "peak_device_bytes"}) found[name] += own[i][name];
      if (!seconds_.empty()) found["seconds of " + std::to_string(i)] = seconds_[i];
    }
    for (const auto& [card, i] : cards_) {
      found["device_bytes_in_use"] += own[i]["device_bytes_in_use"];
    }
    return found;
  }

  std::string description() const override {
    return SpreadBackend::description() + ", on " + std::to_string(cards_.size()) +
           (cards_.size() == 1 ? " GPU, by " : " GPUs, by ") + way_ + " copies";
  }

 private:
  void exchange(const Shares& out, const Shares& x,
                std::span<const partitions::Segment> segments) override {
    exchange_.run(out, x, segments, [this](int i, const auto& work) { compute(i, work); });
  }

  void compute(int partition, const std::function<void()>& work) override {
    if (seconds_.empty()) return work();
    part(partition).mark();
    work();
    part(partition).mark();
    seconds_[partition] += part(partition).intervals().back();
  }

  Exchange exchange_;
  std::string way_;
  std::vector<double> seconds_;
  std::map<int, int> cards_;  ///< A partition on each GPU.
};

Backend* make(const Ring& ring, const Recipe& recipe, const Settings& settings) {
  if (!ring.is_power_of_two() || ring.log_transform_size() <= cuda::kLogTile ||
      ring.widest_prime() > bfv32::kMaxBits) {
    throw Unavailable("this variant takes N = 2^11 or more, and primes of up to 30 bits");
  }
  int cards = 0;
  if (cudaGetDeviceCount(&cards) != cudaSuccess) throw Unavailable("no usable NVIDIA GPU");
  std::vector<int> ordinals;
  std::istringstream list(settings.text("devices"));
  for (std::string item; std::getline(list, item, ',');) ordinals.push_back(std::stoi(item));
  const partitions::Layout layout(static_cast<int>(ordinals.size()), ring.limb_size());
  if (std::ranges::max(ordinals) >= cards) {
    throw Unavailable("devices = " + settings.text("devices") + ": the last GPU in view is " +
                      std::to_string(cards - 1));
  }
  const auto part_on = [&](int ordinal) {
    const cuda::OnGpu current(ordinal);
    return std::make_unique<DgtBackend>(ring, recipe, settings);
  };
  if (layout.partitions() == 1) return part_on(ordinals[0]).release();
  Parts parts;
  for (const int ordinal : ordinals) parts.push_back(part_on(ordinal));
  return new MultiGpu(ring, recipe, settings, parts);
}

}  // namespace
}  // namespace cipherbench::multi_gpu

CIPHERBENCH_EXPORT_FACTORY(cipherbench::multi_gpu::make)
