// Partitions of any backend, which exchange their values through pageable host memory.
//
// The option `partitions` is their number and `library` is theirs, and they get all options.
// `spread` is SpreadBackend's. Without a library they are tracers, and the copies are only counted.
#include <algorithm>

#include "cipherbench/plugin.hpp"
#include "cipherbench/trace.hpp"
#include "spread.hpp"

namespace cipherbench::partitions {
namespace {

class Counted final : public SpreadBackend {
 public:
  using SpreadBackend::SpreadBackend;

 private:
  void exchange(const Shares& /*out*/, const Shares& /*x*/,
                std::span<const Segment> /*segments*/) override {}
};

class Staged final : public SpreadBackend {
 public:
  using SpreadBackend::SpreadBackend;

 private:
  /// One array for each partition and prime.
  using Arrays = std::map<std::pair<int, int>, std::vector<u64>>;

  /// Calls body(part, array, limbs) for each that these shares have, at its full size.
  template <class Body>
  void each_array(Arrays& arrays, const Shares& shares, const Body& body) {
    for (int i = 0; i < std::ssize(shares); ++i) {
      if (!shares[i]) continue;
      const Polys& share = share_of(shares, i);
      for (const int prime : share.basis()) {
        std::vector<u64>& values = arrays[{i, prime}];
        values.resize(ring().limb_size() * share.count());
        body(part(i), values, share.on({prime}));
      }
    }
  }

  void exchange(const Shares& out, const Shares& x, std::span<const Segment> segments) override {
    Arrays sources;
    Arrays results;
    each_array(sources, x, [](Backend& part, auto& to, const Polys& y) { part.download(to, y); });
    each_array(results, out, [](const auto&... /*only sizes them*/) {});
    for (const auto& [prime, from, to, size, strips] : segments) {
      const u64* source = &sources[{from.partition, prime}][from.position];
      u64* result = &results[{to.partition, prime}][to.position];
      for (std::size_t i = 0; i < strips; ++i) {
        std::copy_n(source + i * from.pitch, size, result + i * to.pitch);
      }
    }
    each_array(results, out,
               [](Backend& part, auto& from, const Polys& y) { part.upload(y, from); });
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
  const bool spread = settings.flag("spread");
  if (library.empty()) return new Counted(ring, recipe, std::move(parts), spread);
  return new Staged(ring, recipe, std::move(parts), spread);
}

}  // namespace
}  // namespace cipherbench::partitions

CIPHERBENCH_EXPORT_FACTORY(cipherbench::partitions::make)
