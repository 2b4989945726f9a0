// Sparse and dense matrix products.
#pragma once

#include "lite_kernels/rows.cuh"
#include "lite_kernels/tile.cuh"

namespace lite_kernels {

template <class M>
struct Spmv : Kernel {
  struct Own {
    Rows rows;
    float sums[128];
    typename M::Scratch scratch;
  };

  explicit Spmv(const Arguments& a)
      : Kernel{PerWarp<Own>::bytes(a.warps)},
        starts(a.array<int>("starts")),
        columns(a.array<int>("columns")),
        values(a.array<float>("values")),
        x(a.array<float>("x")),
        result(a.array<float>("result")),
        rows(a.size("rows")) {}

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    constexpr int W = M::kWidth;
    Own& own = PerWarp<Own>::in(shared).own();
    Rows::for_batches(rows, [&](int first, int count) {
      own.rows.load(memory, starts, first, count);
      clear(own.sums);
      const auto add = [&](const Entries<W>& entries) {
        const auto fetched = entries.fetch(memory, values);
        const auto operands = memory.gather(x, entries.own(memory, columns), own.scratch);
        const auto factors = memory.open(values, entries.index, fetched);
        float sum = 0;
#pragma unroll
        for (int k = 0; k < W; ++k) sum += entries.has(k) ? factors[k] * operands[k] : 0;
        add_by_row(own.sums, entries.row, sum);
      };
      own.rows.template walk<W>(count, [](int) { return true; }, add);
      unstage(memory, result, {0, count}, From{first}, own.sums);
    });
  }

  Array<int> starts, columns;
  Array<float> values, x, result;
  int rows;
};

template <class M>
struct Mm : Kernel {
  static constexpr bool kRigid = true, kLarge = true;
  using Own = Tile<M, float, 16>;

  explicit Mm(const Arguments& in)
      : Kernel{sizeof(typename Own::Shared)},
        a{in.array<float>("a"), in.size("m"), round_up(in.size("k"), 4)},
        b{in.array<float>("b"), in.size("k"), round_up(in.size("n"), 4)},
        c{in.array<float>("result"), a.rows, b.pitch} {}

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    auto& staged = *reinterpret_cast<typename Own::Shared*>(shared);
    const int across = parts_of(c.pitch, Own::kWidth);
    for (int t = blockIdx.x; t < across * parts_of(c.rows, Own::kHeight); t += gridDim.x) {
      Own tile{t / across * Own::kHeight, t % across * Own::kWidth, {}};
      tile.multiply(memory, a, b, {0, b.rows}, 0, staged, [&](auto& operands) {
        tile.accumulate(operands, [](float sum, float x, float y) { return fmaf(x, y, sum); });
      });
      tile.store(memory, c);
    }
  }

  Matrix<float> a, b, c;
};

}  // namespace lite_kernels
