#include "partitioned.hpp"

#include <algorithm>

namespace cipherbench::partitions {
namespace {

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
      traffic_(parts_.size(), std::vector<Transfers>(parts_.size())) {}

// Rows.

Polys PartitionedBackend::allocate(const Basis& basis, int count) {
  return {std::make_shared<DividedStorage>(basis, count, tally_), basis, count};
}

const Shares& PartitionedBackend::stored_rows(const Polys& x) {
  DividedStorage& storage = DividedStorage::of(x);
  storage.replicas.clear();
  if (!storage.rows.empty()) return storage.rows;
  Shares rows(parts_.size());
  for (int i = 0; i < layout_.partitions(); ++i) {
    const Basis own = layout_.rows(storage.basis, i);
    if (!own.empty()) rows[i] = part(i).allocate(own, storage.count);
  }
  if (!storage.ciphertexts.empty()) {
    move(rows, storage.ciphertexts, layout_.ciphertexts_to_rows(storage.basis, storage.count));
  }
  storage.ciphertexts.clear();
  return storage.rows = std::move(rows);
}

Polys PartitionedBackend::rows_of(const Polys& x, int partition) {
  const Polys& whole = share_of(stored_rows(x), partition);
  const int first = DividedStorage::of(x).first(x);
  const int stride = DividedStorage::of(x).stride(x);
  const int span = stride * x.count();
  const int start = std::min(first, whole.count() - span);
  return whole.range(start, span)
      .part(first - start, stride)
      .on(layout_.rows(x.basis(), partition));
}

Shares PartitionedBackend::rows_of(const Polys& x) {
  Shares shares(parts_.size());
  for (int i = 0; i < layout_.partitions(); ++i) {
    if (!layout_.rows(x.basis(), i).empty()) shares[i] = rows_of(x, i);
  }
  return shares;
}

template <class Body, class... Operands>
void PartitionedBackend::by_rows(const Body& body, const Polys& out, const Operands&... operands) {
  stored_rows(out);
  (stored_rows(operands), ...);
  for (int i = 0; i < layout_.partitions(); ++i) {
    if (layout_.rows(out.basis(), i).empty()) continue;
    compute(i, [&] { body(part(i), rows_of(out, i), rows_of(operands, i)...); });
  }
}

void PartitionedBackend::upload(const Polys& out, std::span<const u64> residues) {
  const auto body = [&](Backend& part, const Polys& share) {
    part.upload(share, picked(residues, out.basis(), share.basis(), ring().limb_size()));
  };
  by_rows(body, out);
}

void PartitionedBackend::download(std::span<u64> residues, const Polys& x) {
  const std::size_t n = ring().limb_size();
  const auto body = [&](Backend& part, const Polys& share) {
    std::vector<u64> values(n * share.count() * share.limbs());
    part.download(values, share);
    for (int row = 0; row < share.count() * share.limbs(); ++row) {
      const int limb = position_in(x.basis(), share.basis()[row % share.limbs()]);
      std::copy_n(&values[row * n], n, &residues[(row / share.limbs() * x.limbs() + limb) * n]);
    }
  };
  by_rows(body, x);
}

void PartitionedBackend::lift(const Polys& out, std::span<const i64> integers) {
  by_rows([&](Backend& part, const Polys& share) { part.lift(share, integers); }, out);
}

// Sampling is counter-based, so every partition draws the same polynomial and nothing moves.
void PartitionedBackend::sample(const Polys& out, const Sampling& sampling) {
  by_rows([&](Backend& part, const Polys& share) { part.sample(share, sampling); }, out);
}

void PartitionedBackend::copy(const Polys& out, const Polys& x) {
  by_rows(std::mem_fn(&Backend::copy), out, x);
}

void PartitionedBackend::forward(const Polys& out, const Polys& x) {
  by_rows(std::mem_fn(&Backend::forward), out, x);
}

void PartitionedBackend::inverse(const Polys& out, const Polys& x) {
  by_rows(std::mem_fn(&Backend::inverse), out, x);
}

void PartitionedBackend::combine(Operator op, const Polys& out, const Polys& a, const Polys& b) {
  by_rows([&](Backend& part, const auto&... shares) { part.combine(op, shares...); }, out, a, b);
}

void PartitionedBackend::affine(const Polys& out, const Polys& x, const Affine& map) {
  const auto body = [&](Backend& part, const Polys& result, const Polys& source) {
    part.affine(result, source,
                {picked(map.factors, out.basis(), result.basis()),
                 picked(map.shifts, out.basis(), result.basis())});
  };
  by_rows(body, out, x);
}

void PartitionedBackend::automorphism(const Polys& out, const Polys& x, u32 galois) {
  by_rows([&](Backend& part, const auto&... shares) { part.automorphism(shares..., galois); }, out,
          x);
}

void PartitionedBackend::tensor(const Polys& out, const Polys& a, const Polys& b) {
  by_rows(std::mem_fn(&Backend::tensor), out, a, b);
}

void PartitionedBackend::convolve(const Polys& out, const Polys& x, const Filters& filters) {
  const auto body = [&](Backend& part, const Polys& result, const Polys& source) {
    const std::vector<u64> shifts = picked(filters.shifts, out.basis(), result.basis());
    Filters narrow = filters;
    narrow.shifts = shifts;
    part.convolve(result, source, narrow);
  };
  by_rows(body, out, x);
}

// Columns.

void PartitionedBackend::move(const Shares& out, const Shares& x,
                              const std::vector<Segment>& segments) {
  exchange(out, x, segments);
  for (const Segment& segment : segments) {
    Transfers& traffic = traffic_[segment.from.partition][segment.to.partition];
    traffic.values += segment.size * segment.strips;
    traffic.copies += segment.strips;
  }
}

Shares PartitionedBackend::gathered(const Polys& x) {
  Shares shares;
  for (const auto& part : parts_) shares.emplace_back(part->allocate(x.basis(), x.count()));
  move(shares, rows_of(x), layout_.rows_to_all(x.basis(), x.count()));
  return shares;
}

Shares PartitionedBackend::columns_like(const Polys& x) {
  Shares shares(parts_.size());
  for (int i = 0; i < layout_.partitions(); ++i) {
    shares[i] = part(i).allocate(x.basis(), layout_.packed(x.count(), i));
  }
  return shares;
}

Shares PartitionedBackend::to_columns(const Polys& x) {
  Shares columns = columns_like(x);
  move(columns, rows_of(x), layout_.rows_to_columns(x.basis(), x.count()));
  return columns;
}

void PartitionedBackend::to_rows(const Polys& out, const Shares& columns) {
  move(rows_of(out), columns, layout_.columns_to_rows(out.basis(), out.count()));
}

template <class Body>
void PartitionedBackend::by_columns(const Polys& out, const Polys& x, const Body& body) {
  const Shares sources = to_columns(x);
  const Shares results = columns_like(out);
  for (int i = 0; i < layout_.partitions(); ++i) {
    compute(i, [&] { body(part(i), share_of(results, i), share_of(sources, i)); });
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
    compute(i, [&] { part(i).scale_and_round(share_of(low, i), share_of(high, i), plan); });
  }
  to_rows(x, low);
}

void PartitionedBackend::repartition(const Polys& out, const Polys& x) {
  to_rows(out, to_columns(x));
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
  const Shares sources = gathered(prepared);
  for (int first = 0; const KeySwitchPlan::Digit& digit : plan.digits) {
    copy(out.range(first, x.count()).on(digit.raise.from), x.on(digit.raise.from));
    first += x.count();
  }
  const Shares shares = rows_of(out);
  for (int i = 0; i < layout_.partitions(); ++i) {
    if (!shares[i]) continue;
    const Polys& share = share_of(shares, i);
    compute(i, [&] {
      for (int d = 0; const KeySwitchPlan::Digit& digit : narrowed(plan, share.basis()).digits) {
        const Polys raised = share.range(d++ * x.count(), x.count()).on(digit.raise.to);
        if (raised.limbs() == 0) continue;
        part(i).convert(raised, share_of(sources, i).on(digit.raise.from), digit.raise);
        part(i).forward(raised, raised);
      }
    });
  }
}

void PartitionedBackend::inner_product(const Polys& out, const Polys& digits, const Polys& key,
                                       const KeySwitchPlan& plan) {
  const auto body = [&](Backend& part, const Polys& result, const auto&... operands) {
    part.inner_product(result, operands..., narrowed(plan, result.basis()));
  };
  by_rows(body, out, digits, key);
}

// Measurement.

void PartitionedBackend::synchronize() {
  for (const auto& part : parts_) part->synchronize();
}

std::map<std::string, double> PartitionedBackend::statistics() {
  std::map<std::string, double> found{{"limbs", tally_->limbs}, {"most_limbs", tally_->most}};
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

Footprint PartitionedBackend::footprint(const Polys& x) {
  const std::size_t limb_bytes = part(0).footprint(part(0).allocate({0}, 1)).bytes;
  return {limb_bytes * x.limbs() * x.count(), 0};
}

std::string PartitionedBackend::description() const {
  return std::to_string(parts_.size()) + " partitions of " + part(0).description();
}

}  // namespace cipherbench::partitions
