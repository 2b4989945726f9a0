// Partitions of any backend, which exchange their values through pageable host memory.
//
// The option `partitions` is their number and `library` is theirs, and they get all other options.
// Without a library they are tracers, and the copies are only counted.
#include <algorithm>

#include "cipherbench/plugin.hpp"
#include "cipherbench/trace.hpp"
#include "partitioned.hpp"

namespace cipherbench::partitions {
namespace {

class Counted final : public PartitionedBackend {
 public:
  using PartitionedBackend::PartitionedBackend;

 private:
  void exchange(const Shares& /*out*/, const Shares& /*x*/,
                std::span<const Segment> /*segments*/) override {}
};

class Staged final : public PartitionedBackend {
 public:
  using PartitionedBackend::PartitionedBackend;

 private:
  using Buffers = std::vector<std::vector<u64>>;

  Buffers zeros_for(const Shares& shares) const {
    Buffers buffers;
    for (const auto& x : shares) {
      buffers.emplace_back(x ? ring().limb_size() * x->count() * x->limbs() : 0);
    }
    return buffers;
  }

  void exchange(const Shares& out, const Shares& x, std::span<const Segment> segments) override {
    const auto at = [&](Buffers& buffers, const Shares& shares, const Place& place) {
      const Polys& share = share_of(shares, place.partition);
      const int row = place.poly * share.limbs() + position_in(share.basis(), place.prime);
      return &buffers[place.partition][row * ring().limb_size() + place.position];
    };
    Buffers sources = zeros_for(x);
    Buffers results = zeros_for(out);
    for (int i = 0; i < std::ssize(x); ++i) {
      if (const auto& share = x[i]) part(i).download(sources[i], *share);
    }
    for (const Segment& segment : segments) {
      std::copy_n(at(sources, x, segment.from), segment.size, at(results, out, segment.to));
    }
    for (int i = 0; i < std::ssize(out); ++i) {
      if (const auto& share = out[i]) part(i).upload(*share, results[i]);
    }
  }
};

Backend* make(const Ring& ring, const Recipe& recipe, const Settings& settings) {
  const std::string& library = settings.text("library");
  const Layout layout(std::stoi(settings.text("partitions")), ring.limb_size());
  std::vector<std::shared_ptr<Backend>> parts(layout.partitions());
  for (auto& part : parts) {
    part = library.empty() ? std::make_shared<TracingBackend>(ring, recipe)
                           : load_backend(library, ring, recipe, settings);
  }
  if (library.empty()) return new Counted(ring, recipe, std::move(parts));
  return new Staged(ring, recipe, std::move(parts));
}

}  // namespace
}  // namespace cipherbench::partitions

CIPHERBENCH_EXPORT_FACTORY(cipherbench::partitions::make)
