#include "spread.hpp"

#include <algorithm>
#include <array>

namespace cipherbench::partitions {

bool SpreadBackend::dealt_alike(const Polys& out, const Polys& a, const Polys& b) const {
  const auto turn = [&](const Polys& x) {
    return DividedStorage::of(x).first(x) % (2 * layout().partitions());
  };
  return turn(out) % 2 == 0 && out.count() % 2 == 0 &&
         std::ranges::all_of(std::array{&out, &a, &b}, [&](const Polys* x) {
           const DividedStorage& storage = DividedStorage::of(*x);
           return storage.count % 2 == 0 && storage.stride(*x) == 1 && x->count() == out.count() &&
                  turn(*x) == turn(out);
         });
}

Shares SpreadBackend::ciphertexts_of(const Polys& x) {
  DividedStorage& storage = DividedStorage::of(x);
  storage.replicas.clear();
  if (storage.ciphertexts.empty()) {
    Shares dealt(layout().partitions());
    for (int i = 0; i < std::min(layout().partitions(), storage.count / 2); ++i) {
      dealt[i] = part(i).allocate(storage.basis, 2 * layout().dealt(storage.count / 2, i));
    }
    if (!storage.rows.empty()) {
      move(dealt, storage.rows, layout().rows_to_ciphertexts(storage.basis, storage.count));
    }
    storage.rows.clear();
    storage.ciphertexts = std::move(dealt);
  }
  Shares shares(layout().partitions());
  for (int i = 0; i < layout().partitions(); ++i) {
    const int first = 2 * layout().dealt(storage.first(x) / 2, i);
    const int count = 2 * layout().dealt((storage.first(x) + x.count()) / 2, i) - first;
    if (count > 0) shares[i] = share_of(storage.ciphertexts, i).range(first, count).on(x.basis());
  }
  return shares;
}

const Shares& SpreadBackend::replicas_of(const Polys& key) {
  DividedStorage& storage = DividedStorage::of(key);
  if (storage.replicas.empty()) storage.replicas = gathered(key);
  return storage.replicas;
}

template <class Body>
void SpreadBackend::by_ciphertexts(const Polys& out, const Polys& a, const Polys& b,
                                   const Body& body) {
  const Shares results = ciphertexts_of(out);
  const Shares left = ciphertexts_of(a);
  const Shares right = ciphertexts_of(b);
  for (int i = 0; i < layout().partitions(); ++i) {
    if (!results[i]) continue;
    compute(i, [&] { body(i, share_of(results, i), share_of(left, i), share_of(right, i)); });
  }
}

void SpreadBackend::copy(const Polys& out, const Polys& x) {
  const bool was_dealt = !DividedStorage::of(out).ciphertexts.empty();
  PartitionedBackend::copy(out, x);
  if (was_dealt) ciphertexts_of(out);
}

void SpreadBackend::combine(Operator op, const Polys& out, const Polys& a, const Polys& b) {
  const bool in_rows =
      DividedStorage::of(a).ciphertexts.empty() && DividedStorage::of(b).ciphertexts.empty();
  if (in_rows || !dealt_alike(out, a, b)) return PartitionedBackend::combine(op, out, a, b);
  by_ciphertexts(out, a, b, [&](int i, const Polys& result, const Polys& x, const Polys& y) {
    part(i).combine(op, result, x, y);
  });
}

void SpreadBackend::scaled_multiply(const Polys& out, const Polys& a, const Polys& b,
                                    const Polys& key, const KeySwitchPlan& plan) {
  const DividedStorage& stored = DividedStorage::of(key);
  const bool whole_key = key.count() == stored.count && key.basis() == stored.basis;
  if (!spread_ || !whole_key || !dealt_alike(out, a, b)) {
    return PartitionedBackend::scaled_multiply(out, a, b, key, plan);
  }
  const Shares keys = replicas_of(key);
  by_ciphertexts(out, a, b, [&](int i, const Polys& result, const Polys& x, const Polys& y) {
    part(i).scaled_multiply(result, x, y, share_of(keys, i), plan);
  });
}

std::string SpreadBackend::description() const {
  return PartitionedBackend::description() + (spread_ ? ", with ciphertexts spread" : "");
}

}  // namespace cipherbench::partitions
