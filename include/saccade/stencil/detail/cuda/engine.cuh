// The GPU's stencil engine, which keeps everything between the stages in registers. A warp sweeps down a strip of the
// image, each lane with a patch of 4×4 pixels. At each step, every pass takes a patch from the pass before it, its
// neighbours' columns by shuffles, and the rows above from the last step. So a pass lags its input by its radius. The
// outermost lanes and the first steps give no results of their own, and strips overlap by that much.
#pragma once

#include "saccade/core/cuda_backend.cuh"
#include "saccade/stencil/detail/cuda/loads.cuh"
#include "saccade/stencil/detail/cuda/probe.cuh"
#include "saccade/stencil/detail/cuda/stores.cuh"

namespace saccade::detail::cuda {

/// Computes a pass's patches, from the top down.
template <class Pass, bool = Pass::is_first>
class patch_producer {
 public:
  /// Moves down to the patch at `place`. `pixels` are the source's, `Pass::reach_y` rows further down.
  __device__ void advance(const Pass& pass, const auto& pixels, patch_place place) {
    const patch_place ahead = place.below(Pass::radius_y);
    upstream_.advance(pass.upstream, pixels, ahead);
    input_.advance(upstream_.produce(pass.upstream, pixels, ahead), place);
  }

  __device__ auto produce(const Pass& pass, const auto& /*pixels*/, patch_place place) const {
    return make_patch<typename Pass::output>([&](int dx, int dy) {
      return pass.stage(typename surroundings<Pass>::window{place.nearest(dx, dy), input_, dx, dy});
    });
  }

 private:
  patch_producer<typename Pass::upstream_type> upstream_;
  surroundings<Pass> input_;
};

/// The first pass reads the image itself.
template <class Pass>
class patch_producer<Pass, true> {
 public:
  __device__ static void advance(const Pass& /*pass*/, const auto& /*pixels*/, patch_place /*place*/) {}

  __device__ static auto produce(const Pass& pass, const auto& pixels, patch_place place) {
    return make_patch<typename Pass::output>([&](int dx, int dy) {
      return pass.stage(point_window<typename Pass::input>{place.nearest(dx, dy), pixels[dy][dx]});
    });
  }
};

/// What a lane does on its way down: it takes the patches of the source, and produces those of the result.
template <class Chain, class Pixel>
class chain_sweep {
  using passes = plan_of<Chain, Pixel>;

 public:
  static constexpr int reach_x = passes::reach_x;
  static constexpr int reach_y = passes::reach_y;

  /// Any row will do beyond the image, since each pass applies its own rule.
  __device__ static int row_inside(int y, int height) { return clamp(y, 0, height - 1); }

  __device__ chain_sweep(const Chain& chain, patch_place place) : passes_(plan<Pixel>(chain, place.image)) {
    probe_chain<Pixel>(chain);
  }

  /// `pixels` lie `reach_y` rows below `place`.
  __device__ void advance(const packed_patch<Pixel>& pixels, patch_place place) {
    producer_.advance(passes_, bit_cast<patch<Pixel>>(pixels), place);
  }
  __device__ auto produce(const packed_patch<Pixel>& pixels, patch_place place) const {
    return bit_cast<packed_patch<typename passes::output>>(
        producer_.produce(passes_, bit_cast<patch<Pixel>>(pixels), place));
  }

 private:
  passes passes_;
  patch_producer<passes> producer_;
};

/// How strips cover an image.
template <class Sweep>
struct strip_layout {
  static constexpr int margin = round_up(Sweep::reach_x, patch_width);
  static constexpr int width = warp_size * patch_width - 2 * margin;
  static constexpr int lead = 2 * Sweep::reach_y;
  int across;
  int height;

  /// Tall strips overlap least, so there are only as many as fill the device's `warps` a whole number of times.
  strip_layout(extent size, int batch, int warps) : across(divide_up(size.width, width)) {
    const auto down = static_cast<int>(max<std::int64_t>(warps / (std::int64_t{across} * batch), 1));
    const int waves = divide_up(divide_up(size.height, down), 16 + 8 * lead);
    height = round_up(divide_up(size.height, down * waves) + lead, patch_height) - lead;
  }
};

inline namespace SACCADE_DETAIL_TARGET {

template <class Sweep, class Chain, class Source, class Target>
__global__ void __launch_bounds__(stencil_warps* warp_size)
    stencil_kernel(const __grid_constant__ Chain chain, const Source source, const Target target, const int across,
                   const int height) {
  using strips = strip_layout<Sweep>;
  // The shuffle shows the compiler that all lanes agree.
  const int strip = __shfl_sync(all_lanes, static_cast<int>(blockIdx.x * stencil_warps + threadIdx.x / warp_size), 0);
  const int offset = static_cast<int>(threadIdx.x % warp_size) * patch_width - strips::margin;
  const int top = strip / across * height;
  const int bottom = min(top + height, source.height());
  patch_place place{strip % across * strips::width + offset, top - strips::lead, static_cast<int>(blockIdx.y),
                    source.extent()};
  await_earlier_kernels();

  write_to(target, place.image, [&](const auto& destination) {
    if (top >= bottom) return;
    patch_reader<Sweep, Source> reader{source, place.below(Sweep::reach_y)};
    reader.load(place.below(Sweep::reach_y));
    const int first_row = place.y;
    Sweep sweep{chain, place};
#pragma unroll 1
    for (; place.y < bottom; place.y += patch_height) {
      const auto pixels = reader.pixels();
      if (place.y + patch_height < bottom) reader.load(place.below(Sweep::reach_y + patch_height));
      sweep.advance(pixels, place);
      if (strips::lead >= patch_height && place.y + patch_height <= top) continue;
      store_patch(destination, place, {top - place.y, bottom - place.y, strips::margin, first_row},
                  sweep.produce(pixels, place));
    }
  });
}

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace saccade::detail::cuda

namespace saccade::detail {

template <class Sweep, class Chain, class Source, class Target>
void run_sweep(const cuda_backend& backend, const Chain& chain, const Source& source, const Target& target) {
  constexpr int warps = cuda::stencil_warps;
  const auto kernel = cuda::stencil_kernel<Sweep, Chain, Source, Target>;
  // Asked once. On a second GPU of another kind the strips are merely of a less good height.
  static const int blocks = resident_blocks(backend, kernel, warps * cuda::warp_size);
  const cuda::strip_layout<Sweep> strips{{cuda::columns_of(target, source.width()), source.height()},
                                         source.batch(),
                                         backend.multiprocessors() * blocks * warps};
  const int count = strips.across * divide_up(source.height(), strips.height);
  launch(backend, kernel, {divide_up(count, warps), source.batch()}, {warps * cuda::warp_size}, chain, source, target,
         strips.across, strips.height);
}

template <class Chain, class Source, class Target>
void run_stencil(const cuda_backend& backend, const Chain& chain, const Source& source, const Target& target) {
  run_sweep<cuda::chain_sweep<Chain, typename Source::value_type>>(backend, chain, source, target);
}

}  // namespace saccade::detail
