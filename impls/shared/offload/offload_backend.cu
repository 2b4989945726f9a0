#include <algorithm>
#include <exception>

#include "offload_backend.cuh"

namespace cipherbench::offload {

OffloadBackend::OffloadBackend(const Ring& ring, const Recipe& recipe, const Settings& settings,
                               int lanes)
    : CpuBackend(ring, recipe,
                 {settings.threads, "auto", /*fuse=*/false, settings.flag("measure_norms")}) {
  lanes_.push_back(std::make_unique<Lane>(ring, recipe, settings));
  while (std::ssize(lanes_) < lanes) lanes_.push_back(std::make_unique<Lane>(lanes_[0].get()));
}

void OffloadBackend::on_lanes(int count, const std::function<void(Lane&, int, int)>& task) {
  const int used = std::min<int>(count, lanes_.size());
  std::vector<std::exception_ptr> failures(used);
  const auto drive = [&](int number) {
    try {
      for (int i = number; i < count; i += used) task(*lanes_[number], number, i);
    } catch (...) {
      failures[number] = std::current_exception();
    }
  };
  used == 1 ? drive(0) : parallel(used, drive);

  std::vector<Lane::Span> spans;
  for (int number = 0; number < used; ++number) {
    if (failures[number]) std::rethrow_exception(failures[number]);
    for (const Lane::Span& span : lanes_[number]->take_spans()) spans.push_back(span);
  }
  std::sort(spans.begin(), spans.end());
  double busy_until = 0;
  for (const auto& [start, end] : spans) {
    busy_s_ += std::max(0.0, end - std::max(start, busy_until));
    busy_until = std::max(busy_until, end);
  }
}

void OffloadBackend::transform(void (Backend::*direction)(const Polys&, const Polys&),
                               const Polys& out, const Polys& x) {
  on_lanes(out.count(), [&](Lane& lane, int, int poly) {
    const Polys sent = lane.send(x.range(poly, 1));
    lane.finish([&] { (lane.*direction)(sent, sent); }, sent, out.range(poly, 1));
  });
}

void OffloadBackend::forward(const Polys& out, const Polys& x) {
  transform(&Backend::forward, out, x);
}

void OffloadBackend::inverse(const Polys& out, const Polys& x) {
  transform(&Backend::inverse, out, x);
}

std::map<std::string, double> OffloadBackend::statistics() {
  std::map<std::string, double> found = CpuBackend::statistics();
  found["gpu_busy_s"] = busy_s_;
  found["device_bytes_in_use"] = lanes_[0]->statistics().at("device_bytes_in_use");
  for (const auto& lane : lanes_) found["launches"] += lane->device()->launches();
  return found;
}

std::string OffloadBackend::description() const {
  return "offloading on " + std::to_string(lanes_.size()) +
         (lanes_.size() == 1 ? " stream; " : " streams; ") + CpuBackend::description() +
         " on the host";
}

}  // namespace cipherbench::offload
