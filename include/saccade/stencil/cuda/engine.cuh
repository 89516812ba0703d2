// The GPU's stencil engine. A block computes one tile of the output, pass by pass. Each pass reads its input from
// shared memory, where the pass before it left the tile and a margin. A thread computes a patch of 8×2 pixels at a
// time, so the compiler shares loads and partial sums between neighbouring windows.
#pragma once

#include "saccade/core/cuda/backend.cuh"
#include "saccade/core/planes.hpp"
#include "saccade/stencil/cuda/patch.cuh"
#include "saccade/stencil/cuda/probe.cuh"

namespace saccade::detail::cuda {

/// One word of a mask, so that a block writes whole words.
inline constexpr int tile_width = 64;

/// Where a pass's part of a tile begins. It may lie outside the image.
struct tile_place {
  int x;
  int y;
  int image;
};

template <class Storage, int Width>
struct tile_window : window_place {
  const Storage& storage;
  int centre;

  SACCADE_HOST_DEVICE auto operator()(int dx, int dy) const { return storage.load(centre + dy * Width + dx); }
};

/// Calls visit(column, row) with the corner of each of this thread's patches.
template <int Width, int Height, class Visit>
__device__ void for_each_patch(const Visit& visit) {
  constexpr unsigned across = Width / patch_width;
#pragma unroll 1
  for (unsigned patch = threadIdx.x; patch < across * (Height / patch_height); patch += blockDim.x) {
    visit(static_cast<int>(patch % across) * patch_width, static_cast<int>(patch / across) * patch_height);
  }
}

/// Computes a patch as compute(place, dx, dy), and then calls store(column, row, values) for each of its rows.
template <class T>
__device__ void compute_patch(tile_place tile, extent size, int column, int row, const auto& compute,
                              const auto& store) {
  array<patch_row<T>, patch_height> values;
  SACCADE_UNROLL
  for (int dy = 0; dy < patch_height; ++dy) {
    SACCADE_UNROLL
    for (int dx = 0; dx < patch_width; ++dx) {
      const window_place place{clamp(tile.x + column + dx, 0, size.width - 1),
                               clamp(tile.y + row + dy, 0, size.height - 1), tile.image};
      values[dy][dx] = compute(place, dx, dy);
    }
  }
  SACCADE_UNROLL
  for (int dy = 0; dy < patch_height; ++dy) store(column, row + dy, values[dy]);
}

/// Lives in shared memory, and computes `Width` × `Height` pixels of a pass.
template <class Pass, int Width, int Height, bool = Pass::is_first>
class tile_producer {
  using input = typename Pass::input;
  static constexpr int input_width = round_up(Width + 2 * Pass::radius_x, patch_width);
  static constexpr int input_height = round_up(Height + 2 * Pass::radius_y, patch_height);
  using storage = planar_array<input, input_width * input_height>;
  using upstream = tile_producer<typename Pass::upstream_type, input_width, input_height>;

 public:
  static constexpr int most_patches = upstream::most_patches;

  template <class View, class Store>
  __device__ void produce(const Pass& pass, const View& source, tile_place tile, const Store& store) {
    const tile_place margin{tile.x - Pass::radius_x, tile.y - Pass::radius_y, tile.image};
    upstream_.produce(pass.upstream, source, margin, [&](int column, int row, const patch_row<input>& values) {
      SACCADE_UNROLL
      for (int k = 0; k < patch_width; ++k) input_.store(row * input_width + column + k, values[k]);
    });
    __syncthreads();
    if (!source.extent().contains(margin.x, margin.y) ||
        !source.extent().contains(margin.x + input_width - 1, margin.y + input_height - 1)) {
      write_border(margin, source.extent());
      __syncthreads();
    }
    for_each_patch<Width, Height>([&](int column, int row) {
      const int corner = (row + Pass::radius_y) * input_width + column + Pass::radius_x;
      const auto compute = [&](window_place place, int dx, int dy) {
        return pass.stage(tile_window<storage, input_width>{place, input_, corner + dy * input_width + dx});
      };
      compute_patch<typename Pass::output>(tile, source.extent(), column, row, compute, store);
    });
  }

