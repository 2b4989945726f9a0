// Exact base extension, and scaling and rounding, which work on a polynomial's columns.
//
// Sources and weights are both centred, so that a row's products fit one signed 64-bit sum, and one
// Montgomery step reduces it.
#include "bfv32_backend.cuh"

namespace cipherbench::bfv32 {

/// A Recovery for a kernel. Its last source comes first.
struct RecoveryTable {
  /// The most sources or targets. A row has one more product, for its own limb.
  static constexpr int kMost = 31;

  struct alignas(16) Source {
    Constant factor;
    u32 shift, q;
  };

  /// Weights are times 2^32.
  struct alignas(16) Row {
    int weights[kMost + 1];
    int own, offset;
    u32 q, inverse;
  };

  Source sources[kMost + 1];
  Row top, rows[kMost];
};

namespace {

using namespace cuda;
using Row = RecoveryTable::Row;

constexpr unsigned kThreads = 128;
constexpr int kBlocks = 8;
constexpr int kMost = RecoveryTable::kMost;
constexpr int kMiddle = 1 << (kMaxBits - 1);

/// Polynomials for a kernel, with their limbs in a table's order.
struct Limbs {
  /// Sources start with the last, which also fills the places after them.
  Limbs(const Polys& x, const Basis& basis, bool sources) : count(basis.size()) {
    const View view(x);
    for (u32 i = 0; i <= kMost; ++i) {
      first[i] = view.limb(0, basis[i >= count ? count - 1 : (i + count - sources) % count]);
    }
    step = view.step * view.limb_size;
  }

  /// This thread's value.
  __device__ u32& operator[](u32 limb) const {
    return first[limb][u64{blockIdx.y} * step + (blockIdx.x * kThreads + threadIdx.x)];
  }

  u32* first[kMost + 1];
  u32 count, step;
};

/// One position of the sources, in `Groups` fours. Those past the last source meet zero weights.
template <int Groups>
class Column {
 public:
  /// load(i) is source i, through the `prepare` map.
  template <class Load>
  __device__ __forceinline__ Column(const RecoveryTable& table, const Load& load) {
#pragma unroll
    for (int i = 0; i < 4 * Groups; ++i) {
      y_[i] = static_cast<int>(load(i) - kMiddle);
    }
    y_[0] = static_cast<int>(times(table.top)) - kMiddle;
  }

  __device__ __forceinline__ u32 times(const Row& row, u32 own = kMiddle) const {
    i64 sum = add_product(row.offset, static_cast<int>(own) - kMiddle, row.own);
#pragma unroll
    for (int group = 0; group < Groups; ++group) {
      const auto weights = fetch<4>(row.weights, 4 * group);
#pragma unroll
      for (int i = 0; i < 4; ++i) sum = add_product(sum, y_[4 * group + i], weights.at[i]);
    }
    const u32 q = row.q, high = high_word(sum);  // Within 2q of zero.
    const u32 x = min(high, high + 2 * q) - __umulhi(low_word(sum) * row.inverse, q);
    return below(min(x, x + q), q);
  }

