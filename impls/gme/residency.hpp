// Where each limb is when a block needs it.
#pragma once

#include <limits>

#include "machine.hpp"

namespace cipherbench::gme {

/// What a block's reads, or its writes, move.
struct Demand {
  int dram = 0;
  int l2 = 0;            ///< Those from and to DRAM too.
  int write_backs = 0;   ///< Of `dram`: evicted limbs, which the block did not ask for.
  std::vector<int> lds;  ///< The router of each.
};

/// Follows a schedule, block by block.
///
/// L2 evicts what was used least recently, and writes it back if it is new. LDS is managed by a
/// compiler that knows the schedule: it keeps the limbs that are next needed soonest, and spills
/// to L2. A limb between two blocks leaves both after its last read, as its memory is reused.
class Residency {
 public:
  Residency(const Graph& graph, const Schedule& schedule, const Machine& machine);

  /// The demands of the next block's reads and of its writes.
  void advance(Demand& reads, Demand& writes);

 private:
  static constexpr int kNever = std::numeric_limits<int>::max();

  struct Cached {
    int limb;
    bool dirty;
  };
  struct Held {
    int limb, next_use, router;
    bool dirty;
  };

  void through_l2(int limb, bool write, Demand& demand);
  /// Whether it is worth a place in LDS. If so it takes one, as near to `router` as there is room.
  bool admit(Held held, Demand& writes);

  const Graph& graph_;
  const Schedule& schedule_;
  const Machine& machine_;
  std::vector<int> next_uses_;  ///< After each touch of a limb, in the schedule's order.
  std::size_t touch_ = 0, place_ = 0;
  std::vector<Cached> l2_;  ///< The most recently used last.
  std::vector<Held> lds_;
};

}  // namespace cipherbench::gme
