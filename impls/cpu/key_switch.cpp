// Fused composites. They are bound by memory, so a task takes a quarter of a limb through several
// steps while it is in its core's cache, and only *staged* limbs pass between the steps: those that
// are between the head and the tail of a transform.
#include <omp.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "cpu_backend.hpp"

namespace cipherbench::cpu {
namespace {

u64* limb_of(const Polys& x, int poly, int prime) {
  return HostStorage::limb(x, poly, position_in(x.basis(), prime));
}

}  // namespace

/// The ciphertexts that enter a key switch: stored ones, or products worked out on demand.
class CpuBackend::Operand {
 public:
  Operand(const Polys& x, int parts) : a_(x), parts_(parts) {}
  Operand(const Polys& a, const Polys& b) : a_(a), b_(&b), parts_(3) {}

  int parts() const { return parts_; }
  int batch() const { return a_.count() / (b_ == nullptr ? parts_ : 2); }

  /// n values of one part from `start`. They are put in `scratch` if they have to be computed.
  const u64* read(const LimbKernels& k, int item, int part, int limb, std::size_t start,
                  std::size_t n, u64* scratch) const {
    if (b_ == nullptr) return at(a_, item * parts_ + part, limb) + start;
    std::array<const u64*, 2> left{};
    std::array<const u64*, 2> right{};
    std::size_t terms = 0;
    for (int i = std::max(0, part - 1); i <= std::min(1, part); ++i, ++terms) {
      left[terms] = at(a_, 2 * item + i, limb) + start;
      right[terms] = at(*b_, 2 * item + part - i, limb) + start;
    }
    k.dot(scratch, {left.data(), terms}, {right.data(), terms}, n);
    return scratch;
  }