 private:
  int y_[4 * Groups];
};

template <int Groups>
__device__ __forceinline__ Column<Groups> prepared(const RecoveryTable& table, const Limbs& x) {
  return {table, [&](int i) {
            const RecoveryTable::Source s = table.sources[i];
            const u32 y = x[i] * s.factor.value - __umulhi(x[i], s.factor.quotient) * s.q;
            return below(below(y, s.q) + s.shift, s.q);
          }};
}

template <int Groups>
__device__ __forceinline__ void store(const Limbs& out, const RecoveryTable& table,
                                      const Column<Groups>& column) {
#pragma unroll 2
  for (u32 j = 0; j < out.count; ++j) out[j] = column.times(table.rows[j]);
}

template <int Groups>
__global__ void __launch_bounds__(kThreads, kBlocks)
    recover_kernel(const RecoveryTable* __restrict__ table, const __grid_constant__ Limbs out,
                   const __grid_constant__ Limbs x) {
  await_previous_kernel();
  store(out, *table, prepared<Groups>(*table, x));
}

/// The first table's targets are the second's sources, in its order and through its `prepare` map.
template <int Groups>
__global__ void __launch_bounds__(kThreads, kBlocks)
    round_kernel(const RecoveryTable* __restrict__ tables, const __grid_constant__ Limbs out,
                 const __grid_constant__ Limbs x, const __grid_constant__ Limbs extended) {
  __shared__ u32 scaled[4 * Groups][kThreads];
  await_previous_kernel();
#pragma unroll
  for (int j = 0; j < 4 * Groups; ++j) scaled[j][threadIdx.x] = extended[j];
  const auto column = prepared<Groups>(tables[0], x);
#pragma unroll 2
  for (u32 j = 0; j < extended.count; ++j) {
    scaled[j][threadIdx.x] = column.times(tables[0].rows[j], scaled[j][threadIdx.x]);
  }
  store(out, tables[1], Column<Groups>(tables[1], [&](int i) { return scaled[i][threadIdx.x]; }));
}

/// The weights are in the order of the recovery's sources.
Row row_of(const Modulus& m, const std::vector<u64>& weights, u64 offset, u64 own = 0) {
  const auto stored = [&](u64 value) {
    return static_cast<int>(m.centre(m.multiply(value, u64{1} << 32)));
  };
  Row row{{}, stored(own), 0, low_word(m.q), low_word(Prime::of(m).montgomery)};
  u64 total = own;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    row.weights[(i + 1) % weights.size()] = stored(weights[i]);
    total += weights[i];
  }
  row.offset = stored(m.add(offset, m.multiply(total, kMiddle)));
  return row;
}

RecoveryTable table_of(const Ring& ring, const Recovery& recovery) {
  const Conversion& c = recovery.conversion;
  RecoveryTable table{};
  for (std::size_t i = 0; i < c.from.size(); ++i) {
    const Modulus& m = ring.modulus(c.from[i]);
    table.sources[(i + 1) % c.from.size()] = {Constant::of(m, c.prepare.factors[i]),
                                              low_word(c.prepare.shifts[i]), low_word(m.q)};
  }
  std::vector<u64> top = recovery.top.matrix[0];
  top.push_back(1);
  table.top = row_of(ring.modulus(c.from.back()), top, recovery.top.offsets[0]);
  for (std::size_t j = 0; j < c.to.size(); ++j) {
    table.rows[j] = row_of(ring.modulus(c.to[j]), c.matrix[j], c.offsets[j]);
  }
  return table;
}

std::vector<RecoveryTable> tables_of(const Ring& ring, const ProductPlan& plan) {
  std::vector tables{table_of(ring, plan.remainder), table_of(ring, plan.lower)};
  const Conversion& c = plan.remainder.conversion;
  const Affine& prepare = plan.lower.conversion.prepare;
  for (std::size_t j = 0; j < c.to.size(); ++j) {
    const Modulus& m = ring.modulus(c.to[j]);
    const auto times = [&](u64 value) { return m.multiply(value, prepare.factors[j]); };
    std::vector<u64> weights(c.from.size());
    std::ranges::transform(c.matrix[j], weights.begin(), times);
    tables[0].rows[(j + 1) % c.to.size()] = row_of(
        m, weights, m.add(times(c.offsets[j]), prepare.shifts[j]), times(plan.scale.factors[j]));
  }
  return tables;
}

/// Calls body.operator()<Groups>() with enough groups for so many sources.
template <class Body>
void with_groups(int sources, const Body& body) {
  if (sources <= 12) return body.template operator()<3>();
  if (sources <= 16) return body.template operator()<4>();
  if (sources <= 20) return body.template operator()<5>();
  sources <= 24 ? body.template operator()<6>() : body.template operator()<8>();
}

Grid grid_of(const Ring& ring, const Polys& x) {
  return {dim3(ring.limb_size() / kThreads, x.count()), kThreads};
}

}  // namespace

void Bfv32Backend::recover(const Polys& out, const Polys& x, const Recovery& recovery) {
  if (std::max(out.limbs(), x.limbs()) > kMost) return Backend::recover(out, x, recovery);
  const auto& table = recoveries_.get(&recovery, [&] {
    return Buffer<RecoveryTable>(device(), std::vector{table_of(ring(), recovery)});
  });
  with_groups(x.limbs(), [&]<int Groups>() {
    device()->launch(recover_kernel<Groups>, grid_of(ring(), x), table.data(),
                     Limbs(out, recovery.conversion.to, false),
                     Limbs(x, recovery.conversion.from, true));
  });
}

void Bfv32Backend::scale_and_round(const Polys& x, const Polys& extended, const ProductPlan& plan) {
  const int limbs = std::max(x.limbs(), extended.limbs());
  if (limbs > kMost) return Backend::scale_and_round(x, extended, plan);
  const auto& tables = roundings_.get(
      &plan, [&] { return Buffer<RecoveryTable>(device(), tables_of(ring(), plan)); });
  const Conversion& lower = plan.lower.conversion;
  with_groups(limbs, [&]<int Groups>() {
    device()->launch(round_kernel<Groups>, grid_of(ring(), x), tables.data(),
                     Limbs(x, lower.to, false), Limbs(x, lower.to, true),
                     Limbs(extended, lower.from, true));
  });
}

}  // namespace cipherbench::bfv32
