// The GPU's stencil engine, which keeps everything between the stages in registers. A warp sweeps down a strip of the
// image, each lane with a patch of 4×4 pixels. At each step, every pass takes a patch from the pass before it, its
// neighbours' columns by shuffles, and the rows above from the last step. So a pass lags its input by its radius. The
// outermost lanes and the first steps give no results of their own, and strips overlap by that much.
#pragma once

#include "saccade/core/cuda_backend.cuh"
#include "saccade/stencil/detail/cuda/probe.cuh"
#include "saccade/stencil/detail/cuda/transfers.cuh"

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

/// How strips cover an image.
template <class Passes>
struct strip_layout {
  static constexpr int margin = round_up(Passes::reach_x, patch_width);
  static constexpr int width = warp_size * patch_width - 2 * margin;
  static constexpr int lead = 2 * Passes::reach_y;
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

template <int Warps, class Chain, class Source, class Target, class Pixel = typename Source::value_type>
__global__ void __launch_bounds__(Warps* warp_size)
    stencil_kernel(const __grid_constant__ Chain chain, const Source source, const Target target, const int across,
                   const int height) {
  using passes_type = plan_of<Chain, Pixel>;
  using strips = strip_layout<passes_type>;
  probe_chain<Pixel>(chain);
  // The shuffle shows the compiler that all lanes agree.
  const int strip = __shfl_sync(all_lanes, static_cast<int>(blockIdx.x * Warps + threadIdx.x / warp_size), 0);
  const int offset = static_cast<int>(threadIdx.x % warp_size) * patch_width - strips::margin;
  const bool has_results = offset >= 0 && offset < strips::width;
  const int top = strip / across * height;
  const int bottom = min(top + height, source.height());
  patch_place place{strip % across * strips::width + offset, top - strips::lead, static_cast<int>(blockIdx.y),
                    source.extent()};
  await_earlier_kernels();

  write_to(target, place.image, [&](const auto& destination) {
    if (top >= bottom) return;
    const passes_type passes = plan<Pixel>(chain, place.image);
    patch_producer<passes_type> producer;
    auto next = load_patch(source, place.below(passes_type::reach_y));
#pragma unroll 1
    for (; place.y < bottom; place.y += patch_height) {
      const auto pixels = bit_cast<patch<Pixel>>(next);
      if (place.y + patch_height < bottom) next = load_patch(source, place.below(passes_type::reach_y + patch_height));
      producer.advance(passes, pixels, place);
      if (strips::lead >= patch_height && place.y + patch_height <= top) continue;
      const wanted_rows rows{top - place.y, has_results ? bottom - place.y : 0};
      store_patch(destination, place, rows, producer.produce(passes, pixels, place));
    }
  });
}

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace saccade::detail::cuda

namespace saccade::detail {

template <class Chain, class Source, class Target, class Pixel = typename Source::value_type>
void run_stencil(const cuda_backend& backend, const Chain& chain, const Source& source, const Target& target) {
  constexpr int warps = 4;
  const auto kernel = cuda::stencil_kernel<warps, Chain, Source, Target>;
  // Asked once. On a second GPU of another kind the strips are merely of a less good height.
  static const int blocks = resident_blocks(backend, kernel, warps * cuda::warp_size);
  const cuda::strip_layout<plan_of<Chain, Pixel>> strips{{cuda::columns_of(target, source.width()), source.height()},
                                                         source.batch(),
                                                         backend.multiprocessors() * blocks * warps};
  const int count = strips.across * divide_up(source.height(), strips.height);
  launch(backend, kernel, {divide_up(count, warps), source.batch()}, {warps * cuda::warp_size}, chain, source, target,
         strips.across, strips.height);
}

}  // namespace saccade::detail