 private:
  const Polys& a_;
  const Polys* b_ = nullptr;
  int parts_;
};

template <class Task>
void CpuBackend::each_piece(const Basis& basis, int count, const Task& task) const {
  parallel(static_cast<int>(basis.size()) * pieces_ * count, [&](int i) {
    const std::size_t piece = i / count % pieces_;
    const int prime = basis[i / count / pieces_];
    task(*kernels_[prime], Piece{i % count, prime, piece * piece_size_, pieces_ + piece});
  });
}

// The inverse heads, the conversion and the forward heads, a tile at a time.
void CpuBackend::convert_staged(const Polys& out, const Polys& staged,
                                const Conversion& conversion) {
  constexpr std::size_t kTile = LimbKernels::kTile;
  const std::size_t span = kTile / pieces_;
  const std::size_t sources = conversion.from.size();
  const int tiles = static_cast<int>(limb_size_ / kTile);
  const int bits = widest(conversion.from);
  const HostStorage scratch(pool_, threads_ * (sources + 1), kTile);
  double* fractions = queue_fractions(out.count());
  parallel(out.count() * tiles, [&](int task) {
    const int poly = task / tiles;
    const std::size_t start = task % tiles * span;
    const std::size_t first_row = omp_get_thread_num() * (sources + 1);
    std::array<const u64*, kMaxPrimes> prepared{};
    for (std::size_t i = 0; i < sources; ++i) {
      const LimbKernels& k = *kernels_[conversion.from[i]];
      const u64* from = limb_of(staged, poly, conversion.from[i]) + start;
      u64* tile = scratch.row(first_row + i);
      for (int p = 0; p < pieces_; ++p) std::copy_n(from + p * piece_size_, span, tile + p * span);
      if (pieces_ > 1) k.inverse_head(tile);
      k.affine(tile, tile, k.over_degree(conversion.prepare.factors[i]),
               conversion.prepare.shifts[i], nullptr, kTile);
      prepared[i] = tile;
    }
    for (int p = 0; fractions != nullptr && p < pieces_; ++p) {
      write_fractions(&fractions[poly * limb_size_ + start + p * piece_size_],
                      {prepared.data(), sources}, conversion, p * span, span);
    }
    u64* tile = scratch.row(first_row + sources);
    for (int j = 0; j < out.limbs(); ++j) {
      const LimbKernels& k = kernels(out, j);
      k.weighted_sum(tile, {prepared.data(), sources}, conversion.matrix[j].data(),
                     conversion.offsets[j], bits, kTile);
      if (pieces_ > 1) k.forward_head(tile);
      for (int p = 0; p < pieces_; ++p) {
        k.spill(at(out, poly, j) + start + p * piece_size_, tile + p * span, span);
      }
    }
    std::atomic_thread_fence(std::memory_order_seq_cst);  // Spills are weakly ordered.
  });
}

void CpuBackend::divide(const Polys& out, const Polys& x, const Division& division) {
  if (!fuse_) return Backend::divide(out, x, division);
  const Polys dropped = allocate(division.correction.from, x.count());
  each_piece(dropped.basis(), x.count(), [&](const LimbKernels& k, const Piece& p) {
    k.inverse(limb_of(dropped, p.poly, p.prime) + p.start, limb_of(x, p.poly, p.prime) + p.start,
              piece_size_, p.node);
  });
  convert_staged(out, dropped, division.correction);
  each_piece(out.basis(), x.count(), [&](const LimbKernels& k, const Piece& p) {
    u64* y = limb_of(out, p.poly, p.prime) + p.start;
    k.forward(y, y, piece_size_, p.node);
    if (const int kept = position_in(division.kept, p.prime); kept >= 0) {
      k.affine(y, limb_of(x, p.poly, p.prime) + p.start, division.factors[kept], 0, y, piece_size_);
    }
  });
}

void CpuBackend::switch_key(const Polys& out, const Polys& x, const Polys& key,
                            const KeySwitchPlan& plan) {
  if (!fuse_) return Backend::switch_key(out, x, key, plan);
  switch_operand(out, Operand(x, 2 * x.count() / out.count()), key, plan);
}

void CpuBackend::multiply(const Polys& out, const Polys& a, const Polys& b, const Polys& key,
                          const KeySwitchPlan& plan) {
  if (!fuse_) return Backend::multiply(out, a, b, key, plan);
  switch_operand(out, Operand(a, b), key, plan);
}

// For each piece, transforms the raised digits, sums them against the key, adds P times the
// operand's other parts, and calls finish(kernels, piece, sum) on both parts of the result.
template <class Finish>
void CpuBackend::sum_pieces(const Basis& basis, const Operand& operand,
                            const std::vector<Polys>& raised, const Polys& key,
                            const KeySwitchPlan& plan, const Finish& finish) const {
  const std::size_t digits = raised.size();
  const int last = operand.parts() - 1;
  const HostStorage scratch(pool_, threads_ * (digits + 2), piece_size_);
  each_piece(basis, operand.batch(), [&](const LimbKernels& k, const Piece& p) {
    const auto row = [&](std::size_t i) {
      return scratch.row(omp_get_thread_num() * (digits + 2) + i);
    };
    const int limb = position_in(plan.basis, p.prime);
    const int key_limb = position_in(key.basis(), p.prime);
    std::size_t own = digits;
    for (std::size_t d = 0; d < digits; ++d) {
      if (const int position = position_in(raised[d].basis(), p.prime); position >= 0) {
        k.forward(row(d), at(raised[d], p.poly, position) + p.start, piece_size_, p.node);
      } else {
        own = d;
      }
    }

    alignas(64) std::array<u64, kChunk> computed;
    std::array<const u64*, kMaxPrimes> left{};
    std::array<const u64*, kMaxPrimes> right{};
    for (std::size_t i = 0; i < piece_size_; i += kChunk) {
      const auto read = [&](int part) {
        return operand.read(k, p.poly, part, limb, p.start + i, kChunk, computed.data());
      };
      for (std::size_t d = 0; d < digits; ++d) left[d] = d == own ? read(last) : row(d) + i;
      for (int part = 0; part < 2; ++part) {
        for (std::size_t d = 0; d < digits; ++d) {
          right[d] = at(key, 2 * plan.digits[d].key_index + part, key_limb) + p.start + i;
        }
        k.dot(row(digits + part) + i, {left.data(), digits}, {right.data(), digits}, kChunk);
      }
      for (int part = 0; limb >= 0 && part < last; ++part) {
        u64* sum = row(digits + part) + i;
        k.affine(sum, read(part), plan.lift.factors[limb], 0, sum, kChunk);
      }
    }
    for (int part = 0; part < 2; ++part) {
      finish(k, Piece{2 * p.poly + part, p.prime, p.start, p.node}, row(digits + part));
    }
  });
}

std::vector<Polys> CpuBackend::raise_digits(const Operand& operand, const KeySwitchPlan& plan) {
  const Polys staged = allocate(plan.basis, operand.batch());
  each_piece(plan.basis, operand.batch(), [&](const LimbKernels& k, const Piece& p) {
    const int limb = position_in(plan.basis, p.prime);
    u64* y = at(staged, p.poly, limb) + p.start;
    k.inverse(y, operand.read(k, p.poly, operand.parts() - 1, limb, p.start, piece_size_, y),
              piece_size_, p.node);
  });
  std::vector<Polys> raised;
  for (const KeySwitchPlan::Digit& digit : plan.digits) {
    raised.push_back(allocate(digit.raise.to, operand.batch()));
    convert_staged(raised.back(), staged, digit.raise);
  }
  return raised;
}

void CpuBackend::key_product(const Polys& out, const Polys& x, const Polys& key,
                             const KeySwitchPlan& plan) {
  if (!fuse_) return Backend::key_product(out, x, key, plan);
  const Operand operand(x, 1);
  sum_pieces(plan.extended, operand, raise_digits(operand, plan), key, plan,
             [&](const LimbKernels& /*kernels*/, const Piece& p, const u64* sum) {
               std::copy_n(sum, piece_size_, limb_of(out, p.poly, p.prime) + p.start);
             });
}

// The limbs that the division drops go first, so that the others can be finished as they are
// summed.
void CpuBackend::switch_operand(const Polys& out, const Operand& operand, const Polys& key,
                                const KeySwitchPlan& plan) {
  const std::vector<Polys> raised = raise_digits(operand, plan);
  const Division& lower = plan.lower;
  const Polys dropped = allocate(lower.correction.from, out.count());
  sum_pieces(dropped.basis(), operand, raised, key, plan,
             [&](const LimbKernels& k, const Piece& p, const u64* sum) {
               k.inverse(limb_of(dropped, p.poly, p.prime) + p.start, sum, piece_size_, p.node);
             });
  convert_staged(out, dropped, lower.correction);
  sum_pieces(lower.kept, operand, raised, key, plan,
             [&](const LimbKernels& k, const Piece& p, const u64* sum) {
               u64* y = limb_of(out, p.poly, p.prime) + p.start;
               k.forward(y, y, piece_size_, p.node);
               k.affine(y, sum, lower.factors[position_in(lower.kept, p.prime)], 0, y, piece_size_);
             });
  each_piece(without(out.basis(), lower.kept), out.count(),
             [&](const LimbKernels& k, const Piece& p) {
               u64* y = limb_of(out, p.poly, p.prime) + p.start;
               k.forward(y, y, piece_size_, p.node);
             });
}

}  // namespace cipherbench::cpu
