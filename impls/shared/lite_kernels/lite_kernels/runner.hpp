// What a variant's library of LITE's benchmarks offers to the harness. Nothing here needs CUDA.
#pragma once

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "lite/domain.hpp"

namespace lite_kernels {

/// Where an array lies in the arena, its number of elements, whether it is encrypted, and whether
/// each element has a block to itself.
using Placement = std::tuple<std::uint64_t, int, bool, bool>;
using Figures = std::map<std::string, double>;

/// The card cannot run this, for the reason given.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Request {
  std::string benchmark;
  std::map<std::string, Placement> arrays;
  std::map<std::string, std::int64_t> sizes;
  std::map<std::string, std::string> options;
};

/// One arena of device memory, and one benchmark in it. The other calls throw Unavailable,
/// std::bad_alloc, or std::runtime_error for a failure of CUDA.
class Runner {
 public:
  virtual ~Runner() = default;

  /// The arena's address, a multiple of 64 KiB.
  virtual std::uint64_t address() const = 0;
  virtual void upload(std::uint64_t offset, std::span<const std::uint8_t> bytes) = 0;
  virtual void download(std::uint64_t offset, std::span<std::uint8_t> bytes) = 0;
  /// Queues a write of one value to every byte of a part of the arena.
  virtual void fill(std::uint64_t offset, std::uint64_t bytes, std::uint8_t value) = 0;

  /// The domain must outlive the launches.
  virtual void prepare(const Request& request, const lite::Domain& domain) = 0;
  /// Queues one whole run.
  virtual void launch() = 0;
  /// The same, within a range that a profiler knows by this name.
  virtual void launch_in_range(const std::string& name) = 0;
  /// Runs once more, from empty caches, and returns what the kernel counted.
  virtual Figures count() = 0;
  /// The launch's shape, the kernel's registers and local memory, and whether atomics take locks.
  virtual Figures statistics() const = 0;

  /// Queues a move of part of the arena to or from the prepared domain. `other` has no page table.
  virtual void reencrypt(std::uint64_t offset, std::uint64_t bytes, const lite::Domain& other,
                         bool inward) = 0;

  virtual void mark() = 0;
  /// Waits for the marks, forgets them, and returns the seconds from each to the next.
  virtual std::vector<double> intervals() = 0;
};

/// A library exports one as `cipherbench_make_runner`.
using RunnerFactory = Runner* (*)(std::uint64_t arena_bytes);

}  // namespace lite_kernels
