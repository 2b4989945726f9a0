// Time steps on a lattice. Rows are padded to whole blocks, and steps alternate between two arrays.
#pragma once

#include "lite_kernels/formulas.cuh"
#include "lite_kernels/runs.cuh"

namespace lite_kernels {

struct Lattice : Kernel {
  Lattice(const Arguments& a, const char* input)
      : first(a.array<float>(input)),
        result(a.array<float>("result")),
        spare(a.array<float>("spare")),
        x(a.size("x")),
        y(a.size("y")),
        z(a.size("z")),
        iterations(a.size("iterations")),
        pitch(round_up(x, 4)) {}

  __device__ const Array<float>& written_by(int step) const {
    return step < 0 ? first : (iterations - step) % 2 == 1 ? result : spare;
  }

  Array<float> first, result, spare;
  int x, y, z, iterations;
  Divisor pitch;
};

/// A block takes a run of cells of a plane, with a row's worth on each side, through a slab of
/// planes. It holds three planes at a time.
template <class M>
struct Stencil : Lattice {
  static constexpr int W = M::kWidth;

  explicit Stencil(const Arguments& a) : Lattice(a, "grid"), plane(pitch.value * y) {
    const int halo = 2 * pitch.value;
    const int longest = std::min(plane, std::max(a.room / 48 * 4 - halo, pitch.value));
    shared_bytes = 12 * (longest + halo);
    // The cut whose slowest block moves the fewest words. A plane's barriers count as 2048.
    std::int64_t least = INT64_MAX;
    const int fewest = parts_of(plane, longest);
    for (int runs = fewest; runs < fewest + a.blocks; ++runs) {
      const int cells = round_up(parts_of(plane, runs), 4);
      const int planes = parts_of(z, std::max(a.blocks / runs, 1));
      const std::int64_t each = (planes + 2LL) * (cells + halo + 2048) + 1LL * planes * cells;
      if (const std::int64_t words = each * parts_of(runs, a.blocks); words < least) {
        std::tie(least, length, depth) = std::tuple(words, cells, planes);
      }
    }
  }

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    const int runs = parts_of(plane, length);
    for (int step = 0; step < iterations; ++step) {
      if (step > 0) grid_sync();
      for (int item = blockIdx.x; item < runs * parts_of(z, depth); item += gridDim.x) {
        const int start = item % runs * length, bottom = item / runs * depth;
        slab(memory, written_by(step - 1), written_by(step), reinterpret_cast<float*>(shared),
             {start, min(start + length, plane)}, {bottom, min(bottom + depth, z)});
      }
    }
  }

  __device__ __forceinline__ void slab(M& memory, const Array<float>& from, const Array<float>& to,
                                       float* ring, Range cells, Range planes) const {
    const int p = pitch.value, low = max(cells.first - p, 0), top_row = cells.first / p;
    const Range loaded = block_share(min(cells.end + p, plane) - low);
    const Range stored = block_share(cells.end - cells.first);
    const auto held = [&](int k) { return ring + (k + 3) % 3 * (length + 2 * p); };
#pragma unroll 1
    for (int k = planes.first - 2; k < planes.end; ++k) {
      if ((k + 2 - planes.first) % 8 == 0) {
        const bool loads = lane() % 4 < 2;
        const Range words = loads ? loaded : stored;
        const int cell =
            (loads ? low : cells.first) + (lane() % 2 == 0 ? words.first : words.end - 1);
        const int level = min(max(k + loads + lane() / 4, 0), z - 1);
        memory.expect((loads ? from : to).block(level * plane + min(cell, plane - 1)));
      }
      __syncthreads();
      if (k + 1 >= 0 && k + 1 < z)
        stage(memory, from, loaded, From{(k + 1) * plane + low}, held(k + 1));
      if (k < planes.first) continue;
      __syncthreads();
      store_run(memory, to, stored, From{k * plane + cells.first}, [&](int n) {
        const int at = cells.first - low + n, along = cells.first - top_row * p + n;
        const int row = top_row + pitch.quotient(along), column = along - (row - top_row) * p;
        float* const here = held(k) + at;
        const auto old = pack_at<W>(here);
        if (k == 0 || k == z - 1 || row == 0 || row == y - 1) return old;
        const auto north = pack_at<W>(here - p), south = pack_at<W>(here + p);
        const auto below = pack_at<W>(held(k - 1) + at), above = pack_at<W>(held(k + 1) + at);
        return pack_of<W>([&](int i) {
          const float sides =
              (i > 0 ? old[(i + W - 1) % W] : here[-1]) + (i < W - 1 ? old[(i + 1) % W] : here[W]);
          const float next =
              0.4F * old[i] + 0.1F * (sides + north[i] + south[i] + below[i] + above[i]);
          return column + i == 0 || column + i >= x - 1 ? old[i] : next;
        });
      });
    }
  }