 private:
  /// Applies the border rule to the stored pixels that lie outside the image but within the radius of it.
  __device__ void write_border(tile_place margin, extent size) {
    const auto write = [&](int x, int y) {
      const int column = x - margin.x;
      const int row = y - margin.y;
      if (!extent{input_width, input_height}.contains(column, row)) return;
      const int inside = (index_inside<Pass::border>(y, size.height) - margin.y) * input_width +
                         index_inside<Pass::border>(x, size.width) - margin.x;
      input_.store(row * input_width + column, Pass::border == border_rule::zero ? input{} : input_.load(inside));
    };
    // Of 2 × radius lines, the first half lie before the image and the second half after it.
    const auto line = [](int index, int radius, int length) { return index - radius + (index < radius ? 0 : length); };
    const auto rank = static_cast<int>(threadIdx.x);
    const auto threads = static_cast<int>(blockDim.x);
    for (int cell = rank; cell < 2 * Pass::radius_x * input_height; cell += threads) {
      const int y = margin.y + cell % input_height;
      if (y >= 0 && y < size.height) write(line(cell / input_height, Pass::radius_x, size.width), y);
    }
    for (int cell = rank; cell < 2 * Pass::radius_y * input_width; cell += threads) {
      const int x = margin.x + cell % input_width;
      if (x < -Pass::radius_x || x >= size.width + Pass::radius_x) continue;
      write(x, line(cell / input_width, Pass::radius_y, size.height));
    }
  }

  storage input_;
  upstream upstream_;
};

/// The first pass reads the image itself.
template <class Pass, int Width, int Height>
class tile_producer<Pass, Width, Height, true> {
  using input = typename Pass::input;

 public:
  static constexpr int most_patches = (Width / patch_width) * (Height / patch_height);

  template <class View, class Store>
  __device__ void produce(const Pass& pass, const View& source, tile_place tile, const Store& store) {
    for_each_patch<Width, Height>([&](int column, int row) {
      array<patch_row<input>, patch_height> pixels;
      SACCADE_UNROLL
      for (int dy = 0; dy < patch_height; ++dy) {
        pixels[dy] = load_row(source, tile.x + column, tile.y + row + dy, tile.image);
      }
      const auto compute = [&](window_place place, int dx, int dy) {
        return pass.stage(point_window<input>{place, pixels[dy][dx]});
      };
      compute_patch<typename Pass::output>(tile, source.extent(), column, row, compute, store);
    });
  }
};

/// The tallest tile that fits the 48 KB of shared memory that every GPU gives a block.
template <class Passes, int Height = 32>
constexpr int tile_height_for() {
  if constexpr (sizeof(tile_producer<Passes, tile_width, Height>) <= std::size_t{48} * 1024) {
    return Height;
  } else {
    static_assert(Height > patch_height, "saccade: this chain does not fit in shared memory; apply it in two parts");
    return tile_height_for<Passes, max(Height / 2, patch_height)>();
  }
}

template <class Passes>
struct tiling {
  static constexpr int height = tile_height_for<Passes>();
  using producer = tile_producer<Passes, tile_width, height>;
  static constexpr int threads = min(round_up(producer::most_patches, 32), 256);
};

inline namespace SACCADE_DETAIL_TARGET {

template <class Tiling, class Chain, class Pixel, class Target>
__global__ void __launch_bounds__(Tiling::threads)
    stencil_kernel(const __grid_constant__ Chain chain, const image_view<const Pixel, device_space> source,
                   const Target target) {
  probe_chain<Pixel>(chain);
  __shared__ cub::Uninitialized<typename Tiling::producer> producer;
  await_earlier_kernels();
  const int across = divide_up(source.width(), tile_width);
  const auto index = static_cast<int>(blockIdx.x);
  const tile_place tile{index % across * tile_width, index / across * Tiling::height, static_cast<int>(blockIdx.y)};
  producer.Alias().produce(plan<Pixel>(chain, tile.image), source, tile, [&](int column, int row, const auto& values) {
    if (tile.y + row < source.height()) store_row(target, tile.x + column, tile.y + row, tile.image, values);
  });
}

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace saccade::detail::cuda

namespace saccade::detail {

template <class Chain, class Pixel, class Target>
void run_stencil(const cuda_backend& backend, const Chain& chain, image_view<const Pixel, device_space> source,
                 const Target& target) {
  using tiling = cuda::tiling<plan_of<Chain, Pixel>>;
  const int tiles = divide_up(source.width(), cuda::tile_width) * divide_up(source.height(), tiling::height);
  launch(backend, cuda::stencil_kernel<tiling, Chain, Pixel, Target>, {tiles, source.batch()}, {tiling::threads}, chain,
         source, target);
}

}  // namespace saccade::detail
