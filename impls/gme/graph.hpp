// What the simulator runs: blocks of arithmetic on whole limbs, and the limbs between them.
#pragma once

#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "cipherbench/ring.hpp"

namespace cipherbench::gme {

/// A count or a cost for each operation on one position of a limb.
struct Operations {
  double add = 0, multiply = 0;  ///< Modular.
  double accumulate = 0;         ///< A product, added to a sum that `reduce` ends.
  double reduce = 0, butterfly = 0;
  double convert_term = 0, convert_result = 0;  ///< `accumulate` and `reduce` in a base conversion.

  double dot(const Operations& other) const {
    return add * other.add + multiply * other.multiply + accumulate * other.accumulate +
           reduce * other.reduce + butterfly * other.butterfly + convert_term * other.convert_term +
           convert_result * other.convert_result;
  }
};

/// Limbs are numbered from 0, and each is written once at most. One that no block writes is an
/// input, and one that no block reads is a result. Both are in DRAM.
class Graph {
 public:
  static constexpr int kNone = -1;

  /// Later blocks are those of the next kernel.
  void next_kernel() { kernel_is_new_ = true; }

  /// Throws std::invalid_argument if it writes a limb that has been read or written.
  void add(const Operations& work, std::span<const int> reads, std::span<const int> writes) {
    for (const int limb : reads) use(limb);
    for (const int limb : writes) {
      require(limb >= std::ssize(used_) || limb < 0 || !used_[limb],
              "a block may only write a new limb");
      use(limb);
      writers_[limb] = blocks();
    }
    if (std::exchange(kernel_is_new_, false)) kernels_.push_back(blocks());
    blocks_.push_back({work, touched_.size(), reads.size(), writes.size()});
    touched_.insert(touched_.end(), reads.begin(), reads.end());
    touched_.insert(touched_.end(), writes.begin(), writes.end());
  }

  int blocks() const { return static_cast<int>(blocks_.size()); }
  int limbs() const { return static_cast<int>(writers_.size()); }
  /// The first block of each.
  const std::vector<int>& kernels() const { return kernels_; }

  const Operations& work(int block) const { return blocks_[block].work; }
  /// Its reads, then its writes.
  std::span<const int> touches(int block) const {
    const Block& b = blocks_[block];
    return {touched_.data() + b.first, b.reads + b.writes};
  }
  std::span<const int> reads(int block) const { return touches(block).first(blocks_[block].reads); }
  std::span<const int> writes(int block) const {
    return touches(block).last(blocks_[block].writes);
  }
  /// The block, or kNone.
  int writer(int limb) const { return writers_[limb]; }

 private:
  struct Block {
    Operations work;
    std::size_t first, reads, writes;
  };

  void use(int limb) {
    require(limb >= 0, "limbs are numbered from 0");
    if (limb >= limbs()) {
      writers_.resize(limb + 1, kNone);
      used_.resize(limb + 1);
    }
    used_[limb] = true;
  }

  std::vector<Block> blocks_;
  std::vector<int> touched_, writers_, kernels_;
  std::vector<bool> used_;
  bool kernel_is_new_ = true;
};

/// When and where the blocks run. Each comes after those whose results it reads.
struct Schedule {
  /// In place of a router: a block, or a limb in LDS, that is spread over all compute units.
  static constexpr int kEverywhere = -1;

  std::vector<int> order;
  std::vector<int> routers;   ///< By place in that order.
  std::vector<int> launches;  ///< The place at which each starts.

  /// A GPU's own: kernel by kernel, with each block's work-groups on whichever units are free.
  static Schedule greedy(const Graph& graph) {
    Schedule s{std::vector<int>(graph.blocks()), std::vector<int>(graph.blocks(), kEverywhere),
               graph.kernels()};
    std::iota(s.order.begin(), s.order.end(), 0);
    return s;
  }
};

}  // namespace cipherbench::gme