  int plane, length = 0, depth = 0;
};

/// A block takes whole rows of cells, collides them in shared memory, and stores each direction's
/// rows where they stream to.
template <class M>
struct Lbm : Lattice {
  static constexpr int W = M::kWidth, kDirections = d3q19::kDirections;

  explicit Lbm(const Arguments& a) : Lattice(a, "populations"), kinds(a.array<unsigned>("kinds")) {
    const int row_bytes = (4 * kDirections + 1) * pitch.value + 12 * kDirections;
    height = std::clamp((a.room - 48) / row_bytes, 1, y * z);
    shared_bytes = height * row_bytes + 48;
  }

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    const int p = pitch.value, rows = y * z;
    float* const cells = reinterpret_cast<float*>(shared);
    auto* const kind_words = reinterpret_cast<unsigned*>(cells + kDirections * height * p);
    // For each row of each direction: where it starts, where it goes, and how far along x.
    int* const sources = reinterpret_cast<int*>(kind_words + height * p / 4 + 8);
    int* const targets = sources + kDirections * height;
    int* const shifts = targets + kDirections * height;
    const auto via = [&](const int* starts) {
      return [this, starts](int n) {
        const int row = pitch.quotient(n);
        return starts[row] + n - row * pitch.value;
      };
    };
    for (int step = 0; step < iterations; ++step) {
      if (step > 0) grid_sync();
      const Array<float>&from = written_by(step - 1), &to = written_by(step);
      for (int top = blockIdx.x * height; top < rows; top += gridDim.x * height) {
        const int count = min(height, rows - top), skipped = top * p / 4 % 4;
        __syncthreads();
        for (int n = threadIdx.x; n < kDirections * count; n += blockDim.x) {
          const int d = n / count, row = top + n % count;
          const d3q19::Velocity v = d3q19::velocity(d);
          sources[n] = (d * rows + row) * p;
          targets[n] = (d * rows + (row / y + v.z + z) % z * y + (row % y + v.y + y) % y) * p;
          shifts[n] = v.x;
        }
        __syncthreads();
        const Range words = block_share(kDirections * count * p);
        expect_run(memory, from, words, via(sources));
        stage(memory, from, words, via(sources), cells);
        stage(memory, kinds, share(skipped + count * p / 4, 128, warps() - 1 - warp(), warps()),
              From{top * p / 4 - skipped}, kind_words);
        __syncthreads();
        const auto* kind = reinterpret_cast<const std::uint8_t*>(kind_words + skipped);
        for (int n = threadIdx.x; n < count * p; n += blockDim.x) {
          if (n - pitch.quotient(n) * p < x) d3q19::collide(cells + n, count * p, kind[n]);
        }
        __syncthreads();
        expect_run(memory, to, words, via(targets));
        store_run(memory, to, words, via(targets), [&](int n) {
          const int row = pitch.quotient(n), column = n - row * p - shifts[row];
          return pack_of<W>([&](int k) {
            const int at = column + k;
            return cells[row * p + (at < 0 ? x - 1 : at >= x ? 0 : at)];
          });
        });
      }
    }
  }

  Array<unsigned> kinds;
  int height;
};

}  // namespace lite_kernels
