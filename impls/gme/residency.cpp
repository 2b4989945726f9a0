#include "residency.hpp"

namespace cipherbench::gme {

Residency::Residency(const Graph& graph, const Schedule& schedule, const Machine& machine)
    : graph_(graph), schedule_(schedule), machine_(machine) {
  std::vector<int> next(graph.limbs(), kNever);
  for (int place = graph.blocks() - 1; place >= 0; --place) {
    const std::span<const int> limbs = graph.touches(schedule.order[place]);
    for (std::size_t i = limbs.size(); i-- > 0;) {
      next_uses_.push_back(std::exchange(next[limbs[i]], place));
    }
  }
  std::ranges::reverse(next_uses_);
}

void Residency::through_l2(int limb, bool write, Demand& demand) {
  ++demand.l2;
  Cached entry{limb, write};
  if (const auto found = std::ranges::find(l2_, limb, &Cached::limb); found != l2_.end()) {
    entry = *found;
    l2_.erase(found);
  } else if (!write) {
    ++demand.dram;
  }
  l2_.push_back(entry);
  if (std::ssize(l2_) <= machine_.l2.limbs) return;
  if (l2_.front().dirty) {
    ++demand.dram;
    ++demand.write_backs;
  }
  l2_.erase(l2_.begin());
}

bool Residency::admit(Held held, Demand& writes) {
  if (held.next_use == kNever || machine_.lds.limbs == 0) return false;
  if (std::ssize(lds_) == machine_.lds.limbs) {
    const auto victim = std::ranges::max_element(lds_, {}, &Held::next_use);
    if (victim->next_use <= held.next_use) return false;
    if (victim->dirty) through_l2(victim->limb, /*write=*/true, writes);
    lds_.erase(victim);
  }
  if (held.router != Schedule::kEverywhere) {
    const Torus& torus = machine_.torus;
    std::vector<int> room(torus.routers(), (machine_.lds.limbs - 1) / torus.routers() + 1);
    for (const Held& other : lds_) --room[other.router];
    int best = Graph::kNone;
    for (int router = 0; router < torus.routers(); ++router) {
      if (room[router] == 0) continue;
      if (best < 0 || torus.hops(held.router, router) < torus.hops(held.router, best))
        best = router;
    }
    held.router = best;
  }
  lds_.push_back(held);
  writes.lds.push_back(held.router);
  return true;
}

void Residency::advance(Demand& reads, Demand& writes) {
  reads = writes = {};
  const int block = schedule_.order[place_];
  const int router = schedule_.routers[place_++];
  for (const int limb : graph_.reads(block)) {
    const int next_use = next_uses_[touch_++];
    if (const auto held = std::ranges::find(lds_, limb, &Held::limb); held != lds_.end()) {
      reads.lds.push_back(held->router);
      held->next_use = next_use;
      if (next_use == kNever) lds_.erase(held);
    } else {
      through_l2(limb, /*write=*/false, reads);
      admit({limb, next_use, router, false}, writes);
    }
    if (next_use == kNever && graph_.writer(limb) != Graph::kNone) {
      std::erase_if(l2_, [&](const Cached& entry) { return entry.limb == limb; });
    }
  }
  for (const int limb : graph_.writes(block)) {
    const int next_use = next_uses_[touch_++];
    if (next_use == kNever) {
      ++writes.l2;
      ++writes.dram;
    } else if (!admit({limb, next_use, router, true}, writes)) {
      through_l2(limb, /*write=*/true, writes);
    }
  }
}

}  // namespace cipherbench::gme
