#include "partitioned.hpp"

#include <algorithm>

namespace cipherbench::partitions {
namespace {

struct RowStorage final : Storage {
  Shares shares;
  std::size_t limbs = 0;  ///< In a polynomial, over all partitions.
};

/// Of rows of `width` values that are indexed [any][prime of `basis`], those of the primes of
/// `own`.
template <class Values>
auto picked(const Values& values, const Basis& basis, const Basis& own, std::size_t width = 1) {
  std::vector<typename Values::value_type> found;
  for (std::size_t start = 0; start < values.size(); start += basis.size() * width) {
    for (const int prime : own) {
      const auto* row = &values[start + position_in(basis, prime) * width];
      found.insert(found.end(), row, row + width);
    }
  }
  return found;
}

}  // namespace

PartitionedBackend::PartitionedBackend(const Ring& ring, const Recipe& recipe,
                                       std::vector<std::shared_ptr<Backend>> parts)
    : Backend(ring, recipe),
      parts_(std::move(parts)),
      layout_(static_cast<int>(parts_.size()), ring.limb_size()),
      traffic_(parts_.size(), std::vector<Traffic>(parts_.size())) {}

// Rows.

Polys PartitionedBackend::allocate(const Basis& basis, int count) {
  const auto storage = std::make_shared<RowStorage>();
  storage->limbs = basis.size();
  storage->shares.resize(parts_.size());
  for (int i = 0; i < layout_.partitions(); ++i) {
    const Basis own = layout_.rows(basis, i);
    if (!own.empty()) storage->shares[i] = part(i).allocate(own, count);
  }
  return {storage, basis, count};
}

Polys PartitionedBackend::rows_of(const Polys& x, int partition) const {
  const auto& storage = static_cast<const RowStorage&>(x.storage());
  const Polys& whole = share_of(storage.shares, partition);
  const auto first = static_cast<int>(x.slot(0, 0) / storage.limbs);
  const auto stride = static_cast<int>(x.step() / storage.limbs);
  const int span = stride * x.count();
  const int start = std::min(first, whole.count() - span);
  return whole.range(start, span)
      .part(first - start, stride)
      .on(layout_.rows(x.basis(), partition));
}

Shares PartitionedBackend::rows_of(const Polys& x) const {
  Shares shares(parts_.size());
  for (int i = 0; i < layout_.partitions(); ++i) {
    if (!layout_.rows(x.basis(), i).empty()) shares[i] = rows_of(x, i);
  }
  return shares;
}

template <class Body>
void PartitionedBackend::by_rows(const Polys& out, const Body& body) {
  for (int i = 0; i < layout_.partitions(); ++i) {
    if (layout_.rows(out.basis(), i).empty()) continue;
    body(part(i), [&](const Polys& x) { return rows_of(x, i); });
  }
}

void PartitionedBackend::upload(const Polys& out, std::span<const u64> residues) {
  by_rows(out, [&](Backend& part, const auto& own) {
    part.upload(own(out), picked(residues, out.basis(), own(out).basis(), ring().limb_size()));
  });
}

void PartitionedBackend::download(std::span<u64> residues, const Polys& x) {
  const std::size_t n = ring().limb_size();
  by_rows(x, [&](Backend& part, const auto& own) {
    const Polys share = own(x);
    std::vector<u64> values(n * share.count() * share.limbs());
    part.download(values, share);
    for (int row = 0; row < share.count() * share.limbs(); ++row) {
      const int limb = position_in(x.basis(), share.basis()[row % share.limbs()]);
      std::copy_n(&values[row * n], n, &residues[(row / share.limbs() * x.limbs() + limb) * n]);
    }
  });
}

void PartitionedBackend::lift(const Polys& out, std::span<const i64> integers) {
  by_rows(out, [&](Backend& part, const auto& own) { part.lift(own(out), integers); });
}

// Sampling is counter-based, so every partition draws the same polynomial and nothing moves.
void PartitionedBackend::sample(const Polys& out, const Sampling& sampling) {
  by_rows(out, [&](Backend& part, const auto& own) { part.sample(own(out), sampling); });
}

void PartitionedBackend::copy(const Polys& out, const Polys& x) {
  by_rows(out, [&](Backend& part, const auto& own) { part.copy(own(out), own(x)); });
}

void PartitionedBackend::forward(const Polys& out, const Polys& x) {
  by_rows(out, [&](Backend& part, const auto& own) { part.forward(own(out), own(x)); });
}

void PartitionedBackend::inverse(const Polys& out, const Polys& x) {
  by_rows(out, [&](Backend& part, const auto& own) { part.inverse(own(out), own(x)); });
}

void PartitionedBackend::combine(Operator op, const Polys& out, const Polys& a, const Polys& b) {
  by_rows(out, [&](Backend& part, const auto& own) { part.combine(op, own(out), own(a), own(b)); });
}

void PartitionedBackend::affine(const Polys& out, const Polys& x, const Affine& map) {
  by_rows(out, [&](Backend& part, const auto& own) {
    const Polys share = own(out);
    part.affine(share, own(x),
                {picked(map.factors, out.basis(), share.basis()),
                 picked(map.shifts, out.basis(), share.basis())});
  });
}

void PartitionedBackend::automorphism(const Polys& out, const Polys& x, u32 galois) {
  by_rows(out,
          [&](Backend& part, const auto& own) { part.automorphism(own(out), own(x), galois); });
}

void PartitionedBackend::tensor(const Polys& out, const Polys& a, const Polys& b) {
  by_rows(out, [&](Backend& part, const auto& own) { part.tensor(own(out), own(a), own(b)); });
}

void PartitionedBackend::convolve(const Polys& out, const Polys& x, const Filters& filters) {
  by_rows(out, [&](Backend& part, const auto& own) {
    const std::vector<u64> shifts = picked(filters.shifts, out.basis(), own(out).basis());
    Filters narrow = filters;
    narrow.shifts = shifts;
    part.convolve(own(out), own(x), narrow);
  });
}

// Columns.

void PartitionedBackend::move(const Shares& out, const Shares& x,
                              const std::vector<Segment>& segments) {
  for (const Segment& segment : segments) {
    Traffic& traffic = traffic_[segment.from.partition][segment.to.partition];
    traffic.values += segment.size;
    ++traffic.copies;
  }
  exchange(out, x, segments);
}

Shares PartitionedBackend::everywhere(const Basis& basis, int count) {
  Shares shares;
  for (const auto& part : parts_) shares.emplace_back(part->allocate(basis, count));
  return shares;
}

Shares PartitionedBackend::to_columns(const Polys& x) {
  Shares columns = everywhere(x.basis(), layout_.packed(x.count()));
  move(columns, rows_of(x), layout_.rows_to_columns(x.basis(), x.count()));
  return columns;
}

void PartitionedBackend::to_rows(const Polys& out, const Shares& columns) {
  move(rows_of(out), columns, layout_.columns_to_rows(out.basis(), out.count()));
}

template <class Body>
void PartitionedBackend::by_columns(const Polys& out, const Polys& x, const Body& body) {
  const Shares sources = to_columns(x);
  const Shares results = everywhere(out.basis(), layout_.packed(out.count()));
  for (int i = 0; i < layout_.partitions(); ++i) {
    body(part(i), share_of(results, i), share_of(sources, i));
  }
  to_rows(out, results);
}

void PartitionedBackend::convert(const Polys& out, const Polys& prepared,
                                 const Conversion& conversion) {
  by_columns(out, prepared, [&](Backend& part, const Polys& result, const Polys& source) {
    part.convert(result, source, conversion);
  });
}

void PartitionedBackend::recover(const Polys& out, const Polys& x, const Recovery& recovery) {
  by_columns(out, x, [&](Backend& part, const Polys& result, const Polys& source) {
    part.recover(result, source, recovery);
  });
}

void PartitionedBackend::scale_and_round(const Polys& x, const Polys& extended,
                                         const ProductPlan& plan) {
  const Shares low = to_columns(x);
  const Shares high = to_columns(extended);
  for (int i = 0; i < layout_.partitions(); ++i) {
    part(i).scale_and_round(share_of(low, i), share_of(high, i), plan);
  }
  to_rows(x, low);
}

// Key switching.

const KeySwitchPlan& PartitionedBackend::narrowed(const KeySwitchPlan& plan, const Basis& rows) {
  const auto [found, is_new] = narrowed_.try_emplace({&plan, rows}, plan);
  if (!is_new) return found->second;
  found->second.extended = rows;
  for (KeySwitchPlan::Digit& digit : found->second.digits) {
    Conversion& raise = digit.raise;
    const Basis own = common(raise.to, rows);
    raise.matrix = picked(raise.matrix, raise.to, own);
    raise.offsets = picked(raise.offsets, raise.to, own);
    raise.to = own;
  }
  return found->second;
}

void PartitionedBackend::mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) {
  const Polys prepared = allocate(plan.digit_order, x.count());
  inverse(prepared, x.on(plan.digit_order));
  affine(prepared, prepared, plan.prepare);
  const Shares gathered = everywhere(plan.digit_order, x.count());
  move(gathered, rows_of(prepared), layout_.rows_to_all(plan.digit_order, x.count()));
  for (int first = 0; const KeySwitchPlan::Digit& digit : plan.digits) {
    copy(out.range(first, x.count()).on(digit.raise.from), x.on(digit.raise.from));
    first += x.count();
  }
  const Shares shares = rows_of(out);
  for (int i = 0; i < layout_.partitions(); ++i) {
    if (!shares[i]) continue;
    const Polys& share = share_of(shares, i);
    for (int d = 0; const KeySwitchPlan::Digit& digit : narrowed(plan, share.basis()).digits) {
      const Polys raised = share.range(d++ * x.count(), x.count()).on(digit.raise.to);
      if (raised.limbs() == 0) continue;
      part(i).convert(raised, share_of(gathered, i).on(digit.raise.from), digit.raise);
      part(i).forward(raised, raised);
    }
  }
}

void PartitionedBackend::inner_product(const Polys& out, const Polys& digits, const Polys& key,
                                       const KeySwitchPlan& plan) {
  by_rows(out, [&](Backend& part, const auto& own) {
    part.inner_product(own(out), own(digits), own(key), narrowed(plan, own(out).basis()));
  });
}

// Measurement.

void PartitionedBackend::synchronize() {
  for (const auto& part : parts_) part->synchronize();
}

std::map<std::string, double> PartitionedBackend::statistics() {
  std::map<std::string, double> found;
  for (std::size_t from = 0; from < parts_.size(); ++from) {
    for (std::size_t to = 0; to < parts_.size(); ++to) {
      if (from == to) continue;
      const std::string route = " from " + std::to_string(from) + " to " + std::to_string(to);
      found["values" + route] = static_cast<double>(traffic_[from][to].values);
      found["copies" + route] = static_cast<double>(traffic_[from][to].copies);
    }
  }
  return found;
}

std::string PartitionedBackend::description() const {
  return std::to_string(parts_.size()) + " partitions of " + part(0).description();
}

}  // namespace cipherbench::partitions
