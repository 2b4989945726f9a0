#include "labs.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <random>
#include <tuple>

namespace cipherbench::gme {
namespace {

constexpr int kAnnealingSteps = 8000;

class Scheduler {
 public:
  Scheduler(const Graph& graph, const Machine& machine, const Partitioner& partition)
      : graph_(graph),
        machine_(machine),
        partition_(partition),
        routers_(partition ? machine.torus.routers() : 1),
        touched_at_(graph.limbs(), std::numeric_limits<i64>::min()) {}

  void add_window(int first, int end) {
    schedule.launches.push_back(first);
    order(first, end, routers_ > 1 ? mapped(first, end) : std::vector<int>(end - first));
  }

  Schedule schedule;

 private:
  /// A guess at its time on one router's share of the compute units and of DRAM.
  double cycles(int block) const {
    const auto limbs = static_cast<double>(graph_.touches(block).size());
    return routers_ *
           std::max(graph_.work(block).dot(machine_.cycles), limbs * machine_.dram.cycles);
  }

  /// A limb joins its writer to each reader. One from outside joins each reader to the one before.
  Mesh mesh(int first, int end) const {
    std::vector<std::map<int, int>> edges(end - first);
    std::map<int, int> last_reader;
    for (int block = first; block < end; ++block) {
      for (const int limb : graph_.reads(block)) {
        int other = graph_.writer(limb);
        if (other < first)
          other = std::exchange(last_reader.try_emplace(limb, block).first->second, block);
        if (other == block) continue;
        ++edges[block - first][other - first];
        ++edges[other - first][block - first];
      }
    }
    Mesh mesh{{0}, {}, {}, {}};
    for (int block = first; block < end; ++block) {
      for (const auto& [neighbour, limbs] : edges[block - first]) {
        mesh.neighbours.push_back(neighbour);
        mesh.edge_weights.push_back(limbs);
      }
      mesh.starts.push_back(static_cast<int>(mesh.neighbours.size()));
      mesh.weights.push_back(1 + static_cast<int>(cycles(block) / routers_));
    }
    return mesh;
  }

  /// The router of each block. A circuit repeats itself, so most windows have been seen before.
  const std::vector<int>& mapped(int first, int end) {
    const auto [found, is_new] = mappings_.try_emplace(mesh(first, end));
    auto& [mesh, homes] = *found;
    if (!is_new) return homes;
    homes = partition_(mesh, routers_);
    require(std::ssize(homes) == end - first && std::ranges::min(homes) >= 0 &&
                std::ranges::max(homes) < routers_,
            "a partitioner gives a part for each vertex");
    std::vector traffic(routers_, std::vector<int>(routers_));
    for (int v = 0; v < end - first; ++v) {
      for (int edge = mesh.starts[v]; edge < mesh.starts[v + 1]; ++edge) {
        traffic[homes[v]][homes[mesh.neighbours[edge]]] += mesh.edge_weights[edge];
      }
    }
    const std::vector<int> routers = anneal(traffic, machine_.torus);
    for (int& home : homes) home = routers[home];
    return homes;
  }

  /// The share of its reads that were touched so lately that they may still be on the chip.
  double at_hand(int block) const {
    const auto is_recent = [&](int limb) {
      return touched_at_[limb] >= touches_ - machine_.lds.limbs - machine_.l2.limbs;
    };
    const std::span<const int> reads = graph_.reads(block);
    return static_cast<double>(std::ranges::count_if(reads, is_recent)) /
           static_cast<double>(std::max<std::size_t>(reads.size(), 1));
  }

  /// List scheduling, by the routers' guessed clocks.
  void order(int first, int end, const std::vector<int>& homes) {
    std::vector<std::vector<int>> followers(end - first);
    std::vector<int> awaited(end - first);
    std::vector<int> ready;
    for (int v = 0; v < end - first; ++v) {
      for (const int limb : graph_.reads(first + v)) {
        if (graph_.writer(limb) < first) continue;
        followers[graph_.writer(limb) - first].push_back(v);
        ++awaited[v];
      }
      if (awaited[v] == 0) ready.push_back(v);
    }
    std::vector<double> clocks(routers_);
    std::vector<double> ready_at(end - first);
    while (!ready.empty()) {
      const auto clock = std::ranges::min_element(clocks);
      const int router = static_cast<int>(clock - clocks.begin());
      const auto next = std::ranges::min_element(ready, {}, [&](int v) {
        return std::tuple(std::max(ready_at[v], *clock), homes[v] != router, -at_hand(first + v),
                          v);
      });
      const int v = *next;
      ready.erase(next);
      *clock = std::max(*clock, ready_at[v]) + cycles(first + v);
      schedule.order.push_back(first + v);
      schedule.routers.push_back(partition_ ? router : Schedule::kEverywhere);
      for (const int limb : graph_.touches(first + v)) touched_at_[limb] = touches_++;
      for (const int follower : followers[v]) {
        ready_at[follower] = std::max(ready_at[follower], *clock);
        if (--awaited[follower] == 0) ready.push_back(follower);
      }
    }
  }

  const Graph& graph_;
  const Machine& machine_;
  const Partitioner& partition_;
  int routers_;
  std::map<Mesh, std::vector<int>> mappings_;
  std::vector<i64> touched_at_;
  i64 touches_ = 0;
};

}  // namespace

std::vector<int> anneal(const std::vector<std::vector<int>>& traffic, const Torus& torus) {
  const int parts = torus.routers();
  const auto has_all = [&](const auto& row) { return std::ssize(row) == parts; };
  require(has_all(traffic) && std::ranges::all_of(traffic, has_all), "give a part for each router");
  std::vector hops(parts, std::vector<int>(parts));
  double heat = 0;
  for (int pair = 0; pair < parts * parts; ++pair) {
    hops[pair / parts][pair % parts] = torus.hops(pair / parts, pair % parts);
    if (pair / parts != pair % parts)
      heat = std::max(heat, 1.0 * traffic[pair / parts][pair % parts]);
  }
  std::vector<int> routers(parts);
  std::iota(routers.begin(), routers.end(), 0);
  std::vector<int> best = routers;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a schedule must repeat.
  std::mt19937 random;
  const double cooling = std::pow(0.02, 1.0 / kAnnealingSteps);
  for (i64 step = 0, cost = 0, least = 0; step < kAnnealingSteps; ++step, heat *= cooling) {
    const auto a = random() % parts;
    const auto b = random() % parts;
    i64 rise = 0;
    for (std::size_t c = 0; c < routers.size(); ++c) {
      if (c == a || c == b) continue;
      rise += i64{traffic[a][c] - traffic[b][c]} *
              (hops[routers[b]][routers[c]] - hops[routers[a]][routers[c]]);
    }
    const double chance = 0x1p-32 * static_cast<double>(random());
    if (rise > 0 && chance >= std::exp(static_cast<double>(-rise) / heat)) continue;
    std::swap(routers[a], routers[b]);
    cost += rise;
    if (cost >= least) continue;
    least = cost;
    best = routers;
  }
  return best;
}

Schedule labs(const Graph& graph, const Machine& machine, int window,
              const Partitioner& partition) {
  require(window > 0, "a window has at least one block");
  Scheduler scheduler(graph, machine, partition);
  int first = 0;
  for (const int start : graph.kernels()) {
    if (start - first >= window) scheduler.add_window(std::exchange(first, start), start);
  }
  if (first < graph.blocks()) scheduler.add_window(first, graph.blocks());
  return std::move(scheduler.schedule);
}

}  // namespace cipherbench::gme
